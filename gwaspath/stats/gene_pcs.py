"""Step 1 of the paper: a gene's SNPs are summarised by their leading principal components."""

import numpy as np

from gwaspath.stats.lanczos import leading_component

# A component with a smaller share of the first one's variance is only float32 rounding.
RANK_TOLERANCE = 1e-5
# Beyond so many SNPs, finding every component costs far more than iterating for the first.
_SMALL = 32


def gene_loadings(genotypes: np.ndarray, count: int | None, variance: float | None) -> np.ndarray:
    """The weights (k, m) that turn a gene's centred, unscaled genotypes (m, N) into its leading PCs, with x'x = N.

    Keeps `count` of them, or else the fewest whose cumulative share of the variance is more than
    `variance`, and never more than the gene's rank. A PC's largest loading is positive.
    """
    n_snps, n_samples = genotypes.shape
    wide = n_snps > n_samples
    gram = genotypes.T @ genotypes if wide else genotypes @ genotypes.T
    if count == 1 and len(gram) > _SMALL:
        vector, value = leading_component(gram)
        values, vectors = np.array([value]), vector[:, None]
    else:
        values, vectors = np.linalg.eigh(gram.astype(np.float64))
        values, vectors = values[::-1], vectors[:, ::-1]
    if count is None:
        count = 1 + int(np.searchsorted(np.cumsum(values), variance * values.sum(), side="right"))
    count = min(count, np.count_nonzero(values > RANK_TOLERANCE * values[0]))
    loadings = vectors[:, :count].T
    if wide:
        loadings = loadings @ genotypes.T / np.sqrt(values[:count, None])
    largest = loadings[np.arange(count), np.abs(loadings).argmax(axis=1)]
    scale = np.copysign(np.sqrt(n_samples / values[:count]), largest)
    return (loadings * scale[:, None]).astype(np.float32)
