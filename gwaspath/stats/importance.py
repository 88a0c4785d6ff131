"""Small p-values by importance sampling: draw normal scores where the statistic is large, and weight them back.

Draws come from a mixture. A draw's weight is its density under the null over that under the whole mixture, so it does
not matter which part made it. The mean weight of the draws that reach the statistic is p, and their spread gives its
standard error. Every statistic here is blind to the sign of all its scores at once, so shifts go one way only.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from gwaspath.compute.jit import kernel
from gwaspath.stats.marginals import Marginals, on_sphere

# Draws are taken so many at a time.
BATCH = 128
_TABLE = 2**20


@cache
def _table() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(_TABLE, np.float32)


def normals(shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """New float32 standard normals. Few are copied from a random place in a table, which is far faster."""
    size = shape[0] * shape[1]
    if size > _TABLE // 8:
        return rng.standard_normal(shape, np.float32)
    return _table()[int(rng.random() * (_TABLE - size)) :][:size].reshape(shape).copy()


def normal_runs(sizes: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """As `normals` for each of `sizes`, with no copy: numbers that must not be changed, and where each run starts."""
    if sizes.max() > _TABLE // 8:
        return rng.standard_normal(sizes.sum(), np.float32), np.cumsum(sizes) - sizes
    return _table(), (rng.random(len(sizes)) * (_TABLE - sizes)).astype(np.int64)


@dataclass(frozen=True)
class Shifts:
    """Draws in which one of k scores lies beyond a level (Owen, Maximov and Chertkov 2019), for each of L levels.

    The others follow by their LD with it.
    """

    levels: np.ndarray  # (L, k) float32
    shares: np.ndarray  # (L * k,) the running sum of their chances of being picked
    gains: np.ndarray  # (L, k): what a score beyond its level adds to the mixture's density, over the null's

    @classmethod
    def of(cls, levels: np.ndarray, priors: np.ndarray | float = 1.0) -> "Shifts":
        """Each row of `levels` gets an equal share, and a score in it one of its tail times its entry of `priors`.

        If those are (k,), a row that is the same for all scores may be one number.
        """
        levels = levels.astype(np.float32)
        tails = np.log(2) + log_ndtr(-levels.astype(np.float64))
        top = tails.max(axis=1, keepdims=True)
        chances = priors * np.exp(tails - top)
        totals = len(levels) * chances.sum(axis=1, keepdims=True)
        every = np.ones(chances.shape[1], np.float32)
        return cls(levels * every, np.cumsum(chances / totals), np.exp(-top) / totals * (priors * every))

    def picks(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Which score to shift in each of `count` draws, and to where."""
        picked = np.searchsorted(self.shares, (np.arange(count) + rng.random(count)) * (self.shares[-1] / count))
        tails = log_ndtr(-self.levels.ravel()[picked].astype(np.float64)) - rng.exponential(size=count)
        # Rounding must not put a draw back under its level.
        return picked % self.levels.shape[1], 1e-4 - ndtri_exp(tails)

    def density(self, scores: np.ndarray) -> np.ndarray:
        """That of these draws over the null's (B,), at `scores` (k, B)."""
        return _density(scores, self.levels, self.gains)


@kernel(fastmath=True)
def _density(scores: np.ndarray, levels: np.ndarray, gains: np.ndarray) -> np.ndarray:
    density = np.zeros(scores.shape[1])
    for j in range(len(scores)):
        lowest = levels[:, j].min()
        for b in range(len(density)):
            size = abs(scores[j, b])
            if size > lowest:
                for rung in range(len(levels)):
                    density[b] += gains[rung, j] * (size > levels[rung, j])
    return density


def lowered(levels: np.ndarray, depths: tuple[float, ...]) -> np.ndarray:
    """`levels` (k,), each lowered until its normal tail is about e to the power of each of `depths` times as large."""
    return np.sqrt(np.maximum(np.square(levels) - 2 * np.array(depths)[:, None], 0))


