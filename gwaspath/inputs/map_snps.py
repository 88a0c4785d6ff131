"""`map-snps`: SNPs to genes to pathways."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from gwaspath import defaults
from gwaspath.errors import InputError
from gwaspath.inputs.account import Dropped, input_entries
from gwaspath.inputs.build_check import common_build, snp_build
from gwaspath.inputs.membership import Membership, chosen_sets, count_untested, match_genes, membership
from gwaspath.io.annot import read_annot
from gwaspath.io.builds import MHC, mhc_region
from gwaspath.io.columns import take
from gwaspath.io.coordinates import MAX_POSITION, UNANALYSED, Region, chromosome, parse_region
from gwaspath.io.gene_table import GeneTable, read_gene_table
from gwaspath.io.genes import GeneIndex
from gwaspath.io.genotypes.bim import Variants
from gwaspath.io.genotypes.fileset import prefixes, read_filesets
from gwaspath.io.gmt import read_gmt
from gwaspath.io.text import examples
from gwaspath.result import Result, new_meta

logger = logging.getLogger(__name__)

# A wider window was probably meant in base pairs.
_WIDE_KB = 1000
# A row takes about 100 bytes in memory.
MAX_MAP_ROWS = 30_000_000
# An Arrow string array holds 2 GB at most, so the table is built in pieces.
_BATCH_ROWS = 2**17


def map_snps(
    bfile: Sequence[str] = (),
    *,
    pfile: Sequence[str] = (),
    gmt: Sequence[Path],
    genes: Path | None = None,
    annot: Path | None = None,
    pathways: Path | None = None,
    window: float | tuple[float, float] = defaults.WINDOW_KB,
    min_genes: int = defaults.MIN_GENES,
    max_genes: int = defaults.MAX_GENES,
    exclude_region: Sequence[str] = (),
    exclude_mhc: bool = False,
    check_build: bool = True,
) -> Result:
    """One row for each pathway, gene and SNP, from a gene table (`genes`) or a SNP-to-gene table (`annot`).

    `window` is kilobases upstream and downstream of a gene. A gene in no tested pathway has rows with an
    empty `pathway`. A pathway that cannot be tested has one row, with an empty `snp` and its `status`.
    """
    bfile, pfile, exclude_region = _several(bfile), _several(pfile), _several(exclude_region)
    gmt = [Path(path) for path in _several(gmt)]
    window = (window, window) if isinstance(window, int | float) else window
    source = genes or annot
    if source is None or (genes and annot) or not gmt:
        raise InputError("give --gmt, and either --genes or --annot")
    _check(window, min_genes, max_genes)

    dropped = Dropped()
    filesets = read_filesets(prefixes(bfile, pfile))
    variants = filesets.variants
    if not check_build:
        _warn_of_sex_codes(variants)
    regions = {f"in {text}": parse_region(text, variants.plink_codes) for text in exclude_region}
    sets = read_gmt(gmt)
    locate = _by_position if genes else _by_annotation
    located = locate(variants, Path(source), window, check_build, _Excluded(regions, exclude_mhc), dropped)
    gene, snp, mapped = _distinct_pairs(variants, located, source, dropped)
    with_snps = set(np.unique(gene).tolist())

    index = located.genes
    matches = match_genes(sets, index, source, dropped)
    dropped.names("genes", "no SNPs", (index.symbols[g] for g in range(len(index)) if g not in with_snps))
    if pathways:
        sets = chosen_sets(sets, pathways, dropped)
    members = {name: membership(s, matches, with_snps, min_genes, max_genes) for name, s in sets.items()}
    counts = _counts(len(variants), mapped, len(with_snps), members, dropped)

    parameters = {
        "bfile": bfile,
        "pfile": pfile,
        "gmt": _several(gmt),
        "genes": genes and str(genes),
        "annot": annot and str(annot),
        "pathways": pathways and str(pathways),
        "window": [float(kb) for kb in window],
        "min_genes": min_genes,
        "max_genes": max_genes,
        "exclude_region": exclude_region,
        "exclude_mhc": exclude_mhc,
        "check_build": check_build,
    }
    files = [
        *(("bim", fileset.bim) for fileset in filesets.parts),
        *(("gmt", path) for path in gmt),
        *(("genes", genes), ("annot", annot), ("pathways", pathways)),
    ]
    pairs = _table(variants, located.rows, index, gene, snp, members)
    meta = new_meta(
        "map-snps",
        parameters,
        inputs=input_entries(files),
        build=located.build,
        counts={**counts, "rows": pairs.num_rows},
        dropped=dropped.entries,
        coverage={name: member.coverage for name, member in members.items()},
        descriptions={name: s.description for name, s in sets.items() if s.description},
    )
    return Result(pairs, meta)


def _check(window: tuple[float, float], min_genes: int, max_genes: int) -> None:
    if not all(0 <= 1000 * kb < MAX_POSITION for kb in window):
        raise InputError(f"--window must be kilobases from 0 up, not {window[0]:g},{window[1]:g}")
    if not 1 <= min_genes <= max_genes:
        raise InputError(f"--min-genes ({min_genes}) must be from 1 to --max-genes ({max_genes})")


def _warn_of_sex_codes(variants: Variants) -> None:
    if variants.plink_codes and any(chromosome(s, False) == "23" for s in variants.spellings):
        logger.warning(
            "chromosomes 23 to 26 are read as the human X, Y, XY and MT: if they are autosomes, give them "
            "other names, such as LG23, in both the .bim and the gene table"
        )


@dataclass(frozen=True)
class _Excluded:
    """The regions to leave out, by the reason to give. The MHC's place depends on the build."""

    named: dict[str, Region]
    mhc: bool

    def regions(self, build: str | None) -> dict[str, Region]:
        if not self.mhc:
            return self.named
        return self.named | {"in the MHC ({}:{}-{})".format(*mhc_region(build)): mhc_region(build)}


