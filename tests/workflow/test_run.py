import os
import re
import shutil

import pytest

from gwaspath import Cohort, Plan, Result, build_report, read_result, write_result
from gwaspath.compute import cache
from gwaspath.io.files.fingerprint import WHOLE_FILE_BYTES
from gwaspath.report.prose.methods_paragraph import paragraphs
from gwaspath.workflow import keys as digests
from tests.commands import assert_same_run, cohort, quick_run, rows, sources

TESTS = {"spca", "fit-null", "hiscom", "set-test", "report"}


def keys_of(plan):
    return digests.trait_keys(plan, plan.traits[0]) | {"map-snps": digests.map_key(plan, plan.traits[0].cohorts[0])}


@pytest.fixture(scope="module")
def finished(command, small, tmp_path_factory):
    folder = shutil.copytree(small, tmp_path_factory.mktemp("run") / "data")
    command(*quick_run(folder, folder / "results"), "--threads", 1)
    return folder


@pytest.fixture
def folder(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "moved")


def redone(command, folder, *more):
    return set(re.findall(r"([\w-]+): making", command(*quick_run(folder, folder / "results"), *more, "-v").stderr))


def test_a_run_gives_the_numbers_of_the_single_commands(command, finished, tmp_path):
    study = [finished / "map.parquet", *cohort(finished)]
    draws = command("spca", *study, "--max-draws", 500).stdout
    command("fit-null", "-", "-o", tmp_path / "spca.tsv", stdin=draws)
    # This cohort has too few genes for competitive selection, so `run` has hiscom select.
    command("hiscom", *study, "--draws", 500, "--stepwise", "-o", tmp_path / "hiscom.tsv")
    command("set-test", *study, "--max-draws", 500, "--stepwise", "-o", tmp_path / "set-test.tsv")
    for name in ("spca.tsv", "hiscom.tsv", "set-test.tsv"):
        assert rows(tmp_path / name) == rows(finished / "results" / name)


@pytest.mark.parametrize("split", [["--threads", 2], ["--threads", 1, "--shards", 7], ["--shards", 20]], ids=str)
def test_threads_and_shards_change_nothing(command, finished, tmp_path, split):
    command(*quick_run(finished, tmp_path), *split)
    assert_same_run(tmp_path, finished / "results")


def test_seven_shards_of_set_test_report_as_one(command, finished, tmp_path):
    shards = [tmp_path / f"{index}.tsv" for index in range(1, 8)]
    for index, path in enumerate(shards, 1):
        study = [finished / "map.parquet", *cohort(finished)]
        command("set-test", *study, "--max-draws", 500, "--shard", f"{index}/7", "-o", path)
    command("report", *shards, "-o", tmp_path / "parts.parquet")
    command("report", finished / "results" / "set-test.tsv", "-o", tmp_path / "whole.parquet")
    assert rows(tmp_path / "parts.parquet") == rows(tmp_path / "whole.parquet")
    assert "7/7 is missing" in command("report", *shards[:6], code=1).stderr


def test_a_moved_or_touched_input_and_other_resources_redo_nothing(command, folder):
    os.utime(folder / "cohort.bed", (0, 0))
    assert redone(command, folder, "--threads", 2, "--shards", 3, "--memory", "2G") == set()


def test_only_a_missing_or_edited_output_is_redone(command, folder, finished):
    (folder / "results" / "hiscom-genes.tsv").unlink()
    (folder / "results" / "spca.tsv").write_text("edited")
    assert redone(command, folder) == {"hiscom", "fit-null"}
    assert_same_run(folder / "results", finished / "results")


@pytest.mark.parametrize(
    ("option", "steps"),
    [
        (["--folds", 3], {"hiscom", "report"}),
        (["--thresholds", "paper"], {"spca", "fit-null", "report"}),
        (["--skip", "hiscom"], {"report"}),
        (["--fdr", 0.2, "--top", 1], {"report"}),
        (["--stepwise-alpha", 0.2], {"hiscom", "set-test", "report"}),
        (["--seed", 2], TESTS),
        (["--window", 0], {"map-snps", *TESTS}),
    ],
    ids=lambda value: str(sorted(value, key=str)),
)
def test_a_changed_option_redoes_what_depends_on_it(command, folder, option, steps):
    assert redone(command, folder, *option) == steps


@pytest.mark.parametrize("name", ["cohort.bed", "cohort.bim", "cohort.fam", "genes.loc", "sets.gmt", "pheno.tsv"])
def test_a_changed_input_makes_its_dependents_stale(folder, name):
    mapping = {"genes": folder / "genes.loc", "gmt": [folder / "sets.gmt"]}
    plan = Plan(Cohort([str(folder / "cohort")], pheno=folder / "pheno.tsv"), folder, mapping)
    before = keys_of(plan)
    assert keys_of(Plan.from_json(plan.to_json())) == before
    (folder / name).write_bytes((folder / name).read_bytes()[:-1] + b"?")
    same = {step for step, key in keys_of(plan).items() if key == before[step]}
    assert same == (set() if name in ("cohort.bim", "genes.loc", "sets.gmt") else {"map-snps"})


