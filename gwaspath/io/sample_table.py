"""Phenotype and covariate tables, and lists of samples or variants."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gwaspath.errors import InputError
from gwaspath.io.delimited import Row, split_rows, trimmed
from gwaspath.io.genotypes.fam import SampleKey, refuse_repeats
from gwaspath.io.text import examples, read_lines, shown
from gwaspath.io.values import Column

logger = logging.getLogger(__name__)

_FAM_HEADER = ["FID", "IID", "PAT", "MAT", "SEX", "PHENO1"]
# Columns of a .psam or .fam that describe the pedigree, and are neither traits nor covariates.
_PEDIGREE = ("SID", "PAT", "MAT")


@dataclass(frozen=True)
class SampleTable:
    """A table's columns, and the row of each genotyped sample."""

    path: Path
    columns: list[Column]  # other than the IDs
    rows: np.ndarray  # (N,) indices into each column; -1 for a sample that the table lacks
    ungenotyped: int  # rows that match no sample
    has_header: bool
    is_pedigree: bool  # a .fam or .psam, whose SEX is not a trait

    def per_sample(self, values: np.ndarray) -> np.ndarray:
        """A column's numbers or labels for the (N,) samples: NaN or "" for those that the table lacks."""
        return np.where(self.rows >= 0, values[self.rows], "" if values.dtype == object else np.nan)

    def has(self, name: str) -> bool:
        """Whether a column has this name, in any letter case."""
        return any(column.name.lower() == name.lower() for column in self.columns)

    def column(self, name: str) -> Column:
        """The column with exactly this name, or else the only one that differs in letter case."""
        found = [column for column in self.columns if column.name == name] or [
            column for column in self.columns if column.name.lower() == name.lower()
        ]
        if len(found) > 1:
            raise InputError(f"{self.path} has {len(found)} columns named {shown(name)}")
        if not found:
            raise InputError(f"{self.path} has no column {shown(name)}; it has {self.on_offer()}")
        return found[0]

    def on_offer(self) -> str:
        """The columns' names, for a message."""
        names = examples((column.name for column in self.columns), 30)
        return names if self.has_header else f"{names}, and no header (which must name the column IID)"


@dataclass(frozen=True)
class _Identified:
    """Rows below any header, each with its IDs."""

    header: list[str] | None
    rows: list[Row]
    id_columns: tuple[int, ...]  # of FID and IID, or of IID alone

    def keys(self) -> list[tuple[str, ...]]:
        return [tuple(row.fields[column] for column in self.id_columns) for row in self.rows]


def read_sample_table(path: Path, samples: Sequence[SampleKey], stem: str) -> SampleTable:
    """Read a table and match its rows to `samples`. Without a header, columns are `stem`1, `stem`2, ..."""
    table = _identify(path, samples, min_values=1)
    if not table.rows:
        raise InputError(f"{path} lists no samples")
    width = len(table.header) if table.header else max(len(trimmed(row.fields)) for row in table.rows)
    for line, fields in table.rows:
        if len(fields) < width or any(fields[width:]):
            raise InputError(
                f"{path}, line {line}: expected {width} columns, found {len(trimmed(fields))}: "
                f"{shown(' '.join(trimmed(fields)))}. Write a missing value as NA"
            )
    keys, lines = table.keys(), [row.line for row in table.rows]
    refuse_repeats(path, keys, lines)
    rows = _match(path, keys, samples)
    if rows.max() < 0:
        raise _no_match(path, keys, samples)
    _warn_of_near_misses(path, keys, samples, rows >= 0)

    skipped = len(table.id_columns)
    names = table.header or [f"{stem}{i + 1 - skipped}" for i in range(width)]
    columns = [
        Column(path, name, [row.fields[i] for row in table.rows], lines)
        for i, name in enumerate(names)
        # R and pandas write their row numbers under an empty name.
        if i not in table.id_columns and name not in ("", "Unnamed: 0") and name.upper() not in _PEDIGREE
    ]
    if not columns:
        raise InputError(f"{path} has no column besides the sample IDs")
    ungenotyped = len(keys) - int((rows >= 0).sum())
    return SampleTable(path, columns, rows, ungenotyped, bool(table.header), _kind(path) in (".fam", ".psam"))


def read_sample_list(path: Path, samples: Sequence[SampleKey], must_match: bool) -> np.ndarray:
    """(N,) whether each of `samples` is listed, by FID and IID or by IID alone. Other columns are ignored."""
    keys = _identify(path, samples, min_values=0).keys()
    listed = _match(path, keys, samples) >= 0
    if not listed.any():
        # A list of withdrawals may name nobody here, but IIDs that match under other FIDs are a mistake.
        if must_match or {key[-1] for key in keys} & {iid for _, iid in samples}:
            raise _no_match(path, keys, samples)
        logger.warning("%s names none of the genotyped samples", path)
    elif absent := len(set(keys)) - int(listed.sum()):
        logger.info("%s also names %s samples that are not genotyped", path, f"{absent:,}")
    _warn_of_near_misses(path, keys, samples, listed)
    return listed


