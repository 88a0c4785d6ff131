"""The fixed point of HisCoM's alternating least squares, for many traits or penalties at once.

The unknowns are the effects theta = w * beta of each pathway's PCs, one column per problem. The authors'
program updates one pathway after another, and crawls when a gene is in hundreds of them. Here every pathway
proposes its update from the same residual, the pathways that hold a PC share out their joint change to it,
and a Barzilai-Borwein step length is taken. The fixed points are the same, and a sweep needs one product with
the distinct PCs. Step lengths are positive, so that unstable fixed points repel, as they do in that program.

Scores, information and penalties are all divided by N here, so the constraint f'f = N reads w'Aw = 1.
"""

from dataclasses import dataclass

import numpy as np

from gwaspath.kernels import kernel
from gwaspath.methods.hiscom.blocks import Blocks
from gwaspath.scores import Information

# Relative errors. A null beta varies by 4% or more, so tests need no more than the first.
# The second is as far as float32 goes.
TEST_TOLERANCE = 3e-3
FINEST_TOLERANCE = 2e-6
MAX_SWEEPS = 3000
# A fit that meets TEST_TOLERANCE and then makes no progress in this many sweeps has reached rounding error.
_PATIENCE = 30


@dataclass(frozen=True)
class Penalties:
    """The paper's lambda_g and lambda_p, on its scale."""

    gene: float
    pathway: float


@dataclass(frozen=True)
class Solution:
    """B fits. A column that did not converge holds NaN."""

    effects: np.ndarray  # (P, B) w * beta
    beta: np.ndarray  # (K, B), never negative

    @property
    def converged(self) -> np.ndarray:
        return ~np.isnan(self.beta[0])


