import numpy as np
import pytest

from gwaspath import Runtime, Shard, fit_null, hiscom, set_test, spca
from gwaspath.association.sketched import LARGE, WIDTH, with_shortcut
from tests.cohorts import synthetic_study, with_trait
from tests.summaries import observed_z

ONE = Runtime(threads=1)


@pytest.fixture(scope="module")
def people():
    return synthetic_study(np.random.default_rng(0), LARGE, 600, 80, 8, (3, 12))


@pytest.fixture(scope="module")
def exact(people):
    """A third are cases. One SNP is causal, and a covariate is half of another."""
    rng = np.random.default_rng(1)
    causal, other = people.genotypes.centred(people.pathways[0].snps[[0, -1]])
    covariate = other / other.std() + rng.normal(size=LARGE)
    trait = 0.08 * causal / causal.std() + 0.3 * covariate + rng.normal(size=LARGE) > 0.5
    return with_trait(people, trait, True, covariate[:, None])


@pytest.fixture(scope="module")
def sketched(exact):
    return with_shortcut(exact, ONE)


def test_small_and_lopsided_cohorts_keep_their_exact_draws(people, sketched):
    rng = np.random.default_rng(2)
    assert sketched.meta["draws"] == "normal"
    small = with_trait(synthetic_study(rng, 300, 100, 20, 3, (2, 5)), rng.normal(size=300))
    rare, wild = (
        with_trait(people, np.arange(LARGE) < 100, True),
        with_trait(people, np.exp(2 * rng.normal(size=LARGE))),
    )
    for study in (small, rare, wild):
        kept = with_shortcut(study, ONE)
        assert (kept.meta["draws"], kept.shortcut) == ("exact", None)


def test_the_sketch_has_the_scores_and_the_ld_that_the_covariates_leave(exact, sketched):
    np.testing.assert_allclose(observed_z(sketched), observed_z(exact), atol=0.1)  # the saddlepoint lowers a few
    snps = exact.genes[exact.pathways[0].genes[-1]].snps
    found, true = (study.scores(1).block(snps).covariance() for study in (sketched, exact))
    np.testing.assert_allclose(np.diag(found), np.diag(true), rtol=1e-4)
    sd = np.sqrt(np.diag(true))
    assert np.abs((found - true) / np.outer(sd, sd)).max() < 4 / np.sqrt(WIDTH)  # four standard errors


def test_effects_and_scores_are_still_those_of_the_people(exact, sketched):
    for stage, options in (
        (spca, {"max_draws": 50}),
        (hiscom, {"draws": 50, "lambda_gene": 30, "lambda_pathway": LARGE}),
    ):
        found, true = (stage(study, **options, scores=True, runtime=ONE) for study in (sketched, exact))
        beta = [
            {row["pathway"]: row["beta"] for row in each.pathways.table.to_pylist()}["P0000"] for each in (found, true)
        ]
        # The sketch's correlations are good to 0.03, and HisCoM's PCs are here those that the covariate leaves.
        assert beta[0] == pytest.approx(beta[1], rel=0.1)
        scores = [each.scores.table["P0000"].to_numpy() for each in (found, true)]
        assert np.corrcoef(scores)[0, 1] > 0.95 and scores[0].std() == pytest.approx(scores[1].std(), rel=0.1)


def test_a_gene_that_the_covariates_explain_leaves_hiscom(people):
    gene = min(people.pathways[0].genes, key=lambda g: len(people.genes[g].snps))
    covariates = people.genotypes.centred(people.genes[gene].snps).T
    exact = with_trait(people, np.random.default_rng(3).normal(size=LARGE), False, covariates)
    found, true = (hiscom(study, draws=20, scores=True, runtime=ONE) for study in (with_shortcut(exact, ONE), exact))
    assert set(found.genes.table["gene"].to_pylist()) == set(true.genes.table["gene"].to_pylist())
    assert people.genes[gene].name not in found.genes.table["gene"].to_pylist()


def test_the_papers_thresholds_stay_exact(exact, sketched):
    found, true = (spca(study, thresholds="paper", max_draws=3).pathways for study in (sketched, exact))
    assert found.table == true.table and found.meta["draws"] == "exact"


def test_threads_and_shards_change_nothing(exact, sketched):
    two = Runtime(threads=2)
    other = with_shortcut(exact, two)
    shards = [spca(other, max_draws=300, shard=Shard(i, 3), runtime=two).pathways for i in (1, 2, 3)]
    assert fit_null(shards).table == fit_null([spca(sketched, max_draws=300, runtime=ONE).pathways]).table
    assert set_test(other, max_draws=50, runtime=two).pathways == set_test(sketched, max_draws=50, runtime=ONE).pathways
