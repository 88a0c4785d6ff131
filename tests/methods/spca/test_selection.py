import numpy as np
import pytest

from gwaspath.methods.spca.selection import ranking
from gwaspath.methods.spca.statistic import thresholds

SCORES = {
    "null": lambda rng, shape: rng.normal(size=shape),
    "tied": lambda rng, shape: rng.integers(-3, 4, shape),
    "all past the bins": lambda rng, shape: rng.normal(40, 3, shape),
    "all in the lowest bin": lambda rng, shape: rng.normal(0, 1e-4, shape),
    "zero": lambda rng, shape: np.zeros(shape),
}


@pytest.mark.parametrize("scheme", ["log", "paper"])
@pytest.mark.parametrize("kind", SCORES)
def test_each_threshold_takes_the_top_snps_of_a_full_sort(kind, scheme):
    rng = np.random.default_rng(0)
    for m in (1, 2, 3, 4, 17, 64, 65, 1000):
        sd, sizes = rng.choice(np.float32([0.5, 1, 2]), m), thresholds(m, scheme)
        scores = SCORES[kind](rng, (20, m)).astype(np.float32) * sd
        orders, exact = ranking(scores, sd, sizes), np.argsort(-np.abs(scores / sd), axis=1, kind="stable")
        for size in sizes:
            np.testing.assert_array_equal(np.sort(orders[:, :size]), np.sort(exact[:, :size]))
