"""Each pathway's own block of the Gram matrix, in the eigenbasis where its ridge solve is a division."""

from dataclasses import dataclass

import numpy as np

from gwaspath.stats.gene_pcs import RANK_TOLERANCE


@dataclass(frozen=True)
class Blocks:
    """K pathways laid end to end. Pathway k has n_k PCs, P in all; matrices are flattened and joined."""

    starts: np.ndarray  # (K + 1,) where each pathway begins among the P
    pcs: np.ndarray  # (P,) rows of the distinct PCs
    values: np.ndarray  # (P,) eigenvalues of X'VX / N
    vectors: np.ndarray  # (sum n_k^2,) its eigenvectors E, as columns; zero where X has no such direction
    norms: np.ndarray  # (sum n_k^2,) E'X'XE / N, for the constraint f'f = N

    @property
    def count(self) -> int:
        return len(self.starts) - 1

    def summed(self, effects: np.ndarray, n_pcs: int) -> np.ndarray:
        """`effects` (P, B) added over the pathways that hold each distinct PC, as (D, B) float32."""
        return np.array([np.bincount(self.pcs, column, n_pcs) for column in effects.T], np.float32).T


def diagonalise(weighted: np.ndarray, plain: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One pathway's `values`, `vectors` and `norms`, from its X'VX / N and X'X / N."""
    values, vectors = np.linalg.eigh(weighted)
    # Genes that share all their SNPs have equal PCs, and a small penalty would amplify the rounding.
    empty = values < RANK_TOLERANCE * values[-1]
    vectors[:, empty] = 0
    values[empty] = values[-1]
    return values, vectors, vectors.T @ plain @ vectors


def join_blocks(members: list[np.ndarray], parts: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> Blocks:
    """The pathways with these `members`, from what `diagonalise` gave for each."""
    values, vectors, norms = (
        np.concatenate([part.ravel() for part in kind], dtype=np.float32) for kind in zip(*parts, strict=True)
    )
    starts = np.cumsum([0, *map(len, members)])
    return Blocks(starts, np.concatenate(members), values, vectors, norms)
