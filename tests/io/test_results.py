import base64
import gzip
import io
import json
import lzma
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gwaspath.errors import InputError
from gwaspath.io.results import packing
from gwaspath.io.results.formats import read_meta, read_result, write_result
from gwaspath.model.result import Result, new_meta

NAMES = ["007", "NA", 'say "hi"', "", None, "##end", "a\tb\nc", "=1+1", "'=1+1", "SEPT1", "β %", "-"]
META = new_meta("spca", {"note": "two\nlines\t=é"}, seed=1, shard=None)


def awkward():
    n = len(NAMES)
    floats = [0.1, 1 / 3, 5e-324, 1.7976931348623157e308, None, 2.0, float("inf"), -0.0, 1e22, 3, 4, 5]
    table = pa.table(
        {
            "pathway": NAMES,
            "p": pa.array(floats, pa.float64()),
            "single": pa.array([i / 7 for i in range(n)], pa.float32()),
            "n": pa.array([None, *range(n - 1)], pa.int32()),
            "flag": [True, False, None] * (n // 3),
            "q": pa.nulls(n, pa.float64()),
            "top_locus": pa.nulls(n, pa.string()),
            "nothing": pa.nulls(n),
            "draws": pa.array([[0.1, -2.5], [], None] * (n // 3), pa.list_(pa.float32())),
            "chrom": pa.array(["1", "X"] * (n // 2)).dictionary_encode(),
        }
    )
    return Result(table, META)


@pytest.mark.parametrize("name", ["r.tsv", "r.tsv.gz", "r.parquet"])
@pytest.mark.parametrize("rows", [0, 12])
def test_values_types_and_metadata_survive(tmp_path, name, rows):
    result = Result(awkward().table.slice(0, rows), META)
    write_result(result, tmp_path / name)
    back = read_result(tmp_path / name)
    assert back.meta == META
    assert back.table.schema == result.table.schema
    assert back.table.to_pylist() == result.table.to_pylist()


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.none() | st.text("a'=#\"\t\r\n 0"), st.floats(allow_nan=False))))
def test_any_text_and_float_survives(tmp_path_factory, rows):
    schema = pa.schema({"pathway": pa.string(), "p": pa.float64()})
    table = pa.table([[row[0] for row in rows], [row[1] for row in rows]], schema=schema)
    path = tmp_path_factory.getbasetemp() / "any.tsv"
    write_result(Result(table, META), path)
    assert read_result(path).table.equals(table)


def test_stdout_to_stdin(capsysbinary, monkeypatch):
    write_result(awkward(), None)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(capsysbinary.readouterr().out)))
    assert read_result("-").table.to_pylist() == awkward().table.to_pylist()


@pytest.fixture
def lines(tmp_path):
    table = pa.table({"pathway": ["007", "NA"], "gene": ["1", "2"], "snp": ["rs1", None], "pos": [5, 6]})
    write_result(Result(table, META), tmp_path / "clean.tsv")
    return (tmp_path / "clean.tsv").read_bytes().splitlines(keepends=True)


def read_bytes(tmp_path, data):
    (tmp_path / "edited").write_bytes(data)
    return read_result(tmp_path / "edited")


def test_rows_can_be_filtered_and_line_ends_changed(tmp_path, lines):
    kept = b"".join(line for line in lines if not line.startswith(b"NA"))
    back = read_bytes(tmp_path, b"\xef\xbb\xbf" + kept.replace(b"\n", b"\r\n") + b"\r\n")
    assert back.table["pathway"].to_pylist() == ["007"]
    assert back.meta == META


def test_a_table_with_no_metadata_keeps_names_as_text(tmp_path, lines):
    back = read_bytes(tmp_path, b"".join(line for line in lines if not line.startswith(b"##")))
    assert back.table.equals(read_result(tmp_path / "clean.tsv").table)
    assert back.meta == {"kind": "map-snps"}


@pytest.mark.parametrize("name", ["r.tsv", "r.tsv.gz", "r.parquet"])
def test_a_file_cut_anywhere_is_refused(tmp_path, name):
    write_result(Result(awkward().table.slice(0, 3), META), tmp_path / name)
    data = (tmp_path / name).read_bytes()
    for length in range(4, len(data) - 1, 7):
        with pytest.raises(InputError, match=r"cut[ -]off"):
            read_bytes(tmp_path, data[:length])


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda data: b"", "empty"),
        (lambda data: gzip.compress(b""), "empty"),
        (lambda data: data.replace(b"##format=3", b"##format=4"), "format 4"),
        (lambda data: data.replace(b"##seed=1", b"##seed:zstd=1"), r"damaged \(seed:zstd"),
        (lambda data: data.replace(b"##seed=1", b'##seed:zstd="?"'), r"damaged \(seed:zstd"),
        (lambda data: data.replace(b"##seed=1", b'##seed:zstd="AAAAAAAA"'), r"damaged \(seed:zstd"),
        (lambda data: data + data, "several results"),
        (lambda data: data.replace(b"pathway\tgene\tsnp\tpos\n", b""), "header line"),
        (lambda data: data.replace(b"\t5\n", b"\tfive\n"), "five"),
        (lambda data: data.replace(b"##seed=1", b"##seed={"), "metadata is damaged"),
    ],
)
def test_damaged_input_is_refused(tmp_path, lines, edit, cause):
    with pytest.raises(InputError, match=cause):
        read_bytes(tmp_path, edit(b"".join(lines)))


