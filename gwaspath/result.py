"""What every stage hands to the next: a table and its metadata."""

from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from gwaspath import __version__

FORMAT_VERSION = 1
# The parameters, besides `bfile` and `pfile`, that name an input file.
MAP_FILES = ("genes", "annot", "pathways", "gmt")
TEST_FILES = ("gene_covar",)
COHORT_FILES = ("pheno", "covar", "keep", "remove", "extract", "exclude", "sumstats")

Meta = dict[str, Any]


@dataclass(frozen=True)
class Result:
    """A table, and JSON-compatible metadata whose keys `docs/outputs.md` lists."""

    table: pa.Table
    meta: Meta


def new_meta(kind: str, parameters: Meta, upstream: Meta | None = None, **entries: Any) -> Meta:
    """Metadata for a stage's output: what `upstream` knew, with this stage's parameters and entries.

    `parameters` are kept by stage, so a result records every step that led to it.
    """
    upstream = upstream or {}
    return {
        **upstream,
        "format": FORMAT_VERSION,
        "software": f"gwaspath {__version__}",
        "kind": kind,
        "parameters": {**upstream.get("parameters", {}), kind: parameters},
        **entries,
    }
