"""Every figure of a report, under names that are distinct and safe as file names."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from gwaspath.report.canvas import Plot
from gwaspath.report.diagnostics import diagnostic_plots
from gwaspath.report.findings import Findings
from gwaspath.report.genome import GenomeAxis, draw_drivers
from gwaspath.report.signals import Evidence


@dataclass(frozen=True)
class Figures:
    """One trait's figures."""

    drivers: dict[Evidence, Plot]
    diagnostics: list[Plot]


def _slug(name: str) -> str:
    return re.sub("[^a-z0-9]+", "-", name.lower())[:48].strip("-")


def figures_of(traits: Sequence[Findings], top: int, human: Mapping[str, int]) -> list[Figures]:
    """Each trait's diagnostics, and the drivers of up to `top` pathways. `human` has chromosome lengths."""
    uses: Counter[str] = Counter()

    def named(plot: Plot, findings: Findings) -> Plot:
        trait = _slug(findings.trait) if len(traits) > 1 else ""
        name = f"{trait}-{plot.name}".strip("-")
        uses[name] += 1
        return replace(plot, name=name if uses[name] == 1 else f"{name}_{uses[name]}")

    figures = []
    for findings in traits:
        genome = GenomeAxis.of(findings.analyses, human)
        drivers = {
            pathway: Plot(
                f"drivers-{rank:02}-{_slug(pathway.name)}",
                f"The drivers of {pathway.name} along the genome",
                partial(draw_drivers, pathway, findings.analyses, genome),
                title=pathway.name,
            )
            for rank, pathway in enumerate(findings.featured(top), 1)
        }
        figures.append(
            Figures(
                {pathway: named(plot, findings) for pathway, plot in drivers.items()},
                [named(plot, findings) for plot in diagnostic_plots(findings)],
            )
        )
    return figures
