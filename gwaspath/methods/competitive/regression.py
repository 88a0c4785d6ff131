"""`competitive`: do a pathway's genes score higher than genes like them?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import log_ndtr, ndtr, ndtri_exp

from gwaspath.methods.competitive.design import extended, marked, orthonormal, untestable
from gwaspath.methods.competitive.sums import RandomSums
from gwaspath.methods.set_result import SetResult, analytic
from gwaspath.model.evidence import GeneEvidence
from gwaspath.stats.members import indicators, owners, paired, with_data

# A pathway's top window is the stretch of this length on `Snps.ld_axis` where its genes score most.
WINDOW_SPAN = 4_000_000
# The top window multiplies the p of the other genes by no less than this, so it cannot reach even 0.05 alone.
LOCUS_FACTOR = 0.06
# A sum's skew and the guard against one locus lower its deviate. This leaves room for the rare sum that they raise.
_SCREENING_MARGIN = 0.5
_CACHED_ENTRIES = 2048
# Of genes in sets. Each takes about 150 bytes while its set is tested.
_ENTRIES_AT_ONCE = 500_000


@dataclass(frozen=True)
class RegressionFit:
    """The tests of S sets, given some others. Arrays are (S,), but for the genes' `residuals` (G,)."""

    excess: np.ndarray  # the mean residual, in the residuals' standard deviations
    z: np.ndarray  # the normal deviate of p; -inf without a test
    refusals: list[SetResult | None]
    residuals: np.ndarray

    def result(self, row: int) -> SetResult:
        """One set's result."""
        return self.refusals[row] or analytic(self.excess[row], self.z[row], ndtr(-self.z[row]))


