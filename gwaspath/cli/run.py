"""`gwaspath run`."""

import shlex
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gwaspath import defaults
from gwaspath.cli import hiscom, map_snps, options, spca
from gwaspath.cli.base import INPUT, Command, log
from gwaspath.cli.log import current_log
from gwaspath.cli.options import option
from gwaspath.model.options import RUN, SELECTION, SET_TEST

if TYPE_CHECKING:
    from gwaspath.inputs.cohort import Cohort
    from gwaspath.report.stage import Report

_TRAITS = {
    "sumstats": option(
        "--sumstats",
        type=INPUT,
        multiple=True,
        help="A GWAS's results. Any genotypes are then a panel for LD. Repeat it for several traits.",
    ),
    "pheno_name": options.once(
        "--pheno-name",
        metavar="A,B",
        refusal="takes one list, such as A,B, and was given twice",
        help="The trait's column. With several, each gets a subfolder.",
    ),
}
# hiscom's options for conditioning serve both tests, and spca has the flag --max-draws.
_SET_TEST = options.flags({name: each for name, each in SET_TEST.items() if name not in (*SELECTION, "max_draws")})


def _columns(text: str | None, pheno: Path | None) -> list[str | None]:
    """The names in --pheno-name. A comma separates them, unless the whole text is the name of a column."""
    from gwaspath.io.tables.table import TextTable

    if (
        text
        and "," in text
        and pheno
        and pheno.is_file()
        and TextTable(pheno, lambda names, _: text in names).has_header
    ):
        return [text]
    return [*dict.fromkeys(options.names([text or ""]))] or [text]


def _cohorts(values: options.Values) -> "list[Cohort]":
    from gwaspath.inputs.trait_table import shared_file

    cohorts = [
        options.cohort_from(values | {"pheno_name": name, "sumstats": path}, genotyped=False)
        for name in _columns(values["pheno_name"], values["pheno"])
        for path in dict.fromkeys(values["sumstats"] or [None])
    ]
    for name in ("loci", "burden"):
        if values[name] and len(cohorts) > 1:
            raise shared_file(name)
    return cohorts


def _table(values: options.Values) -> options.Values:
    """What --traits is read with."""
    if len(values["sumstats"]) > 1:
        raise click.UsageError("with --traits, give the files of summary statistics in its sumstats column")
    return options.cohort_keywords(values | {"sumstats": next(iter(values["sumstats"]), None)})


def _log_findings(report: "Report") -> None:
    from rich.console import Console

    from gwaspath.cli.terminal import show

    current_log().flush()
    with suppress(OSError):
        show(report, Console(stderr=True), brief=True, logged=True)


_SKIP, _SHARDS, _, _OVERWRITE, _COMPACT = options.flags(RUN | {"shards": replace(RUN["shards"], default=None)})
_SUBJECTS = {
    **options.input_subjects([_TRAITS.get(str(each.name), each) for each in options.COHORT]),
    "Genes and gene sets": [each for each in map_snps.OPTIONS if each.name != _COMPACT.name],
    "Findings and set tests": [
        *_SET_TEST,
        *options.flags(SELECTION),
        options.flag("set_test_draws", SET_TEST["max_draws"]),
    ],
    "spca and hiscom": [*spca.OPTIONS, *hiscom.OPTIONS],
    "The report": [*options.REPORT, *options.FIGURES],
    "The run, and clusters": [
        _OVERWRITE,
        _SKIP,
        _COMPACT,
        options.SEED,
        *options.RESOURCES,
        _SHARDS,
        option("--slurm", is_flag=True, help="Submit a job array and a gather job, and return at once."),
        option(
            "--sbatch",
            metavar="OPTIONS",
            multiple=True,
            callback=options.parsed(lambda given: [word for text in given for word in shlex.split(text)]),
            help="More options for sbatch, such as '--partition=short --time=2:00:00'.",
        ),
    ],
}
_BY_NAME = {each.name: each for subject in _SUBJECTS.values() for each in subject}
_FIRST = [_BY_NAME[name] for name in ("sumstats", "bfile", "pheno", "pheno_name", "covar", "gmt")]


@click.command(
    "run", cls=Command, subjects={"Most runs need only": [options.OUT_DIR, *_FIRST, options.TRAITS]} | _SUBJECTS
)
def command(**values: Any) -> None:
    """Find a trait's pathways, and write every result and a page into one folder.

    A GWAS's results are enough for the findings. Genotypes or a panel add spca, hiscom and gene
    p-values. Running it again redoes only what is missing, or stale because an input or an option changed.

    \b
    Examples:
      gwaspath run --sumstats height.tsv.gz --out-dir results
      gwaspath run --sumstats height.tsv.gz --bfile panel --out-dir results
      gwaspath run --loci ldl.credible.tsv --build GRCh38 --burden ldl.burden.csv --out-dir results
      gwaspath run --bfile study --pheno pheno.tsv --pheno-name BT --covar covar.tsv --out-dir results
      gwaspath run --traits traits.tsv --out-dir results --slurm --sbatch '--time=2:00:00'
    """
    from gwaspath.inputs.trait_table import read_traits
    from gwaspath.workflow.plan import Plan

    if values["sbatch"] and not values["slurm"]:
        raise click.UsageError("--sbatch needs --slurm")
    common = _table(values) if values["traits"] else {}
    plan = Plan(
        read_traits(values["traits"], **common) if values["traits"] else _cohorts(values),
        values["out_dir"],
        map_snps={name: value for name, value in map_snps.keywords(values).items() if name != _COMPACT.name},
        spca=options.take(values, spca.OPTIONS),
        # Without --stepwise, the run decides whether hiscom selects.
        hiscom={name: value for name, value in hiscom.keywords(values).items() if name != "stepwise" or value},
        set_test=options.take(values, _SET_TEST) | {"max_draws": values["set_test_draws"]},
        skip=values["skip"],
        seed=values["seed"],
        shards=values["shards"] or 1,
        report=options.take(values, options.REPORT),
        figures=values["figures"],
        figure_format=values["figure_format"],
        overwrite=values["overwrite"],
        table={"traits": values["traits"], **common} if values["traits"] else {},
        compact=values["compact"],
    )
    current_log().tells_what_is_read = not plan.paged
    if values["slurm"]:
        from gwaspath.workflow.slurm import submit

        if not (values["shards"] or plan.paged):
            plan = replace(plan, shards=defaults.SLURM_SHARDS)
        jobs = submit(plan, threads=values["threads"], memory=values["memory"], sbatch=values["sbatch"])
        if jobs.gather:
            click.echo(jobs.gather)
        return

    from gwaspath.cli.terminal import show
    from gwaspath.workflow.run import run_here

    quiet, logged = click.get_current_context().meta["quiet"], list[bool]()

    def found(report: "Report") -> None:
        logged.append(True)
        _log_findings(report)

    workflow = run_here(plan, options.runtime_from(values), None if quiet else found)
    current_log().flush()
    if sys.stdout.isatty() and not plan.paged:
        show(workflow.report, logged=not quiet)
    elif not (quiet or logged or plan.paged):
        _log_findings(workflow.report)
    log.info("the report is %s", workflow.page)
    workflow.raise_failures()
