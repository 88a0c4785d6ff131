"""The evidence of single SNPs, on a scale whose far tail is that of a normal score."""

from collections.abc import Callable

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from gwaspath.kernels import kernel
from gwaspath.stats.score_tails import GRID, normal_tails

# Up to this |z|, the draws themselves show how skewed a score is.
BEYOND_DRAWS = 4.0
# Where no draws calibrate a test, its scores are corrected from here on.
BEYOND_BULK = 2.5

_NORMAL_TAIL = normal_tails(1)
_STEPS_PER_UNIT = 128
_KNOTS = np.arange(40 * _STEPS_PER_UNIT) / _STEPS_PER_UNIT
# -log p less z^2 / 2 varies so slowly that linear interpolation is good to 3e-6.
_REMAINDER = (-np.log(2) - log_ndtr(-_KNOTS) - _KNOTS**2 / 2).astype(np.float32)


def _last_power(curve: np.ndarray) -> float:
    """The slope of log deviate on log z at the end of the grid."""
    before, last = np.maximum(curve[-2:], 1)
    return np.log(last / before) / np.log(GRID[-1] / GRID[-2])


def tempered(z: np.ndarray, tails: Callable[[np.ndarray], np.ndarray], beyond: float) -> np.ndarray:
    """|z| (k, T), in place, with no value past `beyond` overstated. `tails` is the scores' `Variables.tails`.

    A rare allele with few cases, or with outliers in the trait, has a tail far heavier than normal. Such a
    value is lowered to the normal deviate with the same saddlepoint p-value, but not below `beyond`, so that
    the order of a SNP's values is kept. Few SNPs ever get that far, and only they pay for the saddlepoint.
    """
    sizes = np.abs(z, out=z)
    far = np.flatnonzero(sizes.max(axis=1, initial=0) > beyond)
    if len(far):
        logs = tails(far)
        heavy = (logs > _NORMAL_TAIL).any(axis=1)
        deviates = -ndtri_exp(np.minimum(logs[heavy], 0) - np.log(2))
        for snp, curve in zip(far[heavy], deviates, strict=True):
            replicates = np.flatnonzero(sizes[snp] > beyond)
            size = sizes[snp, replicates]
            # Past the grid a deviate keeps its power of z: 1 for a normal score, and towards 1/2 for a skewed one.
            power = 1 if curve[-1] >= GRID[-1] else np.clip(_last_power(curve), 0.5, 1)
            equivalent = np.interp(size, GRID, curve) * np.maximum(size / GRID[-1], 1) ** power
            sizes[snp, replicates] = np.clip(equivalent, beyond, size)
    return sizes


@kernel(fastmath=True)
def _minus_log_p(sizes: np.ndarray, remainder: np.ndarray) -> np.ndarray:
    values = np.empty_like(sizes)
    last = np.float32(len(remainder) - 2)
    for i in range(len(sizes)):
        place = min(sizes[i] * np.float32(_STEPS_PER_UNIT), last)
        knot = np.uint32(place)
        low, high = remainder[knot], remainder[knot + np.uint32(1)]
        values[i] = np.float32(0.5) * sizes[i] * sizes[i] + low + (high - low) * (place - np.float32(knot))
    return values


def minus_log_p(sizes: np.ndarray) -> np.ndarray:
    """-log of the two-sided normal p-value of each float32 |z|, by a table: a study has 1e8 of them."""
    return _minus_log_p(sizes.ravel(), _REMAINDER).reshape(sizes.shape)