@dataclass(frozen=True)
class _Located:
    """Pairs of a `gene` and a `snp`, which indexes `rows`: the usable variants, in genome order."""

    genes: GeneIndex
    rows: np.ndarray
    gene: np.ndarray
    snp: np.ndarray
    build: str | None


def _by_position(
    variants: Variants, path: Path, window: tuple[float, float], check: bool, excluded: _Excluded, dropped: Dropped
) -> _Located:
    table = read_gene_table(path, variants.plink_codes)
    build = common_build(variants, table, path) if check else None
    rows = _usable_rows(variants, excluded.regions(build), dropped)
    rows = _on_gene_chromosomes(variants, rows, table, path, dropped)
    return _Located(table.genes, rows, *_window_pairs(variants, rows, table, window, path), build)


def _by_annotation(
    variants: Variants, path: Path, window: tuple[float, float], check: bool, excluded: _Excluded, dropped: Dropped
) -> _Located:
    if tuple(window) != defaults.WINDOW_KB:
        logger.warning("--window has no effect with --annot, which lists each gene's SNPs")
    annotation = read_annot(path, variants)
    dropped.names("snps", "in --annot but not in the .bim", annotation.absent)
    build = snp_build(variants)[0] if check else None
    build = build if build in MHC else None
    rows = _usable_rows(variants, excluded.regions(build), dropped)
    place = np.full(len(variants), -1)
    place[rows] = np.arange(len(rows))
    snp = place[annotation.row]
    return _Located(annotation.genes, rows, annotation.gene[snp >= 0], snp[snp >= 0], build)


def _distinct_pairs(
    variants: Variants, located: _Located, source: Path, dropped: Dropped
) -> tuple[np.ndarray, np.ndarray, int]:
    """The sorted pairs' genes and SNPs, and how many SNPs are in any."""
    rows = located.rows
    if not len(located.gene):
        raise InputError(f"no SNP that is left lies in any gene of {source}")
    gene, snp = np.divmod(np.unique(located.gene * len(rows) + located.snp), len(rows))
    return gene, snp, len(dropped.snps(variants, rows, np.bincount(snp, minlength=len(rows)) == 0, "in no gene"))


def _counts(variants: int, snps: int, genes: int, members: dict[str, Membership], dropped: Dropped) -> dict[str, int]:
    """The metadata's counts, which are also logged."""
    count_untested({name: member.status for name, member in members.items()}, dropped)
    tested = sum(member.status == "ok" for member in members.values())
    message = f"mapped {snps:,} SNPs to {genes:,} genes; {tested:,} pathways can be tested"
    logger.log(logging.INFO if tested else logging.WARNING, message)
    return {"variants": variants, "snps": snps, "genes": genes, "pathways": tested}


def _several(values: Sequence[str | Path] | str | Path) -> list[str]:
    """A repeatable option as text. One value alone must not be taken for a sequence of characters."""
    return [str(values)] if isinstance(values, str | os.PathLike) else [str(value) for value in values]


def _usable_rows(variants: Variants, regions: dict[str, Region], dropped: Dropped) -> np.ndarray:
    """The variants that may be mapped, in genome order."""
    rows = variants.genome_order(np.arange(len(variants)))
    rows = dropped.snps(variants, rows, variants.pos[rows] < 0, "negative position")
    for name in UNANALYSED:
        rows = dropped.snps(variants, rows, variants.on(name)[rows], f"on chromosome {name}")
    for reason, region in regions.items():
        if region.chrom not in variants.chromosomes:
            logger.warning("no SNP is %s: the .bim has no chromosome %s", reason, region.chrom)
            continue
        inside = (variants.pos[rows] >= region.start) & (variants.pos[rows] <= region.end)
        inside &= variants.chrom[rows] == variants.chromosomes.index(region.chrom)
        if not inside.any():
            logger.warning("no SNP is left %s; regions are in base pairs", reason)
        rows = dropped.snps(variants, rows, inside, reason)
    return rows


