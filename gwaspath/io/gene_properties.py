"""A table of numbers for each gene, such as its expression in each tissue: MAGMA's `--gene-covar` file."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gwaspath.errors import InputError
from gwaspath.io.delimited import Row, stream_rows, trimmed
from gwaspath.io.text import examples, shown
from gwaspath.io.values import Column

_MARKED_HEADER = re.compile(r'#\s*"?(gene|id|name|symbol|ens|entrez)\w*"?[\t,;]', re.IGNORECASE)


@dataclass(frozen=True)
class PropertyTable:
    """R rows of c properties."""

    path: Path
    header: str  # the first cell of the first line, which is a gene if the header is missing
    ids: list[list[str]]  # each column of identifiers (R,), the first column first
    names: list[str]
    values: np.ndarray  # (R, c), NaN where missing


def _rectangle(path: Path, header: Row, rows: list[Row]) -> tuple[list[str], list[list[str]]]:
    """The columns' names and each row's cells. R leaves out the name of the first column."""
    names = trimmed(header.fields)
    if all(len(row.fields) > len(names) for row in rows) and any(row.fields[len(names)] for row in rows):
        names = ["", *names]
    for row in rows:
        if not len(trimmed(row.fields)) <= len(names) <= len(row.fields):
            raise InputError(f"{path}, line {row.line}: expected {len(names)} columns, found {len(row.fields)}")
    return names, [row.fields[: len(names)] for row in rows]


def read_properties(path: Path) -> PropertyTable:
    """The first column names the gene, and so does any other column of text."""
    rows = [row for block in stream_rows(path, _MARKED_HEADER) for row in block]
    if len(rows) < 2:
        raise InputError(f"{path} has no genes: expected a header, and then a gene and its properties on each line")
    names, cells = _rectangle(path, rows[0], rows[1:])
    first, *others = map(list, zip(*cells, strict=True))
    numbers = [row.line for row in rows[1:]]
    ids, kept, values = [first], [], []
    for name, own in zip(names[1:], others, strict=True):
        # A score of -9 is a score.
        column = Column(path, name, own, numbers, missing_codes=["N/A"])
        if column.text_share() > 0.5:
            ids.append(own)
        else:
            kept.append(name)
            values.append(column.numbers())
    if not kept:
        raise InputError(f"{path} has no column of numbers after its first, {shown(names[0])}")
    if repeated := [name for name, count in Counter(kept).items() if count > 1 or not name]:
        raise InputError(f"each column of {path} needs a name of its own, but it has {examples(repeated)}")
    return PropertyTable(path, names[0], ids, kept, np.column_stack(values))
