"""What a release wrote still opens, whole, and what its manual told users to run still runs."""

import io
import json
import os
import shlex
import subprocess
import sys
import tarfile

import pyarrow as pa
import pytest

from gwaspath import read_result
from tests.commands import GWASPATH, cohort, quick_run, rows, sources
from tests.manual import ROOT, SETUP, blocks, commands, shell

# Each released format version's commit.
RELEASES = {1: "5642615"}
# The release's own reading of each of its files.
READ_BACK = """
import json, pathlib, sys, gwaspath, pyarrow as pa
for name in sys.argv[1:]:
    result = gwaspath.read_result(name)
    pathlib.Path(name + ".json").write_text(json.dumps(result.meta))
    with pa.ipc.new_file(name + ".arrow", result.table.schema) as file:
        file.write_table(result.table)
"""


@pytest.fixture(scope="module", params=RELEASES.values())
def release(request, program, tmp_path_factory):
    """The released tree."""
    folder = tmp_path_factory.mktemp("release")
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
    call(*GWASPATH, "report", "spca.tsv", "hiscom.tsv", "--wide", "-o", "wide.parquet")
    call(sys.executable, "-c", READ_BACK, *tables(folder))
    return folder


def tables(folder):
    return [path for ending in ("tsv", "tsv.gz", "parquet") for path in sorted(folder.rglob(f"*.{ending}"))]


def test_its_files_open_whole(written):
    kinds = set()
    for path in tables(written):
        result = read_result(path)
        assert result.table.equals(pa.ipc.open_file(f"{path}.arrow").read_all()), path
        assert result.meta == json.loads(path.with_name(f"{path.name}.json").read_text()), path
        assert result.meta.get("software", "gwaspath 0.1.0") == "gwaspath 0.1.0"
        kinds.add(result.meta.get("kind"))
    stages = {"map-snps", "spca", "fit-null", "hiscom", "set-test", "report"}
    assert kinds >= stages | {"spca-snps", "hiscom-genes", "set-test-genes", "scores"}


def test_its_files_feed_todays_stages(written, release, command, tmp_path):
    def p_values(path, method=None):
        return {row["pathway"]: row["p"] for row in rows(path) if not method or row["method"] == method}

    command("fit-null", *written.glob("shards/spca-*.parquet"), "-o", tmp_path / "fitted.tsv")
    assert p_values(tmp_path / "fitted.tsv") == p_values(written / "spca.tsv")
    for name in ("map.parquet", "map.tsv.gz"):
        command(
            "hiscom", written / name, *cohort(release / "example_data"), "--draws", 500, "-o", tmp_path / "hiscom.tsv"
        )
        now, then = ({row["pathway"]: row["stat"] for row in rows(each / "hiscom.tsv")} for each in (tmp_path, written))
        assert now == pytest.approx(then, rel=1e-4)  # float32, whatever the order of its sums
    results = [written / name for name in ("spca.tsv", "hiscom.tsv", "set-test.tsv")]
    command("report", *results, "-o", tmp_path / "report.tsv")
    assert p_values(tmp_path / "report.tsv", "artp") == p_values(written / "set-test.tsv", "artp")
    for given in (results, written.glob("shards/tests-*.parquet"), [written / "report.tsv"]):
        command("report", *given, "-o", tmp_path / "report.html")
        assert "PATHWAY_45" in (tmp_path / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def clone(release, tmp_path_factory):
    """Where a user of the release works, with today's code installed."""
    folder = tmp_path_factory.mktemp("clone")
    (folder / "example_data").symlink_to(release / "example_data")
    return folder


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_its_manuals_commands_run(release, clone, monkeypatch, page):
    monkeypatch.chdir(clone)
    ran = []
    for line in commands(release / page):
        if line.startswith("make "):
            shell(f"make -n -C {shlex.quote(str(ROOT))} {line.removeprefix('make ')}")
        elif not SETUP.match(line):
            ran.append(shell(line))
    assert any("PATHWAY_45" in output for output in ran)


def test_its_python_page_runs(release, clone, monkeypatch, capsys):
    monkeypatch.chdir(clone)
    exec("\n".join(blocks(release / "docs/python.md", "python")), {})
    assert capsys.readouterr().out.endswith("shard 2/2 is missing\n")
