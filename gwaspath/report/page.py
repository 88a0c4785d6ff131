"""The report as one HTML page that needs no other file and no network."""

import base64
import hashlib
from collections.abc import Sequence
from functools import partial
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from gwaspath import __version__
from gwaspath.catalogue import METHODS
from gwaspath.report import text
from gwaspath.report.analyses import Analysis
from gwaspath.report.commands import commands, reproducible
from gwaspath.report.figures import Figures
from gwaspath.report.findings import Findings
from gwaspath.report.genome import with_drivers
from gwaspath.report.methods import cited_in, paragraphs
from gwaspath.report.signals import SEVERAL, Evidence
from gwaspath.result import Meta

_WEIGHTS = {"spca": "Σ loading²", "hiscom": "|w β|", "artp": "\N{MINUS SIGN}log₁₀ p"}


def _table_data(findings: Findings) -> list[list[object]]:
    """The searchable table's rows, in the order that page.js unpacks."""
    ranks = {each: {row["pathway"]: rank for rank, row in enumerate(each.tested)} for each in findings.analyses}

    def result(analysis: Analysis, pathway: Evidence) -> list[object] | str:
        row = analysis.rows.get(pathway.name)
        if row is None or row["p"] is None:
            return text.printable(row["status"] or "not tested") if row else "not in this table"
        flags = (analysis in pathway.significant_in, row["p_source"] == "tail")
        return [ranks[analysis][pathway.name], text.p_text(row["p"]), text.p_text(row["q"]), *map(int, flags)]

    def row(pathway: Evidence) -> list[object]:
        genes = dict.fromkeys([*pathway.top_genes, *(gene["gene"] for gene in pathway.strong_genes)])
        words = (pathway.name, pathway.description, pathway.top_name, pathway.top_place, ", ".join(genes))
        return [
            *map(text.printable, words),
            text.p_text(pathway.p_without),
            pathway.n_genes,
            findings.signal_number.get(pathway),
            [result(analysis, pathway) for analysis in findings.analyses],
        ]

    return list(map(row, findings.pathways))


def _tally(findings: Findings, analysis: Analysis) -> Meta:
    """One test's line in the summary."""
    hits = [hit for hit in findings.hits if analysis in hit.significant_in]
    return {
        "analysis": analysis,
        "question": METHODS[analysis.method].question if analysis.method in METHODS else "",
        "hits": len(hits),
        "signals": findings.signals_among(hits),
        "several": sum(hit.rests_on == SEVERAL for hit in hits),
    }


def _gene_table(findings: Findings, pathway: Evidence) -> Meta:
    """The driver genes of every analysis side by side, by their largest relative weight."""
    analyses = with_drivers(pathway, findings.analyses)
    rows: dict[str, Meta] = {}
    for index, analysis in enumerate(analyses):
        genes = analysis.drivers(pathway.name)["genes"]
        for gene in genes:
            row = rows.setdefault(gene["gene"], {**gene, "weights": [None] * len(analyses), "share": 0.0})
            row["weights"][index] = gene["weight"]
            row["share"] += gene["weight"] / (genes[0]["weight"] or 1)
    return {
        "columns": [(analysis.label, _WEIGHTS[analysis.method]) for analysis in analyses],
        "rows": sorted(rows.values(), key=lambda row: -row["share"]),
    }


def _coverage(pathway: Evidence) -> list[int] | None:
    known = (analysis.meta.get("coverage", {}).get(pathway.name) for analysis, _ in pathway.results)
    return next(filter(None, known), None)


def _dropped(findings: Findings) -> list[Meta]:
    """What the analyses left out, each entry once, with the analyses that it applies to if not to all."""
    recorded = [analysis for analysis in findings.analyses if "dropped" in analysis.meta]
    entries: dict[tuple[str, str, int], Meta] = {}
    for analysis in recorded:
        for entry in analysis.meta["dropped"]:
            # An individual's ID never reaches the page, whatever wrote the metadata.
            examples = [] if entry["what"] == "samples" else entry.get("examples", [])
            key = (entry["what"], entry["reason"], entry["count"])
            entries.setdefault(key, {**entry, "examples": examples, "only": []})["only"].append(analysis.label)
    return [entry | {"only": []} if len(entry["only"]) == len(recorded) else entry for entry in entries.values()]


def _inputs(analyses: Sequence[Analysis]) -> list[Meta]:
    every = (entry for analysis in analyses for entry in analysis.meta.get("inputs", []))
    return list({(entry["path"], entry["fingerprint"]): entry for entry in every}.values())


def _printable(value: object) -> object:
    return text.printable(value) if type(value) is str else value


def page(traits: Sequence[Findings], figures: Sequence[Figures], parameters: Meta) -> str:
    """The HTML. `figures` has an entry for each trait; `parameters` are the report's own options."""
    environment = Environment(
        loader=PackageLoader("gwaspath.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "p": text.p_text,
        "weight": partial(text.p_text, digits=3),
        "counted": text.counted,
        "first_few": text.first_few,
        "thousands": "{:,}".format,
        # matplotlib escapes the text in an SVG.
        "svg": lambda plot: Markup(plot.inline()),
    }
    style, script = (
        files("gwaspath.report").joinpath("templates", name).read_text("utf-8") for name in ("page.css", "page.js")
    )
    analyses = [analysis for findings in traits for analysis in findings.analyses]
    methods = [paragraphs(findings) for findings in traits]
    return environment.get_template("page.html").render(
        version=__version__,
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        traits=list(zip(traits, figures, methods, strict=True)),
        references=cited_in(" ".join(paragraph for texts in methods for paragraph in texts)),
        # Escaped here and not on output, which would spell out its line breaks.
        commands=Markup.escape(commands(analyses, parameters)),
        unrecorded=[analysis.label for analysis in analyses if not reproducible(analysis)],
        inputs=_inputs(analyses),
        table_data=_table_data,
        tally=_tally,
        gene_table=_gene_table,
        coverage=_coverage,
        dropped=_dropped,
    )