def test_a_bare_table_keeps_names_as_text_in_a_spreadsheet(tmp_path):
    names = ["=SUM(A1)", "@x", "+1", "-2+3", "007", "SEPT1", "1-Mar", "2310009E13", "Apoptosis", "1234"]
    write_result(Result(pa.table({"pathway": names, "z": [-1.5] * 10}), META), tmp_path / "t.tsv", bare=True)
    assert (tmp_path / "t.tsv").read_text().splitlines() == [
        "pathway\tz",
        *(f"'{name}\t-1.5" for name in names[:8]),
        *(f"{name}\t-1.5" for name in names[8:]),
    ]
    assert read_result(tmp_path / "t.tsv").table["pathway"].to_pylist() == names


def test_results_are_unpacked_and_named_as_other_text_is(tmp_path):
    write_result(awkward(), path := tmp_path / "r.tsv")
    expected, data = read_result(path), path.read_bytes()
    path.write_bytes(lzma.compress(data))
    assert read_result(path) == expected
    path.write_bytes(data.decode().encode("utf-16"))
    with pytest.raises(InputError, match="'utf-8' codec can't decode"):
        read_result(path)


DRIVERS = {f"β set {i}": {"genes": [{"gene": f"G{i % 50}", "weight": 1 / (1 + i % 7)}]} for i in range(20_000)}
PLAIN = pa.table({"pathway": ["a", None], "n": [1, None], "p": [0.5, None], "draws": [[0.1], []], "mhc": [True, None]})


def stored_meta(path):
    """As a program without gwaspath sees it."""
    if path.suffix == ".parquet":
        return json.loads(pq.read_schema(path).metadata[b"gwaspath"])
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    entries = (line[2:].partition("=") for line in data.decode().splitlines() if line.startswith("##"))
    return {key: json.loads(value) for key, equals, value in entries if equals and key != "columns"}


@pytest.mark.parametrize("name", ["r.tsv", "r.tsv.gz", "r.parquet"])
def test_a_large_entry_is_stored_compressed_and_reads_back(tmp_path, name):
    result = Result(PLAIN, {"drivers": DRIVERS} | META)
    write_result(result, path := tmp_path / name)
    assert read_result(path) == result and list(read_result(path).meta) == list(result.meta)
    assert read_meta(path).items() >= result.meta.items()
    assert path.stat().st_size < len(json.dumps(DRIVERS)) / 10
    stored = stored_meta(path)
    frame = base64.b64decode(stored.pop("drivers:zstd"))
    assert stored == META
    assert json.loads(pa.CompressedInputStream(pa.BufferReader(frame), "zstd").read()) == DRIVERS


@pytest.mark.parametrize("name", ["r.tsv", "r.parquet"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_result_of_an_earlier_format_is_written_in_that_format(tmp_path, name, version):
    result = Result(PLAIN, META | {"format": version, "drivers": DRIVERS, "note:zstd": "plain"})
    write_result(result, tmp_path / name)
    assert stored_meta(tmp_path / name) == result.meta and read_result(tmp_path / name) == result


def test_no_name_is_taken_for_the_mark_of_a_compressed_entry(tmp_path):
    result = Result(PLAIN, META | {"note": 1, "note:zstd": "text", "descriptions": {"a:zstd": "text"}})
    write_result(result, tmp_path / "r.tsv")
    assert read_result(tmp_path / "r.tsv") == result


def test_a_compressed_entry_that_is_cut_or_past_the_limit_is_refused(tmp_path, monkeypatch):
    result = Result(PLAIN, META | {"drivers": DRIVERS})
    write_result(result, path := tmp_path / "r.tsv")
    entry = stored_meta(path)["drivers:zstd"].encode()
    with pytest.raises(InputError, match=r"metadata is damaged \(drivers:zstd"):
        read_bytes(tmp_path, path.read_bytes().replace(entry, entry[:400]))
    assert read_meta(tmp_path / "edited") == {}
    monkeypatch.setattr(packing, "MOST_BYTES", 2 * packing.PLAIN_BYTES)
    with pytest.raises(InputError, match="unpacks to more than 500,000 bytes"):
        read_result(path)
    write_result(result, path)
    assert read_result(path) == result


def test_parquet_holds_its_metadata_once(tmp_path):
    write_result(Result(PLAIN, META), path := tmp_path / "r.parquet")
    assert list(pq.read_metadata(path).metadata) == [b"gwaspath"]
    assert stored_meta(path) == META == json.loads(pq.read_table(path).schema.metadata[b"gwaspath"])
    assert read_result(path) == Result(PLAIN, META)
    write_result(awkward(), path)
    assert stored_meta(path) == META
