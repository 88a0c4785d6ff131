"""Genotypes of one or more filesets, in one order of samples: their counts, and centred dosages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gwaspath.compute.jit import kernel
from gwaspath.io.genotypes.bits import missing_words
from gwaspath.io.genotypes.reader import HET, HOM_A1, HOM_A2, MISSING, GenotypeFile

# Times a dosage's 2^14 steps and millions of samples, this still fits the 53 bits of a float64.
_WHOLE_STEPS = 2**15


@dataclass(frozen=True)
class Calls:
    """The calls of N chosen samples. Rows are numbered through the filesets, as in `Filesets`."""

    files: Sequence[GenotypeFile]
    starts: np.ndarray  # (F + 1,) each fileset's first row, and then the number of rows
    columns: Sequence[np.ndarray]  # for each fileset, (N,) uint32: where the samples are in its .fam

    def subset(self, samples: np.ndarray) -> "Calls":
        """The calls of the samples that the (N,) mask keeps."""
        return Calls(self.files, self.starts, [columns[samples] for columns in self.columns])

    def by_fileset(self, rows: np.ndarray) -> Iterator[tuple[GenotypeFile, np.ndarray, np.ndarray, np.ndarray]]:
        """For each fileset with any of `rows`: its file and columns, which of `rows`, and its own rows."""
        order = np.argsort(rows, kind="stable")
        edges = np.searchsorted(rows[order], self.starts)
        for i in np.flatnonzero(np.diff(edges)):
            which = order[edges[i] : edges[i + 1]]
            yield self.files[i], self.columns[i], which, rows[which] - self.starts[i]

    def counts(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """(k, G, 4) counts of HOM_A1, HET, HOM_A2 and MISSING in each of (G, N) masks of samples."""
        counts = np.empty((len(rows), len(groups), 4), np.int32)
        for file, columns, which, own in self.by_fileset(rows):
            counts[which] = file.counts(own, _in_file_order(groups, file, columns))
        return counts

    def moments(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """(k, G, 4) CALLED, TOTAL, SQUARES and HETS in each of (G, N) masks of samples."""
        moments = np.empty((len(rows), len(groups), 4), np.int64)
        for file, columns, which, own in self.by_fileset(rows):
            moments[which] = file.moments(own, _in_file_order(groups, file, columns))
        return moments

    def missing_sums(self, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(k,) sums of the int64 `weights` (N,) of the samples who have no call."""
        sums = np.empty(len(rows), np.int64)
        for file, columns, which, own in self.by_fileset(rows):
            sums[which] = file.missing_sums(own, _in_file_order(weights, file, columns))
        return sums

    def words(self, rows: np.ndarray) -> np.ndarray:
        """(k, W) uint64 calls at two bits each, with the samples in the order of the first fileset."""
        order = np.argsort(self.columns[0])
        words = missing_words(len(rows), len(order))
        for file, columns, which, own in self.by_fileset(rows):
            words[which] = file.words(own, columns[order])
        return words

    def missing_per_sample(self, rows: np.ndarray) -> np.ndarray:
        """(N,) how many of `rows` each sample has no call for."""
        missing = np.zeros(len(self.columns[0]), np.int64)
        for file, columns, _, own in self.by_fileset(rows):
            missing += file.missing_per_sample(own)[columns]
        return missing


def _in_file_order(values: np.ndarray, file: GenotypeFile, columns: np.ndarray) -> np.ndarray:
    """`values` (..., N) as (..., samples of the file), with zero for those who are not chosen."""
    spread = np.zeros((*values.shape[:-1], file.samples), values.dtype)
    spread[..., columns] = values
    return spread


