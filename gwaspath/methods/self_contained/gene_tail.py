"""Genes' ARTP p-values: by their ranks among the draws and, where few draws reach one, by importance sampling.

One set of weighted draws calibrates both layers, as one set of plain draws does: each sum by its weighted rank, and
then the smallest of those p-values.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import log_ndtr, ndtri_exp

from gwaspath.methods.self_contained.truncation import SNP_POINTS, artp_genes, truncated_sums, with_whole
from gwaspath.model.scores import Source, Variables
from gwaspath.stats.importance import Mixture, Shifts, Tilts, mean_and_error
from gwaspath.stats.log_p import minus_log_p
from gwaspath.stats.marginals import Marginals, with_observed_step
from gwaspath.stats.tails import TAIL_DRAWS, TIE

# A pathway adds up the errors of dozens of genes, so each must be small. A deep one is one of few, and may have more.
_COUNTED = 100  # the draws that must reach a p for it to be counted
_ERROR, _ERROR_PER_DEPTH = 0.09, 0.005
_BATCH, _BATCHES = 512, (1, 2, 6)
# A gene with a -ln p past this puts any pathway under 1e-12. It gets a bound, with this margin.
_DEEPEST, _MARGIN = 45.0, 3.0
_STRIP = 256


@dataclass(frozen=True)
class Evidence:
    """A gene's or a locus's -ln p."""

    ranked: np.ndarray  # (T,) of every replicate, by its rank
    depth: float  # of the observed trait
    error: float  # its standard error
    approximation: float = 0.0  # what scores that are not normal add to that
    step: float = 0.0  # what the depth would gain if the observed step of a score in whole alleles counted by half

    @classmethod
    def counted(cls, ranked: np.ndarray) -> "Evidence":
        return cls(ranked, float(ranked[0]), float(np.sqrt(np.expm1(float(ranked[0])) / len(ranked))))

    @cached_property
    def variance(self) -> float:
        """Over the draws."""
        return float(self.ranked[1:].var())

    @property
    def beyond_draws(self) -> bool:
        """Whether too few draws reach it to count, of enough to go on to sampling."""
        return len(self.ranked) > TAIL_DRAWS and len(self.ranked) * np.exp(-float(self.ranked[0])) < _COUNTED - 0.5


def _hubs(factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each SNP's share (k,) among its near-copies, and its sums (points, k) of its 1, 4 and 16 largest r^2."""
    shares, sums = np.zeros(len(factor)), np.zeros((len(SNP_POINTS), len(factor)))
    for first in range(0, len(factor), _STRIP):
        rows = slice(first, first + _STRIP)
        r2 = np.square(factor[rows] @ factor.T)
        r6 = np.square(r2.clip(1e-3)) * r2.clip(1e-3)
        shares[rows] = (r2.max(axis=1) > 0.5) / np.einsum("ij,ij->i", r6, r6)
        sums[:, rows] = (
            np.sort(r2)[:, : -SNP_POINTS[-1] - 1 : -1].cumsum(axis=1).T[np.minimum(SNP_POINTS, len(r2.T)) - 1]
        )
    return shares, sums


