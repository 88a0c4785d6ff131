"""What a release wrote still opens, whole, and what its manual told users to run still runs."""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
from functools import cache

import pyarrow as pa
import pytest

from gwaspath import read_result
from gwaspath.io.results.formats import read_meta
from tests.commands import GWASPATH, RUN_TABLES, cohort, quick_run, rows, sources, summary_run
from tests.manual import ROOT, SETUP, blocks, commands, shell

# Each release's commit, and its version.
RELEASES = {"5642615": "0.1.0", "8953841": "0.2.0"}
FORMATS = {"5642615": 1, "8953841": 2}
# The release's own reading of each of its files.
READ_BACK = """
import json, pathlib, sys, gwaspath, pyarrow as pa
for name in sys.argv[1:]:
    result = gwaspath.read_result(name)
    pathlib.Path(name + ".json").write_text(json.dumps(result.meta))
    with pa.ipc.new_file(name + ".arrow", result.table.schema) as file:
        file.write_table(result.table)
"""
# The commands with their flags' choices, and the Python names with their arguments, of the tree in which it runs.
NAMES = """
import click, inspect, json, re, gwaspath
from gwaspath.cli import cli

def commands(name, command):
    yield name, {flag: list(getattr(each.type, "choices", ())) for each in command.params
                 for flag in (*each.opts, *each.secondary_opts)}
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(f"{name} {word}", each)

def arguments(public):
    found = [] if hasattr(public, "with_traceback") else inspect.signature(public).parameters.values()
    return [[each.name for each in found if (each.kind == each.KEYWORD_ONLY) == only] for only in (False, True)]

(methods,) = (each.help for each in cli.commands["set-test"].params if "--method" in each.opts)
print(json.dumps({
    "version": gwaspath.__version__,
    "commands": dict(commands("gwaspath", cli)),
    "python": {name: arguments(getattr(gwaspath, name)) for name in gwaspath.__all__ if name[0] != "_"},
    "methods": re.findall("[a-z-]+", methods.partition(".")[0]),
}))
"""


@pytest.fixture(scope="module", params=RELEASES)
def release(request, program, tmp_path_factory):
    """The released tree."""
    folder = tmp_path_factory.mktemp(request.param, numbered=False)
    done = subprocess.run([program("git"), "-C", ROOT, "archive", request.param], capture_output=True)
    if done.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("this copy lacks the project's history")
    with tarfile.open(fileobj=io.BytesIO(done.stdout)) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def written(release, tmp_path_factory):
    """A folder of every kind of file, in every format, from a build of the release."""
    if not os.environ.get("CI"):
        pytest.skip("downloads packages: set CI=1 to run it")
    built, folder, example = (
        tmp_path_factory.mktemp("built"),
        tmp_path_factory.mktemp("written"),
        release / "example_data",
    )
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", built, release], check=True
    )

    def call(*words):
        environment = os.environ | {"PYTHONPATH": str(built)}
        subprocess.run(list(map(str, words)), cwd=folder, env=environment, check=True)

    call(*GWASPATH, *quick_run(example, "."), "--stepwise", "--shards", 2)
    call(*GWASPATH, "map-snps", "--bfile", example / "cohort", *sources(example), "-o", "map.tsv.gz")
    call(
        *GWASPATH,
        "spca",
        "map.parquet",
        *cohort(example),
        "--max-draws",
        9,
        "--scores-out",
        "scores.tsv",
        "-o",
        "draws.tsv",
    )
    for shard in (1, 2):
        options = ["--max-draws", 9, "--shard", f"{shard}/2", "-o", f"shards/tests-{shard}.parquet"]
        call(*GWASPATH, "set-test", "map.parquet", *cohort(example), *options)
    if (example / "panel.bed").exists():
        call(*GWASPATH, *summary_run(example, "summary"), "--skip=spca", "--skip=hiscom")
        call(*GWASPATH, "map-snps", "--bfile", example / "cohort", *sources(example), "--compact", "-o", "compact.tsv")
    call(*GWASPATH, "report", "spca.tsv", "hiscom.tsv", "--wide", "-o", "wide.parquet")
    call(sys.executable, "-c", READ_BACK, *tables(folder))
    return folder


def tables(folder):
    return [path for ending in ("tsv", "tsv.gz", "parquet") for path in sorted(folder.rglob(f"*.{ending}"))]


def test_its_files_open_whole(written, release):
    kinds, software = set(), f"gwaspath {RELEASES[release.name]}"
    version = FORMATS[release.name]
    for path in tables(written):
        result = read_result(path)
        assert result.table.equals(pa.ipc.open_file(f"{path}.arrow").read_all()), path
        assert result.meta == json.loads(path.with_name(f"{path.name}.json").read_text()), path
        assert result.meta.get("software", software) == software
        assert result.meta.get("format", version) == version and read_meta(path).get("format", version) == version
        kinds.add(result.meta.get("kind"))
    stages = {"map-snps", "spca", "fit-null", "hiscom", "set-test", "report"}
    assert kinds >= stages | {"spca-snps", "hiscom-genes", "set-test-genes", "scores"}


