"""Result tables with their metadata, as Parquet, TSV or gzipped TSV.

A TSV is `##gwaspath`, one `##key=JSON` line for each metadata entry, `##columns=` with the types, the
header, the rows, and `##end`. Nothing counts the rows, so they can be filtered between stages.
"""

import codecs
import gzip
import json
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from itertools import takewhile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from gwaspath.errors import InputError
from gwaspath.io.files.atomic import atomic_outputs, is_stream, writing
from gwaspath.io.results import tsv
from gwaspath.io.results.batches import write_parquet
from gwaspath.io.results.lineage import is_genotype_file, is_input, is_upstream
from gwaspath.io.results.packing import packed_meta, to_json, unpacked_meta
from gwaspath.io.tables.text import unpacked
from gwaspath.model.result import FORMAT_VERSION, Meta, Result

_OPENING = b"##gwaspath"
_CLOSING = b"##end"
_GZIP = b"\x1f\x8b"
_PARQUET_KEY = b"gwaspath"
# In a table with no recorded types these are still text: gene 007 is not gene 7.
_TEXT_COLUMNS = (
    *("pathway", "description", "gene", "snp", "chrom", "a1", "a2", "method", "status"),
    *("p_source", "top_locus", "gene_chrom", "lead_snp", "fid", "iid", "FID", "IID"),
)
# The columns that tell which stage wrote a table that has lost its metadata, most specific first.
_SIGNATURES = {
    "hiscom-genes": {"pathway", "gene", "z_null", "p"},
    "set-test-genes": {"gene", "top_snp", "p"},
    "set-test": {"pathway", "method", "p"},
    "hiscom": {"pathway", "beta", "p_fwer"},
    "fit-null": {"pathway", "stat", "p_gumbel"},
    "spca": {"pathway", "stat", "n_selected"},
    "spca-snps": {"pathway", "snp", "loading"},
    "map-snps": {"pathway", "gene", "snp"},
}


def _text(result: Result, bare: bool) -> Iterator[bytes]:
    if not bare:
        columns = {field.name: tsv.type_name(field.type) for field in result.table.schema}
        entries = [*packed_meta(result.meta).items(), ("columns", columns)]
        yield _OPENING + b"\n" + "".join(f"##{key}={to_json(value)}\n" for key, value in entries).encode()
    yield from tsv.encode(result.table, bare)
    if not bare:
        yield _CLOSING + b"\n"


def refuse_replacing(path: Path, meta: Meta, read: bool = False) -> None:
    """Refuse to write over genotypes, or over anything that led to the result that `meta` describes.

    That includes the result itself, if it was `read` by the stage that is about to write.
    """
    if not path.is_file() or is_stream(path):
        return
    if is_genotype_file(path):
        raise InputError(f"cannot write {path}: it is a genotype file")
    old = read_meta(path)
    for each in (meta, *meta.get("analyses", ())):
        other_kind = read or old.get("kind") != meta.get("kind")
        if is_input(path, each, by_name=not old) or (other_kind and is_upstream(old, each)):
            raise InputError(f"cannot write {path}: it is an input of this stage or an earlier one")


def write_result(result: Result, path: Path | str | None, bare: bool = False) -> None:
    """Write a result, whole or not at all.

    Args:
        result: From any stage.
        path: Its extension chooses Parquet, gzipped TSV or TSV. None or "-" is TSV on stdout.
        bare: Whether to leave the `##` lines out of a TSV, for spreadsheets.
    """
    if path is None or str(path) == "-":
        with writing("standard output"):
            sys.stdout.buffer.writelines(_text(result, bare))
            sys.stdout.buffer.flush()
        return
    refuse_replacing(Path(path), result.meta)
    suffix = Path(path).suffix.lower()
    with atomic_outputs() as stage, stage(path).open("wb") as file:
        if suffix in (".parquet", ".pq"):
            write_parquet(result.table, {_PARQUET_KEY: to_json(packed_meta(result.meta))}, file)
        elif suffix == ".gz":
            # With no name and no time in the header, equal results are equal files.
            with gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0) as packed:
                packed.writelines(_text(result, bare))
        else:
            file.writelines(_text(result, bare))


def _opened(meta: Meta) -> Meta:
    """Stored metadata as a result has it, unless it is of a later format."""
    if meta.get("format", FORMAT_VERSION) > FORMAT_VERSION:
        raise ValueError(
            f"it has format {meta['format']}, from {meta.get('software', 'a newer gwaspath')}, and this "
            f"version reads up to format {FORMAT_VERSION}: upgrade gwaspath"
        )
    return unpacked_meta(meta)


def _without_metadata(table: pa.Table) -> Result:
    kinds = [kind for kind, columns in _SIGNATURES.items() if columns <= set(table.column_names)]
    return Result(table, {"kind": kinds[0]} if kinds else {})


