"""How far LD is believed to reach: fully between neighbours, and not at all beyond a few megabases.

A panel of 500 shows a chance correlation of 0.045 between any two SNPs, which the study does not share. So each
chromosome is covered by windows that overlap by half, a SNP has a cosine's weight in one and a sine's in the next, and
each window has its own noise. That multiplies the panel's LD by a taper with no edges, and keeps it positive.
"""

from dataclasses import dataclass

import numpy as np

# Half a window, in base pairs. LD keeps 99% of its size at a tenth of this, and none at twice this.
STRIDE = 2_000_000
# Human regions of long-range LD (Price et al. 2008), in megabases and wide enough for both builds: the lactase gene,
# the MHC, the inversion at 8p23 and the centromere of 11. In another species they only let some chance LD through.
_LONG_RANGE = {"2": (133, 138), "6": (25, 35), "8": (7, 13), "11": (46, 57)}
# Each counts as this many base pairs.
_SHRUNK = 1_000_000


def ld_axis(chrom: np.ndarray, pos: np.ndarray) -> np.ndarray:
    """Places (M,) of sorted SNPs on one axis whose distances bound their LD. Chromosomes are far apart."""
    starts = np.flatnonzero(np.r_[True, chrom[1:] != chrom[:-1]])
    axis = pos.astype(np.int64)
    for number, (start, own) in enumerate(zip(starts, np.split(axis, starts[1:]), strict=True)):
        if chrom[start] in _LONG_RANGE:
            low, high = (10**6 * end for end in _LONG_RANGE[chrom[start]])
            own -= (own.clip(low, high) - low) * (high - low - _SHRUNK) // (high - low)
        own += number * 10**6 * STRIDE
    return axis


@dataclass(frozen=True)
class Taper:
    """The windows of k variables. Each lies in its `window` and the next, with `weights` whose squares add up to 1."""

    window: np.ndarray  # (k,) from 0
    weights: np.ndarray  # (2, k) float32

    @classmethod
    def along(cls, axis: np.ndarray) -> "Taper":
        """For rising places on an `ld_axis`. Windows that hold nothing are not numbered."""
        stride, rest = np.divmod(axis, STRIDE)
        angle = (np.pi / 2 / STRIDE * rest).astype(np.float32)
        return cls(np.cumsum(np.diff(stride, prepend=stride[0]).clip(max=2)), np.array([np.cos(angle), np.sin(angle)]))

    def __getitem__(self, rows: np.ndarray | slice) -> "Taper":
        return Taper(self.window[rows], self.weights[:, rows])

    def runs(self) -> list[tuple[int, np.ndarray | slice]]:
        """Each distinct `window`, with its rows: a slice, if the variables are in order."""
        order = np.argsort(self.window, kind="stable")
        windows, starts = np.unique(self.window[order], return_index=True)
        spans = map(slice, starts.tolist(), [*starts[1:].tolist(), len(order)])
        in_order = bool((np.diff(self.window) >= 0).all())
        return [
            (window, span if in_order else order[span]) for window, span in zip(windows.tolist(), spans, strict=True)
        ]

    def between(self, other: "Taper") -> np.ndarray:
        """The share (k, len(other)) of their LD that is kept."""
        step = other.window - self.window[:, None]
        (first, second), (others_first, others_second) = self.weights[:, :, None], other.weights
        return first * ((step == 0) * others_first + (step == -1) * others_second) + second * (
            (step == 0) * others_second + (step == 1) * others_first
        )