@kernel(fastmath={"contract", "arcp"}, error_model="numpy")
def _sweep(
    blocks: tuple[np.ndarray, ...],
    penalties: np.ndarray,
    scores: np.ndarray,
    length: np.ndarray,
    excess: np.ndarray,
    effects: np.ndarray,
    change: np.ndarray,
    beta: np.ndarray,
    total: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Move `effects` by `length` times the last `change` less its `excess`, and propose the next change.

    Fills `beta` (K, B), adds the change up by distinct PC in `total` (D, B), and adds to `sums` (3, B) its
    squared norm, its product with the last change, and the squared norm of the proposed effects.
    """
    starts, pcs, values, vectors, norms = blocks
    width, offset = scores.shape[1], 0
    on_genes, on_pathways = penalties[0], penalties[1]
    for k in range(len(starts) - 1):
        first, n = starts[k], starts[k + 1] - starts[k]
        basis = vectors[offset : offset + n * n].reshape(n, n)
        norm = norms[offset : offset + n * n].reshape(n, n)
        offset += n * n
        own, last = effects[first : first + n], change[first : first + n]
        u = np.empty((n, width), np.float32)
        for i in range(n):
            pc = pcs[first + i]
            for b in range(width):
                own[i, b] += length[b] * (last[i, b] - excess[pc, b])
            for b in range(width):
                u[i, b] = scores[pc, b]
        partial, rotated = np.dot(basis.T, u), np.dot(basis.T, own)
        image = np.dot(norm, rotated)
        forms = np.zeros((7, width), np.float32)
        beta2, fit, size, curvature = forms[0], forms[1], forms[2], forms[3]
        for i in range(n):
            for b in range(width):
                beta2[b] += rotated[i, b] * image[i, b]
        # u = (beta^2 X'VX + lambda_gene I)^-1 X'V r, up to a factor that keeps it in float32's range.
        for i in range(n):
            value = values[first + i]
            for b in range(width):
                partial[i, b] += value * rotated[i, b]
                u[i, b] = partial[i, b] * (beta2[b] + on_genes[b]) / (beta2[b] * value + on_genes[b])
        image = np.dot(norm, u)
        for i in range(n):
            value = values[first + i]
            for b in range(width):
                fit[b] += u[i, b] * partial[i, b]
                size[b] += u[i, b] * image[i, b]
                curvature[b] += u[i, b] * u[i, b] * value
        # w = u / |Xu| and beta = f'Vr / (f'Vf + lambda_pathway), so w * beta is a multiple of u.
        for b in range(width):
            fit[b] /= curvature[b] + on_pathways[b] * size[b] + np.float32(1e-37)
            beta[k, b] = fit[b] * np.sqrt(size[b])
        proposed = np.dot(basis, u)
        for i in range(n):
            pc = pcs[first + i]
            for b in range(width):
                effect = proposed[i, b] * fit[b]
                step = effect - own[i, b]
                forms[4, b] += step * step
                forms[5, b] += step * last[i, b]
                forms[6, b] += effect * effect
                last[i, b] = step
            for b in range(width):
                total[pc, b] += last[i, b]
        for i in range(3):
            for b in range(width):
                sums[i, b] += forms[4 + i, b]


def _dots(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)


def solve(
    blocks: Blocks,
    information: Information,
    scores: np.ndarray,
    lambda_gene: np.ndarray | float,
    lambda_pathway: np.ndarray | float,
    *,
    start: np.ndarray | None = None,
    tolerance: float = TEST_TOLERANCE,
    max_sweeps: int = MAX_SWEEPS,
) -> Solution:
    """Fit each column of `scores` (D, B), which are X'V r for the residual r at the `start` (P, B).

    The default start is beta = 0, from which the first sweep puts each w along X'V r. Penalties are scalars
    or (B,). A column leaves the batch as soon as it has converged.
    """
    n_pcs, width = scores.shape
    shape = (len(blocks.pcs), width)
    solution = Solution(np.full(shape, np.nan, np.float32), np.full((blocks.count, width), np.nan, np.float32))
    arrays = (blocks.starts, blocks.pcs, blocks.values, blocks.vectors, blocks.norms)
    penalties = np.empty((2, width), np.float32)
    penalties[0], penalties[1] = lambda_gene, lambda_pathway
    copies = np.bincount(blocks.pcs, minlength=n_pcs).astype(np.float32)[:, None]
    others, weight = np.maximum(copies - 1, 0), np.float32(blocks.values.mean())
    # If PCs were uncorrelated, this share of the summed change to a PC would be each pathway's overshoot.
    overshoot = weight * others / (penalties[1] + weight * copies) / (others + 1)

    columns, scores = np.arange(width), scores.astype(np.float32, order="C")
    effects = np.zeros(shape, np.float32) if start is None else start.astype(np.float32, order="C")
    change, excess = np.zeros(shape, np.float32), np.zeros_like(scores)
    length, last_size = np.ones(width, np.float32), np.zeros(width)
    least, least_at = np.full(width, np.inf), np.zeros(width, np.int64)
    with np.errstate(all="ignore"):
        for sweep in range(max_sweeps):
            beta = np.empty((blocks.count, len(columns)), np.float32)
            total, sums = np.zeros_like(scores), np.zeros((3, len(columns)))
            _sweep(arrays, penalties, scores, length, excess, effects, change, beta, total, sums)
            overlap = sums[1] - _dots(excess, total)
            excess = overshoot * total
            size = sums[0] - _dots(excess, total)
            if sweep:
                secant = length * (last_size - overlap) / (last_size - 2 * overlap + size)
                length = np.where(secant > 0, secant, np.maximum(length, 1)).astype(np.float32)
            last_size = size

            # The slowest direction, trading an effect between two pathways, shrinks by this much a sweep.
            contraction = penalties[1] / (penalties[1] + weight)
            error = np.sqrt(sums[0] / np.maximum(sums[2], 1e-300))
            least_at[error < least] = sweep
            least = np.fmin(least, error)
            stalled = (error < TEST_TOLERANCE * contraction) & (sweep > least_at + _PATIENCE)
            done = stalled | (error < np.maximum(tolerance * contraction, FINEST_TOLERANCE))
            going = ~done & np.isfinite(error)
            if done.any():
                _store(solution, columns, done, effects + change, beta)
            if not going.any():
                break
            if not going.all():
                columns, length, last_size, least, least_at = (
                    each[going] for each in (columns, length, last_size, least, least_at)
                )
                penalties, overshoot, scores, effects, change, total, excess = (
                    each.compress(going, axis=1)
                    for each in (penalties, overshoot, scores, effects, change, total, excess)
                )
            # Updating the scores, and not forming them afresh, keeps their rounding below the change's size.
            scores -= information(length * (total - copies * excess), columns)
    return solution


def _store(solution: Solution, columns: np.ndarray, done: np.ndarray, effects: np.ndarray, beta: np.ndarray) -> None:
    """Write the fits that are `done` to their `columns` of the `solution`."""
    if len(columns) == solution.beta.shape[1]:
        np.copyto(solution.effects, effects, where=done)
    else:
        solution.effects[:, columns[done]] = effects.compress(done, axis=1)
    solution.beta[:, columns[done]] = beta[:, done]
