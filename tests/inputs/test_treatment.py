"""Normal scores, and what the metadata says of how values were treated."""

import subprocess

import numpy as np
import pytest
from scipy import stats

from tests.reference.small_cohort import numbers, small_cohort, write_rows


@pytest.fixture
def cohort(tmp_path):
    cohort = small_cohort(tmp_path)
    cohort.set_column(cohort.pheno, "QT", np.random.default_rng(0).lognormal(size=61).round(1) + 0.05)
    return cohort.write()


def test_normal_scores_are_those_of_the_samples_that_are_analysed(cohort):
    cohort.dosages[:30, 5] = -1
    options = {"pheno_name": "QT", "mind": 0.2, "remove": write_rows(cohort / "gone", cohort.fam[:3])}
    raw, normal = (cohort.write().study(rank_normalise=on, **options) for on in (False, True))
    assert len(raw.samples.trait) == 57 > len(set(raw.samples.trait))
    np.testing.assert_allclose(normal.samples.trait, stats.norm.ppf((stats.rankdata(raw.samples.trait) - 0.5) / 57))
    assert normal.meta["trait"]["rank_normalised"] and not raw.meta["trait"]["rank_normalised"]
    assert normal.meta["trait"]["categorical"] == {"SITE": 3}


def test_normal_scores_equal_plink_2(cohort, program):
    table = write_rows(cohort / "qt", [[*row[:2], row[3]] for row in cohort.pheno])
    options = ["--fam", "study.fam", "--no-psam-pheno", "--pheno", "qt", "--quantile-normalize", "--make-just-psam"]
    subprocess.run([program("plink2"), *options, "--threads", "1"], cwd=cohort.folder, check=True, capture_output=True)
    expected = {row[1]: row[-1] for row in map(str.split, (cohort / "plink2.psam").read_text().splitlines())}
    samples = cohort.study(pheno=table, pheno_name="QT", rank_normalise=True).samples
    # PLINK writes six digits.
    np.testing.assert_allclose(samples.trait, [float(expected[iid]) for iid in samples.iid], atol=1e-5)


def test_a_binary_trait_is_left_as_it_is(cohort):
    study = cohort.study(rank_normalise=True)
    assert numbers(study) == numbers(cohort.study()) and not study.meta["trait"]["rank_normalised"]