def test_its_files_feed_todays_stages(written, release, command, tmp_path):
    def p_values(path, method=None):
        return {row["pathway"]: row["p"] for row in rows(path) if not method or row["method"] == method}

    command("fit-null", *written.glob("shards/spca-*.parquet"), "-o", tmp_path / "fitted.tsv")
    assert p_values(tmp_path / "fitted.tsv") == p_values(written / "spca.tsv")
    for name in filter(lambda name: (written / name).exists(), ("map.parquet", "map.tsv.gz", "compact.tsv")):
        command(
            "hiscom", written / name, *cohort(release / "example_data"), "--draws", 20, "-o", tmp_path / "hiscom.tsv"
        )
        now, then = ({row["pathway"]: row["beta"] for row in rows(each / "hiscom.tsv")} for each in (tmp_path, written))
        assert now == pytest.approx(then, rel=1e-4)  # float32, whatever the order of its sums
    results = [written / name for name in ("spca.tsv", "hiscom.tsv", "set-test.tsv")]
    command("report", *results, "-o", tmp_path / "report.tsv")
    assert p_values(tmp_path / "report.tsv", "artp") == p_values(written / "set-test.tsv", "artp")
    for given in (results, written.glob("shards/tests-*.parquet"), [written / "report.tsv"]):
        command("report", *given, "-o", tmp_path / "report.html")
        assert "PATHWAY_45" in (tmp_path / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def clone(example, tmp_path_factory):
    """Where a user of a release works, with today's code installed. The example has only gained files since."""
    folder = tmp_path_factory.mktemp("clone")
    (folder / "example_data").symlink_to(example)
    return folder


# The manuals have most of their commands in common.
shell_once = cache(shell)


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_its_manuals_commands_run(release, clone, monkeypatch, page):
    monkeypatch.chdir(clone)
    ran = []
    for line in commands(release / page):
        if line.startswith("make "):
            shell(f"make -n -C {shlex.quote(str(ROOT))} {line.removeprefix('make ')}")
        elif not SETUP.match(line):
            ran.append(shell_once(" ".join(line.split())))
    assert any("PATHWAY_45" in output for output in ran)


def test_its_python_page_runs(release, clone, monkeypatch, capsys):
    monkeypatch.chdir(clone)
    exec("\n".join(blocks(release / "docs/python.md", "python")), {})
    assert capsys.readouterr().out.endswith("shard 2/2 is missing\n")


def manual(release):
    return "".join(page.read_text("utf-8") for page in (release / "README.md", *release.glob("docs/*.md")))


def test_its_flags_and_python_names_still_work(release):
    then, now = (
        json.loads(subprocess.check_output([sys.executable, "-c", NAMES], cwd=tree)) for tree in (release, ROOT)
    )
    assert then["version"] == RELEASES[release.name] and "--bfile" in then["commands"]["gwaspath run"]
    for name, flags in then["commands"].items():
        for flag, choices in flags.items():
            assert set(choices) <= set(now["commands"][name][flag]), (name, flag)
    # A stage alone makes a Study.
    for name in then["python"].keys() - {"Study"}:
        (positional, keywords), today = then["python"][name], now["python"][name]
        assert today[0][: len(positional)] == positional and {*keywords} <= {*today[0], *today[1]}, name
    for line in re.findall(r"^from gwaspath\S* import .*", manual(release), re.MULTILINE):
        exec(line, {})
    assert set(then["methods"]) <= set(now["methods"]) and "artp" in then["methods"]


def test_todays_run_takes_over_its_folder_and_writes_what_it_documented(written, release, command, tmp_path):
    folder = shutil.copytree(written, tmp_path / "results")
    command(*quick_run(release / "example_data", folder), "--stepwise")
    documented = set(re.findall(r"`([\w.-]+)`", manual(release)))
    for path in (written / name for name in (*RUN_TABLES, "map.parquet", "spca.parquet", "report.tsv")):
        then, now = read_result(path), read_result(folder / path.name)
        names = {*then.table.column_names, *(key for key, value in then.meta.items() if value)}
        if path.stem.endswith(("-genes", "-snps")):
            # As the changelog says, these two are now in the table of pathways beside it.
            beside = read_result(folder / f"{path.stem.rpartition('-')[0]}.tsv").meta
            assert {"coverage", "descriptions"} <= beside.keys()
            names -= {"coverage", "descriptions"}
        assert names & documented <= {*now.table.column_names, *now.meta}, path.name
