"""What every genotype format offers. `fileset.Fileset.open` picks the reader."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

# A call's code: the copies of A2, or MISSING. They also index the last axis of counts.
HOM_A1, HET, HOM_A2, MISSING = range(4)
# The last axis of moments: samples with a genotype, the sum of their copies of A2, the sum of its squares, and
# samples with exactly one copy.
CALLED, TOTAL, SQUARES, HETS = range(4)
# One copy of an allele, in moments. A .pgen's dosages are whole numbers of these units, so their sums are exact.
COPY = 2**14
# Genotypes in a batch: decoded, they still fit a core's cache.
BATCH_GENOTYPES = 2**19


class GenotypeFile(Protocol):
    """The genotypes of one file, by its own rows and in its own order of samples. Safe to read from several threads.

    Where a method speaks of codes or calls, a dosage counts as the nearest one.
    """

    samples: int

    def codes(self, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """A few `rows` at a time: which of `rows` they are, and their codes as (k, samples) uint8."""

    def copies(self, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """As `codes`, but a format with dosages gives float32, with fractions between HOM_A1 and HOM_A2."""

    def counts(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """(k, G, 4) int32 counts of each code, in each of the masks `groups` (G, samples)."""

    def moments(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """(k, G, 4) int64 CALLED, TOTAL, SQUARES and HETS, in each of the masks `groups`."""

    def missing_per_sample(self, rows: np.ndarray) -> np.ndarray:
        """(samples,) how many of `rows` each sample has no call for."""

    def missing_sums(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(k,) sums of the int64 `weights` (samples,) of the samples who have no call."""

    def words(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(k, W) uint64 calls of the samples at `columns`, in a .bed's two bits each, padded with missing ones."""


def a1_dosages(file: GenotypeFile, rows: np.ndarray) -> np.ndarray:
    """(k, samples) int8 calls as copies of A1; -1 where missing."""
    dosages = np.empty((len(rows), file.samples), np.int8)
    for which, codes in file.codes(rows):
        dosages[which] = 2 - codes.view(np.int8)
    return dosages
