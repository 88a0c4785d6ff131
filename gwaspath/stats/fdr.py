"""False discovery rates. SciPy has them in `scipy.stats`, whose import would add a second to every command."""

import numpy as np


def q_values(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's (1995) adjustment of one family of p-values."""
    falling = np.argsort(p)[::-1]
    q = np.empty(len(p))
    q[falling] = np.minimum.accumulate(p[falling] * (len(p) / np.arange(len(p), 0, -1)))
    return q
