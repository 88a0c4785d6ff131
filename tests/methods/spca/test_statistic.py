import numpy as np
import pytest

from gwaspath.methods.spca.statistic import SupervisedPca, _hub_shares, thresholds
from gwaspath.stats.lanczos import leading_component
from tests.cohorts import synthetic_study
from tests.reference.spca import by_eigenvectors, cuts


def scores_and_covariance(m, n, traits, seed):
    rng = np.random.default_rng(seed)
    rows = synthetic_study(rng, n, 2 * m + 40, m // 8 + 2, 1).genotypes.centred(np.arange(m))
    return rng.standard_normal((traits, n), np.float32) @ rows.T, rows @ rows.T


@pytest.mark.parametrize("scheme", ["log", "paper"])
def test_thresholds(scheme):
    for m in range(1, 300):
        assert thresholds(m, scheme).tolist() == cuts(m, scheme)


@pytest.mark.parametrize(
    ("scheme", "m", "n", "traits"),
    [
        ("log", 1, 200, 5),
        ("log", 2, 200, 50),
        ("log", 37, 300, 200),
        ("log", 300, 60, 40),
        ("log", 700, 900, 12),
        ("paper", 3, 200, 50),
        ("paper", 45, 300, 100),
        ("paper", 300, 500, 60),  # more runs than the pool holds
    ],
)
def test_statistic_is_that_of_exact_eigenvectors(scheme, m, n, traits):
    scores, covariance = scores_and_covariance(m, n, traits, seed=m)
    model = SupervisedPca(covariance, scheme)
    squares, sizes = model.statistic(scores)
    for row, square, size, component in zip(scores, squares, sizes, model.components(scores), strict=True):
        exact = by_eigenvectors(row, covariance, scheme)
        # The residual tolerance of 2e-5, over an eigenvalue gap of a few percent.
        assert np.sqrt(square) == pytest.approx(max(exact.values()), abs=2e-3)
        assert abs(component.stat) == pytest.approx(exact[size], abs=2e-3)
        assert component.loadings.max() > 0.998 * np.abs(component.loadings).max()


def test_a_large_threshold_can_win():
    rng = np.random.default_rng(1)
    shared = rng.normal(size=2000)
    rows = (rng.normal(size=(600, 2000)) + 0.2 * shared * (np.arange(600) < 250)[:, None]).astype(np.float32)
    scores = (rng.normal(size=(3, 2000)) + 0.4 * shared).astype(np.float32) @ rows.T
    squares, sizes = SupervisedPca(rows @ rows.T, "log").statistic(scores)
    exact = [by_eigenvectors(row, rows @ rows.T, "log") for row in scores]
    assert sizes.tolist() == [max(by_size, key=by_size.get) for by_size in exact]
    assert {128, 256, 512} & set(sizes.tolist())
    np.testing.assert_allclose(np.sqrt(squares), [max(by_size.values()) for by_size in exact], rtol=1e-4)


def test_copies_of_one_snp_and_empty_snps_change_nothing():
    covariance = np.zeros((6, 6), np.float32)
    covariance[1:5, 1:5] = 50
    squares, sizes = SupervisedPca(covariance, "log").statistic(np.float32([[0, 20, 20, 20, 20, 0], [0] * 6]))
    assert squares == pytest.approx([8, 0])
    assert sizes[0] == 1


@pytest.mark.parametrize(("scheme", "m"), [("log", 3), ("log", 9), ("log", 300), ("paper", 40), ("paper", 300)])
def test_tied_snps_do_not_pass_the_second_component_off_as_the_first(scheme, m):
    # Until the common third SNP joins, PC1 is the contrast of the first two, in which their scores cancel.
    covariance = np.zeros((m, m), np.float32)
    covariance[:3, :3] = [[5.85, -0.15, 0], [-0.15, 5.85, 0], [0, 0, 100]]
    covariance[3:, 3:] = np.eye(m - 3) + 4 / m
    scores = np.r_[7, 7, 1, np.linspace(2, 1.9, m - 3)].astype(np.float32)
    square = SupervisedPca(covariance, scheme).statistic(scores[None])[0][0]
    assert np.sqrt(square) == pytest.approx(max(by_eigenvectors(scores, covariance, scheme).values()), abs=2e-3)


def test_rare_alleles_of_a_case_control_study_without_covariates():
    """Whole-number scores tie often. Each SNP has its own carriers, and only pairs share a frequency."""
    rng = np.random.default_rng(5)
    carriers = np.repeat(np.arange(6), [25, 25, 18, 18, 12, 12])
    rows = np.zeros((6, 1000))
    rows[carriers, np.arange(len(carriers))] = 1
    rows -= rows.mean(1, keepdims=True)
    traits = rng.permuted(np.tile(np.arange(1000) < 400, (600, 1)), axis=1)
    scores, covariance = np.float32(traits @ rows.T), np.float32(rows @ rows.T)
    exact = [max(by_eigenvectors(row, covariance, "log").values()) for row in scores]
    np.testing.assert_allclose(np.sqrt(SupervisedPca(covariance, "log").statistic(scores)[0]), exact, atol=2e-3)


def test_hub_shares_never_exceed_the_top_eigenvalue():
    _, covariance = scores_and_covariance(200, 300, 1, seed=2)
    shares, rng = _hub_shares(covariance), np.random.default_rng(3)
    for size in rng.integers(1, 200, 50):
        rows = rng.choice(200, size, replace=False)
        assert shares[rows].sum(0).max() <= np.linalg.eigvalsh(covariance[np.ix_(rows, rows)])[-1] * 1.0001


def test_leading_component_of_a_nearly_flat_spectrum():
    rows = np.random.default_rng(4).standard_normal((800, 3000), np.float32)
    values, vectors = np.linalg.eigh((rows @ rows.T).astype(float))
    vector, value = leading_component(rows @ rows.T)
    assert value == pytest.approx(values[-1], rel=1e-5)
    assert abs(vector @ vectors[:, -1]) == pytest.approx(1, abs=1e-4)
