"""MAGMA's own files of gene results: reading .genes.raw, and writing it and .genes.out as MAGMA 1.10 does.

A line of .genes.raw has a gene's ID, chromosome, start, end, NSNPS and NPARAM, the covariates that the heading names,
its z, and its correlations with the genes just above it, the nearest last.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse
from scipy.special import ndtr

from gwaspath.errors import InputError
from gwaspath.io.evidence.completeness import MAX_GENES
from gwaspath.io.evidence.sources import CellSource, OwnFormat, from_tables
from gwaspath.io.files.atomic import atomic_outputs
from gwaspath.io.genome.coordinates import chromosome_order
from gwaspath.io.tables.text import Block, shown, split_lines
from gwaspath.model.inputs import GeneResults, known_counts

MAX_CORRELATIONS = 20_000_000

_COVARIATES = re.compile(r"#\s*COVAR\s*=(.*)")
_LEADING = ["GENE", "CHR", "START", "STOP", "NSNPS", "NPARAM"]
_UNFIT = re.compile(r"\s|^#")
_USUAL = ["NSAMP", "MAC"]


def _read_raw(path: Path, blocks: Iterator[Block]) -> CellSource:
    """The G genes of a .genes.raw as a table, with their (G, G) correlations."""
    names = [*_LEADING, *_USUAL, "ZSTAT"]
    genes: list[list[str]] = []
    bands: list[np.ndarray] = []
    lines, total = [], 0
    for number, line in (each for block in blocks for each in split_lines(path, [block])):
        if line.startswith("#"):
            if (covariates := _COVARIATES.match(line)) and not genes:
                names = [*_LEADING, *covariates[1].split(), "ZSTAT"]
            continue
        fields = line.split()
        try:
            band = np.array(fields[len(names) :], float)
        except ValueError:
            band = np.array([np.nan])
        if len(fields) < len(names) or not (np.abs(band) <= 1.001).all():
            raise InputError(
                f"{path}, line {number}: expected {' '.join(names)} and correlations, found {shown(line)}. "
                "The file may be cut off or damaged"
            )
        # Each gene reaches back at most to where the one above it does.
        if len(band) > (len(bands[-1]) + 1 if genes and genes[-1][1] == fields[1] else 0):
            raise InputError(
                f"{path}, line {number}: gene {shown(fields[0])} has correlations with genes that are not above it. "
                "Lines were removed or sorted: give the file as MAGMA wrote it, or its .genes.out"
            )
        genes.append(fields[: len(names)])
        bands.append(band)
        lines.append(number)
        if (total := total + len(band)) > MAX_CORRELATIONS or len(genes) > MAX_GENES:
            raise InputError(
                f"{path} is past the limit of {MAX_GENES:,} genes or {MAX_CORRELATIONS:,} correlations: "
                "give its .genes.out"
            )
    if not genes:
        raise InputError(f"{path} has no gene with a result")
    sizes = np.array(list(map(len, bands)))
    ends = np.cumsum(sizes)
    columns = np.arange(total) + np.repeat(np.arange(len(genes)) - ends, sizes)
    lower = sparse.csr_array((np.concatenate(bands), columns, np.r_[0, ends]), (len(genes), len(genes)))
    table = pa.table({**{name: [gene[i] for gene in genes] for i, name in enumerate(names)}, "line": lines})
    correlation = sparse.csr_array(lower + lower.T + sparse.identity(len(genes)))
    return replace(from_tables(names, [table]), correlation=correlation)


RAW = OwnFormat(r"(?m)^#\s*(VERSION\s*=\s*[0-9]+|COVAR\s*=.*)\s*$", _read_raw)


def write_magma(results: GeneResults, prefix: Path | str) -> None:
    """Write `prefix`.genes.out and, if the genes' correlation is known, `prefix`.genes.raw."""
    write_genes_out(results, Path(f"{prefix}.genes.out"))
    if results.correlation is not None:
        write_genes_raw(results, Path(f"{prefix}.genes.raw"))


def write_genes_out(results: GeneResults, path: Path) -> None:
    """Write the genes of `results` that have a z and a place to `path`, as a .genes.out. What is unknown is NA."""
    genes = _in_genome_order(results)
    assert genes.chrom is not None
    p = np.maximum(ndtr(-genes.z), np.finfo(float).tiny if genes.tested else np.nan)
    counts = (genes.start, genes.end, genes.n_snps, genes.n_effective, genes.n)
    columns = [genes.chrom.tolist(), *(_counts(np.maximum(values, 1)) for values in counts)]
    cells = [_padded("GENE", genes.ids, 0, str.ljust)]
    cells += [_padded(name, column, 2) for name, column in zip([*_LEADING[1:], "N"], columns, strict=True)]
    cells += [[cell.rjust(13) for cell in (name, *_numbers(x, ".5g"))] for name, x in (("ZSTAT", genes.z), ("P", p))]
    with atomic_outputs() as stage, stage(path).open("w", encoding="utf-8", newline="\n") as file:
        file.writelines("".join(row) + "\n" for row in zip(*cells, strict=True))


