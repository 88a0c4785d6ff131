"""A map read back: checked against the genotypes, and turned into a study's genes and pathways."""

import hashlib
import logging
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gwaspath import defaults
from gwaspath.errors import InputError
from gwaspath.inputs.account import Dropped
from gwaspath.inputs.membership import count_untested, size_status
from gwaspath.io.columns import factorize, take
from gwaspath.io.coordinates import placed_on
from gwaspath.io.genotypes.bim import Variants
from gwaspath.io.text import examples, shown
from gwaspath.result import Meta, Result
from gwaspath.study import Gene, Pathway

logger = logging.getLogger(__name__)

# The LD matrix of this many SNPs takes 1.6 GB.
MAX_SET_SNPS = 20_000

# The map is checked in slices, so that little memory is needed beside its own.
_SLICE_ROWS = 2**17
_COLUMNS = ("pathway", "gene", "snp", "chrom", "pos", "bim_row")
_REMAP = "Run map-snps on the same --bfile"


@dataclass(frozen=True)
class SnpMap:
    """The R rows of a map that have a SNP, and every pathway that it names."""

    pathway_names: list[str]  # "" stands for no pathway
    gene_names: list[str]
    pathway: np.ndarray  # (R,) indices into `pathway_names`
    gene: np.ndarray  # (R,) indices into `gene_names`
    row: np.ndarray  # (R,) indices into the variants
    untested: dict[str, str]  # the status of each pathway that `map-snps` ruled out
    min_genes: int


def checked_map(result: Result, variants: Variants) -> SnpMap:
    """The map in `result`, whose rows may have been filtered. One made from another fileset is refused."""
    table, kind = result.table, result.meta.get("kind", "map-snps")
    if kind != "map-snps":
        raise InputError(f"expected a map from map-snps, found a {kind} result")
    if absent := [name for name in _COLUMNS if name not in table.column_names]:
        raise InputError(f"expected a map from map-snps, found a table without {examples(absent, 6)}")
    made_from = result.meta.get("counts", {}).get("variants", len(variants))
    if made_from != len(variants):
        raise InputError(
            f"the map was made from another fileset: expected {made_from} variants in the .bim, "
            f"found {len(variants)}. {_REMAP}"
        )
    pathways: dict[str, int] = {}
    genes: dict[str, int] = {}
    untested = {}
    codes = np.empty((3, table.num_rows), np.int32)
    size = 0
    for start in range(0, table.num_rows, _SLICE_ROWS):
        part = table.slice(start, _SLICE_ROWS)
        ids = pc.fill_null(part["snp"].cast(pa.string()), "")
        # R writes an empty cell as NA, which is also a possible ID.
        has_snp = pc.and_(pc.not_equal(ids, ""), pc.or_(pc.not_equal(ids, "NA"), part["bim_row"].is_valid()))
        for row in part.filter(pc.invert(has_snp)).to_pylist():
            if row["pathway"] and row.get("status") not in (None, "", "ok"):
                untested[str(row["pathway"])] = str(row["status"])
        pathway = _numbered(part["pathway"], pathways)[np.asarray(has_snp)]
        if len(pathway):
            part = part.select(_COLUMNS[1:]).filter(has_snp)
            codes[:, size : size + len(part)] = pathway, _numbered(part["gene"], genes), _rows(part, variants)
            size += len(part)
    if not size:
        raise InputError("the map has no SNPs")
    if "" in genes:
        raise InputError("the map has a SNP without a gene")
    min_genes = result.meta.get("parameters", {}).get("map-snps", {}).get("min_genes", defaults.MIN_GENES)
    pathway, gene, row = codes[:, :size]
    names = list(pathways)
    if "NA" in pathways and "" not in pathways and "NA" not in result.meta.get("coverage", {}):
        # R again: unlike a set that is named NA, the genes in no pathway are in no other.
        inside = pathway == pathways["NA"]
        if not np.isin(gene[inside], gene[~inside]).any():
            names[pathways["NA"]] = ""
    return SnpMap(names, list(genes), pathway, gene, row, untested, min_genes)


def gene_sets(snp_map: SnpMap, rows: np.ndarray, dropped: Dropped) -> tuple[list[Gene], list[Pathway]]:
    """The genes and pathways over the variants at `rows`, whose order numbers the study's SNPs."""
    number = np.full(max(snp_map.row.max(), rows.max()) + 1, -1, np.int32)
    number[rows] = np.arange(len(rows))
    kept = number[snp_map.row] >= 0
    pathway, gene, snp = snp_map.pathway[kept], snp_map.gene[kept], number[snp_map.row[kept]]

    names = snp_map.gene_names
    gene_snps = _grouped(gene, snp, len(names))
    dropped.names("genes", "no SNPs after filters", (n for n, s in zip(names, gene_snps, strict=True) if not len(s)))
    order = sorted(
        (g for g, snps in enumerate(gene_snps) if len(snps)),
        key=lambda g: (gene_snps[g][0], gene_snps[g][-1], len(gene_snps[g]), names[g]),
    )
    genes = [Gene(names[g], gene_snps[g]) for g in order]
    gene_number = np.full(len(names), -1, np.int32)
    gene_number[order] = np.arange(len(order))

    count = len(snp_map.pathway_names)
    members, snps = _grouped(pathway, gene_number[gene], count), _grouped(pathway, snp, count)
    pathways = []
    for i, name in sorted(enumerate(snp_map.pathway_names), key=lambda entry: entry[1]):
        if name:
            status = snp_map.untested.get(name) or size_status(len(members[i]), snp_map.min_genes)
            if status != "ok" and name not in snp_map.untested:
                status += " after filters"
            pathways.append(Pathway(name, members[i], snps[i], status))
    count_untested({p.name: p.status for p in pathways if p.name not in snp_map.untested}, dropped)
    tested = [p for p in pathways if p.status == "ok"]
    if not tested:
        reasons = examples(sorted({p.status for p in pathways}))
        raise InputError(f"no pathway can be tested: of the map's {len(pathways):,}, the statuses are {reasons}")
    _refuse_large("pathway", {p.name: len(p.snps) for p in tested})
    _refuse_large("gene", {g.name: len(g.snps) for g in genes})
    return genes, pathways


