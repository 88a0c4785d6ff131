"""A report in the terminal. Every name is wrapped in `Text`, so that rich never reads it as markup."""

from collections.abc import Sequence
from textwrap import wrap

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gwaspath.report.analyses import Analysis
from gwaspath.report.findings import Findings
from gwaspath.report.signals import SEVERAL, Evidence
from gwaspath.report.stage import Report
from gwaspath.report.text import counted, p_text, printable, shortened

_NAME_WIDTH = 24
# A p-value such as 1.2e-100 and its mark; also the longest method name that is not folded.
_TEST_WIDTH = 11
_GAP = 2
# From this width on there is room for a locus's position beside its gene.
_WIDE = 110


def _name(pathway: Evidence) -> Text:
    """The name and, where that is a code such as R-HSA-72764, the description."""
    description = "" if " " in pathway.name else pathway.description
    return Text.assemble(printable(pathway.name), (printable(f" {description}".rstrip()), "dim"))


def _p(pathway: Evidence, analysis: Analysis) -> Text:
    row = analysis.rows.get(pathway.name)
    p = p_text(row["p"] if row else None)
    return Text(f"{p}*", "bold") if analysis in pathway.significant_in else Text(p or "-")


def _rests_on(pathway: Evidence) -> Text:
    if pathway.rests_on != SEVERAL:
        return Text(pathway.rests_on)
    second = "".join(f"\nalso {shortened(gene['gene'], 12)}" for gene in pathway.further_genes[:1])
    return Text.assemble((SEVERAL, "green"), (second, "dim"))


def _table(columns: dict[str, list[Text]], folded: Sequence[str]) -> Table:
    """A table in which only the `folded` columns give way to the terminal's width."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in columns:
        table.add_column(Text(heading), no_wrap=heading not in folded, overflow="fold")
    for cells in zip(*columns.values(), strict=True):
        table.add_row(*cells)
    return table


def _signals(findings: Findings, top: int, wide: bool) -> Table:
    signals = findings.signals[:top]
    leads = [signal.lead for signal in signals]
    columns = {
        "Signal": [Text(str(number)) for number in range(1, len(signals) + 1)],
        "Lead pathway": [_name(lead) for lead in leads],
        "Pathways": [Text(f"{len(signal.others) + 1:,}") for signal in signals],
        "Top locus": [
            Text(printable(f"{lead.top_name} {lead.top_place}" if wide else lead.top_name)) for lead in leads
        ],
        "Rests on": [_rests_on(lead) for lead in leads],
    }
    return _table(columns, ["Lead pathway", "Top locus"])


def _ranking(findings: Findings, analyses: Sequence[Analysis], top: int) -> Table:
    pathways = findings.tested[:top]
    columns = {"Pathway": [_name(pathway) for pathway in pathways]}
    if findings.signals:
        columns["Signal"] = [Text(str(findings.signal_number.get(pathway, ""))) for pathway in pathways]
    for analysis in analyses:
        heading = "\n".join(wrap(printable(analysis.label), _TEST_WIDTH))
        columns[heading] = [_p(pathway, analysis) for pathway in pathways]
    return _table(columns, ["Pathway"])


def _show_trait(console: Console, findings: Findings, top: int) -> None:
    console.print(Text(printable(f"{findings.trait}: " * bool(findings.trait) + " ".join(findings.answer())), "bold"))
    if len(findings.analyses) > 1 and findings.hits:
        counts = (
            f"{each.label} {len(each.significant(findings.fdr)):,}" for each in findings.analyses if each.corrected
        )
        console.print(Text(printable(f"Significant by test: {', '.join(counts)}.")))
    if findings.signals and top:
        console.print()
        console.print(_signals(findings, top, console.width >= _WIDE))
        if len(findings.signals) > top:
            console.print(Text(f"The first {top} of {len(findings.signals):,} signals.", "dim"))
    if findings.tested and top:
        fitting = max(1, (console.width - _NAME_WIDTH) // (_TEST_WIDTH + _GAP))
        for first in range(0, len(findings.analyses), fitting):
            console.print()
            console.print(_ranking(findings, findings.analyses[first : first + fitting], top))
        shown = counted(min(top, len(findings.tested)), "pathway")
        console.print(Text(f"p-values of the best {shown}; * marks q ≤ {findings.fdr:g}.", "dim"))
    for caution in findings.cautions():
        console.print()
        console.print(Text(printable(caution)))


def show(found: Report, console: Console | None = None) -> None:
    """Print each trait's answer, its signals and its best pathways."""
    console = console or Console()
    for findings in found.traits:
        console.print()
        _show_trait(console, findings, found.parameters["top"])
