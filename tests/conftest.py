"""Fixtures for the command line, the example, public data and other programs."""

import os
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

ROOT = Path(__file__).resolve().parent.parent

# Test files run side by side, and an idle BLAS pool spins. This takes effect if NumPy is not yet loaded.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def example():
    """The folder of the example cohort."""
    return ROOT / "example_data"


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and oracles that GWASPATH_SHARED names."""
    if not os.environ.get("GWASPATH_SHARED"):
        pytest.skip("set GWASPATH_SHARED to the folder of public data and oracles")
    folder = Path(os.environ["GWASPATH_SHARED"]).resolve()
    assert folder.is_dir(), f"GWASPATH_SHARED names {folder}, which is not a folder"
    return folder


@pytest.fixture(scope="session")
def program():
    """`program(name)` is the path of an installed program. CI must have it; elsewhere the test is skipped."""

    def find(name):
        path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return path

    return find


@pytest.fixture(scope="session")
def command():
    """`command(*arguments, code=0)` runs gwaspath in this process, and checks its exit code."""
    from gwaspath.cli import cli

    def invoke(*arguments, code=0, stdin=None):
        done = CliRunner().invoke(cli, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert done.exit_code == code, done.stderr
        assert "unexpected" not in done.stderr
        return done

    return invoke


@pytest.fixture(scope="session")
def small(tmp_path_factory, command):
    """A folder like the example but a twentieth of the work, with its map.parquet. Do not change it."""
    folder = tmp_path_factory.mktemp("small")
    sizes = ["--samples", 301, "--snps", 900, "--genes", 150, "--sets", 16]
    command("simulate", "cohort", *sizes, "--planted", 1, "--heritability", 0.3, "--out-dir", folder)
    sources = ["--genes", folder / "genes.loc", "--gmt", folder / "sets.gmt"]
    command("map-snps", "--bfile", folder / "cohort", *sources, "-o", folder / "map.parquet")
    return folder


@pytest.fixture(scope="session")
def small_summary(tmp_path_factory, command, small):
    """A copy of `small`, with a panel and the summary statistics of QT. Do not change it."""
    from tests.commands import cohort

    folder = shutil.copytree(small, tmp_path_factory.mktemp("summary") / "data")
    command("simulate", "sumstats", folder / "map.parquet", *cohort(folder, "QT"), "--out-dir", folder)
    return folder