def count_removed(snp_map: SnpMap, counts: Meta, dropped: Dropped) -> None:
    """Account for what a filter took from a map that had these `counts` when it was made."""
    left = {
        "snps": len(np.unique(snp_map.row)),
        "genes": len(snp_map.gene_names),
        "pathways": len(set(snp_map.pathway_names) - {"", *snp_map.untested}),
    }
    for what, count in left.items():
        dropped.count(what, "removed from the map", max(0, counts.get(what, 0) - count))


def edited_input(genes: list[Gene], pathways: list[Pathway], rows: np.ndarray) -> Meta:
    """An entry of `meta["inputs"]` for a map that its own inputs do not describe: filtered, or hand-made.

    The fingerprint is of the sets as they are tested, so that shards of differently edited maps are refused.
    """
    digest = hashlib.sha256(rows.astype(np.int64).tobytes())
    for gene in genes:
        digest.update(repr((gene.name, gene.snps.tolist())).encode())
    uneven = []
    for pathway in pathways:
        digest.update(repr((pathway.name, pathway.genes.tolist(), pathway.snps.tolist())).encode())
        if len(set().union(*(genes[gene].snps.tolist() for gene in pathway.genes))) > len(pathway.snps):
            uneven.append(pathway.name)
    if uneven:
        logger.warning(
            "the map gives a gene fewer SNPs in some pathways (%s) than in others: tests of genes, such as "
            "hiscom and artp, use all of its SNPs everywhere. To drop a SNP from every test, --exclude it",
            examples(uneven),
        )
    return {"role": "map", "path": "(edited map)", "fingerprint": digest.hexdigest()[:16]}


def _numbered(column: pa.ChunkedArray, numbers: dict[str, int]) -> np.ndarray:
    """Each name's number in `numbers`, to which new names are added."""
    codes, names = factorize(column)
    return np.array([numbers.setdefault(name, len(numbers)) for name in names])[codes]


def _rows(table: pa.Table, variants: Variants) -> np.ndarray:
    """Each map row's variant, after checking that the .bim has the same ID and place there."""
    rows, positions = _integers(table, "bim_row") - 1, _integers(table, "pos")
    chrom, spellings = factorize(table["chrom"])
    code = {name: i for i, name in enumerate(variants.chromosomes)}
    chrom_codes = np.array([code.get(placed_on(name, variants.plink_codes), -1) for name in spellings])
    inside = np.clip(rows, 0, len(variants) - 1)
    same = (rows == inside) & (variants.pos[inside] == positions) & (variants.chrom[inside] == chrom_codes[chrom])
    same &= np.asarray(pc.equal(table["snp"].cast(pa.string()), take(variants.id, inside)))
    if not same.all():
        i = int(np.argmin(same))
        row = inside[i : i + 1]
        found = f"{shown(variants.ids(row)[0])} at {variants.chrom_names(row)[0]}:{variants.pos[row[0]]}"
        raise InputError(
            f"the map was made from another fileset: expected {shown(str(table['snp'][i]))} at "
            f"{spellings[chrom[i]]}:{positions[i]} in row {rows[i] + 1} of the .bim, "
            f"found {found if rows[i] == row[0] else f'only {len(variants)} rows'}. {_REMAP}"
        )
    return rows


def _integers(table: pa.Table, name: str) -> np.ndarray:
    if table[name].null_count:
        raise InputError(f"the map has a SNP with an empty {name}")
    try:
        return np.asarray(table[name].cast(pa.int64()))
    except pa.ArrowException as error:
        raise InputError(f"the map's column {name} is not whole numbers: {error}") from None


def _grouped(groups: np.ndarray, values: np.ndarray, count: int) -> list[np.ndarray]:
    """The sorted, distinct values of each of `count` groups."""
    span = int(values.max()) + 1
    keys = groups.astype(np.int64) * span + values
    # A map is nearly in order, which a stable sort takes advantage of.
    keys.sort(kind="stable")
    keys = keys[np.append(True, keys[1:] != keys[:-1])]
    edges = np.searchsorted(keys, span * np.arange(count + 1))
    keys %= span
    return [keys[start:stop] for start, stop in pairwise(edges)]


def _refuse_large(what: str, sizes: dict[str, int]) -> None:
    name = max(sizes, key=sizes.__getitem__)
    if sizes[name] > MAX_SET_SNPS:
        raise InputError(
            f"{what} {shown(name)} has {sizes[name]:,} SNPs, past the limit of {MAX_SET_SNPS:,}: "
            "give --extract an LD-pruned list of SNPs, or map with a smaller --window or --max-genes"
        )
