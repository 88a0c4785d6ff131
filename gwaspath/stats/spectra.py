"""The eigenvalues of a gene's LD matrix, and sketches of its components that give the LD between genes."""

import numpy as np

from gwaspath.compute.jit import kernel

# LD between genes comes from this many components of each, with the samples folded into this many sums, so
# that its cost does not grow with N. A pair's correlation then has an error of about 0.04, or 0.003 without
# LD.
COMPONENTS = 16
SKETCH_WIDTH = 512
# Below this share of the largest, an eigenvalue is float32 rounding.
_ROUNDING = 1e-5
# For up to so many SNPs, BLAS spends longer on packing them than on their products.
_FEW = 64


def sketch_signs(n_samples: int) -> np.ndarray:
    """Fixed random signs (N,), so that no pattern in the samples' order survives the folding."""
    return np.random.default_rng(0).choice(np.array([-1, 1], np.float32), n_samples)


@kernel(fastmath=True)
def standardise(rows: np.ndarray, signs: np.ndarray, width: int = SKETCH_WIDTH) -> tuple[np.ndarray, np.ndarray]:
    """Scale `rows` (k, N) to unit length in place; a zero row stays zero.

    Returns their former squared lengths (k,) and their count sketches (k, min(N, width)), whose inner
    products estimate the rows' own without bias. Rows that need no folding are their own sketches.
    """
    n = rows.shape[1]
    squares = np.zeros(len(rows), np.float32)
    sketches = np.zeros((len(rows), width), np.float32) if n > width else rows
    for r in range(len(rows)):
        row, sketch = rows[r], sketches[r]
        total = np.float32(0)
        for i in range(n):
            total += row[i] * row[i]
        squares[r] = total
        scale = np.float32(1 / np.sqrt(total) if total > 0 else 0)
        for first in range(0, n, width):
            part, flips = row[first : first + width], signs[first : first + width]
            for i in range(len(part)):
                part[i] *= scale
            for i in range(len(part) if n > width else 0):
                sketch[i] += part[i] * flips[i]
    return squares, sketches


@kernel(fastmath=True)
def _few_products(rows: np.ndarray) -> np.ndarray:
    """`rows` times their transpose, four by two at a time."""
    last = len(rows) - 1
    gram = np.empty((len(rows), len(rows)), np.float32)
    for i in range(0, len(rows), 4):
        four = i, min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a, b, c, d = rows[four[0]], rows[four[1]], rows[four[2]], rows[four[3]]
        for j in range(0, four[3] + 1, 2):
            k = min(j + 1, last)
            x, y = rows[j], rows[k]
            ax = bx = cx = dx = ay = by = cy = dy = np.float32(0)
            for n in range(len(x)):
                ax, bx, cx, dx = ax + a[n] * x[n], bx + b[n] * x[n], cx + c[n] * x[n], dx + d[n] * x[n]
                ay, by, cy, dy = ay + a[n] * y[n], by + b[n] * y[n], cy + c[n] * y[n], dy + d[n] * y[n]
            for place, (first, second) in enumerate(((ax, ay), (bx, by), (cx, cy), (dx, dy))):
                gram[four[place], j] = gram[j, four[place]] = first
                gram[four[place], k] = gram[k, four[place]] = second
    return gram


@kernel()
def _eigenvalues(gram: np.ndarray) -> np.ndarray:
    """Numba keeps to float32 here. NumPy would not, and takes twice as long."""
    return np.linalg.eigvalsh(gram)


@kernel()
def _eigenvectors(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.linalg.eigh(gram)


def principal_factor(matrix: np.ndarray) -> np.ndarray:
    """L (k, rank) with orthogonal columns, such that LL' is the float32 `matrix` (k, k).

    Each column's sign is fixed, so that rounding moves draws that are made from it only a little.
    """
    values, vectors = _eigenvectors(matrix)
    kept = values > _ROUNDING * values[-1]
    signs = np.where(np.sqrt(np.arange(1, len(values) + 1)) @ vectors[:, kept] < 0, np.float32(-1), np.float32(1))
    return np.ascontiguousarray(vectors[:, kept] * (signs * np.sqrt(values[kept])))


def decompose(rows: np.ndarray, sketches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A gene's rising LD eigenvalues, and the sketches (at most COMPONENTS, width) of its top components.

    `rows` (m, N) and `sketches` are from `standardise`. Eigenvectors would triple the cost, and only their span
    matters, so it comes from two steps of the power method, started from sums of neighbouring SNPs.
    """
    narrow = len(rows) <= rows.shape[1]
    gram = rows.T @ rows if not narrow else _few_products(rows) if len(rows) <= _FEW else rows @ rows.T
    values = _eigenvalues(gram)
    if len(rows) <= COMPONENTS:
        components = sketches.copy()
    else:
        firsts = np.arange(COMPONENTS) * len(rows) // COMPONENTS
        span = gram @ np.add.reduceat(gram, firsts).T if narrow else rows @ (gram @ np.add.reduceat(rows, firsts).T)
        components = np.linalg.qr(span)[0].T @ sketches
    return values[values > _ROUNDING * values[-1]].astype(np.float64), components
