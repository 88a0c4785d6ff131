import numpy as np
import pytest

from tests.cohorts import make_study, synthetic_study, with_trait

N, K = 5000, 150


def least_squares(null, rows, columns):
    """Whitened `rows` less their fit on the whitened `columns`, in float64."""
    root = np.sqrt(null.fit.weights)
    columns, whitened = columns * root[:, None], rows * root
    return whitened - (columns @ np.linalg.lstsq(columns, whitened.T, rcond=None)[0]).T


def design(kind, covariate=lambda genotypes, rng: rng.normal(size=N)):
    """A study whose cases come first, and its projected genotypes."""
    rng = np.random.default_rng(0)
    study = synthetic_study(rng, N, 400, 50, 6, (2, 6))
    genotypes = study.genotypes.centred(np.arange(K)).astype(float)
    trait = (np.arange(N) < N // 2) + (rng.normal(size=N) if kind == "quantitative" else 0)
    covariates = np.c_[rng.normal(size=N) + trait, covariate(genotypes, rng)]
    strata = np.arange(N) % 10 if kind == "strata" else None
    study = with_trait(study, trait, kind != "quantitative", covariates, strata)
    null = study.scores(1).null
    columns = np.c_[np.ones(N) if strata is None else np.eye(10)[strata], covariates]
    return study, null, least_squares(null, genotypes, columns)


def errors(study, null, exact):
    """Each SNP's largest error in z, and in a correlation."""
    genotypes, sd = study.scores(1).block(np.arange(len(exact))), np.linalg.norm(exact, axis=1)
    traits = genotypes.source.replicates.take(0, 41)
    covariance = genotypes.covariance()
    np.testing.assert_array_equal(covariance, covariance.T)
    in_z = np.abs(genotypes.scores(0, 41).T - traits @ exact.T) / sd
    return in_z.max(axis=0), (np.abs(covariance - exact @ exact.T) / np.outer(sd, sd)).max(axis=0)


KINDS = pytest.mark.parametrize("kind", ["quantitative", "binary", "strata"])


@KINDS
def test_scores_and_covariance_equal_those_of_least_squares(kind):
    in_z, in_r = errors(*design(kind))
    assert in_z.max() < 1e-4
    assert in_r.max() < 1e-5


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("as_strata", [True, False])
def test_a_biobank_of_two_ancestries_with_the_cases_first_keeps_its_accuracy(binary, as_strata):
    rng, n = np.random.default_rng(0), 200_000
    group = rng.integers(2, size=n)
    dosages = rng.binomial(2, np.array([[0.3, 0.3], [0.25, 0.35], [0.1, 0.6], [0.05, 0.9]])[:, group])
    trait = (np.arange(n) < 0.37 * n) + (0 if binary else np.rint(rng.normal(size=n)))
    study = make_study(dosages, np.ones(4, int), np.arange(4), [np.arange(4)], [])
    study = with_trait(study, trait, binary, *((None, group) if as_strata else (group[:, None], None)))
    null = study.scores(1).null
    in_z, in_r = errors(study, null, least_squares(null, dosages, np.eye(2)[group]))
    assert in_z.max() < 1e-3
    assert in_r.max() < 1e-5


@KINDS
def test_a_snp_that_a_covariate_nearly_explains_keeps_its_accuracy(kind):
    """As when a user conditions on its imputed dosage. What is left has a five-hundredth of its spread."""
    in_z, in_r = errors(*design(kind, lambda g, rng: g[7] + 0.002 * g[7].std() * rng.normal(size=N)))
    assert in_z.max() < 0.01
    assert in_r.max() < 0.001


@KINDS
def test_a_snp_that_is_a_covariate_has_no_score_or_covariance(kind):
    study, _, _ = design(kind, lambda genotypes, rng: genotypes[40])
    genotypes = study.scores(1).block(np.arange(K))
    assert not genotypes.covariance()[40].any()
    assert genotypes.scores(0, 1)[40, 0] == 0


def test_held_and_decoded_genotypes_give_the_same_bits():
    study, _, exact = design("binary")
    held, decoded = (study.scores(1).block(np.arange(K), hold) for hold in (True, False))
    assert decoded.held is None
    np.testing.assert_array_equal(held.covariance(), decoded.covariance())
    np.testing.assert_array_equal(held.tails()[::3], held.subset(np.arange(0, K, 3)).tails())
    rng = np.random.default_rng(0)
    weights = rng.normal(size=(3, K)) * (rng.random((3, K)) < 0.2)
    np.testing.assert_array_equal(held.sums(weights), decoded.sums(weights))
    np.testing.assert_allclose(held.sums(weights), weights @ exact, atol=1e-4)
