"""Genotypes of one or more filesets, in one order of samples: their counts, and centred dosages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from gwaspath.io.genotypes.reader import HET, MISSING, GenotypeFile
from gwaspath.kernels import kernel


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
            masks = np.zeros((len(groups), file.samples), bool)
            masks[:, columns] = groups
            counts[which] = file.counts(own, masks)
        return counts

    def missing_per_sample(self, rows: np.ndarray) -> np.ndarray:
        """(N,) how many of `rows` each sample has no call for."""
        missing = np.zeros(len(self.columns[0]), np.int64)
        for file, columns, _, own in self.by_fileset(rows):
            missing += file.missing_per_sample(own)[columns]
        return missing


@dataclass(frozen=True)
class Dosages:
    """M variants' calls, each turned into numbers by its own table. Implements `study.Genotypes`."""

    calls: Calls
    rows: np.ndarray  # (M,)
    values: np.ndarray  # (M, 4) float32: the number for HOM_A1, HET, HOM_A2 and MISSING
    haploid: np.ndarray  # (M,) bool: on X, where a male's heterozygous call is an error and counts as missing
    male: np.ndarray  # (N,) bool

    def centred(self, snps: np.ndarray) -> np.ndarray:
        """(k, N) float32 values of the variants at indices `snps`."""
        snps = np.asarray(snps, np.int64)
        out = np.empty((len(snps), len(self.male)), np.float32)
        for file, columns, which, own in self.calls.by_fileset(self.rows[snps]):
            values, haploid = self.values[snps[which]], self.haploid[snps[which]]
            for batch, codes in file.codes(own):
                _look_up(codes, columns, values[batch], haploid[batch], self.male, which[batch], out)
        return out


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
    for i in range(len(codes)):
        row, table, target = codes[i], values[i], out[targets[i]]
        for j in range(len(columns)):
            target[j] = table[row[columns[j]]]
        if haploid[i]:
            for j in range(len(columns)):
                if male[j] and row[columns[j]] == HET:
                    target[j] = table[MISSING]