def _at_entries(members: sparse.csr_array, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left` (S, r) times the transpose of `right` (G, r), at the stored entries of `members` alone."""
    owner, values = owners(members), np.empty(members.nnz)
    for first in range(0, members.nnz, _CACHED_ENTRIES):
        part = slice(first, first + _CACHED_ENTRIES)
        values[part] = np.einsum("ij,ij->i", left.take(owner[part], 0), right.take(members.indices[part], 0))
    return values


def in_top_window(terms: sparse.csr_array, places: np.ndarray) -> np.ndarray:
    """Which entries of `terms` (S, G) lie in their set's `WINDOW_SPAN` with the most positive terms."""
    owner, entry, sizes = owners(terms), np.arange(terms.nnz), np.diff(terms.indptr)
    # Wide gaps are narrowed, so that every set has room on one axis of int64.
    axis = np.cumsum(np.diff(places, prepend=places[0]).clip(max=WINDOW_SPAN + 1))
    keys = owner * (axis[-1] + WINDOW_SPAN + 1) + axis[terms.indices]
    stops = np.searchsorted(keys, keys + WINDOW_SPAN, "right")
    # In whole numbers, so that a set's sums do not depend on the sets before it.
    running = np.r_[0, np.cumsum(np.rint(terms.data.clip(0) * 2**24).astype(np.int64))]
    totals = running[stops] - running[:-1]
    starts, sizes = terms.indptr[:-1][sizes > 0], sizes[sizes > 0]
    best = np.repeat(np.maximum.reduceat(totals, starts), sizes)
    first = np.maximum.reduceat(entry * (totals == best), starts)
    return (entry >= np.repeat(first, sizes)) & (entry < np.repeat(stops[first], sizes))


def _design(evidence: GeneEvidence, scores: np.ndarray, adjusted: bool) -> np.ndarray:
    """An orthonormal basis (G, r) of all that a gene's score is compared at."""
    covariates = np.c_[evidence.covariates, evidence.generic] if adjusted else evidence.covariates
    basis = orthonormal(covariates)
    # Size, density and crowding multiply each other's effects.
    return orthonormal(np.c_[covariates, (basis @ (basis.T @ scores)) ** 2])


@dataclass(frozen=True)
class Regression:
    """One trait's gene `scores` (G,), and the `sets` to test, each as rising gene numbers."""

    evidence: GeneEvidence
    scores: np.ndarray
    basis: np.ndarray  # (G, r) orthonormal, of the covariates
    correlation: sparse.csr_array  # (G, G) of the residuals
    sets: Sequence[np.ndarray]
    members: sparse.csr_array  # (S, G)
    weights: sparse.csr_array  # (S, G)

    @classmethod
    def of(cls, evidence: GeneEvidence, sets: Sequence[np.ndarray], scores: np.ndarray | None = None) -> "Regression":
        """Of the evidence's scores, or of other `scores`. It allows for what is `generic`."""
        scores = evidence.scores if scores is None else scores
        basis, members = _design(evidence, scores, adjusted=True), indicators(sets, len(scores))
        correlation = evidence.near.correlation_of(scores - basis @ (basis.T @ scores))
        # A gene's weight is one over its summed correlations within the set, so a cluster weighs as much as one gene.
        # The weighted sum then varies no more than one of as many independent genes as the weights add up to.
        weights = paired(members, correlation)
        weights.data = 1 / weights.data
        return cls(evidence, scores, basis, correlation, sets, members, weights)

    @property
    def residuals(self) -> np.ndarray:
        """(G,) what the covariates leave of the scores."""
        return self.scores - self.basis @ (self.basis.T @ self.scores)

    def with_covariates(self, more: np.ndarray) -> "Regression":
        """The same, given `more` (G, c)."""
        evidence = replace(self.evidence, covariates=np.c_[self.evidence.covariates, more])
        return replace(self, evidence=evidence, basis=_design(evidence, self.scores, adjusted=True))

    def unadjusted(self) -> "Regression":
        """The same with no allowance for what is `generic`."""
        return replace(self, basis=_design(self.evidence, self.scores, adjusted=False))

    def basis_given(self, known: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The `basis` with the `known` sets added, and how far each gene (G,) is in one or linked to one."""
        marks = marked(known, len(self.scores))
        inside = marks.max(axis=1, initial=0)
        # A gene that is linked to a known set's genes shares their signals.
        beside = (1 - inside) * np.minimum(self.correlation @ inside, 1)
        return extended(self.basis, np.c_[marks, beside]), inside + beside

    def given(
        self, known: Sequence[np.ndarray] = (), rows: np.ndarray | slice = slice(None), least: float = -np.inf
    ) -> RegressionFit:
        """The tests of those `rows` of the sets, with the `known` sets among the covariates.

        A deviate that is clearly below `least` may be only that of a normal tail, which costs far less.
        """
        members, weights, count = self.members[rows], self.weights[rows], len(self.scores)
        basis, held = self.basis_given(known)
        residuals = (self.scores - basis @ (basis.T @ self.scores)) * np.sqrt(count / max(count - basis.shape[1], 1))
        sizes, spread = np.diff(members.indptr), float(residuals.var())
        contrasts = sizes - np.square(members @ basis).sum(axis=1)
        refusals = [
            untestable(count - n, left, spread) for n, left in zip(sizes.tolist(), contrasts.tolist(), strict=True)
        ]
        tested = np.flatnonzero([refusal is None for refusal in refusals])
        z, excess = np.full(len(sizes), -np.inf), np.zeros(len(sizes))
        if len(tested):
            sums = RandomSums.of(residuals, basis @ (basis.T @ residuals**2), held)
            batches = np.cumsum(sizes[tested]) // _ENTRIES_AT_ONCE
            for batch in np.split(tested, np.flatnonzero(np.diff(batches)) + 1):
                z[batch] = self._deviates(weights[batch], residuals, basis, sums, least)
            excess = weights @ residuals / np.maximum(weights.sum(axis=1), 1e-30) / np.sqrt(spread)
        return RegressionFit(excess, z, refusals, residuals)

    def _deviates(
        self, weights: sparse.csr_array, residuals: np.ndarray, basis: np.ndarray, sums: RandomSums, least: float
    ) -> np.ndarray:
        """The deviates of the sets' weighted sums, in which no one locus counts for too much."""
        sd = np.sqrt(sums.variances)[:, None]
        spilled = sd * (self.correlation @ (sd * basis))
        inner = basis.T @ spilled

        def moments(part: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
            along = part @ basis
            return along, part @ sums.variances + (along * (along @ inner - 2 * (part @ spilled))).sum(axis=1)

        def deviates(part: sparse.csr_array, totals: np.ndarray) -> np.ndarray:
            along, variances = moments(part)
            # Members that the covariates pick out add little to the sum, which leaves it as skewed as one of fewer.
            counted = with_data(part, part.data * np.clip(1 - _at_entries(part, along, basis), 0, 1) ** 2)
            return sums.deviates(counted, totals / np.sqrt(np.maximum(variances, counted @ sums.variances + 1e-30)))

        z, rows = np.empty(weights.shape[0]), np.arange(weights.shape[0])
        if np.isfinite(least):
            z = weights @ residuals / np.sqrt(np.maximum(moments(weights)[1], 1e-30))
            if not len(rows := np.flatnonzero(z >= least - _SCREENING_MARGIN)):
                return z
            weights = weights[rows]
        top = in_top_window(with_data(weights, weights.data * residuals[weights.indices]), self.evidence.places)
        rest = with_data(weights, weights.data * ~top)
        others = rest @ residuals
        whole = deviates(weights, np.minimum(weights @ residuals, others + residuals.max()))
        z[rows] = whole
        # A larger p than the factor is one that the top window may give.
        if len(small := np.flatnonzero(ndtr(-whole) < LOCUS_FACTOR)):
            rest = rest[small]
            without = np.where(rest.sum(axis=1) > 0, log_ndtr(-deviates(rest, others[small])), 0)
            z[rows[small]] = np.minimum(whole[small], -ndtri_exp(np.log(LOCUS_FACTOR) + without))
        return z