def _levels(depth: float, shares: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Levels (L, k) that bring each truncated sum to about a -ln p of `depth`.

    A SNP with fewer near-copies must go further to raise a sum as much. The other SNPs help a sum of several, so its
    levels also stop short.
    """
    levels = []
    for own, shortfalls in zip(sums, ((0, 0.15), (0.05, 0.25), (0.1, 0.3)), strict=True):
        further = own.max() / np.maximum(own, 1e-3)
        count = shares @ np.exp(depth * (1 - further))
        tails = np.minimum(np.array(shortfalls) * (depth + 4) - depth - np.log(max(count, 1)), 0)
        levels.append(np.outer(-ndtri_exp(tails - np.log(2)), np.sqrt(further)))
    return np.vstack(levels)


def _reached(sums: np.ndarray, weights: np.ndarray, observed: np.ndarray) -> tuple[float, float]:
    """The p and its error, from the draws' `sums` (points, B) and `weights` (B,), and the `observed` (points,)."""
    order = np.argsort(-sums, axis=1)
    above = np.cumsum(weights[order], axis=1)
    beyond = sums >= observed[:, None] * (1 - TIE)
    best = int((chances := beyond @ weights).argmin())
    reached = beyond[best].copy()
    reached[order[above <= chances[best]]] = True
    # The smallest p is the uncertain part. That the others then add to it is nearly constant.
    return float(weights @ reached) / len(weights), mean_and_error(weights * beyond[best])[1]


def _sampled(
    variables: Variables, rows: np.ndarray, z: np.ndarray, dof: int, rng: np.random.Generator
) -> tuple[float, ...]:
    """The numbers of an `Evidence`, for the gene with those `rows` of `variables` and the unadjusted `z` (k,)."""
    members, points = np.arange(len(rows)), with_whole(SNP_POINTS, len(rows))

    def sums_of(scores: np.ndarray) -> np.ndarray:
        return truncated_sums(minus_log_p(np.abs(scores, dtype=np.float32)), members, points)

    # Every size is made normal here, and not only the far ones, whose adjustment leaves a plateau of ties.
    smooth, factor = variables.tails(rows, smooth=True), variables.factor(rows)
    marginals = Marginals.of(smooth)
    sizes, marginals = marginals.levels(np.abs(z)), replace(marginals, sizes=marginals.deviates)
    tilts, (shares, hubs) = Tilts(np.square(factor, dtype=np.float64).sum(axis=0)), _hubs(factor)
    alone = -log_ndtr(-sizes.max()) - np.log(2 * shares.sum())
    aim = max(float(alone), float(-log_ndtr(-tilts.deviate(np.square(sizes).sum()))), 1.0)
    if aim > _DEEPEST:
        return aim - _MARGIN, 0.0
    observed, p, error = sums_of(sizes[:, None])[:, 0], 0.0, np.inf
    for batches in _BATCHES:
        variances = tilts.at(-ndtri_exp(-aim) * np.array([0.85, 1.1]))
        mixture = Mixture(factor, Shifts.of(_levels(aim, shares, hubs), shares), variances, marginals, dof)
        drawn = (mixture.draws(_BATCH, rng) for _ in range(batches))
        sums, weights = zip(*((sums_of(scores), own) for scores, own in drawn), strict=True)
        p, error = _reached(np.hstack(sums), np.concatenate(weights), observed)
        aim = max(-np.log(p) + 0.5, 1.0) if p else aim + 5
        if error <= _ERROR + _ERROR_PER_DEPTH * aim:
            break
    if not p:  # the observed sums are at the end of their range, where only the best SNP's own tail is known
        return max(alone - np.log(len(points)), 0.0), 1.0
    lead, whole = int(sizes.argmax()), p
    if not marginals.normal:
        whole = with_observed_step(p, abs(z[lead]), variables.tails(rows[[lead]])[0], smooth[lead])
    return max(-float(np.log(whole)), 0.0), error, marginals.error, float(np.log(whole / p))


def gene_evidence(
    variables: Variables,
    rows: np.ndarray,
    z: np.ndarray,
    sizes: np.ndarray,
    genes: dict[int, np.ndarray],
    source: Source,
    drawn: list[np.ndarray] | None = None,
) -> dict[int, Evidence]:
    """That of each of `genes`, which has its positions among the `rows` (k,) of `variables`.

    Those have the observed `z` (k,), and the saddlepoint-adjusted `sizes` (k, T) in every replicate. `drawn` is
    as for `artp_genes`.
    """
    ranked = artp_genes(minus_log_p(sizes), list(genes.values()), drawn)
    found = dict(zip(genes, map(Evidence.counted, ranked), strict=True))
    for g, own in genes.items():
        if found[g].beyond_draws:
            rng = np.random.default_rng([source.seed, 7, g])
            found[g] = Evidence(found[g].ranked, *_sampled(variables, rows[own], z[own], source.dof, rng))
    return found
