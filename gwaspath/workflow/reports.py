"""A run's reports: of all traits together, or of each one under an overview."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from gwaspath.model.result import Result
from gwaspath.report.many.summary import TraitSummary
from gwaspath.report.stage import Report, build_report, write_figures, write_report, write_tables
from gwaspath.report.text import printable
from gwaspath.workflow.layout import REPORT
from gwaspath.workflow.plan import Plan
from gwaspath.workflow.steps import Writer

log = logging.getLogger(__name__)


def report_of(plan: Plan, results: Sequence[Result], failed: Mapping[str, str] | None = None) -> Report:
    """The report of a run's results. It is the same whether or not the run is `compact`."""
    return build_report(list(map(_with_compact_map, results)), **plan.report, failed=failed)


def _with_compact_map(result: Result) -> Result:
    """The page's commands are made from these parameters, and a compact map is the quicker way to the same numbers."""
    parameters = result.meta["parameters"]
    if "map-snps" not in parameters:
        return result
    parameters = parameters | {"map-snps": parameters["map-snps"] | {"compact": True}}
    return Result(result.table, result.meta | {"parameters": parameters})


def report_writer(plan: Plan, report: Report, folder: Path, figures: Path | None) -> Writer:
    """What writes the page and the tables in `folder`, and the plots in `figures`."""

    def write() -> None:
        for name in REPORT[:2]:
            write_report(report, folder / name)
        write_tables(report, folder)
        if figures:
            write_figures(report, figures, plan.figure_format)

    return write


def page_writer(plan: Plan, results: Sequence[Result], folder: Path, with_figures: bool) -> Writer:
    """The same for one of many traits, with its summary. Its plots have a subfolder, as it has."""
    report = report_of(plan, results)
    log.info("%s: %s", report.traits[0].name, printable(report.traits[0].answer()[0]))
    figures = plan.figures / folder.relative_to(plan.out_dir) if plan.figures and with_figures else None

    def write() -> None:
        report_writer(plan, report, folder, figures)()
        TraitSummary.of(report.traits[0]).write(folder)

    return write