def _on_gene_chromosomes(
    variants: Variants, rows: np.ndarray, table: GeneTable, path: Path, dropped: Dropped
) -> np.ndarray:
    """`rows` less those on a chromosome that the gene table lacks, or calls by another name."""
    with_genes = dict.fromkeys(table.chrom)
    if with_genes.keys().isdisjoint(variants.chromosomes):
        raise InputError(
            f"{path} and the .bim share no chromosome: it has {examples(with_genes)}, "
            f"and the .bim has {examples(variants.chromosomes)}"
        )
    bare = np.array([name not in with_genes for name in variants.chromosomes])[variants.chrom[rows]]
    if bare.any():
        names = examples(dict.fromkeys(variants.chrom_names(rows[bare])))
        logger.warning("%s has no genes on these chromosomes of the .bim: %s", path, names)
    return dropped.snps(variants, rows, bare, "on a chromosome without genes")


def _window_pairs(
    variants: Variants, rows: np.ndarray, table: GeneTable, window: tuple[float, float], path: Path
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of a gene and an index into `rows`, which are in genome order. A window includes both ends."""
    up, down = (round(1000 * kb) for kb in window)
    if max(window) > _WIDE_KB:
        logger.warning("--window is in kilobases, so genes are extended by up to %g megabases", max(window) / 1000)
    if up != down and (table.strand == "").any():
        logger.warning("%s has genes without a strand: their windows are those of the + strand", path)
    low = table.start - np.where(table.strand == "-", down, up)
    high = table.end + np.where(table.strand == "-", up, down)
    code = {name: i for i, name in enumerate(variants.chromosomes)}
    # Chromosomes end to end on one axis, too far apart for any window to reach the next.
    origin = np.array([code.get(name, -1) for name in table.chrom]) * (4 * MAX_POSITION)
    axis = variants.chrom[rows] * (4 * MAX_POSITION) + variants.pos[rows]
    first = np.searchsorted(axis, origin + low, "left")
    sizes = np.maximum(np.searchsorted(axis, origin + high, "right") - first, 0)
    locus, snp = _ranges(first, sizes)
    return table.gene[locus], snp


def _ranges(starts: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every element of some ranges, each of which will be a row of the map: its range, and its value."""
    if sizes.sum() > MAX_MAP_ROWS:
        raise InputError(
            f"the map would have {sizes.sum():,} rows, past the limit of {MAX_MAP_ROWS:,}: use fewer "
            "gene sets at a time, a smaller --window or --max-genes, or an LD-pruned fileset"
        )
    owner = np.repeat(np.arange(len(sizes)), sizes)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(sizes) + sizes)[owner]


def _table(
    variants: Variants,
    rows: np.ndarray,
    index: GeneIndex,
    gene: np.ndarray,
    snp: np.ndarray,
    members: dict[str, Membership],
) -> pa.Table:
    """The map, by pathway and then along the genome. The pairs of `gene` and `snp` are sorted."""
    genes, starts, sizes = np.unique(gene, return_index=True, return_counts=True)
    names = index.names(genes.tolist())
    order = np.lexsort((np.array(names, object), snp[starts]))
    rank = dict(zip(genes[order].tolist(), range(len(order)), strict=True))

    # Each pathway's genes by rank, and then the genes in none. -1 stands for an empty cell.
    lists = [sorted(map(rank.__getitem__, m.genes)) if m.status == "ok" else [-1] for m in members.values()]
    lists.append(sorted(set(rank.values()).difference(*lists)))
    pathway = np.repeat([*range(len(members)), -1], [len(ranks) for ranks in lists])
    member = np.append(order, -1)[[position for ranks in lists for position in ranks]]
    owner, pair = _ranges(starts[member], np.where(member < 0, 1, sizes[member]))

    pathway_names, gene_names = pa.array(list(members), pa.string()), pa.array(names)
    gene_ids = pa.array([index.ids[g] for g in genes])
    statuses = pa.array([*(m.status for m in members.values()), "ok"])
    chromosomes = pa.array(variants.chromosomes)
    batches = []
    for start in range(0, len(owner), _BATCH_ROWS):
        part = slice(start, start + _BATCH_ROWS)
        pathway_of, gene_of, row = pathway[owner[part]], member[owner[part]], rows[snp[pair[part]]]
        empty = gene_of < 0
        columns = {
            "pathway": take(pathway_names, pathway_of),
            "gene": take(gene_names, gene_of),
            "snp": take(variants.id, np.where(empty, -1, row)),
            "chrom": take(chromosomes, np.where(empty, -1, variants.chrom[row])),
            "pos": pa.array(variants.pos[row], mask=empty),
            "bim_row": pa.array(row + 1, mask=empty),
            "gene_id": take(gene_ids, gene_of),
            "status": take(statuses, pathway_of % len(statuses)),
        }
        batches.append(pa.RecordBatch.from_arrays(list(columns.values()), list(columns)))
    return pa.Table.from_batches(batches)
