"""Are a pathway's genes more associated than other genes? MAGMA's regression and GSA-SNP2's random-set score.

Both work on the normal scores of the genes' ranks. That bounds every gene's weight, so that one strong locus
cannot carry a pathway, and it keeps the p-value right for small sets when a polygenic trait skews the scores.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri, stdtr

from gwaspath.methods.sets.neighbours import Neighbours
from gwaspath.methods.sets.verdict import Verdict, analytic

# With fewer genes to compare a pathway with, neither its background nor the covariates can be estimated.
LEAST_BACKGROUND = 30
_NO_BACKGROUND = Verdict(status=f"fewer than {LEAST_BACKGROUND} genes outside the pathway")
_CONSTANT = Verdict(status="the genes' scores do not vary")
_CONFOUNDED = Verdict(status="gene size, density and crowding tell the pathway's genes from all others")
# What the covariates must leave of a set's indicator, in squared length: a tenth of one gene.
_LEAST_CONTRAST = 0.1
# GSA-SNP2 prunes at a genotype correlation of 0.5, and the correlation of two tests is about its square.
_REDUNDANT = 0.25
_TREND_BINS = 10
_GENES_PER_BIN = 25
# Scores this close are tied: they differ by float32 rounding.
_TIE = 1e-5


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The normal quantiles of the mid-ranks of `values` (G,)."""
    ordered = np.sort(values)
    ranks = np.searchsorted(ordered, values - _TIE) + np.searchsorted(ordered, values + _TIE, "right")
    return ndtri(ranks / (2 * len(values)))


def indicators(sets: Sequence[np.ndarray], count: int) -> sparse.csr_array:
    """The (sets, count) matrix with a 1 for each member of each set."""
    bounds = np.cumsum([0, *map(len, sets)])
    return sparse.csr_array((np.ones(bounds[-1]), np.concatenate(sets), bounds), shape=(len(sets), count))