def _from_parquet(data: bytes) -> Result:
    if not data[4:].endswith(b"PAR1"):
        raise ValueError("it is cut off: the end of the Parquet file is missing")
    table = pq.ParquetFile(pa.BufferReader(data)).read(use_threads=False)
    recorded = (table.schema.metadata or {}).get(_PARQUET_KEY)
    table = table.replace_schema_metadata(None)
    return Result(table, _opened(json.loads(recorded))) if recorded else _without_metadata(table)


def _heading(lines: Iterable[bytes]) -> tuple[Meta, int]:
    """The metadata at the top of a TSV, and its length in bytes."""
    heading = list(takewhile(lambda line: line.startswith(b"##") and line.endswith(b"\n"), lines))
    entries = (line[2:].partition(b"=") for line in heading)
    return {key.decode(): json.loads(value) for key, equals, value in entries if equals}, sum(map(len, heading))


def read_meta(path: Path) -> Meta:
    """The metadata alone. A file that has none, or is no result at all, gives an empty dictionary."""
    with suppress(OSError, EOFError, ValueError, TypeError, zlib.error, pa.ArrowException), path.open("rb") as file:
        if file.peek().startswith(b"PAR1"):
            return unpacked_meta(dict(json.loads((pq.read_schema(file).metadata or {}).get(_PARQUET_KEY, "{}"))))
        text = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP) else file
        if text.readline(len(_OPENING) + 2).startswith(_OPENING):
            return unpacked_meta(_heading(text)[0])
    return {}


def _respelled(rows: pa.Buffer, spellings: Iterable[Iterable[str]]) -> pa.Buffer:
    """`rows` under a header whose letter case is that of the first of `spellings` that it has whole."""
    line = pa.BufferReader(rows).read(2**16).partition(b"\n")[0].rstrip(b"\r")
    names = line.split(b"\t")
    keys = [name.strip(b'"').lower() for name in names]
    for spelling in spellings:
        own = {name.encode().lower(): name.encode() for name in spelling}
        if own.keys() <= set(keys):
            if set(own.values()) <= {name.strip(b'"') for name in names}:
                break
            return pa.py_buffer(b"\t".join(own.get(key, key) for key in keys) + rows[len(line) :].to_pybytes())
    return rows


def _from_text(data: bytes) -> Result:
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    BytesIO(data).readline().decode()  # Arrow would blame another encoding on the columns
    meta, start = _heading(BytesIO(data))
    meta = _opened(meta)
    end = data.rfind(b"\n" + _CLOSING) + 1
    closed = end > 0 and data[end:].strip() == _CLOSING
    if data.startswith(b"##") and not closed:
        raise ValueError("it is cut off: its last line is not ##end. An earlier stage failed, or a filter dropped it")
    if data.find(b"\n" + _OPENING) >= 0:
        raise ValueError("it holds several results, one after another: give each as a file of its own")
    rows = pa.py_buffer(data)[start : end if closed else len(data)]
    rows = _respelled(rows, [meta["columns"]] if "columns" in meta else _SIGNATURES.values())
    if "columns" not in meta:
        plain = _without_metadata(tsv.decode(rows, dict.fromkeys(_TEXT_COLUMNS, pa.string()), bare=True))
        return Result(plain.table, {**plain.meta, **meta})
    types = {name: tsv.named_type(kind) for name, kind in meta.pop("columns").items()}
    table = tsv.decode(rows, types, bare=False) if rows.size else pa.table({})
    if not set(types) & set(table.column_names):
        raise ValueError("its header line is missing: a filter must keep the line of column names")
    return Result(table, meta)


def read_result(path: Path | str) -> Result:
    """Read what `write_result` wrote. A table with no metadata gets only a `kind`, if its columns show one.

    Args:
        path: A TSV or Parquet file, or "-" for stdin.
    """
    name = "standard input" if str(path) == "-" else str(path)
    try:
        data = sys.stdin.buffer.read() if str(path) == "-" else Path(path).read_bytes()
        if not data.startswith((_OPENING, b"PAR1")):
            with unpacked(Path(name), BytesIO(data)) as stream:
                data = stream.read()
        data = data.removeprefix(codecs.BOM_UTF8)
        if not data or data.isspace():
            raise ValueError("it is empty. Did an earlier stage fail?")
        result = _from_parquet(data) if data.startswith(b"PAR1") else _from_text(data)
        names = result.table.column_names
        if len(set(names)) < len(names):
            raise ValueError(f"column {max(names, key=names.count)!r} appears twice")
    except (json.JSONDecodeError, TypeError, AttributeError) as error:
        raise InputError(f"cannot read {name}: its metadata is damaged ({error})") from error
    except (OSError, ValueError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or str(error)[:300]
        raise InputError(f"cannot read {name}: {cause}") from error
    return result
