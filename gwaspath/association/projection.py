"""Covariates projected out of rows, without BLAS, so that a row's bits do not depend on its neighbours."""

import numpy as np

from gwaspath.kernels import kernel

# A row that keeps less of its variance than this is a combination of the covariates, and the rest is rounding.
_EXPLAINED = 1e-7
# So many rows meet the covariates together, a run of samples at a time, while these are in the fastest cache.
_ROWS, _RUN = 8, 1024


@kernel(fastmath=True, allocates=False)
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    """Of one run. Runs add up in float64, because when the cases come first the rounding is one-sided."""
    total = np.float32(0)
    for i in range(len(left)):
        total += left[i] * right[i]
    return np.float64(total)


@kernel(fastmath=True, allocates=False)
def _centre(row: np.ndarray, root: np.ndarray, codes: np.ndarray, pulls: np.ndarray, means: np.ndarray) -> None:
    for stratum in range(len(means)):
        means[stratum] = 0
    for i in range(len(row)):
        means[codes[i]] += pulls[i] * row[i]
    for i in range(len(row)):
        row[i] -= np.float32(means[codes[i]]) * root[i]


@kernel(fastmath=True, allocates=False)
def _remove(rows: np.ndarray, basis: np.ndarray, along: np.ndarray) -> None:
    """Take the orthonormal `basis` (r, N) out of `rows`. The last column of `along` (., r + 1) gets their squares."""
    for r in range(len(rows)):
        for b in range(along.shape[1]):
            along[r, b] = 0
    for first in range(0, rows.shape[1], _RUN):
        for r in range(len(rows)):
            for b in range(len(basis)):
                along[r, b] += _dot(basis[b][first : first + _RUN], rows[r][first : first + _RUN])
    for first in range(0, rows.shape[1], _RUN):
        for r in range(len(rows)):
            x = rows[r][first : first + _RUN]
            for b in range(len(basis)):
                q, factor = basis[b][first : first + _RUN], np.float32(along[r, b])
                for i in range(len(x)):
                    x[i] -= factor * q[i]
            along[r, -1] += _dot(x, x)


@kernel(fastmath=True)
def project(
    rows: np.ndarray, root: np.ndarray, codes: np.ndarray, pulls: np.ndarray, strata: int, basis: np.ndarray
) -> None:
    """As `NullModel.project`."""
    means, along, before = np.empty(strata), np.empty((_ROWS, len(basis) + 1)), np.empty(_ROWS)
    for first in range(0, len(rows), _ROWS):
        group = rows[first : first + _ROWS]
        for r, x in enumerate(group):
            squares = np.float32(0)
            for i in range(len(x)):
                x[i] *= root[i]
                squares += x[i] * x[i]
            before[r] = squares
            if strata > 1:
                _centre(x, root, codes, pulls, means)
        _remove(group, basis, along)
        for r, x in enumerate(group):
            # Where little is left, rounding has left it out of true, and a second pass puts that right.
            if along[r, -1] <= 0.1 * before[r]:
                if strata > 1:
                    _centre(x, root, codes, pulls, means)
                _remove(group[r : r + 1], basis, along[r:])
            if along[r, -1] <= _EXPLAINED * before[r]:
                x[:] = 0
