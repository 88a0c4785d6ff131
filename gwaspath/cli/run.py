"""`gwaspath run`."""

import shlex
import sys
from typing import Any

import click

from gwaspath import defaults
from gwaspath.cli import hiscom, map_snps, options, set_test, spca
from gwaspath.cli.base import Command
from gwaspath.cli.options import option


@click.command(
    "run",
    cls=Command,
    params=[
        options.OUT_DIR,
        *options.COHORT,
        *map_snps.OPTIONS,
        *spca.OPTIONS,
        *hiscom.OPTIONS,
        *set_test.OPTIONS,
        set_test.draws_option("--set-test-draws"),
        option("--skip", type=click.Choice(defaults.RUN_STAGES), multiple=True, help="Repeatable."),
        options.SEED,
        *options.RESOURCES,
        option(
            "--shards",
            type=options.COUNT,
            help=f"Split spca into this many parts.  [default: 1, or {defaults.SLURM_SHARDS} with --slurm]",
        ),
        option("--slurm", is_flag=True, help="Submit a job array and a gather job, and return at once."),
        option(
            "--sbatch",
            metavar="OPTIONS",
            multiple=True,
            callback=options.parsed(lambda given: [word for text in given for word in shlex.split(text)]),
            help="More options for sbatch, such as '--partition=short --time=2:00:00'.",
        ),
    ],
)
def command(**values: Any) -> None:
    """Run every stage into one folder.

    The stages are map-snps, spca, fit-null, hiscom, set-test and report. Running it again redoes only
    what is missing, or stale because an input or an option changed.

    \b
    Examples:
      gwaspath run --bfile study --genes genes.loc --gmt sets.gmt \\
        --pheno pheno.tsv --pheno-name BT --covar covar.tsv --out-dir results
      gwaspath run --bfile 'chr#' --genes genes.loc --gmt sets.gmt --out-dir results \\
        --slurm --shards 40 --threads 4 --memory 8G --sbatch '--time=2:00:00'
    """
    from gwaspath.workflow.plan import Plan

    if values["sbatch"] and not values["slurm"]:
        raise click.UsageError("--sbatch needs --slurm")
    plan = Plan(
        options.cohort_from(values),
        values["out_dir"],
        map_snps=map_snps.keywords(values),
        spca=options.take(values, spca.OPTIONS),
        hiscom=hiscom.keywords(values),
        set_test=options.take(values, set_test.OPTIONS) | {"max_draws": values["set_test_draws"]},
        skip=values["skip"],
        seed=values["seed"],
        shards=values["shards"] or (defaults.SLURM_SHARDS if values["slurm"] else 1),
    )
    if values["slurm"]:
        from gwaspath.workflow.slurm import submit

        jobs = submit(plan, threads=values["threads"], memory=values["memory"], sbatch=values["sbatch"])
        if jobs.gather:
            click.echo(jobs.gather)
        return

    from gwaspath.cli.terminal import show
    from gwaspath.report.stage import build_report
    from gwaspath.workflow.run import run

    results = run(plan, options.runtime_from(values))
    if sys.stdout.isatty():
        show(build_report(results))
