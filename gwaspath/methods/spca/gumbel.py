"""The Gumbel mixture of the supervised PCA paper (Chen et al. 2010, equations 4 to 8).

Equation 8 and the distribution function after it have the wrong sign on t2; this follows equations 4 to 7.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from gwaspath.errors import FitError

# Ten for each parameter, and as many as the gene sets of the paper's simulation.
FEWEST_DRAWS = 50


def _constants(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """a_n and b_n of equation 2. They do not exist for one SNP, which takes those of two."""
    log_n = np.log(np.maximum(sizes, 2))
    a = np.sqrt(2 * log_n)
    return a, a - (np.log(log_n) + np.log(4 * np.pi)) / (2 * a)


@dataclass(frozen=True)
class GumbelMixture:
    """The null law of the signed statistic: a Gumbel maximum with probability `p`, else a Gumbel minimum."""

    p: float
    gamma1: float
    delta1: float
    gamma2: float
    delta2: float

    def _reduced(self, stat: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """-t1 and t2, capped where their exponentials would overflow."""
        a, b = _constants(sizes)
        t1 = self.delta1 * a * (stat - b - self.gamma1)
        t2 = self.delta2 * a * (stat + b + self.gamma2)
        return np.minimum(-t1, 500), np.minimum(t2, 500)

    def log_density(self, stat: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Equation 8, for pathways of `sizes` SNPs."""
        upper, lower = self._reduced(stat, sizes)
        return np.log(_constants(sizes)[0]) + np.logaddexp(
            np.log(self.p * self.delta1) + upper - np.exp(upper),
            np.log((1 - self.p) * self.delta2) + lower - np.exp(lower),
        )

    def below(self, stat: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """P(M < stat)."""
        upper, lower = self._reduced(stat, sizes)
        return self.p * np.exp(-np.exp(upper)) - (1 - self.p) * np.expm1(-np.exp(lower))

    def above(self, stat: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """P(M > stat), without the cancellation of 1 - `below`."""
        return GumbelMixture(1 - self.p, self.gamma2, self.delta2, self.gamma1, self.delta1).below(-stat, sizes)

    def p_values(self, stat: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """P(|M| >= |stat|)."""
        return np.minimum(self.above(np.abs(stat), sizes) + self.below(-np.abs(stat), sizes), 1)


def fit_mixture(draws: np.ndarray, sizes: np.ndarray) -> GumbelMixture:
    """The maximum-likelihood mixture for signed null `draws` from pathways of `sizes` SNPs."""
    if len(draws) < FEWEST_DRAWS:
        raise FitError(f"{len(draws)} null draws are too few to fit the Gumbel mixture, which needs {FEWEST_DRAWS}")
    # Sorted, so that the sums do not depend on the order of pathways or shards.
    order = np.lexsort((sizes, draws))
    draws, sizes = draws[order], sizes[order]

    def mixture(x: np.ndarray) -> GumbelMixture:
        return GumbelMixture(*map(float, (expit(x[0]), x[1], np.exp(x[2]), x[3], np.exp(x[4]))))

    def loss(x: np.ndarray) -> float:
        return -float(mixture(x).log_density(draws, sizes).mean())

    # Start both parts at the moments of |M|.
    a, b = _constants(sizes)
    excess = np.abs(draws) - b
    delta = np.pi / np.sqrt(6) / max(float(np.std(a * (excess - excess.mean()))), 1e-3)
    gamma = excess.mean() - np.euler_gamma / (delta * a.mean())
    fit = minimize(
        loss,
        np.array([0, gamma, np.log(delta), gamma, np.log(delta)]),
        method="L-BFGS-B",
        jac="3-point",
        bounds=[(-10, 10), (-50, 50), (-7, 7), (-50, 50), (-7, 7)],
        options={"ftol": 1e-14, "gtol": 1e-7},
    )
    if not np.abs(fit.jac).max() < 1e-4:
        raise FitError("the fit of the Gumbel mixture did not converge")
    return mixture(fit.x)
