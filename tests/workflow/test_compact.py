"""What a compact run leaves out of its folder, and that nothing else changes."""

from dataclasses import replace

import pyarrow as pa
import pytest

from gwaspath import Cohort, Plan, Result, defaults, read_result
from gwaspath.workflow.abridge import abridged
from gwaspath.workflow.keys import map_key, trait_keys
from gwaspath.workflow.layout import REPORT
from tests.commands import quick_run, rows, sources

PATHWAYS = {"pathway": ["best", "second", "third", "fourth", "untested"], "p": [0.01, 0.1, 0.2, 0.3, None]}
ROWS = [
    ("second", "A", 0.9),
    ("best", "A", 0.1),
    ("second", "B", 0.2),
    ("third", "B", 0.3),
    ("fourth", "B", 0.1),
    ("second", "C", 0.5),
    ("third", "C", 0.5),
    ("best", "D", 0.0),
    ("fourth", "E", 0.0),
]
GENES = Result(pa.table(list(zip(*ROWS, strict=True)), ["pathway", "gene", "effect"]), {"kind": "hiscom-genes"})


def limit(monkeypatch, most_rows, pathways):
    monkeypatch.setattr(defaults, "MOST_HISCOM_GENE_ROWS", most_rows)
    monkeypatch.setattr(defaults, "WHOLE_HISCOM_PATHWAYS", pathways)


@pytest.mark.parametrize(
    ("steps", "whole", "kept"),
    [({}, ["best"], [1, 3, 5, 7, 8]), ({"step": [1, None, None, 2, None]}, ["best", "fourth"], [1, 4, 5, 7, 8])],
)
def test_the_best_and_selected_pathways_stay_whole_and_every_gene_has_a_row(monkeypatch, steps, whole, kept):
    limit(monkeypatch, len(ROWS) - 1, 1)
    short = abridged(GENES, Result(pa.table(PATHWAYS | steps), {}))
    assert short.table == GENES.table.take(kept)
    assert (short.meta["abridged"]["rows"], short.meta["abridged"]["whole_pathways"]) == (len(ROWS), whole)


@pytest.mark.parametrize(("most_rows", "pathways"), [(len(ROWS), 1), (1, 5)])
def test_a_table_that_is_short_or_would_lose_nothing_is_left_alone(monkeypatch, most_rows, pathways):
    limit(monkeypatch, most_rows, pathways)
    assert abridged(GENES, Result(pa.table(PATHWAYS), {})) == GENES


def test_no_compact_writes_every_row_and_the_same_report(command, small, tmp_path, monkeypatch):
    limit(monkeypatch, 10, 2)
    short, full = tmp_path / "short", tmp_path / "full"
    command(*quick_run(small, short))
    command(*quick_run(small, full), "--no-compact")
    for name in REPORT:
        assert (short / name).read_bytes() == (full / name).read_bytes(), name
    for folder, flags in ((short, ["--compact"]), (full, [])):
        command("map-snps", "--bfile", small / "cohort", *sources(small), *flags, "-o", tmp_path / "map.parquet")
        assert rows(folder / "map.parquet") == rows(tmp_path / "map.parquet")

    some, every = (read_result(folder / "hiscom-genes.tsv") for folder in (short, full))
    kept, record = some.table.to_pylist(), some.meta["abridged"]
    assert "abridged" not in every.meta and len(kept) < record["rows"] == every.table.num_rows
    assert kept == [row for row in every.table.to_pylist() if row in kept]
    assert {row["gene"] for row in kept} == set(every.table["gene"].to_pylist())
    assert record["whole_pathways"][:2] == [row["pathway"] for row in rows(full / "hiscom.tsv")[:2]]

    command(*quick_run(small, short), "--no-compact")
    for name in ("map.parquet", "hiscom-genes.tsv"):
        assert rows(short / name) == rows(full / name)


def test_compact_reaches_a_task_and_the_keys_of_what_it_changes(small):
    def keys(plan):
        return trait_keys(plan, plan.traits[0]) | {"map": map_key(plan, plan.traits[0].cohorts[0])}

    def changed(plan):
        full = Plan.from_json(replace(plan, compact=False).to_json())
        assert plan.compact and not full.compact
        return {name for name, key in keys(plan).items() if key != keys(full)[name]}

    plan = Plan(Cohort([str(small / "cohort")], pheno=small / "pheno.tsv"), small / "out")
    assert changed(plan) == {"map", "study", "spca", "hiscom", "set-test"}
    assert changed(replace(plan, map_snps={"compact": True})) == {"hiscom"}
    assert changed(replace(plan, cohort=Cohort(sumstats=small / "pheno.tsv"))) == set()
