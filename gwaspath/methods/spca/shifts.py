"""Null draws of a pathway in which one SNP, or a sum of two in one block, is shifted far out.

A far tail of supervised PCA is mostly of components that join two groups of SNPs in weak LD. A shift of one SNP all but
never makes such a draw, and its error would not show that.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.linalg.lapack import spstrf

from gwaspath.compute.jit import kernel
from gwaspath.stats.importance import Shifts, normal_runs, normals

# The partner's weight in a shifted sum, where the lead's is 1. Any sum of two is within 11 degrees of one of these.
_MIXES, _ONE = np.array([0, 0.4, 1], np.float32), np.float32(1)
# What pivoted Cholesky may leave of a score's variance: rounding, in float32.
_ROUNDING = 2e-5
# The draws that share the scores of a locus in which they are not shifted.
_REUSES = 8


@kernel(fastmath=True, inline="always")
def _affinity(r: np.float32, prior: np.float32) -> np.float32:
    """How often a SNP is picked as a partner, before scaling. Weak LD seldom joins two, and a copy adds nothing."""
    return prior * min(r * r + np.float32(0.005), np.float32(0.1)) * max(_ONE - r * r, np.float32(0.001))


@kernel(fastmath=True)
def _affinities(correlations: np.ndarray, bounds: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """Each SNP's sum of `_affinity` over its block."""
    totals, offset = np.zeros(len(priors)), 0
    for block in range(len(bounds) - 1):
        first, stop = bounds[block], bounds[block + 1]
        for j in range(first, stop):
            # Summed into an array, the order of the terms would depend on where the arrays lie in memory.
            linked, partners, total = correlations[offset:], priors[first:stop], 0.0
            for k in range(len(partners)):
                total += float(_affinity(linked[k], partners[k]))
            totals[j], offset = total, offset + stop - first
    return totals


