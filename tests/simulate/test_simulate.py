import csv

import numpy as np
import pytest
import statsmodels.api as sm

from gwaspath import read_result
from gwaspath.io.genotypes.bed import Bed
from gwaspath.io.genotypes.reader import a1_dosages
from tests.commands import sources


def table(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def genotypes(folder):
    ids = [line.split()[1] for line in (folder / "cohort.bim").read_text().splitlines()]
    samples = len((folder / "cohort.fam").read_text().splitlines())
    return dict(zip(ids, a1_dosages(Bed(folder / "cohort.bed", len(ids), samples), np.arange(len(ids))), strict=True))


def test_the_example_is_what_the_command_makes(command, example, tmp_path):
    command("simulate", "cohort", "--out-dir", tmp_path)
    made = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert [name for name, content in made.items() if content != (example / name).read_bytes()] == []
    assert sum(map(len, made.values())) < 2_000_000
    command("map-snps", "--bfile", example / "cohort", *sources(example), "-o", tmp_path / "map.parquet")
    assert read_result(tmp_path / "map.parquet").meta["build"] == "GRCh37"


@pytest.fixture(scope="module")
def pool(command, small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pool")
    command("simulate", "mosaic", "--bfile", small / "cohort", "--samples", 6001, "--out-dir", folder)
    command("map-snps", "--bfile", folder / "cohort", *sources(small), "-o", folder / "map.parquet")
    return folder


def test_a_mosaic_has_the_donors_snps_and_frequencies(pool, small):
    assert (pool / "cohort.bim").read_text() == (small / "cohort.bim").read_text()
    donors, mosaics = (np.ma.masked_less(list(genotypes(each).values()), 0).mean(1) for each in (small, pool))
    # Five standard errors of a mean dosage, whose sd is at most 0.75.
    assert np.abs(donors - mosaics).max() < 5 * 0.75 / np.sqrt(6001)


def test_a_mosaic_does_not_replace_its_donors(command, pool):
    done = command("simulate", "mosaic", "--bfile", pool / "cohort", "--out-dir", pool, "--overwrite", code=1)
    assert "also an input" in done.stderr


def test_real_phenotypes_are_replaced_only_on_request(command, pool, tmp_path):
    (tmp_path / "pheno.tsv").write_text("real")
    assert "already holds pheno.tsv" in traits(command, pool, tmp_path, code=1).stderr
    assert (tmp_path / "pheno.tsv").read_text() == "real"
    traits(command, pool, tmp_path, "--overwrite")
    assert len(table(tmp_path / "pheno.tsv")) == 6001


def traits(command, pool, out_dir, *options, code=0):
    arguments = [pool / "map.parquet", "--bfile", pool / "cohort", "--out-dir", out_dir, "--planted", 1]
    return command("simulate", "traits", *arguments, *options, code=code)


def test_the_planted_snps_explain_the_stated_share(command, pool, tmp_path):
    traits(command, pool, tmp_path, "--heritability", 0.2, "--replicates", 2, "--covar", pool / "covar.tsv")
    pheno, dosages = table(tmp_path / "pheno.tsv"), genotypes(pool)
    for replicate in "12":
        snps = [row["snp"] for row in table(tmp_path / "planted.tsv") if row["replicate"] == replicate]
        causal = sm.add_constant(np.array([dosages[snp].clip(0) for snp in snps]).T)
        planted, null = (
            sm.OLS([float(row[f"{name}_{replicate}"]) for row in pheno], causal).fit().rsquared
            for name in ("QT", "QT0")
        )
        # R^2 has a standard error of 0.008 here, and a null mean of 0.001.
        assert len(snps) == 6 and planted == pytest.approx(0.2, abs=0.035) and null < 0.005
        assert sum(row[f"BT_{replicate}"] == "2" for row in pheno) == 2400


def test_the_papers_model_samples_cases_and_controls(command, pool, tmp_path):
    traits(command, pool, tmp_path, "--model", "spca-paper", "--cases", 200, "--controls", 300)
    for name in ("BT", "BT0"):
        values = [row[name] for row in table(tmp_path / "pheno.tsv")]
        assert [values.count(code) for code in ("2", "1", "NA")] == [200, 300, 5501]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--model spca-paper", "too few to sample 500"),
        ("--planted 17", "cannot plant 17"),
        ("--planted 3 --heritability 0.4", "120% of the variance"),
    ],
)
def test_an_impossible_design_is_refused(command, pool, tmp_path, options, cause):
    assert cause in traits(command, pool, tmp_path / "out", *options.split(), code=1).stderr
    assert not (tmp_path / "out").exists()
