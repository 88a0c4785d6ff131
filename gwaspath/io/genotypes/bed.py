"""A PLINK .bed file: its packed rows, and their decoding."""

import os
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

from gwaspath.errors import InputError
from gwaspath.io.genotypes.bits import LOW, add_missing, count_calls, gather, missing_words, sum_missing, unpack
from gwaspath.io.genotypes.reader import BATCH_GENOTYPES, COPY, HET, HOM_A1, HOM_A2, MISSING
from gwaspath.io.tables.text import reading

_MAGIC = b"\x6c\x1b\x01"
# Reading past so many unwanted bytes costs less than another call to the system.
_SKIPPED_BYTES = 2**15
_CODES = np.array([HOM_A1, MISSING, HET, HOM_A2], np.uint8)
# The four codes of each byte, as (256,) uint32.
_BYTE_CODES = _CODES[np.arange(256)[:, None] >> np.arange(0, 8, 2) & 3].view(np.uint32).ravel()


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
        """Packed `rows`, a few at a time: which of `rows` they are, and (k, W) uint64, padded with zero bytes.

        The next batch overwrites the array.
        """
        step = max(1, 2 * BATCH_GENOTYPES // self.samples)
        reach = max(1, _SKIPPED_BYTES // self.row_bytes)
        words = np.zeros((min(step, len(rows)), -(-self.row_bytes // 8)), np.uint64)
        packed = words.view(np.uint8)[:, : self.row_bytes]
        with reading(self.path), self.path.open("rb", buffering=0) as file:
            for first in range(0, len(rows), step):
                batch = rows[first : first + step].astype(np.int64)
                gaps = batch[1:] - batch[:-1]
                for start, stop in pairwise(
                    [0, *(np.flatnonzero((gaps < 1) | (gaps > reach)) + 1).tolist(), len(batch)]
                ):
                    row = int(batch[start])
                    span = np.empty((int(batch[stop - 1]) - row + 1, self.row_bytes), np.uint8)
                    if os.preadv(file.fileno(), [span.data], len(_MAGIC) + row * self.row_bytes) != span.nbytes:
                        raise InputError(f"{self.path} was cut short while it was being read")
                    packed[start:stop] = span if len(span) == stop - start else span[batch[start:stop] - row]
                yield slice(first, first + len(batch)), words[: len(batch)]

    def codes(self, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        for which, words in self.batches(rows):
            yield which, unpack(words.view(np.uint8), _BYTE_CODES).view(np.uint8)[:, : self.samples]

    copies = codes

    def counts(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        counts = np.empty((len(rows), len(groups), 4), np.int32)
        bits = np.zeros((len(groups), 64 * -(-self.row_bytes // 8)), bool)
        bits[:, : 2 * self.samples : 2] = groups
        masks = np.packbits(bits, axis=1, bitorder="little").view(np.uint64)
        for which, words in self.batches(rows):
            count_calls(words, masks, counts[which])
        counts[:, :, HOM_A1] = groups.sum(axis=1) - counts[:, :, HET] - counts[:, :, HOM_A2] - counts[:, :, MISSING]
        return counts

    def moments(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        none, one, two, _ = np.moveaxis(self.counts(rows, groups).astype(np.int64), 2, 0)
        return np.stack([none + one + two, COPY * (one + 2 * two), COPY**2 * (one + 4 * two), one], axis=2)

    def missing_per_sample(self, rows: np.ndarray) -> np.ndarray:
        totals = np.zeros((4, 8 * -(-self.row_bytes // 8)), np.int32)
        for _, words in self.batches(rows):
            add_missing(words.view(np.uint8), totals)
        return totals.T.ravel()[: self.samples]

    def missing_sums(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        sums, padded = np.empty(len(rows), np.int64), np.pad(weights, (0, -self.samples % 32))
        for which, words in self.batches(rows):
            sum_missing(words, padded, sums[which])
        return sums

    def words(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        out = missing_words(len(rows), len(columns))
        everybody = np.array_equal(columns, np.arange(self.samples))
        for which, words in self.batches(rows):
            if everybody:
                out[which] = words
            else:
                gather(words.view(np.uint8), columns, out[which])
        if everybody and (used := 2 * (self.samples % 32)):
            out[:, -1] = out[:, -1] & np.uint64(2**used - 1) | LOW << np.uint64(used)
        return out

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
            ends = (words.view(np.uint8)[:, self.row_bytes - 1] for _, words in batches)
            if len({code for end in ends for code in (end >> 2 * slot & 3).tolist()}) > 1:
                raise InputError(
                    f"{self.path} seems to hold more than the {self.samples} samples of its .fam, so genotypes "
                    "would go to the wrong samples: restore the .fam, and drop samples with --remove. If the .fam "
                    "is whole, rewrite the fileset with plink --make-bed"
                )
