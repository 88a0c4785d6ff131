"""The LD that supervised PCA keeps: within segments of the genome, and none between them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gwaspath.compute.jit import kernel
from gwaspath.stats.taper import GAP

# A longer run of SNPs is cut where it has its widest gap, which is nearly always between genes.
_LONGEST = 512
# A component lies within a block of SNPs that amount to at most so many independent ones. In a longer run, chance
# joins several groups in weak LD: that made the null's far tail up to twenty times as heavy, and too varied to sample.
# On real pathways, 256 shifted draws then have a standard error of about 0.2.
BLOCK_SCORES = 8.0


def segment_numbers(axis: np.ndarray) -> np.ndarray:
    """The segment (M,) of each of a study's SNPs, from their places."""
    gaps = np.diff(axis, prepend=axis[0])
    cut = gaps > GAP
    waiting = list(pairwise([0, *np.flatnonzero(cut).tolist(), len(axis)]))
    while waiting:
        start, stop = waiting.pop()
        if stop - start > _LONGEST:
            margin = min((stop - start) // 4, _LONGEST // 4)
            at = start + margin + int(gaps[start + margin : stop - margin].argmax())
            cut[at] = True
            waiting += [(start, at), (at, stop)]
    return np.cumsum(cut)


@kernel()
def _gathered(values: np.ndarray, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    matrix = np.empty((len(row), len(row)), np.float32)
    for i in range(len(row)):
        source, target = values[row[i] :], matrix[i]
        for j in range(len(row)):
            target[j] = source[column[j]]
    return matrix


@dataclass(frozen=True)
class SegmentLd:
    """The covariance of k SNPs within their segments. That of SNPs i and j of one is `values[row[i] + column[j]]`."""

    values: np.ndarray  # float32: each segment's matrix, flattened
    row: np.ndarray  # (k,) int64
    column: np.ndarray  # (k,) uint16

    @classmethod
    def of(cls, matrices: Sequence[np.ndarray]) -> "SegmentLd":
        """From each segment's matrix, in order."""
        laid_out = cls.empty(np.array([len(matrix) for matrix in matrices], np.int64))
        if matrices:
            np.concatenate([matrix.ravel() for matrix in matrices], out=laid_out.values)
        return laid_out

    @classmethod
    def empty(cls, sizes: np.ndarray) -> "SegmentLd":
        """With room for segments of these `sizes`."""
        widths = np.repeat(sizes, sizes)
        column = np.arange(len(widths)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        return cls(np.empty(widths.sum(), np.float32), np.cumsum(widths) - widths, column.astype(np.uint16))

    def __getitem__(self, rows: np.ndarray | slice) -> "SegmentLd":
        """Those SNPs, which share these `values`."""
        return SegmentLd(self.values, self.row[rows], self.column[rows])

    def matrix(self, rows: np.ndarray) -> np.ndarray:
        """The covariance of `rows`, which are in one segment."""
        return _gathered(self.values, self.row[rows], self.column[rows])


def locus_bounds(segments: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Where loci start among a pathway's m SNPs, and then m, from the SNPs' segments and places."""
    return np.flatnonzero(np.r_[True, (np.diff(segments) != 0) | (np.diff(axis) > GAP), True])[: len(axis) + 1]
