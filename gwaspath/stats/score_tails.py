"""The far tails of single scores, as a source tabulates them, and the tail of the largest of several."""

import numpy as np
from scipy.special import log_ndtr, logsumexp

# The |z| at which tails are tabulated.
GRID = np.array([1.0, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 7, 8, 10, 12, 15, 20, 26, 33, 40])


def normal_tails(count: int) -> np.ndarray:
    """log P(|z| >= GRID) of `count` normal scores, as (count, GRID)."""
    return np.tile(np.log(2) + log_ndtr(-GRID), (count, 1))


def largest_score_tail(tails: np.ndarray, covariance: np.ndarray | None = None) -> np.ndarray:
    """log P(max |z| >= GRID) where that is small, from each score's own `tails` and the scores' covariance (k, k).

    It is de Caen's bound on a union, with |r|^12 for the chance that a score follows another past a
    threshold: close to the bivariate normal's value around |z| = 4.5. Without a covariance, scores count as
    distinct.
    """
    copies = np.ones(len(tails))
    if covariance is not None:
        precision = 1 / np.maximum(np.diag(covariance), 1e-30)
        for first in range(0, len(tails), 256):
            rows = slice(first, first + 256)
            # The floor keeps the powers clear of denormal numbers, which are slow.
            r2 = np.maximum((covariance[rows] * precision[rows, None]) * (covariance[rows] * precision), 1e-3)
            r6 = r2 * r2 * r2
            copies[rows] = np.maximum(np.einsum("ij,ij->i", r6, r6), 1)
    return logsumexp(tails - np.log(copies)[:, None], axis=0)
