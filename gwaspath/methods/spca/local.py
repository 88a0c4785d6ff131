"""Supervised PCA when distant loci are taken to be in no LD.

C is then block-diagonal, so PC1 of any selection of SNPs lies within one locus: the one whose selected SNPs have the
largest eigenvalue. Most loci are too small to be it, and bounds rule most others out before any matrix is read.
"""

import numpy as np

from gwaspath.kernels import kernel
from gwaspath.methods.spca.segments import SegmentLd
from gwaspath.methods.spca.statistic import MARGIN, Component, oriented, ranking, thresholds
from gwaspath.stats.lanczos import MAX_STEPS, STATE_SHAPE, leading_component, squared_statistic, top_eigenvalue
from gwaspath.stats.score_tails import score_copies

# Columns of the table of SNPs: the variance, and shares of two lower bounds on any selection's eigenvalue.
_VARIANCE, _FIRST_HUB, _SECOND_HUB = range(3)
# Eigenvalues this close are tied.
_SLACK = 1e-4


@kernel()
def _gather(ld: tuple, locus: int, snps: np.ndarray, block: np.ndarray) -> None:
    """Copy the lower triangle of the covariance of some of a locus's `snps` into `block`."""
    shared, own, n_shared, row, column = ld
    values = shared if locus < n_shared else own
    columns = column[snps].astype(np.uint32)
    for i in range(len(snps)):
        source, target = values[row[snps[i]] :], block[i]
        for j in range(i + 1):
            target[j] = source[columns[j]]


@kernel(fastmath=True)
def _product(block: np.ndarray, vector: np.ndarray) -> np.ndarray:
    product = np.zeros(len(vector), np.float32)
    for i in range(len(vector)):
        row, own, total = block[i], vector[i], np.float32(0)
        for j in range(i):
            total += row[j] * vector[j]
            product[j] += row[j] * own
        product[i] += total + row[i] * own
    return product


