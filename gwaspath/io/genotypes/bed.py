"""A PLINK .bed file: its packed rows, and their decoding. The only module that knows of pandas-plink."""

import importlib.machinery
import importlib.util
import logging
import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from gwaspath.errors import InputError
from gwaspath.io.genotypes.reader import HET, HOM_A1, HOM_A2, MISSING
from gwaspath.io.text import reading
from gwaspath.kernels import kernel

logger = logging.getLogger(__name__)

_MAGIC = b"\x6c\x1b\x01"
# Genotypes in a batch: decoded, they still fit a core's cache.
_BATCH_GENOTYPES = 2**19


class Bed:
    """A checked, variant-major .bed. Implements `reader.GenotypeFile`.

    Rows are read, not memory-mapped: mapped pages count as resident, so memory would follow the file's size.
    """

    def __init__(self, path: Path, variants: int, samples: int) -> None:
        self.path = path
        self.samples = samples
        self.row_bytes = (samples + 3) // 4
        self._check(variants)
        self._check_padding(variants)

    def batches(self, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Packed `rows`, a few at a time: which of `rows` they are, and (k, row_bytes) uint8.

        The next batch overwrites the array.
        """
        step = max(1, _BATCH_GENOTYPES // self.samples)
        buffer = np.empty((min(step, len(rows)), self.row_bytes), np.uint8)
        with reading(self.path), self.path.open("rb", buffering=0) as file:
            for first in range(0, len(rows), step):
                batch = rows[first : first + step].astype(np.int64)
                edges = [0, *(np.flatnonzero(batch[1:] - batch[:-1] != 1) + 1).tolist(), len(batch)]
                for start, stop in pairwise(edges):
                    run = buffer[start:stop]
                    offset = len(_MAGIC) + int(batch[start]) * self.row_bytes
                    if os.preadv(file.fileno(), [run.data], offset) != run.nbytes:
                        raise InputError(f"{self.path} was cut short while it was being read")
                yield slice(first, first + len(batch)), buffer[: len(batch)]

    def decode(self, packed: np.ndarray) -> np.ndarray:
        """(k, N) uint8 copies of A2, or `MISSING`, from (k, row_bytes) packed rows."""
        ffi, lib = _DECODER.ffi, _DECODER.lib
        codes = np.empty((len(packed), self.samples), np.uint8)
        source, target = ffi.from_buffer("uint8_t[]", packed), ffi.from_buffer("uint8_t[]", codes)
        lib.read_bed_chunk(source, *codes.shape, 0, 0, *codes.shape, target, [self.samples, 1])
        return codes

    def codes(self, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        return ((which, self.decode(packed)) for which, packed in self.batches(rows))

    def counts(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        counts = np.empty((len(rows), len(groups), 4), np.int32)
        # One bit for each sample of a group, under the low bit of its two-bit call.
        bits = np.zeros((len(groups), 64 * -(-self.row_bytes // 8)), bool)
        bits[:, : 2 * self.samples : 2] = groups
        masks = np.packbits(bits, axis=1, bitorder="little").view(np.uint64)
        for which, packed in self.batches(rows):
            padded = np.zeros((len(packed), 8 * masks.shape[1]), np.uint8)
            padded[:, : self.row_bytes] = packed
            _count(padded.view(np.uint64), masks, counts[which])
        counts[:, :, HOM_A1] = groups.sum(axis=1) - counts[:, :, HET:].sum(axis=2)
        return counts

    def missing_per_sample(self, rows: np.ndarray) -> np.ndarray:
        totals = np.zeros((4, self.row_bytes), np.int32)
        for _, packed in self.batches(rows):
            _add_missing(packed, totals)
        return totals.T.ravel()[: self.samples]

    def _check(self, variants: int) -> None:
        if not self.path.exists() and Path(f"{self.path}.gz").exists():
            raise InputError(f"{self.path}.gz is compressed: gunzip it, since a .bed is read out of order")
        with reading(self.path), self.path.open("rb") as file:
            magic, size = file.read(len(_MAGIC)), os.fstat(file.fileno()).st_size
        if magic == b"\x6c\x1b\x00":
            raise InputError(f"{self.path} is in the old sample-major order: rewrite it with plink --make-bed")
        if magic != _MAGIC:
            raise InputError(
                f"{self.path} is not a PLINK .bed: expected it to start with the bytes {_MAGIC.hex(' ')}, "
                f"found {magic.hex(' ') or 'an empty file'}"
            )
        expected = len(_MAGIC) + variants * self.row_bytes
        if size != expected:
            raise InputError(
                f"{self.path} is {'truncated' if size < expected else 'too long'}, or not of this .bim and "
                f".fam: expected {expected} bytes for {variants} variants and {self.samples} samples, "
                f"found {size}"
            )

    def _check_padding(self, variants: int) -> None:
        """The size cannot show that a .fam lost up to three lines, but genotypes in the unused bits do."""
        if slot := self.samples % 4:
            batches = self.batches(np.arange(min(variants, 100)))
            if len({code for _, packed in batches for code in (packed[:, -1] >> 2 * slot & 3).tolist()}) > 1:
                logger.warning(
                    "%s seems to hold more than the %s samples of its .fam: if lines were removed from "
                    "the .fam, genotypes belong to the wrong samples. Use --remove instead",
                    self.path,
                    self.samples,
                )


@kernel()
def _popcount(word: np.uint64) -> np.uint64:
    """The set bits of a word. LLVM knows this idiom, and emits the processor's own instruction."""
    word -= (word >> np.uint64(1)) & np.uint64(0x5555555555555555)
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return (word * np.uint64(0x0101010101010101)) >> np.uint64(56)


@kernel()
def _count(words: np.ndarray, masks: np.ndarray, counts: np.ndarray) -> None:
    """In a .bed, 00 is HOM_A1, 01 MISSING, 10 HET and 11 HOM_A2."""
    for i in range(len(words)):
        for group in range(len(masks)):
            lows = highs = both = np.uint64(0)
            for j in range(words.shape[1]):
                low = words[i, j] & masks[group, j]
                high = (words[i, j] >> np.uint64(1)) & masks[group, j]
                lows += _popcount(low)
                highs += _popcount(high)
                both += _popcount(low & high)
            counts[i, group, HET] = highs - both
            counts[i, group, HOM_A2] = both
            counts[i, group, MISSING] = lows - both


@kernel()
def _add_missing(packed: np.ndarray, totals: np.ndarray) -> None:
    for i in range(len(packed)):
        for slot in range(4):
            for j in range(packed.shape[1]):
                totals[slot, j] += (packed[i, j] >> (2 * slot)) & 3 == 1


def _load_decoder() -> Any:
    """pandas-plink's compiled module alone: importing the package also loads pandas, dask and xarray."""
    package = importlib.util.find_spec("pandas_plink")
    folders = package.submodule_search_locations if package else []
    spec = importlib.machinery.PathFinder.find_spec("pandas_plink.bed_reader", folders)
    if spec is None:
        raise ModuleNotFoundError("pandas-plink is not installed", name="pandas_plink")
    return importlib.util.module_from_spec(spec)


_DECODER = _load_decoder()
