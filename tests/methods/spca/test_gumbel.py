import dataclasses

import numpy as np
import pytest
from scipy.integrate import quad

from gwaspath.errors import FitError
from gwaspath.methods.spca.gumbel import GumbelMixture, fit_mixture

MIXTURE = GumbelMixture(0.4, 0.3, 0.7, -0.2, 1.1)


def test_p_values_are_the_tails_of_the_density():
    def mass(low, high):
        return quad(lambda x: np.exp(MIXTURE.log_density(x, 80)), low, high, epsabs=0)[0]

    assert mass(-30, 30) == pytest.approx(1)
    for stat in (1.0, 4.0, 25.0):
        assert MIXTURE.p_values(-stat, 80) == pytest.approx(mass(stat, 60) + mass(-60, -stat), rel=1e-6, abs=0)


def test_fit_recovers_known_parameters():
    rng = np.random.default_rng(0)
    sizes = rng.integers(10, 2000, 20_000)
    a = np.sqrt(2 * np.log(sizes))
    b = a - 0.5 / a * (np.log(np.log(sizes)) + np.log(4 * np.pi))
    noise = rng.gumbel(size=len(a))
    draws = np.where(rng.random(len(a)) < 0.4, b + 0.3 + noise / (0.7 * a), -(b - 0.2 + noise / (1.1 * a)))
    # The largest standard error, delta2's, is 0.008.
    assert dataclasses.astuple(fit_mixture(draws, sizes)) == pytest.approx(dataclasses.astuple(MIXTURE), abs=0.03)


def test_too_few_draws_are_refused():
    with pytest.raises(FitError, match="49 null draws are too few"):
        fit_mixture(np.linspace(-3, 3, 49), np.full(49, 20))


def test_agrees_with_pathwaypca(shared):
    stats, grid, published = (
        np.genfromtxt(shared / "oracles" / f"gumbel_{name}.tsv", names=True) for name in ("stats", "grid", "params")
    )
    theirs = GumbelMixture(*published.item())
    for stat, rows in ((grid["stat"], grid), (stats["observed_stat"], stats)):
        smaller = np.minimum(theirs.below(stat, rows["size"]), theirs.above(stat, rows["size"]))
        np.testing.assert_allclose(smaller, rows["p"], rtol=1e-8)
    ours = fit_mixture(stats["null_stat"], stats["size"])
    # R's optim stops earlier, so ours must be at least as likely.
    assert dataclasses.astuple(ours) == pytest.approx(published.item(), abs=1e-3)
    assert (
        ours.log_density(stats["null_stat"], stats["size"]).sum()
        >= theirs.log_density(stats["null_stat"], stats["size"]).sum()
    )
