"""The evidence of single SNPs, as -log p."""

import numpy as np
from scipy.special import log_ndtr

from gwaspath.compute.jit import kernel

_STEPS_PER_UNIT = 128
_KNOTS = np.arange(40 * _STEPS_PER_UNIT) / _STEPS_PER_UNIT
# -log p less z^2 / 2 varies so slowly that linear interpolation is good to 3e-6.
_REMAINDER = (-np.log(2) - log_ndtr(-_KNOTS) - _KNOTS**2 / 2).astype(np.float32)


# Without fastmath, a value has the same bits wherever it lies in the array.
@kernel()
def _minus_log_p(sizes: np.ndarray, remainder: np.ndarray) -> np.ndarray:
    values = np.empty_like(sizes)
    last = np.float32(len(remainder) - 2)
    for i in range(len(sizes)):
        place = min(sizes[i] * np.float32(_STEPS_PER_UNIT), last)
        knot = np.uint32(place)
        low, high = remainder[knot], remainder[knot + np.uint32(1)]
        values[i] = np.float32(0.5) * sizes[i] * sizes[i] + low + (high - low) * (place - np.float32(knot))
    return values


def minus_log_p(sizes: np.ndarray) -> np.ndarray:
    """-log of the two-sided normal p-value of each float32 |z|, by a table: a study has 1e8 of them."""
    return _minus_log_p(sizes.ravel(), _REMAINDER).reshape(sizes.shape)