@kernel(fastmath=True)
def _partners(pairs: tuple, leads: np.ndarray, uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A partner for each of `leads`, and its correlation with it."""
    correlations, rows, firsts, stops, priors, totals = pairs
    partners, linked = np.empty_like(leads), np.empty(len(leads), np.float32)
    for b in range(len(leads)):
        j = leads[b]
        left = uniform[b] * totals[j]
        for k in range(firsts[j], stops[j]):
            partners[b], linked[b] = k, correlations[rows[j] + k - firsts[j]]
            left -= _affinity(linked[b], priors[k])
            if left <= 0:
                break
    return partners, linked


@kernel(fastmath=True, error_model="numpy", inline="always")
def _squared_sum(lead: np.float32, partner: np.float32, r: np.float32, mix: np.float32) -> np.float32:
    """The square of a standardised sum of two scores, whose correlation `r` is positive."""
    return (lead + mix * partner) * (lead + mix * partner) / (_ONE + mix * (mix + r + r))


@kernel(fastmath=True, error_model="numpy")
def _density(pairs: tuple, levels: np.ndarray, gains: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """As `Shifts.density`, for `scores` (B, m). Each pair is met once, from its larger score, and either may lead.

    The loops over a block have no branch, so that they take several SNPs at a time.
    """
    correlations, rows, firsts, stops, priors, totals = pairs
    density, squares, gains = np.zeros(len(scores)), levels * levels, gains.astype(np.float32)
    least, as_lead = squares.min(), (1 / totals).astype(np.float32)
    led, joined, even, picked, picks = np.empty((5, (stops - firsts).max()), np.float32)
    for b in range(len(scores)):
        z = scores[b]
        for j in range(len(z)):
            own, first = z[j], firsts[j]
            if 2 * own * own <= least:
                continue
            others, linked, far = z[first : stops[j]], correlations[rows[j] :], 0
            partners, leads = priors[first:], as_lead[first:]
            for i in range(len(others)):
                other, r = others[i] if linked[i] >= 0 else -others[i], abs(linked[i])
                met = np.float32(abs(other) < abs(own)) + np.float32(0.5) * np.float32(abs(other) == abs(own))
                led[i] = _squared_sum(own, other, r, _MIXES[1]) * np.float32(met > 0)
                joined[i] = _squared_sum(other, own, r, _MIXES[1]) * np.float32(met > 0)
                even[i] = _squared_sum(own, other, r, _ONE) * np.float32(met > 0)
                picks[i] = met * _affinity(r, partners[i]) * as_lead[j]
                picked[i] = met * _affinity(r, priors[j]) * leads[i]
                far += max(led[i], joined[i], even[i]) > least
            for rung in range(len(levels) - 1 if far else -1, -1, -1):
                level, theirs, their_gains = squares[rung, j], squares[rung, first:], gains[rung, first:]
                leading, following = np.float32(own * own > level), np.float32(0)
                for i in range(len(others)):
                    leading += picks[i] * (np.float32(led[i] > level) + np.float32(even[i] > level))
                    beyond = np.float32(joined[i] > theirs[i]) + np.float32(even[i] > theirs[i])
                    following += picked[i] * their_gains[i] * beyond
                if leading + following == 0:  # nor is any higher level reached
                    break
                density[b] += leading * gains[rung, j] + following
    return density / len(_MIXES)


@kernel(allocates=False)
def _copy_rows(scores: np.ndarray, rows: np.ndarray, out: np.ndarray, first: int) -> None:
    for b in range(len(rows)):
        source, target = scores[rows[b]], out[b, first:]
        for i in range(len(source)):
            target[i] = source[i]


@kernel(fastmath=True)
def _given(loci: tuple, noise: tuple, shifts: tuple, picks: np.ndarray, pool: int) -> np.ndarray:
    """Scores (B, m), from the loci's first SNPs, their ranks and their joined factors, each (k, rank).

    Each locus takes its own run of the `noise`. A draw that is shifted there has a row of that to itself, in which the
    weighted sum of its two SNPs is first set to its value. Any other takes the one of the `pool` that `picks` says.
    """
    (firsts, ranks, factors), (table, starts), (snps, weights, values, shifted) = loci, noise, shifts
    count, most = len(snps), pool + np.bincount(shifted).max()
    out, rows = np.empty((count, firsts[-1]), np.float32), np.empty(count, np.uint32)
    own, made = np.empty(most * ranks.max(), np.float32), np.empty(most * np.diff(firsts).max(), np.float32)
    direction, offset = np.empty(ranks.max(), np.float32), 0
    for locus in range(len(ranks)):
        first, k, rank, run = firsts[locus], firsts[locus + 1] - firsts[locus], ranks[locus], table[starts[locus] :]
        factor, offset, n = factors[offset : offset + k * rank].reshape(k, rank), offset + k * rank, pool
        for b in range(count):
            rows[b] = n if shifted[b] == locus else picks[locus, b]
            n += shifted[b] == locus
        for i in range(n * rank):
            own[i] = run[i]
        normal, scores = own[: n * rank].reshape(n, rank), made[: n * k].reshape(n, k)
        for b in range(count if n > pool else 0):
            if shifted[b] == locus:
                lead, partner, row = factor[snps[b, 0] - first], factor[snps[b, 1] - first], normal[rows[b]]
                now = length = np.float32(0)
                for i in range(rank):
                    direction[i] = weights[b, 0] * lead[i] + weights[b, 1] * partner[i]
                    now += direction[i] * row[i]
                    length += direction[i] * direction[i]
                move = np.float32((values[b] - now) / max(length, 1e-12))
                for i in range(rank):
                    row[i] += move * direction[i]
        np.dot(normal, factor.T, scores)
        _copy_rows(scores, rows, out, first)
    return out


@kernel(fastmath=True)
def _correlation(covariance: np.ndarray) -> np.ndarray:
    scale = (1 / np.sqrt(np.maximum(np.diag(covariance), 1e-30))).astype(np.float32)
    correlation = np.empty_like(covariance)
    for i in range(len(scale)):
        for j in range(len(scale)):
            correlation[i, j] = covariance[i, j] * scale[i] * scale[j]
        # Exactly, so that rounding does not choose the first pivot.
        correlation[i, i] = covariance[i, i] > 0
    return correlation


@kernel()
def _unpivoted(lower: np.ndarray, pivots: np.ndarray, rank: int) -> np.ndarray:
    """The factor (k, rank), from what LAPACK's pivoted Cholesky leaves."""
    factor = np.zeros((len(lower), rank), np.float32)
    for j in range(rank):
        for i in range(j, len(lower)):
            factor[pivots[i] - 1, j] = lower[i, j]
    return factor


@dataclass(frozen=True)
class Factor:
    """Of the correlations of a locus's k SNPs."""

    lower: np.ndarray  # (k, rank), which times its transpose gives them
    blocks: np.ndarray  # those within each block, flattened and joined
    sizes: np.ndarray  # of the blocks

    @classmethod
    def of(cls, covariance: np.ndarray, bounds: np.ndarray) -> "Factor":
        """From its float32 `covariance` (k, k), and where its blocks start and end."""
        correlation = _correlation(covariance)
        blocks = np.concatenate([correlation[a:b, a:b].ravel() for a, b in pairwise(bounds.tolist())])
        lower, pivots, rank, _ = spstrf(correlation.T, _ROUNDING, lower=True, overwrite_a=True)
        return cls(_unpivoted(lower, pivots, max(rank, 1)), blocks, np.diff(bounds))


class NormalLoci:
    """m normal scores of unit variance, in independent loci with these `factors`."""

    def __init__(self, factors: Iterable[Factor]) -> None:
        self.factors = list(factors)
        self.bounds = np.cumsum(np.concatenate([[0], *(factor.sizes for factor in self.factors)]))

    @cached_property
    def _joined(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As `_given` takes them."""
        sizes, ranks = np.array([each.lower.shape for each in self.factors]).T.copy()
        return np.append(0, sizes.cumsum()), ranks, np.concatenate([each.lower.ravel() for each in self.factors])

    def draws(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Null scores (count, m)."""
        return np.hstack([normals((count, each.lower.shape[1]), rng) @ each.lower.T for each in self.factors])

    def given(self, snps: np.ndarray, weights: np.ndarray, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Scores (B, m) in which each draw's two `snps` (B, 2), times their `weights`, add up to its value.

        A draw is new in the locus of those SNPs. Its other loci matter little, and are picked from fewer null draws.
        """
        (firsts, ranks, _), pool = self._joined, -(-len(snps) // _REUSES)
        shifted = np.searchsorted(firsts, snps[:, 0], "right") - 1
        noise = normal_runs(ranks * (pool + np.bincount(shifted, minlength=len(ranks))), rng)
        picks = rng.integers(pool, size=(len(ranks), len(snps)), dtype=np.uint16)
        return _given(self._joined, noise, (snps, weights, values, shifted), picks, pool)


class PairShifts:
    """A SNP of `null` leads a shift as often as its entry of `priors` (m,) says, past one of its `levels` (L, m).

    Those fall from row to row.
    """

    def __init__(self, null: NormalLoci, levels: np.ndarray, priors: np.ndarray) -> None:
        correlations, sizes = np.concatenate([factor.blocks for factor in null.factors]), np.diff(null.bounds)
        firsts, widths = np.repeat(null.bounds[:-1], sizes), np.repeat(sizes, sizes)
        priors = priors.astype(np.float32)
        totals = _affinities(correlations, null.bounds, priors)
        self._pairs = correlations, np.cumsum(widths) - widths, firsts, firsts + widths, priors, totals
        self._null, self._shifts = null, Shifts.of(levels, priors)

    def draws(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Normal scores (count, m)."""
        leads, values = self._shifts.picks(count, rng)
        partners, r = _partners(self._pairs, leads, rng.random(count))
        mixes = rng.choice(_MIXES, count) * np.where(r >= 0, 1, -1)
        weights = (np.c_[np.ones(count), mixes] / np.sqrt(1 + mixes * (mixes + 2 * r))[:, None]).astype(np.float32)
        return self._null.given(np.c_[leads, partners], weights, values, rng)

    def density(self, scores: np.ndarray) -> np.ndarray:
        """That of these draws over the null's (B,), at `scores` (B, m)."""
        return _density(self._pairs, self._shifts.levels, self._shifts.gains, scores)