def test_an_edit_between_the_sampled_blocks_of_a_large_file_is_seen(tmp_path):
    with (tmp_path / "large.bed").open("wb", buffering=0) as file:
        file.truncate(4 * WHOLE_FILE_BYTES)
        os.utime(tmp_path / "large.bed", (0, 0))
        before = digests.stamp(tmp_path / "large.bed")
        file.seek(100_000)
        file.write(b"x")
    assert digests.stamp(tmp_path / "large.bed") != before


def test_renaming_a_gene_table_to_bed_makes_the_map_stale(folder):
    # Four columns are a glist, counted from 1, unless the name says BED, which counts from 0.
    def key(name):
        (folder / name).write_text("1 100 200 GENE1\n")
        mapping = {"genes": folder / name, "gmt": [folder / "sets.gmt"]}
        return keys_of(Plan(Cohort([str(folder / "cohort")]), folder, mapping))["map-snps"]

    assert key("genes.txt") == key("other.txt") != key("genes.bed")


@pytest.mark.parametrize("option", [["--condition", "MISSPELLED"], ["--memory", "100M"]], ids=str)
def test_an_option_that_a_test_refuses_leaves_no_file(command, small, tmp_path, option):
    assert option[0] in command(*quick_run(small, tmp_path / "results"), *option, code=1).stderr
    assert not (tmp_path / "results").exists()


def test_a_glob_over_the_folder_reports_each_test_once(command, finished, tmp_path):
    results = finished / "results"
    write_result(read_result(results / "hiscom-genes.tsv"), tmp_path / "genes.tsv", bare=True)
    write_result(read_result(results / "set-test-genes.tsv"), tmp_path / "more-genes.tsv", bare=True)
    files = [*results.glob("*.tsv"), *results.glob("*.parquet"), *tmp_path.iterdir()]
    command("report", *sorted(files), "-o", tmp_path / "report.tsv")
    assert (tmp_path / "report.tsv").read_text() == (results / "report.tsv").read_text()


@pytest.mark.parametrize(
    ("name", "caution"), [("spca.tsv", "more tests than are shown"), ("spca.parquet", "only for the rows")]
)
def test_the_report_says_whether_q_came_before_a_filter(finished, name, caution):
    whole = read_result(finished / "results" / name)
    best = Result(whole.table.sort_by([("z_null", "descending")]).slice(0, 5), whole.meta)
    assert caution in " ".join(build_report([best]).traits[0].cautions())


def test_the_report_says_that_a_map_was_edited(command, finished):
    lines = command("map-snps", "--bfile", finished / "cohort", *sources(finished)).stdout.splitlines(True)
    edited = "".join(line for line in lines if not line.startswith("PATHWAY_01"))
    command("hiscom", "-", *cohort(finished), "--draws", 20, "-o", finished / "edited.tsv", stdin=edited)
    for path, expected in ((finished / "edited.tsv", True), (finished / "results" / "hiscom.tsv", False)):
        (findings,) = build_report([read_result(path)]).traits
        assert ("edited" in " ".join(findings.cautions())) == expected
        assert ("edited" in " ".join(paragraphs(findings))) == expected


def test_other_code_makes_every_step_stale(command, folder, monkeypatch):
    monkeypatch.setattr(digests, "code_stamp", lambda: "other code")
    log = command(*quick_run(folder, folder / "results"), "-v").stderr
    assert re.findall(r"([\w-]+): making", log) == ["map-snps", "set-test", "hiscom", "spca", "fit-null", "report"]


def test_the_code_counts_by_content(tmp_path, monkeypatch):
    def stamp_with(name, text):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
        return cache.code_stamp.__wrapped__()

    monkeypatch.setattr(cache, "__file__", str(tmp_path / "compute/cache.py"))
    first = stamp_with("tails.py", "1")
    assert first == stamp_with("__pycache__/tails.pyc", "1") != stamp_with("tails.py", "2")


def test_gene_properties_count_by_content(folder):
    def keys(name, text):
        (folder / name).write_text(text)
        plan = Plan(Cohort([str(folder / "cohort")]), folder, set_test={"gene_covar": folder / name})
        assert folder / name in digests.inputs(plan)
        return keys_of(plan)

    first, moved, edited = keys("a.tsv", "1"), keys("b.tsv", "1"), keys("b.tsv", "2")
    assert first == moved and {step for step in first if first[step] != edited[step]} == {"set-test"}


def test_a_missing_figure_is_drawn_again(command, folder):
    more = ["--figures", folder / "plots", "--top", 0]
    assert [redone(command, folder, *more), redone(command, folder, *more)] == [{"report"}, set()]
    (folder / "plots/qq.svg").unlink()
    assert redone(command, folder, *more) == {"report"} and (folder / "plots/qq.svg").exists()


def test_only_the_tables_of_pathways_describe_the_gene_sets(finished):
    about_sets = {"coverage", "descriptions"}
    for main, sides in {"spca": ["snps"], "hiscom": ["genes"], "set-test": ["genes", "signals"]}.items():
        whole = read_result(finished / "results" / f"{main}.tsv").meta
        assert about_sets <= whole.keys() and whole["coverage"]
        for side in sides:
            meta = read_result(finished / "results" / f"{main}-{side}.tsv").meta
            assert not about_sets & meta.keys()
            assert all(meta[key] == whole[key] for key in ("inputs", "trait", "counts", "seed"))
