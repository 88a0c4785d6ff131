"""Jobs on another cluster. A real one needs an accounting database, so small scripts stand in for Slurm."""

import os

from tests.commands import quick_run

SBATCH = """#!/bin/sh
cd "$(dirname "$0")"
echo "$*" >> calls
id=$(wc -l < calls)
comment=$(echo "$*" | grep -o 'comment=[0-9a-f]*' | cut -d= -f2)
case "$*" in *--array=*) tasks="1 2 3" ;; *) tasks=N/A ;; esac
for task in $tasks; do echo "$id|$task|$comment" >> queue; done
echo "$id;far"
"""
SQUEUE = """#!/bin/sh
case "$*" in *--clusters=far*) echo "CLUSTER: far"; cat "$(dirname "$0")/queue" ;; esac
"""


def test_jobs_are_looked_for_on_the_cluster_that_took_them(command, small, tmp_path, monkeypatch):
    for name, script in {"sbatch": SBATCH, "squeue": SQUEUE}.items():
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    run = quick_run(small, tmp_path / "out")
    slurm = [*run, "--slurm", "--shards", 1, "--sbatch=--clusters=near,far"]

    assert command(*slurm).stdout.strip() == "2"
    assert "nothing to submit" in command(*slurm).stderr
    _, gather = (tmp_path / "calls").read_text().splitlines()
    assert "afterany:1" in gather and gather.rindex("--clusters=far") > gather.index("--clusters=near,far")
    assert "scancel --clusters=far" in command(*run, code=1).stderr