def _counts(values: np.ndarray) -> list[str]:
    """As the text of whole numbers, or NA."""
    whole = pa.array(np.rint(values), mask=~np.isfinite(values)).cast(pa.int64(), safe=False)
    return whole.cast(pa.string()).fill_null("NA").to_pylist()


def _numbers(values: np.ndarray, form: str) -> list[str]:
    """As text in a `form` of `format`, or NA."""
    return ["NA" if x != x else format(x, form) for x in values.tolist()]


def _padded(name: str, cells: list[str], margin: int, align: Callable[[str, int], str] = str.rjust) -> list[str]:
    width = max(map(len, [name, *cells])) + margin
    return [align(cell, width) for cell in (name, *cells)]


def write_genes_raw(results: GeneResults, path: Path) -> None:
    """Write the genes of `write_genes_out`, in its order, to `path` as a .genes.raw. `results` needs a correlation.

    Its readers take logs of the counts, so an unknown one is the median of the others, or else 1.
    """
    genes = _in_genome_order(results)
    assert genes.chrom is not None and genes.correlation is not None
    count = len(genes.ids)
    pairs = sparse.tril(genes.correlation, -1, format="coo")
    within = genes.chrom[pairs.row] == genes.chrom[pairs.col]
    firsts = np.arange(count)
    np.minimum.at(firsts, pairs.row[within], pairs.col[within])
    firsts = np.minimum.accumulate(firsts[::-1])[::-1]
    n_snps, n_effective, n = (
        np.maximum(known_counts(values), 1) for values in (genes.n_snps, genes.n_effective, genes.n)
    )
    counts = map(_counts, (genes.start, genes.end, n_snps, n_effective, n))
    reals = (_numbers(values, ".6g") for values in (known_counts(genes.minor_alleles), genes.z))
    # Each gene's band runs from its first linked gene to the one before it.
    stops = np.cumsum(np.arange(count) - firsts)
    bands = np.zeros(stops[-1] if count else 0)
    bands[(stops[pairs.row] - pairs.row + pairs.col)[within]] = pairs.data[within]
    rows = zip(genes.ids, genes.chrom, *counts, *reals, _joined(bands, stops), strict=True)
    with atomic_outputs() as stage, stage(path).open("w", encoding="utf-8", newline="\n") as file:
        file.write(f"# VERSION = 110\n# COVAR = {' '.join(_USUAL)}\n")
        file.writelines(" ".join(cells).rstrip() + "\n" for cells in rows)


def _joined(values: np.ndarray, stops: np.ndarray) -> list[str]:
    """Each run of `values` up to one of `stops`, as `_numbers` in the form ".6g", for values under a million."""
    scale = 10.0 ** (5 - np.floor(np.log10(np.abs(values).clip(1e-4))))
    texts = pa.array(np.rint(values * scale) / scale + 0.0).cast(pa.string())
    small = (values != 0) & ~(np.abs(values) >= 1e-4)  # Arrow would give these no exponent
    texts = pc.replace_with_mask(texts, pa.array(small), pa.array(_numbers(values[small], ".6g"), pa.string()))
    return pc.binary_join(pa.ListArray.from_arrays(np.append(0, stops), texts), " ").to_pylist()


def _in_genome_order(results: GeneResults) -> GeneResults:
    """The genes that MAGMA could have written, in its order and with no space in an ID."""
    chrom = np.full(len(results.ids), "", object) if results.chrom is None else results.chrom
    whole = np.flatnonzero((chrom != "") & np.isfinite(results.z + results.start + results.end))
    ranks = {name: rank for rank, name in enumerate(sorted(set(chrom[whole]), key=chromosome_order))}
    order = whole[np.lexsort((results.start[whole], np.array([ranks[name] for name in chrom[whole]], np.int64)))]
    arrays = ("z", "start", "end", "n_snps", "n_effective", "n", "minor_alleles")
    return replace(
        results,
        ids=[_UNFIT.sub("_", results.ids[g]) for g in order.tolist()],
        chrom=chrom[order],
        correlation=None if results.correlation is None else sparse.csr_array(results.correlation)[order][:, order],
        signals=None,
        **{name: getattr(results, name)[order] for name in arrays},
    )
