"""What every genotype format offers. `fileset.Fileset.open` picks the reader."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

# A call's code: the copies of A2, or MISSING. They also index the last axis of counts.
HOM_A1, HET, HOM_A2, MISSING = range(4)


class GenotypeFile(Protocol):
    """The calls of one file, by its own rows and in its own order of samples. Safe to read from several threads."""

    samples: int

    def codes(self, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """A few `rows` at a time: which of `rows` they are, and their codes as (k, samples) uint8."""

    def counts(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """(k, G, 4) int32 counts of each code, in each of the masks `groups` (G, samples)."""

    def missing_per_sample(self, rows: np.ndarray) -> np.ndarray:
        """(samples,) how many of `rows` each sample has no call for."""


def a1_dosages(file: GenotypeFile, rows: np.ndarray) -> np.ndarray:
    """(k, samples) int8 copies of A1 as the file has them; -1 where missing."""
    dosages = np.empty((len(rows), file.samples), np.int8)
    for which, codes in file.codes(rows):
        dosages[which] = 2 - codes.view(np.int8)
    return dosages
