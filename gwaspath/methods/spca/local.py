"""Supervised PCA when distinct blocks of SNPs are taken to be in no LD.

C is then block-diagonal, so PC1 of any selection of SNPs lies within one block: the one whose selected SNPs have the
largest eigenvalue. Most are too small to be it, and bounds rule most others out before any matrix is read. A short
locus is one block, and the search below calls every block a locus.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

import numpy as np

from gwaspath.compute.jit import kernel
from gwaspath.methods.spca.segments import BLOCK_SCORES, SegmentLd
from gwaspath.methods.spca.selection import begin_ranks, rank_band, rank_space, ranking
from gwaspath.methods.spca.shifts import Factor
from gwaspath.methods.spca.statistic import MARGIN, Component, oriented, thresholds
from gwaspath.stats.lanczos import MAX_STEPS, STATE_SHAPE, leading_component, squared_statistic, top_eigenvalue
from gwaspath.stats.score_tails import tail_multiplicity

# Columns of the table of SNPs: the variance, and shares of two lower bounds on any selection's eigenvalue.
_VARIANCE, _FIRST_HUB, _SECOND_HUB, _SQUARES = range(4)
# Eigenvalues this close are tied.
_SLACK = 1e-4
# Of a `_Locus` that is kept, with its key.
_LOCUS_BYTES, _SNP_BYTES = 800, 30


@kernel(allocates=False)
def _gather(ld: tuple, locus: int, snps: np.ndarray, columns: np.ndarray, block: np.ndarray) -> None:
    """Copy the lower triangle of the covariance of some of a locus's `snps` into `block`, working in `columns`."""
    shared, own, n_shared, row, column = ld
    values = shared if locus < n_shared else own
    for i in range(len(snps)):
        columns[i] = column[snps[i]]
        source, target = values[row[snps[i]] :], block[i]
        for j in range(i + 1):
            target[j] = source[columns[j]]


