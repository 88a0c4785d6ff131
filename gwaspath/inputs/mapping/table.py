"""The rows of a map, in its two layouts.

The full one has a row for each pathway, gene and SNP. The compact one has a row for each pathway and gene,
and then each gene's SNPs once, with no pathway. In both, a set that only the competitive tests take has a row for each
gene, and none for SNPs. In the compact one, only the rows of a gene's SNPs have its identifier, place and annotations.
"""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np
import pyarrow as pa

from gwaspath.inputs.mapping.collection import GeneCollection
from gwaspath.inputs.mapping.placement import Placed
from gwaspath.inputs.mapping.ranges import edges, elements
from gwaspath.inputs.snp_names import snp_names
from gwaspath.io.genes.index import GeneIndex
from gwaspath.io.genotypes.bim import Variants
from gwaspath.io.results.batches import BATCH_ROWS
from gwaspath.io.tables.columns import take

GENE_COLUMNS = ("gene_chrom", "gene_start", "gene_end", "annotations")
SCHEMA = pa.schema(
    (name, pa.int64() if name in ("pos", "bim_row", *GENE_COLUMNS[1:]) else pa.string())
    for name in ("pathway", "gene", "snp", "chrom", "pos", "bim_row", "gene_id", "status", *GENE_COLUMNS)
)


class MapTable:
    """A map, by pathway and then along the genome.

    A layout is (3, n): for each block of rows, its pathway, its gene, and its number of SNPs. -1 stands for an
    empty cell, and a block of no SNPs is one row.
    """

    def __init__(self, variants: Variants, placed: Placed, index: GeneIndex, sets: GeneCollection) -> None:
        rows, gene, snp, members = placed.rows, placed.gene, placed.snp, sets.members
        bounds = np.array(edges(gene, len(index)))
        genes = np.flatnonzero(np.diff(bounds))
        names = np.array(index.names(genes.tolist()), object)
        order = np.lexsort((names, snp[bounds[genes]]))
        genes = genes[order]
        rank = np.full(len(index), -1)
        rank[genes] = np.arange(len(genes))

        self._variants, self._rows = variants, rows.astype(np.int32)[snp]
        self._starts, sizes = bounds[genes], np.append(np.diff(bounds)[genes], 0)
        self._pathways = pa.array(list(members), pa.string())
        self._statuses = pa.array([*(member.status for member in members.values()), "ok"])
        self._names = pa.array(names[order], pa.string())
        self._ids = pa.array([index.ids[g] for g in genes], pa.string())
        chrom, start, end = placed.bodies[:, genes]
        self._of_genes = [
            take(pa.array(variants.chromosomes), chrom),
            *map(pa.array, (start, end, sets.annotations[genes])),
        ]

        lists = [np.sort(rank[m.genes]) if m.competitive_status == "ok" else np.array([-1]) for m in members.values()]
        pathway, member = np.repeat(np.arange(len(lists)), list(map(len, lists))), np.concatenate(lists)
        with_snps = np.array([m.status == "ok" for m in members.values()])[pathway]
        everyone = np.arange(len(genes))
        background = np.array([np.full(len(genes), -1), everyone, sizes[:-1]])
        alone = ~np.isin(everyone, member[with_snps])
        self.full = np.hstack([[pathway, member, sizes[member] * with_snps], background[:, alone]])
        self.compact = np.hstack([[pathway, member, 0 * member], background])

    @staticmethod
    def size(layout: np.ndarray) -> int:
        """The number of rows in a layout."""
        return int(np.maximum(layout[2], 1).sum())

    def batches(self, layout: np.ndarray) -> Iterator[pa.RecordBatch]:
        """The rows of a layout, a few whole blocks at a time."""
        batch = np.cumsum(np.maximum(layout[2], 1)) // BATCH_ROWS
        for start, stop in pairwise(chain([0], np.flatnonzero(np.diff(batch)) + 1, [len(batch)])):
            yield self._batch(layout[:, start:stop], compact=layout is self.compact)

    def _batch(self, blocks: np.ndarray, compact: bool) -> pa.RecordBatch:
        pathway, gene, snps = blocks
        variants, sizes = self._variants, np.maximum(snps, 1)
        row = self._rows[elements(self._starts[gene], sizes)].astype(np.int64)
        pathway, gene, empty = (np.repeat(values, sizes) for values in (pathway, gene, snps == 0))
        described = np.where(empty, -1, gene) if compact else gene
        columns = [
            take(self._pathways, pathway),
            take(self._names, gene),
            snp_names(variants, np.where(empty, -1, row)),
            take(pa.array(variants.chromosomes), np.where(empty, -1, variants.chrom[row].astype(np.int32))),
            pa.array(variants.pos[row], pa.int64(), mask=empty),
            pa.array(row + 1, pa.int64(), mask=empty),
            take(self._ids, described),
            take(self._statuses, pathway % len(self._statuses)),
            *(take(column, described) for column in self._of_genes),
        ]
        return pa.RecordBatch.from_arrays(columns, schema=SCHEMA)
