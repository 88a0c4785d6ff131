"""Supervised PCA (Chen et al. 2010, section 2.2), from scores and their covariance.

SNPs are ranked by |z|. At each threshold k, v is the top eigenvector of C over the top k, and T = v'U /
sqrt(v'Cv) is the score statistic of that component, where the paper fits a regression. The statistic is the
largest T^2.
"""

from dataclasses import dataclass

import numpy as np

from gwaspath.compute.jit import kernel
from gwaspath.methods.spca.selection import ranking
from gwaspath.methods.spca.shifts import Factor
from gwaspath.stats.lanczos import (
    MAX_STEPS,
    STATE_SHAPE,
    UNDECIDED,
    advance,
    leading_component,
    normalise,
    squared_statistic,
)
from gwaspath.stats.loci import submatrix
from gwaspath.stats.score_tails import tail_multiplicity

# A later threshold must win by more than rounding, so that copies of a SNP do not decide which one is chosen.
MARGIN = 1 + 1e-5
_HUBS = 64
_POOL = 256
# Costs, in BLAS multiplications for each entry of a matrix: packing it for a product, and copying it out of C.
_PACKING = 24
_COPYING = 40


def thresholds(n_snps: int, scheme: str) -> np.ndarray:
    """The increasing numbers of top SNPs to try; the last is `n_snps`."""
    if scheme == "paper":
        return np.unique(-(-n_snps * np.arange(1, 21) // 20))
    return np.r_[2 ** np.arange((n_snps - 1).bit_length()), n_snps].astype(np.int64)


def _hub_shares(covariance: np.ndarray) -> np.ndarray:
    """(m, hubs) such that a column's sum over any set of SNPs is at most that set's top eigenvalue.

    Any combination g of the SNPs gives such a column, Cov(SNP, g)^2 / Var(g). It comes close when g stands
    for the largest LD block in the set, so each g here sums the neighbours in LD of a well-connected SNP.
    """
    m = len(covariance)
    variance = np.maximum(np.diag(covariance), 1e-30)
    strength = np.zeros(-(-m // 16) * 16)
    strength[:m] = np.einsum("ij,ij->i", covariance, covariance) / variance
    hubs = strength.reshape(-1, 16).argmax(1) + np.arange(0, m, 16)
    hubs = hubs[np.argsort(-strength[hubs], kind="stable")[:_HUBS]]
    weights = covariance[hubs] / variance[hubs, None]
    weights[weights * covariance[hubs] < 0.05 * variance] = 0
    used = np.flatnonzero(weights.any(0))
    products = weights[:, used] @ covariance[used]
    return np.ascontiguousarray((products**2 / np.maximum((products * weights).sum(1), 1e-30)[:, None]).T)


@kernel()
def _gather(covariance: np.ndarray, scores: np.ndarray, snps: np.ndarray, block: np.ndarray, top: np.ndarray) -> None:
    """Copy the scores of `snps` into `top`, and the lower triangle of their covariance into `block`."""
    for i in range(len(snps)):
        top[i] = scores[snps[i]]
        source, target = covariance[snps[i]], block[i]
        for j in range(i + 1):
            target[j] = source[snps[j]]


@kernel(fastmath=True)
def _gathered(
    covariance: np.ndarray,
    shares: np.ndarray,
    scores: np.ndarray,
    order: np.ndarray,
    sizes: np.ndarray,
    count: int,
    best: np.ndarray,
    chosen: np.ndarray,
    floors: np.ndarray,
) -> None:
    """Fill `floors` (B, thresholds), and try the first `count` thresholds on a copy of the top SNPs' block."""
    largest = sizes[count - 1] if count else 0
    block, top = np.empty((largest, largest), np.float32), np.empty(largest, np.float32)
    basis, state = np.empty((MAX_STEPS + 1, largest), np.float32), np.empty(STATE_SHAPE)
    sums = np.empty(shares.shape[1], np.float32)
    for b in range(len(scores)):
        ranked = order[b]
        _gather(covariance, scores[b], ranked[:largest], block, top)
        sums[:] = 0
        floor = 0.0
        for t in range(len(sizes)):
            for i in range(sizes[t - 1] if t else 0, sizes[t]):
                share = shares[ranked[i]]
                for h in range(len(sums)):
                    sums[h] += share[h]
            for h in range(len(sums)):
                floor = max(floor, sums[h])
            floors[b, t] = floor
            if t < count:
                for i in range(sizes[t]):
                    basis[0, i] = top[i]
                value = squared_statistic(block, sizes[t], floor, best[b] * MARGIN, basis, state)[0]
                if value > 0:
                    best[b], chosen[b] = value, sizes[t]


@kernel()
def _alone(covariance: np.ndarray, scores: np.ndarray, mask: np.ndarray, floor: float, best: float) -> float:
    """`squared_statistic` on a copy of the block that `mask` selects."""
    snps = np.flatnonzero(mask).astype(np.uint32)
    k = len(snps)
    block, basis = np.empty((k, k), np.float32), np.empty((MAX_STEPS + 1, k), np.float32)
    _gather(covariance, scores, snps, block, basis[0])
    return squared_statistic(block, k, floor, best, basis, np.empty(STATE_SHAPE))[0]


@kernel(fastmath=True)
def _masked(
    covariance: np.ndarray,
    scores: np.ndarray,
    order: np.ndarray,
    sizes: np.ndarray,
    count: int,
    best: np.ndarray,
    chosen: np.ndarray,
    floors: np.ndarray,
) -> None:
    """Try the thresholds after the first `count`, on vectors that span all m SNPs and are zero off their own.

    A pool of runs, one for each replicate and threshold, shares one matrix product per step, and a run that ends
    makes room for the next. Most lose in a step or two. One that wins starts again alone, and so does one whose
    share of the products has cost as much as copying its block will.
    """
    replicates, m = scores.shape
    waiting, total = count * replicates, len(sizes) * replicates
    slots = min(_POOL, total - waiting)
    space = np.zeros((3, slots, m), np.float32)
    vectors, previous, products = space[0], space[1], space[2]
    # The live runs' vectors stay together, for BLAS. All else about a run stays at its entry of `homes`.
    homes, masks = np.arange(slots), np.empty((slots, m), np.bool_)
    states, squares, spent = np.empty((slots, *STATE_SHAPE)), np.empty(slots), np.empty(slots)
    runs, steps = np.empty(slots, np.int64), np.empty(slots, np.int64)
    live = 0
    while live or waiting < total:
        while live < slots and waiting < total:
            t, b = divmod(waiting, replicates)
            vector, home = vectors[live], homes[live]
            mask = masks[home]
            mask[:] = False
            for i in range(sizes[t]):
                mask[order[b, i]] = True
            for i in range(m):
                vector[i] = scores[b, i] * mask[i]
            runs[home], steps[home], spent[home], squares[home] = waiting, 0, 0, normalise(vector)
            waiting += 1
            live += 1
        np.dot(vectors[:live], covariance.T, products[:live])
        kept = 0
        for slot in range(live):
            vector, product, home = vectors[slot], products[slot], homes[slot]
            t, b = divmod(runs[home], replicates)
            mask, floor, bar = masks[home], floors[b, t], best[b] * MARGIN
            for i in range(m):
                product[i] *= mask[i]
            value = advance(product, vector, previous[slot], states[home], steps[home], squares[home], floor, bar)
            steps[home] += 1
            spent[home] += m * m * (1 + _PACKING / live)
            if value > 0 or (value == UNDECIDED and spent[home] > _COPYING * sizes[t] ** 2):
                value = _alone(covariance, scores[b], mask, floor, bar)
            if value == UNDECIDED:
                homes[slot], homes[kept] = homes[kept], home
                for i in range(m):
                    previous[kept, i] = vector[i]
                for i in range(m):
                    vectors[kept, i] = product[i]
                kept += 1
            elif value > 0:
                best[b], chosen[b] = value, sizes[t]
        live = kept


def oriented(loadings: np.ndarray) -> np.ndarray:
    """With the largest positive, which on minor alleles depends on neither the trait nor a file's allele order."""
    magnitude = np.abs(loadings)
    return loadings * np.sign(loadings[np.argmax(magnitude >= 0.999 * magnitude.max())])


@dataclass(frozen=True)
class Component:
    """The winning component of one replicate."""

    snps: np.ndarray  # (k,) sorted positions among the pathway's SNPs
    loadings: np.ndarray  # (k,) of unit length; the largest is positive
    stat: float  # T, signed
    squared: float  # T^2 as `statistic` gives it, which is what draws are compared with


class SupervisedPca:
    """The statistic for one pathway, whose m SNPs have float32 `covariance` (m, m)."""

    def __init__(self, covariance: np.ndarray, scheme: str) -> None:
        m = len(covariance)
        self.covariance = covariance
        self.sd = np.sqrt(np.maximum(np.diag(covariance), 1e-30))
        self._sizes = thresholds(m, scheme)[:-1]
        # Copying a k x k block for each replicate costs as much as the masked products when k is about m / 4.
        self._n_gathered = int(np.count_nonzero(self._sizes <= max(128, m // 4)))
        self._shares = _hub_shares(covariance)
        # The last threshold takes every SNP, so its component is the same for every replicate.
        self._whole, eigenvalue = leading_component(covariance)
        self._whole_weights = (self._whole / np.sqrt(max(eigenvalue, 1e-30))).astype(np.float32)

    def multiplicity(self) -> np.ndarray:
        """The SNPs' `tail_multiplicity`."""
        return tail_multiplicity(self.covariance)

    def factors(self) -> list[Factor]:
        """Of its one locus, which is also its one block."""
        return [Factor.of(self.covariance, np.array([0, len(self.sd)]))]

    def statistic(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The largest T^2 (B,) and its threshold (B,), for C-ordered float32 `scores` (B, m)."""
        count, m = scores.shape
        order = ranking(scores, self.sd, self._sizes)
        best, chosen = np.zeros(count), np.full(count, m)
        floors = np.empty((count, len(self._sizes)))
        _gathered(self.covariance, self._shares, scores, order, self._sizes, self._n_gathered, best, chosen, floors)
        if self._n_gathered < len(self._sizes):
            _masked(self.covariance, scores, order, self._sizes, self._n_gathered, best, chosen, floors)
        whole = (scores @ self._whole_weights).astype(np.float64) ** 2
        wins = whole > best * MARGIN
        return np.where(wins, whole, best), np.where(wins, m, chosen)

    def components(self, scores: np.ndarray) -> list[Component]:
        """The winning component of each replicate in `scores` (B, m)."""
        orders, components = ranking(scores, self.sd, self._sizes), []
        for row, order, squared, size in zip(scores, orders, *self.statistic(scores), strict=True):
            snps = np.sort(order[:size]).astype(np.int64)
            if size == len(row):
                loadings, sd = self._whole, 1 / max(float(np.linalg.norm(self._whole_weights)), 1e-30)
            else:
                loadings, eigenvalue = leading_component(submatrix(self.covariance, snps), row[snps])
                sd = np.sqrt(eigenvalue)
            loadings = oriented(loadings)
            components.append(Component(snps, loadings, float(loadings @ row[snps] / sd), squared))
        return components
