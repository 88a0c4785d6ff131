"""`gwaspath task`: what the jobs of `run --slurm` execute."""

import os
from pathlib import Path

import click

from gwaspath.cli.base import FOLDER, INPUT, Command


@click.command("task", cls=Command, hidden=True)
@click.argument("folder", type=FOLDER)
@click.argument("plan", type=INPUT)
@click.argument("index", type=click.IntRange(min=0))
def command(folder: Path, plan: Path, index: int) -> None:
    """Do one task of a run that was submitted to Slurm from FOLDER; task 0 gathers the others.

    \b
    Example:
      gwaspath task . results/.gwaspath/plan-0123456789abcdef.json 3
    """
    from gwaspath.workflow.plan import Plan
    from gwaspath.workflow.slurm import run_task

    os.chdir(folder)
    run_task(Plan.from_json(plan.read_text(encoding="utf-8")), index)
