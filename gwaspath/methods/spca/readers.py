"""Two ways to read pathways' SNPs: with all their LD, as in the paper, or with that of each locus."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gwaspath.compute.runtime import Runtime
from gwaspath.methods.loci import Locus, find_locus, surroundings
from gwaspath.methods.spca.local import KnownLoci, LocalPca
from gwaspath.methods.spca.segments import SegmentLd, locus_bounds, segment_numbers
from gwaspath.methods.spca.statistic import SupervisedPca
from gwaspath.model.scores import Block, Source
from gwaspath.model.study import Pathway, Study
from gwaspath.stats.loci import submatrix

Statistic = SupervisedPca | LocalPca

GUMBEL_DRAWS = 4
TILE_SNPS = 1024
# Bytes for the loci that pathways have in common.
_KNOWN_PER_SNP, _MOST_KNOWN = 600, 2**28


@dataclass(frozen=True)
class Candidate:
    """A model of the study's SNPs `kept`. It reads the scores (B, k) of `snps`, which `adjust` turns into its own."""

    model: Statistic
    snps: np.ndarray
    kept: np.ndarray
    adjust: Callable[[np.ndarray], np.ndarray] = np.asarray


def key_of(study: Study, snps: np.ndarray) -> int:
    """Draws that are a pathway's own are keyed to its SNPs."""
    digest = hashlib.blake2b(study.snps.pos[snps].astype("<i8").tobytes(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


class WholeReader:
    """A group of overlapping pathways, with the covariance of all their `snps`. They are its one tile."""

    def __init__(self, study: Study, source: Source, snps: np.ndarray, hold: bool) -> None:
        self.study, self.source, self.snps = study, source, snps
        self.bounds = np.array([0, len(snps)])
        self._block = source.block(snps, hold)
        self._covariance = self._block.covariance()
        self.variances = np.diag(self._covariance)

    def rows(self, snps: np.ndarray) -> np.ndarray:
        """Where some of the study's `snps` are among this reader's."""
        return np.searchsorted(self.snps, snps).astype(np.int32)

    def block(self, tile: int) -> Block:
        return self._block

    def candidate(self, pathway: Pathway) -> Candidate:
        rows, whole = self.rows(pathway.snps), self._covariance
        model = SupervisedPca(whole if len(rows) == len(whole) else submatrix(whole, rows), "paper")
        return Candidate(model, pathway.snps, pathway.snps)

    def gumbel_scores(self, pathways: Sequence[Pathway], first: np.ndarray) -> list[np.ndarray]:
        """Null scores (draws, m) of each pathway. As in the paper, each has draws of its own."""
        keys = [key_of(self.study, pathway.snps) for pathway in pathways]
        drawn = np.split(self._block.private_draws(keys, min(GUMBEL_DRAWS, first.shape[1])), len(keys), axis=1)
        return [own[self.rows(each.snps)].T for each, own in zip(pathways, drawn, strict=True)]

    def without_locus(self, pathway: Pathway, candidate: Candidate, lead: int) -> tuple[Locus, Candidate | None]:
        """The locus of the pathway's SNP at position `lead`, and the test of what it leaves, if anything."""
        assert isinstance(candidate.model, SupervisedPca)
        locus = find_locus(self.study, pathway, lead, candidate.model.covariance, self.source)
        rest = locus.rest
        if not len(rest.kept):
            return locus, None
        return locus, Candidate(
            SupervisedPca(rest.covariance, "paper"), pathway.snps, pathway.snps[rest.kept], rest.scores
        )


class Tiling:
    """The SNPs of all testable pathways, in segments and in tiles of whole segments.

    It depends on the study alone, so every shard multiplies the same matrices, to the same bits.
    """

    def __init__(self, study: Study) -> None:
        self.segment = segment_numbers(study.snps.ld_axis)
        used = np.zeros(len(self.segment), bool)
        for pathway in study.pathways:
            if pathway.status == "ok":
                used[pathway.snps] = True
        self.snps = np.flatnonzero(used)
        self.segment_bounds = np.flatnonzero(np.diff(self.segment[self.snps], prepend=-1, append=-1))
        tile = self.segment_bounds[:-1] // TILE_SNPS
        self.bounds = self.segment_bounds[np.flatnonzero(np.diff(tile, prepend=-1, append=-1))]
        self.known_bytes = min(_KNOWN_PER_SNP * len(self.snps), _MOST_KNOWN)


class LocalReader:
    """Pathways anywhere in a `Tiling`. Each SNP is read once, however many of them hold it.

    Only the tiles that `pathways` touch are read. Unless they are to `stay`, they are read again at each use.
    """

    def __init__(
        self, study: Study, source: Source, tiling: Tiling, pathways: Sequence[Pathway], stay: bool, runtime: Runtime
    ) -> None:
        self.study, self.source, self._tiling = study, source, tiling
        self.snps, self.bounds = tiling.snps, tiling.bounds
        self._ld = SegmentLd.empty(np.diff(tiling.segment_bounds))
        self._known = KnownLoci(tiling.known_bytes)
        self._row = np.zeros(len(tiling.segment), np.int32)
        self._row[self.snps] = np.arange(len(self.snps))
        self._blocks: dict[int, Block] = {}
        self._loci: dict[tuple[int, bytes], tuple[Locus, np.ndarray, SegmentLd]] = {}
        self.variances = np.zeros(len(self.snps), np.float32)
        wanted = np.zeros(len(tiling.segment), bool)
        for pathway in pathways:
            wanted[pathway.snps] = True
        tiles = np.flatnonzero(np.logical_or.reduceat(wanted[self.snps], self.bounds[:-1]))
        runtime.map("Supervised PCA: LD", lambda tile: self._read(tile, stay), tiles.tolist())

    def _read(self, tile: int, stay: bool) -> None:
        first, stop = self.bounds[tile : tile + 2]
        block, bounds = self.source.block(self.snps[first:stop]), self._tiling.segment_bounds
        for start, end in pairwise(bounds[(bounds >= first) & (bounds <= stop)].tolist()):
            matrix = block.subset(slice(start - first, end - first)).covariance()
            self._ld.values[self._ld.row[start] :][: matrix.size] = matrix.ravel()
            self.variances[start:end] = np.diag(matrix)
        if stay:
            self._blocks[tile] = block.subset(np.arange(stop - first))

    def rows(self, snps: np.ndarray) -> np.ndarray:
        """Where some of the study's `snps` are among this reader's."""
        return self._row[snps]

    def block(self, tile: int) -> Block:
        if tile in self._blocks:
            return self._blocks[tile]
        return self.source.block(self.snps[slice(*self.bounds[tile : tile + 2])], hold=False)

    def _bounds(self, snps: np.ndarray) -> np.ndarray:
        return locus_bounds(self._tiling.segment[snps], self.study.snps.ld_axis[snps])

    def candidate(self, pathway: Pathway) -> Candidate:
        model = LocalPca(self._ld[self.rows(pathway.snps)], self._bounds(pathway.snps), known=self._known)
        return Candidate(model, pathway.snps, pathway.snps)

    def gumbel_scores(self, pathways: Sequence[Pathway], first: np.ndarray) -> list[np.ndarray]:
        """Null scores (draws, m) of each pathway: its own pick among the `first` draws' scores (k, B)."""
        picks = (np.random.default_rng(key_of(self.study, each.snps)).permutation(first.shape[1]) for each in pathways)
        return [
            first[self.rows(pathway.snps)[:, None], pick[:GUMBEL_DRAWS]].T
            for pathway, pick in zip(pathways, picks, strict=True)
        ]

    def _locus(self, lead: int, part: Pathway) -> tuple[Locus, np.ndarray, SegmentLd]:
        """The locus of study SNP `lead` in its surroundings `part`, and the loci and the LD of what it leaves there."""
        key = lead, part.genes.tobytes()
        if key not in self._loci:
            covariance = self.source.block(part.snps).covariance()
            locus = find_locus(self.study, part, int(np.searchsorted(part.snps, lead)), covariance, self.source)
            bounds, left = self._bounds(part.snps[locus.rest.kept]), locus.rest.covariance
            ld = SegmentLd.of([left[start:stop, start:stop] for start, stop in pairwise(bounds)])
            self._loci[key] = replace(locus, rest=replace(locus.rest, covariance=left[:0].copy())), bounds, ld
        return self._loci[key]

    def without_locus(self, pathway: Pathway, candidate: Candidate, lead: int) -> tuple[Locus, Candidate | None]:
        """As for a `WholeReader`, but only the lead's `surroundings` are conditioned on it."""
        part = surroundings(self.study, pathway, pathway.snps[lead])
        locus, near_bounds, near_ld = self._locus(pathway.snps[lead], part)
        near = np.isin(pathway.snps, part.snps)
        far, rest = pathway.snps[~near], locus.rest
        if not len(far) + len(rest.kept):
            return locus, None
        bounds = np.r_[self._bounds(far)[:-1], len(far) + near_bounds]
        model = LocalPca(self._ld[self.rows(far)], bounds, near_ld, self._known)
        if not len(rest.kept):
            return locus, Candidate(model, far, far)

        def adjust(scores: np.ndarray) -> np.ndarray:
            return np.hstack([scores[:, : len(far)], rest.scores(scores[:, len(far) :])])

        return locus, Candidate(model, np.r_[far, part.snps], np.r_[far, part.snps[rest.kept]], adjust)


Reader = WholeReader | LocalReader