@kernel(fastmath=True)
def _prepared(ld: tuple, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The table of SNPs (m, 3), their `score_copies`, and each locus's top eigenvalue.

    Any combination g of the SNPs gives a hub's shares, Cov(SNP, g)^2 / Var(g), whose sum over a selection is at most
    that selection's top eigenvalue. Each hub here is a few power steps from the SNP that the last explains least of.
    """
    largest = np.diff(bounds).max()
    table, copies, tops = np.zeros((bounds[-1], 3), np.float32), np.empty(bounds[-1]), np.empty(len(bounds) - 1)
    basis, state = np.empty((MAX_STEPS + 1, largest), np.float32), np.empty(STATE_SHAPE)
    space = np.empty(largest * largest, np.float32)
    for locus in range(len(tops)):
        first, k = bounds[locus], bounds[locus + 1] - bounds[locus]
        block, own = space[: k * k].reshape(k, k), table[first : first + k]
        _gather(ld, locus, np.arange(first, first + k).astype(np.uint32), block)
        copies[first : first + k] = score_copies(block)
        tops[locus] = top_eigenvalue(block, k, basis, state)
        strength = np.zeros(k, np.float32)
        for i in range(k):
            own[i, _VARIANCE] = block[i, i]
            for j in range(i):
                strength[i] += block[i, j] ** 2
                strength[j] += block[i, j] ** 2
        for hub in (_FIRST_HUB, _SECOND_HUB):
            chosen, most = 0, -1.0
            for i in range(k):
                variance = max(block[i, i], 1e-15)
                left = (1 - own[i, _FIRST_HUB] / variance) ** 2 * (strength[i] / variance + variance)
                if left > most:
                    chosen, most = i, left
            weights = np.zeros(k, np.float32)
            for i in range(k):
                weights[i] = block[max(i, chosen), min(i, chosen)] / max(block[chosen, chosen], 1e-15)
            product = _product(block, weights)
            spread = max((product * weights).sum(), 1e-15)
            for i in range(k):
                own[i, hub] = product[i] * (product[i] / spread)
    return table, copies, tops


@kernel(fastmath=True, error_model="numpy")
def _statistic(
    ld: tuple,
    bounds: np.ndarray,
    table: np.ndarray,
    tops: np.ndarray,
    scores: np.ndarray,
    order: np.ndarray,
    sizes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each replicate's largest T^2 over the thresholds `sizes`, that threshold, and the locus that holds its PC1."""
    count, n_loci, largest = len(scores), len(tops), np.diff(bounds).max()
    best, chosen, winner = np.zeros(count), np.zeros(count, np.int64), np.zeros(count, np.int64)
    locus_of = np.repeat(np.arange(n_loci), np.diff(bounds)).astype(np.uint32)
    block, top = np.empty((largest, largest), np.float32), np.empty(largest, np.float32)
    basis, state = np.empty((MAX_STEPS + 1, largest), np.float32), np.empty(STATE_SHAPE)
    # Each locus's selected SNPs so far, where they end, their sums of the table's columns and of U^2, and the last
    # threshold at which it grew.
    selected, ends = np.empty(bounds[-1], np.uint32), np.empty(n_loci, np.int64)
    sums, grown, changed = np.empty((n_loci, 4), np.float32), np.empty(n_loci, np.int64), np.empty(n_loci, np.int64)
    for b in range(count):
        own, ranked = scores[b], order[b]
        ends[:], sums[:], grown[:] = bounds[:-1], 0, -1
        floor = 0.0  # under the selection's top eigenvalue
        for t in range(len(sizes)):
            n_changed, least = 0, floor * (1 - _SLACK)
            for i in range(sizes[t - 1] if t else 0, sizes[t]):
                snp = ranked[np.uint64(i)]
                locus = locus_of[snp]
                if tops[locus] < least:
                    continue
                selected[np.uint64(ends[locus])] = snp
                ends[locus] += 1
                for column in range(3):
                    sums[locus, column] += table[snp, column]
                sums[locus, 3] += own[snp] * own[snp]
                if grown[locus] != t:
                    grown[locus], changed[n_changed] = t, locus
                    n_changed += 1
            for locus in changed[:n_changed]:
                floor = max(floor, sums[locus, _FIRST_HUB], sums[locus, _SECOND_HUB])
            # A locus that did not grow either had its turn, or was already outdone.
            for locus in changed[:n_changed]:
                bar = best[b] * MARGIN
                if min(tops[locus], sums[locus, _VARIANCE]) < floor * (1 - _SLACK) or sums[locus, 3] <= bar * floor:
                    continue
                snps = selected[bounds[locus] : ends[locus]]
                _gather(ld, locus, snps, block)
                for i in range(len(snps)):
                    top[i] = own[snps[i]]
                value = squared_statistic(block, top[: len(snps)], floor, bar, basis, state)
                if value == 0:
                    continue
                eigenvalue = top_eigenvalue(block, len(snps), basis, state)
                floor, beaten = max(floor, eigenvalue), eigenvalue * (1 + _SLACK)
                for other in range(n_loci):
                    if floor <= beaten and other != locus and min(tops[other], sums[other, _VARIANCE]) > beaten:
                        _gather(ld, other, selected[bounds[other] : ends[other]], block)
                        floor = max(floor, top_eigenvalue(block, ends[other] - bounds[other], basis, state))
                if floor <= beaten:
                    best[b], chosen[b], winner[b] = value, sizes[t], locus
    return best, chosen, winner


class LocalPca:
    """The statistic for one pathway, at 1, 2, 4, ... and all of its SNPs.

    Its SNPs are those of `shared` and then those of `own`. `bounds` is where each of its loci starts among them, and
    then their number.
    """

    def __init__(self, shared: SegmentLd, bounds: np.ndarray, own: SegmentLd | None = None) -> None:
        own = own or SegmentLd.of([])
        self._parts, self._bounds = (shared, own), bounds
        self._n_shared = int(np.searchsorted(bounds, len(shared.row)))
        self._sizes = thresholds(int(bounds[-1]), "log")[:-1]
        self._table, self._copies, self._tops = _prepared(self._ld(), bounds)
        self.sd = np.sqrt(np.maximum(self._table[:, _VARIANCE], 1e-30))
        # The last threshold takes every SNP, so its component is the same for every replicate.
        largest = int(self._tops.argmax())
        self._whole_snps = np.arange(bounds[largest], bounds[largest + 1])
        self._whole, eigenvalue = leading_component(self._matrix(self._whole_snps))
        self._whole_sd = np.sqrt(max(eigenvalue, 1e-30))

    def _ld(self) -> tuple:
        shared, own = self._parts
        row, column = np.concatenate([shared.row, own.row]), np.concatenate([shared.column, own.column])
        return shared.values, own.values, self._n_shared, row, column

    def _matrix(self, snps: np.ndarray) -> np.ndarray:
        shared, own = self._parts
        return shared.matrix(snps) if snps[0] < len(shared.row) else own.matrix(snps - len(shared.row))

    def copies(self) -> np.ndarray:
        """The SNPs' `score_copies`."""
        return self._copies

    def _winners(self, scores: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        best, chosen, locus = _statistic(self._ld(), self._bounds, self._table, self._tops, scores, order, self._sizes)
        whole = np.square(np.einsum("bi,i->b", scores[:, self._whole_snps], self._whole) / self._whole_sd)
        wins = (whole > best * MARGIN) | (chosen == 0)
        return np.where(wins, whole, best), np.where(wins, len(self.sd), chosen), locus

    def statistic(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The largest T^2 (B,) and its threshold (B,), for C-ordered float32 `scores` (B, m)."""
        return self._winners(scores, ranking(scores, self.sd))[:2]

    def components(self, scores: np.ndarray) -> list[Component]:
        """The winning component of each replicate in `scores` (B, m). Its loadings are 0 outside its locus."""
        orders, components = ranking(scores, self.sd), []
        for row, order, size, locus in zip(scores, orders, *self._winners(scores, orders)[1:], strict=True):
            snps = np.sort(order[:size]).astype(np.int64)
            if size == len(row):
                inside, weights, sd = self._whole_snps, self._whole, self._whole_sd
            else:
                inside = snps[slice(*np.searchsorted(snps, self._bounds[locus : locus + 2]))]
                weights, eigenvalue = leading_component(self._matrix(inside), row[inside])
                sd = np.sqrt(eigenvalue)
            loadings, weights = np.zeros(size), oriented(weights)
            loadings[np.searchsorted(snps, inside)] = weights
            components.append(Component(snps, loadings, float(weights @ row[inside] / sd)))
        return components
