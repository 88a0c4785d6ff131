"""Gene-level tests in the manner of MAGMA's SNP-wise mean model (de Leeuw et al. 2015).

A gene's statistic is Q = sum of z^2. Under the null it is sum_i lambda_i chi^2_1, with lambda the eigenvalues
of the gene's LD matrix R, and two genes' statistics have correlation |R_gh|^2 / (|R_gg| |R_hh|) in the
Frobenius norm.
"""

from collections.abc import Sequence
from itertools import pairwise
from operator import is_
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gwaspath.compute.jit import kernel
from gwaspath.stats.r_star import r_star

# Values of 1 - 2 s lambda_1 at which the saddlepoint s is tabulated. None is near 1, where r* is 0 / 0.
_TILTS = 10.0 ** ((np.arange(96, -96, -1) - 0.5) / 16)
_BAND_ROWS = 12
# The product of so many tilts stays within float64, so they share one logarithm.
_FACTORS = 40


def effective_count(eigenvalues: np.ndarray) -> float:
    """The number of independent SNPs that a gene amounts to (Galwey 2009)."""
    return float(np.sqrt(eigenvalues).sum() ** 2 / eigenvalues.sum()) if len(eigenvalues) else 0.0


@kernel(error_model="numpy")
def _cumulants(eigenvalues: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """K, K' and K'' (3, forms, tilts) of each form between `bounds`, in units of its largest eigenvalue."""
    sums, product = np.zeros((3, len(bounds) - 1, len(_TILTS))), np.empty(len(_TILTS))
    for form in range(len(bounds) - 1):
        stop, cumulant, mean, variance = bounds[form + 1], sums[0, form], sums[1, form], sums[2, form]
        for first in range(bounds[form], stop, _FACTORS):
            product[:] = 1
            for i in range(first, min(first + _FACTORS, stop)):
                relative = eigenvalues[i] / eigenvalues[stop - 1]
                for t in range(len(_TILTS)):
                    shrunk = 1 - relative * (1 - _TILTS[t])
                    ratio = relative / shrunk
                    product[t] *= shrunk
                    mean[t] += ratio
                    variance[t] += 2 * ratio * ratio
            for t in range(len(_TILTS)):
                cumulant[t] -= np.log(product[t]) / 2
    return sums


class QuadraticForms:
    """The distributions of several Q = sum_i lambda_i chi^2_1, each from its rising `eigenvalues`.

    It is the saddlepoint approximation of Kuonen (1999) in Barndorff-Nielsen's form r*. Tabulating Q and r*
    along the saddlepoint needs no root finding, and r* is nearly linear in sqrt(Q).
    """

    def __init__(self, eigenvalues: Sequence[np.ndarray]) -> None:
        largest = np.array([each[-1] for each in eigenvalues])
        bounds = np.cumsum([0, *map(len, eigenvalues)])
        cumulant, mean, variance = _cumulants(np.concatenate(eigenvalues, dtype=np.float64), bounds)
        self._roots = np.sqrt(mean * largest[:, None])
        self._deviates = r_star((1 - _TILTS) / 2, cumulant, mean, variance)

    def z(self, q: np.ndarray) -> np.ndarray:
        """The normal deviates with the same upper tail as `q` (forms, T)."""
        return np.array([np.interp(*each) for each in zip(np.sqrt(q), self._roots, self._deviates, strict=True)])


def gaps(starts: np.ndarray, ends: np.ndarray, rows: slice, columns: slice) -> np.ndarray:
    """The distances between genes, for places (G,) on an axis that keeps chromosomes far apart."""
    return np.maximum(starts[columns] - ends[rows, None], starts[rows, None] - ends[columns])


class _Band(NamedTuple):
    """The covariances of the first few of some genes with the others that are `near`, which is (few, genes)."""

    components: Sequence[np.ndarray]
    near: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, components: Sequence[np.ndarray], near: np.ndarray, traces: np.ndarray) -> "_Band":
        bounds, stacked = np.cumsum([0, *map(len, components)]), np.concatenate(components)
        squares = np.square(stacked[: bounds[len(near)]] @ stacked.T)
        by_row = [squares[a:b].sum(axis=0) for a, b in pairwise(bounds[: len(near) + 1])]
        norms = np.add.reduceat(np.array(by_row), bounds[:-1], axis=1)
        g, h = np.nonzero(near)
        return cls(components, near, norms[g, h] - 1 / stacked.shape[1] * traces[g] * traces[h])


def correlations(
    components: Sequence[np.ndarray],
    starts: np.ndarray,
    ends: np.ndarray,
    reach: int,
    known: dict[tuple[int, int], _Band] | None = None,
) -> sparse.csr_array:
    """The correlation (G, G) of the statistics of genes within `reach`, from their sketched `components`.

    Unlinked SNPs have r^2 = 1 / width by chance. That is taken off, so an entry can be slightly negative. What a call
    leaves in `known` spares the next one the genes that have the very same sketches.
    """
    count, known = len(components), {} if known is None else known
    traces = np.array([np.vdot(each, each) for each in components], np.float64)
    # Each gene's neighbours end before this gene.
    stops = np.searchsorted(np.minimum.accumulate(starts[::-1])[::-1], ends + reach, "right")
    entries = []
    for first in range(0, count, _BAND_ROWS):
        rows = slice(first, min(first + _BAND_ROWS, count))
        columns = slice(first, int(stops[rows].max()))
        near, own = np.triu(gaps(starts, ends, rows, columns) <= reach), components[columns]
        band = known.get((reach, first))
        if not (band and np.array_equal(band.near, near) and all(map(is_, band.components, own))):
            band = known[reach, first] = _Band.of(own, near, traces[columns])
        g, h = np.nonzero(near)
        entries.append((band.values, first + g, first + h))
    values, g, h = map(np.concatenate, zip(*entries, strict=True))
    spread = np.sqrt(np.maximum(values[g == h], 1e-12))
    values = np.minimum(values / (spread[g] * spread[h]), 1)
    upper = sparse.csr_array((np.where(g == h, 0.5, values), (g, h)), shape=(count, count))
    return upper + upper.T