@dataclass(frozen=True)
class Dosages:
    """M variants' calls, each turned into numbers by its own table. Implements `study.Genotypes`.

    A dosage between two calls lies on the table's line.
    """

    calls: Calls
    rows: np.ndarray  # (M,)
    values: np.ndarray  # (M, 4) float32: the number for HOM_A1, HET, HOM_A2 and MISSING
    haploid: np.ndarray  # (M,) bool: on X, where a male's heterozygous call is an error and counts as missing
    male: np.ndarray  # (N,) bool
    fractional: bool = False  # whether any genotype lies between two calls

    def subset(self, snps: np.ndarray) -> "Dosages":
        """The variants at these indices, or in this mask."""
        return replace(self, rows=self.rows[snps], values=self.values[snps], haploid=self.haploid[snps])

    def centred(self, snps: np.ndarray) -> np.ndarray:
        """(k, N) float32 values of the variants at indices `snps`."""
        snps = np.asarray(snps, np.int64)
        out = np.empty((len(snps), len(self.male)), np.float32)
        for file, columns, which, own in self.calls.by_fileset(self.rows[snps]):
            values, haploid = self.values[snps[which]], self.haploid[snps[which]]
            for batch, copies in file.copies(own):
                fill = _look_up if copies.dtype == np.uint8 else _interpolate
                fill(copies, columns, values[batch], haploid[batch], self.male, which[batch], out)
        return out

    def products(self, snps: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """`centred(snps) @ vector` to about four digits, several times as fast. A male's heterozygous X counts here.

        The vector is rounded to whole numbers, so that the sums are exact in any order of samples and alleles.
        """
        unit = max(float(np.abs(vector).max()), 1e-30) / _WHOLE_STEPS
        whole, sums = np.rint(vector.astype(np.float64) / unit), np.empty((len(snps), 2))
        for file, columns, which, own in self.calls.by_fileset(self.rows[snps]):
            weights = _in_file_order(whole, file, columns)
            for batch, copies in file.copies(own):
                sums[which[batch]] = _weighted_sums(copies, weights)
        values = self.values[snps]
        return (values[:, HET] * sums[:, 0] + np.sign(values[:, HOM_A2] - values[:, HOM_A1]) * sums[:, 1]) * unit


@kernel(fastmath=True)
def _weighted_sums(copies: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(k, 2): over the samples with a call, the sum of `weights`, and of `weights` times the copies less one."""
    sums = np.empty((len(copies), 2))
    for i in range(len(copies)):
        row, called, total = copies[i], 0.0, 0.0
        for j in range(len(weights)):
            weight = weights[j] * (row[j] != MISSING)
            called += weight
            total += weight * (np.float64(row[j]) - 1.0)
        sums[i, 0], sums[i, 1] = called, total
    return sums


@kernel()
def _look_up(
    codes: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    haploid: np.ndarray,
    male: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    in_order, picked = True, np.empty(len(columns), np.uint8)
    for j in range(len(columns)):
        in_order &= columns[j] == j
    for i in range(len(codes)):
        row, table, target = codes[i], values[i], out[targets[i]]
        for j in range(0 if in_order else len(columns)):
            picked[j] = row[columns[j]]
        # Choosing among four numbers takes many samples at a time, which looking them up would not.
        a, b, c, d = table[0], table[1], table[2], table[3]
        own = np.ascontiguousarray(row) if in_order else picked
        for j in range(len(columns)):
            target[j] = (a if own[j] == 0 else b) if own[j] < 2 else (c if own[j] == 2 else d)
        if haploid[i]:
            for j in range(len(columns)):
                if male[j] and row[columns[j]] == HET:
                    target[j] = table[MISSING]


@kernel()
def _interpolate(
    copies: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    haploid: np.ndarray,
    male: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Calls get the table's own bits. Fractions are measured from HET, so that swapping the alleles changes none."""
    line = np.empty(copies.shape[1], np.float32)
    for i in range(len(copies)):
        row, table, target, on_x = copies[i], values[i], out[targets[i]], haploid[i]
        first, middle, last, missing = table[HOM_A1], table[HET], table[HOM_A2], table[MISSING]
        slope = (last - first) / np.float32(2)
        for j in range(len(row)):
            value = middle + slope * (row[j] - np.float32(HET))
            value = first if row[j] == np.float32(HOM_A1) else value
            value = last if row[j] == np.float32(HOM_A2) else value
            line[j] = missing if row[j] == np.float32(MISSING) else value
        for j in range(len(columns)):
            target[j] = missing if on_x and male[j] and row[columns[j]] == HET else line[columns[j]]