@kernel(fastmath=True)
def _block_starts(covariance: np.ndarray, most: float) -> np.ndarray:
    """Which SNPs (k,) of a locus start a block.

    A run of SNPs that amounts to more than `most` independent ones is cut in its middle half, where the least LD
    crosses. A SNP counts as one over its sum of r^2 in the run.
    """
    k = len(covariance)
    starts, waiting = np.zeros(k, np.bool_), [(0, k)]
    precision, before, after = np.empty((3, k), np.float32)
    for i in range(k):
        precision[i] = 1 / max(covariance[i, i], 1e-15)
    while waiting:
        start, stop = waiting.pop()
        starts[start], count = True, 0.0
        for i in range(start, stop):
            row, own, later, total = covariance[i, start:], precision[start:], after[start:], np.float32(0)
            for j in range(i - start):
                r2 = (row[j] * precision[i]) * (row[j] * own[j])
                total += r2
                later[j] += r2
            before[i], after[i] = total, 0
        for i in range(start, stop):
            count += 1 / (1 + before[i] + after[i])
        if count > most:
            margin, crossing, least, at = (stop - start + 3) // 4, 0.0, np.inf, start
            for i in range(start + 1, stop - margin + 1):
                crossing += after[i - 1] - before[i - 1]
                if i >= start + margin and crossing < least:
                    least, at = crossing, i
            waiting += [(start, at), (at, stop)]
    return starts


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
def _prepared(ld: tuple, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The table of SNPs (m, 3), and each locus's top eigenvalue.

    Any combination g of the SNPs gives a hub's shares, Cov(SNP, g)^2 / Var(g), whose sum over a selection is at most
    that selection's top eigenvalue. Each hub here is a few power steps from the SNP that the last explains least of.
    """
    largest = np.diff(bounds).max()
    table, tops = np.zeros((bounds[-1], 3), np.float32), np.empty(len(bounds) - 1)
    basis, state = np.empty((MAX_STEPS + 1, largest), np.float32), np.empty(STATE_SHAPE)
    space, columns = np.empty(largest * largest, np.float32), np.empty(largest, np.uint32)
    for locus in range(len(tops)):
        first, k = bounds[locus], bounds[locus + 1] - bounds[locus]
        block, own = space[: k * k].reshape(k, k), table[first : first + k]
        _gather(ld, locus, np.arange(first, first + k).astype(np.uint32), columns, block)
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
    return table, tops


@kernel(fastmath=True, allocates=False)
def _sum_of_squares(scores: np.ndarray) -> float:
    total = np.float32(0)
    for i in range(len(scores)):
        total += scores[i] * scores[i]
    return float(total)


@kernel(fastmath=True, error_model="numpy", allocates=False)
def _winner(
    ld: tuple, pathway: tuple, scores: np.ndarray, ranks: tuple, sizes: np.ndarray, level: float, space: tuple
) -> tuple[float, int, int]:
    """One replicate's largest T^2 over the thresholds `sizes`, that threshold, and the locus that holds its PC1.

    With a `level` over 0, it is the first T^2 past that, or zeros. It leaves `space` with no SNP selected.
    """
    bounds, locus_of, table, tops, by_top = pathway
    order, selected, ends, grown_at, sums, met, grown, columns, block, basis, state = space
    best, chosen, winner, floor = 0.0, 0, 0, 0.0  # the floor is under the selection's top eigenvalue
    band = ranked = n_met = settled = 0
    total = -1.0  # the sum of U^2 over the first locus `by_top` that is not settled
    for t in range(len(sizes)):
        while ranked < sizes[t]:
            band, ranked = band + 1, rank_band(band, ranked, sizes, ranks, order)
        n_grown, hubs = np.uint64(0), np.float32(0)
        for i in range(sizes[t - 1] if t else 0, sizes[t]):
            snp = order[np.uint64(i)]
            locus = locus_of[snp]
            end, square = ends[locus], scores[snp] * scores[snp]
            selected[end], ends[locus] = snp, end + np.uint32(1)
            grown[n_grown] = locus
            n_grown += np.uint64(grown_at[locus] != t)
            grown_at[locus], met[np.uint64(n_met)] = t, locus
            n_met += end == bounds[locus]
            a, b, c = table[snp, 0] + sums[locus, 0], table[snp, 1] + sums[locus, 1], table[snp, 2] + sums[locus, 2]
            sums[locus, 0], sums[locus, 1], sums[locus, 2] = a, b, c
            sums[locus, _SQUARES] += square
            hubs = max(hubs, max(b, c))
        floor = max(floor, float(hubs))
        # A locus that did not grow either had its turn, or was already outdone.
        for locus in grown[:n_grown]:
            bar, large = max(best * MARGIN, level), min(tops[locus], sums[locus, _VARIANCE]) >= floor * (1 - _SLACK)
            if not (large & (sums[locus, _SQUARES] > bar * floor)):
                continue
            snps = selected[bounds[locus] : ends[locus]]
            for i in range(len(snps)):
                basis[0, i] = scores[snps[i]]
            _gather(ld, locus, snps, columns, block)
            value, eigenvalue = squared_statistic(block, len(snps), floor, bar, basis, state)
            if value == 0:
                continue
            floor, beaten = max(floor, eigenvalue), eigenvalue * (1 + _SLACK)
            for other in met[:n_met]:
                if (min(tops[other], sums[other, _VARIANCE]) > beaten) & (floor <= beaten) & (other != locus):
                    _gather(ld, other, selected[bounds[other] : ends[other]], columns, block)
                    floor = max(floor, top_eigenvalue(block, ends[other] - bounds[other], basis, state))
            if floor <= beaten:
                best, chosen, winner = value, sizes[t], locus
        if 0 < level < best:
            break
        # T^2 is at most a locus's sum of U^2 over its eigenvalue, which must be above the floor.
        while settled < len(tops):
            locus = by_top[settled]
            if tops[locus] < floor * (1 - _SLACK):
                settled = len(tops)
                break
            if total < 0:
                total = _sum_of_squares(scores[bounds[locus] : bounds[locus + 1]])
            if total * (1 + _SLACK) >= max(best, level) * floor:
                break
            settled, total = settled + 1, -1.0
        if settled == len(tops):
            break
    for locus in met[:n_met]:
        ends[locus], grown_at[locus] = bounds[locus], -1
        for column in range(4):
            sums[locus, column] = 0
    return best, chosen, winner


@kernel()
def _statistic(
    ld: tuple,
    bounds: np.ndarray,
    table: np.ndarray,
    tops: np.ndarray,
    by_top: np.ndarray,
    scores: np.ndarray,
    sd: np.ndarray,
    sizes: np.ndarray,
    level: float,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `_winner` of each replicate."""
    count, m, n_loci, largest = len(scores), len(sd), len(tops), np.diff(bounds).max()
    best, chosen, winner = np.zeros(count), np.zeros(count, np.int64), np.zeros(count, np.int64)
    pathway = bounds, np.repeat(np.arange(n_loci), np.diff(bounds)).astype(np.uint32), table, tops, by_top
    ranks = rank_space(m)
    space = (
        np.empty(m, np.uint32),  # the SNPs by rank,
        np.empty(m, np.uint32),  # each locus's selected SNPs so far,
        bounds[:-1].astype(np.uint32),  # where they end,
        np.full(n_loci, -1, np.int32),  # the last threshold that added any,
        np.zeros((n_loci, 4), np.float32),  # and their sums of the table's columns and of U^2
        np.empty(n_loci + 1, np.uint32),  # the loci that have any,
        np.empty(n_loci + 1, np.uint32),  # and those that have new ones
        np.empty(largest, np.uint32),
        np.empty((largest, largest), np.float32),
        np.empty((MAX_STEPS + 1, largest), np.float32),
        np.empty(STATE_SHAPE),
    )
    for b in range(count):
        begin_ranks(scores[b], sd, ranks)
        best[b], chosen[b], winner[b] = _winner(ld, pathway, scores[b], ranks, sizes, level, space)
    return best, chosen, winner


@dataclass
class _Locus:
    """What follows from the LD of a locus's k SNPs alone."""

    sizes: np.ndarray  # of its blocks
    multiplicity: np.ndarray
    table: np.ndarray  # as from `_prepared`
    tops: np.ndarray
    kept: bool = False  # among the `KnownLoci`
    factor: Factor | None = None

    @classmethod
    def of(cls, ld: SegmentLd) -> "_Locus":
        covariance = ld.matrix(np.arange(len(ld.row)))
        bounds = np.flatnonzero(np.append(_block_starts(covariance, BLOCK_SCORES), True))
        table, tops = _prepared((ld.values, ld.values, 0, ld.row, ld.column), bounds)
        return cls(np.diff(bounds), tail_multiplicity(covariance).astype(np.float32), table, tops)


class KnownLoci:
    """The loci of one `SegmentLd` that have been met, in up to `room` bytes: a gene is in many pathways."""

    def __init__(self, room: int = 0) -> None:
        self.loci, self._room = dict[bytes, _Locus](), room

    def fits(self, size: int) -> bool:
        """Whether so many more bytes may be kept, which are then counted."""
        self._room -= size * (fits := size <= self._room)
        return fits


class LocalPca:
    """The statistic for one pathway, at 1, 2, 4, ... and all of its SNPs.

    Its SNPs are those of `shared`, whose loci may be `known`, and then those of `own`. `bounds` is where each of its
    loci starts among them, and then their number. The attribute `bounds` says the same of its blocks.
    """

    def __init__(
        self, shared: SegmentLd, bounds: np.ndarray, own: SegmentLd | None = None, known: KnownLoci | None = None
    ) -> None:
        self._parts, self._loci, self._known = (shared, own or SegmentLd.of([])), bounds, known or KnownLoci()
        loci = [self._locus(first, stop) for first, stop in pairwise(bounds.tolist())]
        sizes, self._multiplicity, self._table, self._tops = (
            np.concatenate(list(map(attrgetter(name), loci))) for name in ("sizes", "multiplicity", "table", "tops")
        )
        self._kept = [locus if locus.kept else None for locus in loci]
        self.bounds = bounds = np.append(0, sizes.cumsum())
        self._sizes = thresholds(int(bounds[-1]), "log")[:-1]
        self.sd = np.sqrt(np.maximum(self._table[:, _VARIANCE], 1e-30))
        # The last threshold takes every SNP, so its component is the same for every replicate.
        largest = int(self._tops.argmax())
        self._whole_snps = np.arange(bounds[largest], bounds[largest + 1])
        self._whole, eigenvalue = leading_component(self._matrix(self._whole_snps))
        self._whole_sd = np.sqrt(max(eigenvalue, 1e-30))

    def _locus(self, first: int, stop: int) -> _Locus:
        shared, own = self._parts
        if first >= len(shared.row):
            return _Locus.of(own[first - len(shared.row) : stop - len(shared.row)])
        if not (locus := self._known.loci.get(key := shared.row[first:stop].tobytes())):
            locus = _Locus.of(shared[first:stop])
            if self._known.fits(_LOCUS_BYTES + _SNP_BYTES * (stop - first)):
                self._known.loci[key], locus.kept = locus, True
        return locus

    def _ld(self) -> tuple:
        shared, own = self._parts
        row, column = np.concatenate([shared.row, own.row]), np.concatenate([shared.column, own.column])
        return shared.values, own.values, int(np.searchsorted(self.bounds, len(shared.row))), row, column

    def _matrix(self, snps: np.ndarray) -> np.ndarray:
        shared, own = self._parts
        return shared.matrix(snps) if snps[0] < len(shared.row) else own.matrix(snps - len(shared.row))

    def multiplicity(self) -> np.ndarray:
        """The SNPs' `tail_multiplicity`."""
        return self._multiplicity

    def factors(self) -> Iterator[Factor]:
        """Each locus's, with the LD between its blocks."""
        for (first, stop), locus in zip(pairwise(self._loci.tolist()), self._kept, strict=True):
            if not (factor := locus and locus.factor):
                cuts = self.bounds[slice(*np.searchsorted(self.bounds, [first, stop + 1]))] - first
                factor = Factor.of(self._matrix(np.arange(first, stop)), cuts)
                if locus and self._known.fits(factor.lower.nbytes + factor.blocks.nbytes):
                    locus.factor = factor
            yield factor

    def _winners(self, scores: np.ndarray, level: float = 0.0) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        best, chosen, locus = _statistic(
            self._ld(),
            self.bounds,
            self._table,
            self._tops,
            np.argsort(-self._tops),
            scores,
            self.sd,
            self._sizes,
            level,
        )
        whole = np.square(np.einsum("bi,i->b", scores[:, self._whole_snps], self._whole) / self._whole_sd)
        wins = (whole > best * MARGIN) | (chosen == 0)
        return np.where(wins, whole, best), np.where(wins, len(self.sd), chosen), locus

    def statistic(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The largest T^2 (B,) and its threshold (B,), for C-ordered float32 `scores` (B, m)."""
        return self._winners(scores)[:2]

    def reaches(self, scores: np.ndarray, level: float) -> np.ndarray:
        """Whether each `statistic` (B,) is over `level`, which takes less time to tell."""
        return self._winners(scores, level)[0] > level

    def components(self, scores: np.ndarray) -> list[Component]:
        """The winning component of each replicate in `scores` (B, m). Its loadings are 0 outside its locus."""
        orders, components = ranking(scores, self.sd, self._sizes), []
        for row, order, squared, size, locus in zip(scores, orders, *self._winners(scores), strict=True):
            snps = np.sort(order[:size]).astype(np.int64)
            if size == len(row):
                inside, weights, sd = self._whole_snps, self._whole, self._whole_sd
            else:
                inside = snps[slice(*np.searchsorted(snps, self.bounds[locus : locus + 2]))]
                weights, eigenvalue = leading_component(self._matrix(inside), row[inside])
                sd = np.sqrt(eigenvalue)
            loadings, weights = np.zeros(size), oriented(weights)
            loadings[np.searchsorted(snps, inside)] = weights
            components.append(Component(snps, loadings, float(weights @ row[inside] / sd), squared))
        return components