def read_variant_list(path: Path) -> list[str]:
    """Every word of the file is a variant's ID, as in PLINK."""
    return [word for row in split_rows(path, read_lines(path)) for word in " ".join(row.fields).split()]


def _kind(path: Path) -> str:
    return Path(str(path).removesuffix(".gz")).suffix


def _identify(path: Path, samples: Sequence[SampleKey], min_values: int) -> _Identified:
    rows = split_rows(path, read_lines(path))
    for i, row in enumerate(rows[:20]):
        if "IID" in (name.lstrip("# ").upper() for name in row.fields):
            table = _with_header(path, row, rows[i + 1 :])
            break
    else:
        table = _Identified(
            _FAM_HEADER if _kind(path) == ".fam" else None, rows, _id_columns(rows, samples, min_values)
        )
    for line, fields in table.rows:
        if len(fields) <= max(table.id_columns) or not fields[table.id_columns[-1]]:
            raise InputError(f"{path}, line {line}: no sample ID in {shown(' '.join(fields))}")
    return table


def _with_header(path: Path, header: Row, rows: list[Row]) -> _Identified:
    names = trimmed([header.fields[0].lstrip("# "), *header.fields[1:]])
    if rows and all(len(trimmed(row.fields)) == len(names) + 1 for row in rows):
        # R's write.table gives its row names no heading.
        if not all(row.fields[0].isdigit() for row in rows):
            raise InputError(f"{path}, line {header.line}: {len(names)} names for {len(names) + 1} columns")
        names = ["", *names]
    upper = [name.lstrip("# ").upper() for name in names]
    return _Identified(names, rows, tuple(upper.index(name) for name in ("FID", "IID") if name in upper))


def _id_columns(rows: list[Row], samples: Sequence[SampleKey], min_values: int) -> tuple[int, ...]:
    """Without a header: FID and IID, unless the first column alone matches far more of the samples."""
    if all(len(trimmed(row.fields)) < 2 + min_values for row in rows):
        return (0,)
    pairs = {tuple(row.fields[:2]) for row in rows}
    if all(pair[0] == pair[-1] for pair in pairs):
        return (0, 1)
    firsts = {pair[0] for pair in pairs}
    by_iid = len(firsts & {iid for _, iid in samples})
    return (0,) if len(firsts) == len(pairs) and by_iid > 2 * len(pairs & set(samples)) else (0, 1)


def _match(path: Path, keys: list[tuple[str, ...]], samples: Sequence[SampleKey]) -> np.ndarray:
    row_of = {key: row for row, key in enumerate(keys)}
    if keys and len(keys[0]) == 2:
        return np.array([row_of.get(sample, -1) for sample in samples])
    counts = Counter(iid for _, iid in samples)
    if shared := [iid for iid, count in counts.items() if count > 1 and (iid,) in row_of]:
        raise InputError(
            f"{path} has IIDs only, but the .fam repeats {examples(shared)} in several families: add the FIDs"
        )
    return np.array([row_of.get((iid,), -1) for _, iid in samples])


def _warn_of_near_misses(
    path: Path, keys: list[tuple[str, ...]], samples: Sequence[SampleKey], matched: np.ndarray
) -> None:
    """Name samples that only a FID, letter case or a spreadsheet's treatment of numbers keeps from a row."""

    def loose(iid: str) -> str:
        return iid.casefold().lstrip("0").removesuffix(".0")

    if matched.all():
        return
    written = {loose(key[-1]): key for key in keys}
    # An IID that several families use says nothing about who is meant.
    counts = Counter(loose(iid) for _, iid in samples)
    near = [
        (written[iid], sample)
        for sample, found in zip(samples, matched, strict=True)
        if not found and (iid := loose(sample[1])) in written and counts[iid] == 1
    ]
    if near:
        logger.warning(
            "%s has IDs that do not match the .fam but nearly do (%s in all), such as %s for %s: those rows "
            "are not used",
            path,
            f"{len(near):,}",
            *(shown(" ".join(key)) for key in near[0]),
        )


def _no_match(path: Path, keys: list[tuple[str, ...]], samples: Sequence[SampleKey]) -> InputError:
    only_fids = {key[-1] for key in keys} & {iid for _, iid in samples}
    return InputError(
        f"no sample ID in {path} matches the .fam: it has {examples(map(' '.join, keys))}, and the .fam has "
        f"{examples(map(' '.join, samples))}. "
        + (
            "The IIDs match but the FIDs do not: correct the FIDs, or leave their column out"
            if only_fids
            else "IDs are compared as text, and a header must name the column IID"
        )
    )