def mean_and_error(weights: np.ndarray) -> tuple[float, float]:
    """p and the standard error of ln p, from the draws' `weights`, which are 0 where they fell short."""
    if not (p := float(weights.mean())):
        return 0.0, np.inf
    return p, float((weights / p).std() / np.sqrt(len(weights)))


def sample_until(
    weights_of: Callable[[int], np.ndarray], target: float, most: int, negligible: float = 0, first: int = BATCH
) -> tuple[float, float]:
    """`mean_and_error` of ever more draws, until the error is under `target`, or there are `most`.

    `weights_of` makes so many more. The `first` batch never ends it, which would be by luck, unless p is
    `negligible` and so needs no precision.
    """
    weights = weights_of(first)
    while len(weights) < most and not 0 < weights.mean() < negligible:
        weights = np.r_[weights, weights_of(min(len(weights), 2 * BATCH))]
        if mean_and_error(weights)[1] <= target:
            break
    return mean_and_error(weights)


# Values of 1 - 2 s times the largest weight, at which a quadratic form's tilt s is tabulated.
_TILTS = np.geomspace(1, 1e-4, 64)


class Tilts:
    """The exponential tilts of the sum of `weights` (r,) times squared normals. Each gives them other variances."""

    def __init__(self, weights: np.ndarray) -> None:
        self._relative = weights / weights.max()
        variances = self._variances(_TILTS)
        self._means = variances @ weights
        self._deviates = np.sqrt((variances - 1 - np.log(variances)).sum(axis=1).clip(0))

    def _variances(self, tilts: np.ndarray) -> np.ndarray:
        return 1 / (1 - np.outer(1 - tilts, self._relative))

    def deviate(self, total: float) -> float:
        """About the normal deviate with the tail of this `total`, and 0 below the mean."""
        return float(np.interp(np.sqrt(max(total, 0)), np.sqrt(self._means.clip(0)), self._deviates))

    def at(self, deviates: np.ndarray) -> np.ndarray:
        """The variances (len(deviates), r) under which the sum's mean has the tails of those normal `deviates`."""
        return self._variances(np.exp(np.interp(deviates, self._deviates, np.log(_TILTS))))


def tilted_density(variances: np.ndarray, shares: np.ndarray, squares: np.ndarray) -> np.ndarray:
    """Over the null's, that (B,) of `shares` (T,) of the `variances` (T, r), at normals with `squares` (r, B)."""
    logs = ((1 - 1 / variances) @ squares - np.log(variances).sum(axis=1, keepdims=True)) / 2
    return shares @ np.exp(np.minimum(logs, 700))


@dataclass(frozen=True)
class Mixture:
    """For a statistic that rises with the sizes of many scores, which are `factor` (k, r) times r normals.

    Half of its draws are `shifts`. The others take each row of `variances` (T, r) for those normals in turn.
    """

    factor: np.ndarray
    shifts: Shifts
    variances: np.ndarray
    marginals: Marginals
    dof: int

    def draws(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """float32 scores (k, count), and their weights (count,)."""
        rank, half = self.factor.shape[1], count // 2
        noise, turns = normals((rank, count), rng), np.arange(count - half) % len(self.variances)
        leads, values = self.shifts.picks(half, rng)
        along = self.factor[leads].T
        lengths = np.maximum(np.einsum("ib,ib->b", along, along), 1e-12)
        noise[:, :half] += along * ((values - np.einsum("ib,ib->b", along, noise[:, :half])) / lengths).astype("f4")
        noise[:, half:] *= np.sqrt(self.variances).astype(np.float32).T[:, turns]
        scores, squares = self.factor @ noise, np.square(noise, dtype=np.float64)
        density = half * self.shifts.density(scores) + tilted_density(self.variances, np.bincount(turns), squares)
        marginals = self.marginals
        if not marginals.normal:
            # A drawn trait is scaled by its own sigma, to which these normals contribute.
            others = rng.chisquare(max(self.dof - rank, 1), count)
            scores *= np.sqrt(self.dof / (squares.sum(axis=0) + others)).astype(np.float32)
            marginals = replace(marginals, deviates=on_sphere(marginals.deviates, self.dof))
        return marginals.stretch(scores), count / density
