"""The scatter of fitted tails for a pathway of two SNPs: `python -m tests.validation.tiny_tails`."""

import numpy as np

from gwaspath.methods.sets.snps import minus_log_p
from gwaspath.methods.sets.truncation import artp_genes, artp_pathway, sumstat
from gwaspath.methods.sets.verdict import by_draws
from tests.validation.harness import publish, rng_for, table

TRAITS, DRAWS = 4_000_000, 1000
RANKS = np.tile(np.arange(20, 60), 10)
BOTH = np.arange(2)
METHODS = {
    "artp": lambda sizes, copies: artp_pathway(artp_genes(minus_log_p(sizes), [BOTH], [copies]), [slice(0, 1)]),
    "sumstat": lambda sizes, copies: sumstat(sizes**2 / 2, BOTH, copies),
}


def ratios(method, r):
    """Reported over true p, for the null traits at `RANKS`, each with draws of its own."""
    rng, root = rng_for("tiny tails", method, r), np.linalg.cholesky([[1, r], [r, 1]])

    def draw(count):
        return np.abs(root @ rng.normal(size=(2, count))).astype(np.float32)

    traits = draw(TRAITS)
    order = np.argsort(-METHODS[method](traits, 1 + r))
    each = (METHODS[method](np.c_[traits[:, order[rank]], draw(DRAWS)], 1 + r) for rank in RANKS)
    return np.array([by_draws(statistics, statistics).p for statistics in each]) * TRAITS / (RANKS + 1)


if __name__ == "__main__":
    rows = [
        [f"`{method}`", r, *(f"{x:.2f}" for x in np.quantile(ratios(method, r), [0, 0.05, 0.5, 0.95]))]
        for method in METHODS
        for r in (0, 0.5, 0.9)
    ]
    publish("tiny-tails", table(["Method", "The SNPs' r", "Lowest", "5th percentile", "Median", "95th"], rows))
