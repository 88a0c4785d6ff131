"""Adaptive rank-truncated sums: ARTP (Yu et al. 2009) and the sum statistic (Hoh et al. 2001).

Both add up the k largest values of a set, turn each k's sum into a p-value among the replicates, and keep the
smallest. One layer of draws calibrates every level, because the replicates are exchangeable (Ge et al. 2003).
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from gwaspath.compute.jit import kernel
from gwaspath.methods.self_contained.ranks import ranked_minus_log_p

# Truncation points; ARTP also tries the whole set. Sums of k and 2k values are so correlated that a finer
# grid adds nothing, and within a gene LD makes even that step too small.
SNP_POINTS = (1, 4, 16)
GENE_POINTS = (1, 2, 4, 8, 16, 32)
SUMSTAT_POINTS = tuple(range(1, 16))


@kernel(fastmath=True)
def _largest_sums(values: np.ndarray, members: np.ndarray, points: np.ndarray, sums: np.ndarray) -> None:
    """Fill `sums` (points, T) with the sums of the largest of the non-negative `values[members]`."""
    n_replicates = values.shape[1]
    depth = 0
    for k in points:
        if k < len(members):
            depth = k
    # Each member is passed down a sorted stack, for all replicates at once: no branches, so it vectorises.
    stack = np.zeros((depth, n_replicates), np.float32)
    carried = np.empty(n_replicates, np.float32)
    total = np.zeros(n_replicates, np.float32)
    for seen in range(len(members)):
        row = values[members[seen]]
        for t in range(n_replicates):
            carried[t] = row[t]
            total[t] += row[t]
        for level in range(min(depth, seen + 1)):
            held = stack[level]
            for t in range(n_replicates):
                one, other = held[t], carried[t]
                held[t] = max(one, other)
                carried[t] = min(one, other)
    for level in range(1, depth):
        for t in range(n_replicates):
            stack[level, t] += stack[level - 1, t]
    for i in range(len(points)):
        source = stack[points[i] - 1] if points[i] < len(members) else total
        for t in range(n_replicates):
            sums[i, t] = source[t]


def truncated_sums(values: np.ndarray, members: np.ndarray, points: Sequence[int]) -> np.ndarray:
    """The sums (points, T) of so many of the largest of the rows `members` of float32 `values` (k, T)."""
    sums = np.empty((len(points), values.shape[1]), np.float32)
    _largest_sums(values, members, np.array(points, np.int64), sums)
    return sums


def _adaptive(sums: Sequence[np.ndarray]) -> np.ndarray:
    """For each set's `truncated_sums`, the largest -log p over its points, as (sets, T)."""
    each = ranked_minus_log_p(np.concatenate(sums))
    return np.array([each[first:stop].max(axis=0) for first, stop in pairwise(np.cumsum([0, *map(len, sums)]))])


def with_whole(points: Sequence[int], size: int) -> list[int]:
    """The truncation points of a set of this `size`."""
    return [*(k for k in points if k < size), size]


def artp_genes(evidence: np.ndarray, genes: Sequence[np.ndarray], drawn: list[np.ndarray] | None = None) -> np.ndarray:
    """-log p (genes, T) of each gene by its rank, from its rows of the SNPs' -log p, `evidence` (k, T).

    An empty list `drawn` receives the genes' sums. Given that list, a trait with the same draws needs only (k, 1).
    """
    sums = [truncated_sums(evidence, own, with_whole(SNP_POINTS, len(own))) for own in genes]
    if drawn:
        sums = [np.hstack([own, theirs[:, 1:]]) for own, theirs in zip(sums, drawn, strict=True)]
    elif drawn is not None:
        drawn += sums
    return ranked_minus_log_p(_adaptive(sums))


def hoh_statistic(half_squares: np.ndarray, snps: np.ndarray) -> np.ndarray:
    """Hoh's statistic (T,), as -log of the smallest p, for the rows `snps` of z^2 / 2 (M, T)."""
    return _adaptive([truncated_sums(half_squares, snps, SUMSTAT_POINTS[: len(snps)])])[0]
