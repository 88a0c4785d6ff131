"""The far tails of single scores, as a source tabulates them, and the tail of the largest of several."""

import numpy as np
from scipy.special import log_ndtr, logsumexp

from gwaspath.kernels import kernel

# The |z| at which tails are tabulated.
GRID = np.array([1.0, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 7, 8, 10, 12, 15, 20, 26, 33, 40])


def normal_tails(count: int) -> np.ndarray:
    """log P(|z| >= GRID) of `count` normal scores, as (count, GRID)."""
    return np.tile(np.log(2) + log_ndtr(-GRID), (count, 1))


def largest_score_tail(tails: np.ndarray, copies: np.ndarray | None = None) -> np.ndarray:
    """log P(max |z| >= GRID) where that is small, from each score's own `tails` (k, GRID) and its `score_copies`.

    It is de Caen's bound on a union. Without `copies`, scores count as distinct.
    """
    return logsumexp(tails if copies is None else tails - np.log(copies)[:, None], axis=0)


@kernel(fastmath=True)
def score_copies(covariance: np.ndarray) -> np.ndarray:
    """How many of k scores pass a far threshold when each one does, from the lower triangle of their covariance.

    The chance that a score follows another is taken as |r|^12: close to the bivariate normal's around |z| = 4.5.
    """
    precision = np.empty(len(covariance), np.float32)
    copies = np.ones(len(covariance))
    for i in range(len(covariance)):
        precision[i] = 1 / max(covariance[i, i], 1e-30)
        row, followers = covariance[i], 0.0
        for j in range(i):
            # The floor keeps the powers clear of denormal numbers, which are slow.
            r2 = max((row[j] * precision[i]) * (row[j] * precision[j]), np.float32(1e-3))
            r6 = r2 * r2 * r2
            followers += r6 * r6
            copies[j] += r6 * r6
        copies[i] += followers
    return copies