def gene_covariates(n_snps: np.ndarray, n_effective: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """(G, 5): size and density with their logs, and the log of the SNPs' mean variance.

    The variance stands for MAGMA's minor allele count.
    """
    density = n_effective / n_snps
    return np.c_[n_snps, density, np.log(np.c_[n_snps, density, variance])]


@dataclass(frozen=True)
class _Contrast:
    """Products of a set's indicator x and the scores y, both less their fit on the covariates."""

    xy: float
    xx: float
    xrx: float
    yy: float
    dof: int

    @property
    def left(self) -> float:
        """The residual sum of squares once the set is in the model."""
        return self.yy - self.xy**2 / self.xx


def _judged(
    scores: np.ndarray,
    covariates: np.ndarray,
    neighbours: Neighbours,
    sets: Sequence[np.ndarray],
    judge: Callable[[_Contrast], Verdict],
    prune: bool = False,
) -> list[Verdict]:
    """What `judge` makes of each set's contrast, given an intercept, `covariates` and the genes' crowding."""
    covariates = np.c_[covariates, neighbours.crowding()]
    centred = covariates - covariates.mean(axis=0)
    spread = centred.std(axis=0)
    design = np.c_[np.ones(len(scores)), centred[:, spread > 1e-6] / spread[spread > 1e-6]]
    basis, sizes, _ = np.linalg.svd(design, full_matrices=False)
    basis = basis[:, sizes > 1e-6 * sizes[0]]
    residuals = scores - basis @ (basis.T @ scores)
    correlation = neighbours.correlation_of(residuals)

    members = indicators(pruned(sets, neighbours.correlation) if prune else sets, len(scores))
    along, spilled = members @ basis, correlation @ basis
    plain = members.sum(axis=1) - (along * along).sum(axis=1)
    within = np.concatenate([(part @ correlation).multiply(part).sum(axis=1) for part in _in_parts(members)])
    linked = within + (along * (along @ (basis.T @ spilled) - 2 * (members @ spilled))).sum(axis=1)
    # True correlations are not negative, so only noise could make LD shrink the variance.
    linked = np.maximum(linked, plain)
    total, dof = float(residuals @ residuals), len(scores) - basis.shape[1]

    def verdict(genes: np.ndarray, contrast: _Contrast) -> Verdict:
        if len(scores) - len(genes) < LEAST_BACKGROUND:
            return _NO_BACKGROUND
        if contrast.xx <= _LEAST_CONTRAST:
            return _CONFOUNDED
        return judge(contrast) if contrast.left > 1e-9 * dof else _CONSTANT

    products = zip(sets, members @ residuals, plain, linked, strict=True)
    return [verdict(genes, _Contrast(xy, xx, xrx, total, dof)) for genes, xy, xx, xrx in products]


def _in_parts(members: sparse.csr_array) -> list[sparse.csr_array]:
    """A few hundred sets at a time: each member has a hundred neighbours."""
    return [members[first : first + 256] for first in range(0, members.shape[0], 256)]


def competitive(
    z: np.ndarray, covariates: np.ndarray, neighbours: Neighbours, sets: Sequence[np.ndarray]
) -> list[Verdict]:
    """One-sided tests of beta in z = beta * [gene in set] + covariates + e, with cov(e) = sigma^2 R.

    `z` is (G,), `covariates` (G, c), and `neighbours` give R; each set indexes the genes. Departure from
    MAGMA: beta is the ordinary least-squares estimate with variance sigma^2 x'Rx / (x'x)^2, not the
    generalised one. That needs no inverse of R, which overlapping genes make singular and whose errors an
    inverse would magnify.
    """

    def judge(contrast: _Contrast) -> Verdict:
        t = contrast.xy / np.sqrt(contrast.xrx * contrast.left / (contrast.dof - 1))
        return analytic(contrast.xy / contrast.xx, t, stdtr(contrast.dof - 1, -t))

    return _judged(normal_scores(z), covariates, neighbours, sets, judge)


def detrended(best: np.ndarray, n_effective: np.ndarray) -> np.ndarray:
    """Each gene's best -log p (G,), less a rising curve through the medians of bins of genes by size."""
    # Rounded, so that genes of one size stay in one bin.
    size = np.log(n_effective).round(4)
    count = int(np.clip(len(best) // _GENES_PER_BIN, 1, _TREND_BINS))
    bins = np.searchsorted(np.quantile(size, np.arange(1, count) / count), size)
    knots = np.array([(np.median(size[bins == b]), np.median(best[bins == b])) for b in np.unique(bins)])
    return best - np.interp(size, knots[:, 0], np.maximum.accumulate(knots[:, 1]))


def pruned(sets: Sequence[np.ndarray], correlation: sparse.csr_array) -> list[np.ndarray]:
    """Each set without the genes that repeat an earlier, kept gene. The trait has no say in which stays."""
    strong = sparse.tril(correlation > _REDUNDANT, -1, "csr")
    earlier = [set(row.tolist()) for row in np.split(strong.indices, strong.indptr[1:-1])]
    results = []
    for members in sets:
        kept: set[int] = set()
        for gene in members.tolist():
            if kept.isdisjoint(earlier[gene]):
                kept.add(gene)
        results.append(np.array(sorted(kept), np.int64))
    return results


def gene_z(
    best: np.ndarray, n_effective: np.ndarray, neighbours: Neighbours, sets: Sequence[np.ndarray]
) -> list[Verdict]:
    """The random-set z of each set's mean gene score (Newton et al. 2007; Yoon et al. 2018).

    `best` (G,) is the -log p of each gene's best SNP. The variance also counts the correlation left after
    pruning.
    """

    def judge(contrast: _Contrast) -> Verdict:
        z = contrast.xy / np.sqrt(contrast.xrx * contrast.yy / contrast.dof)
        return analytic(z, z, ndtr(-z))

    scores = normal_scores(detrended(best, n_effective))
    return _judged(scores, np.empty((len(best), 0)), neighbours, sets, judge, prune=True)
