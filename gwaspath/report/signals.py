"""Significant pathways, grouped by the loci that drive them.

Gene sets overlap, so one associated gene makes many of them significant. The grouping is by position in
the genome. It describes the results and is not itself a test.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from gwaspath.report.analyses import Analysis, Row, rank_key
from gwaspath.result import Meta

# Spans this close are one locus: PLINK's default distance for clumping.
NEAR = 250_000
# The level at which a pathway still counts as associated without its top locus.
WITHOUT_LEVEL = 0.05
SEVERAL, ONE, UNKNOWN = "several loci", "one locus", "not assessed"
# An artp gene's weight is -log10 p. Other weights have no scale, and are taken against the largest.
_STRONG_LOG_P = 2.0
_STRONG_SHARE = 0.5
_MOST_STRONG = 5
_LOCUS_NAME = re.compile(r"chr(?P<chrom>\S+):(?P<start>\d+)-(?P<end>\d+)(?: (?P<genes>.*))?", re.DOTALL)


class Span(NamedTuple):
    """A stretch of one chromosome."""

    chrom: str
    start: int
    end: int

    def near(self, other: "Span") -> bool:
        """Whether the two overlap or lie within NEAR of each other."""
        return self.chrom == other.chrom and other.start - NEAR <= self.end and self.start - NEAR <= other.end


def span_of(place: Meta) -> Span:
    """The span of a gene or a locus in the metadata's drivers."""
    return Span(place["chrom"], int(place["start"]), int(place["end"]))


# Stands for the whole MHC, which is one locus because LD runs across it.
_MHC = Span("MHC", 0, 0)


@dataclass(frozen=True, eq=False)
class Evidence:
    """What all of a trait's analyses say about one pathway."""

    name: str
    results: list[tuple[Analysis, Row]]  # best first
    significant_in: list[Analysis]

    @cached_property
    def description(self) -> str:
        """The gene set's description, where the map kept one."""
        texts = (analysis.descriptions.get(self.name) for analysis, _ in self.results)
        return next((text for text in texts if text and text != self.name), "")

    @cached_property
    def n_genes(self) -> int | None:
        """Its genes with SNPs."""
        return next((row["n_genes"] for _, row in self.results if row["n_genes"] is not None), None)

    @cached_property
    def locus_result(self) -> tuple[Analysis, Row] | None:
        """The best result that names a top locus."""
        return next((result for result in self.results if result[1]["top_locus"]), None)

    @property
    def top_locus(self) -> str:
        """The name of the top locus, with its genes."""
        return self.locus_result[1]["top_locus"] if self.locus_result else ""

    @property
    def mhc(self) -> bool:
        """Whether the top locus is in the MHC."""
        return bool(self.locus_result and self.locus_result[1]["top_locus_mhc"])

    @cached_property
    def p_without(self) -> float | None:
        """The smallest `p_without_top_locus`, times the number of tests that gave one (Bonferroni)."""
        values = [p for _, row in self.results if (p := row["p_without_top_locus"]) is not None]
        return min(1.0, min(values) * len(values)) if values else None

    @property
    def rests_on(self) -> str:
        """SEVERAL, ONE (no evidence of another locus) or UNKNOWN."""
        return UNKNOWN if self.p_without is None else SEVERAL if self.p_without <= WITHOUT_LEVEL else ONE

    @cached_property
    def strong_genes(self) -> list[Meta]:
        """The driver genes that stand out in any analysis, each once and strongest first.

        Those of artp lead, because its weights alone are p-values.
        """
        strong: dict[str, Meta] = {}
        for analysis, _ in sorted(self.results, key=lambda result: result[0].method != "artp"):
            if genes := analysis.drivers(self.name).get("genes"):
                top, by_p = genes[0]["weight"], analysis.method == "artp"
                least = min(top, _STRONG_LOG_P) if by_p else _STRONG_SHARE * top
                kept = genes if by_p else genes[:_MOST_STRONG]
                strong |= {gene["gene"]: gene for gene in kept if gene["weight"] >= least}
        return list(strong.values())

    @cached_property
    def _top(self) -> tuple[Span | None, list[str]]:
        if name := _LOCUS_NAME.fullmatch(self.top_locus):
            return span_of(name.groupdict()), name["genes"].split(",") if name["genes"] else []
        if self.strong_genes:
            return span_of(self.strong_genes[0]), [self.strong_genes[0]["gene"]]
        return None, []

    @property
    def top_span(self) -> Span | None:
        """Where the top locus is; failing that, the strongest gene."""
        return self._top[0]

    @property
    def top_genes(self) -> list[str]:
        """The genes in `top_span`, strongest first."""
        rank = {gene["gene"]: index for index, gene in enumerate(self.strong_genes)}
        return sorted(self._top[1], key=lambda name: rank.get(name, len(rank)))

    @property
    def top_name(self) -> str:
        """`top_genes` in short, as in "ARSA +2"."""
        genes = self.top_genes
        return "".join(genes[:1]) + (f" +{len(genes) - 1}" if genes[1:] else "")

    @property
    def top_place(self) -> str:
        """`top_span` in short, as in "chr22:51.1 Mb"."""
        if not (span := self.top_span):
            return ""
        ends = dict.fromkeys(f"{position / 1e6:.1f}" for position in (span.start, span.end))
        return f"chr{span.chrom}:{'-'.join(ends)} Mb" + (" (MHC)" if self.mhc else "")

    @cached_property
    def further_genes(self) -> list[Meta]:
        """The strong genes away from the top locus; none if the pathway rests on that alone."""
        if not (top := self.top_span) or self.rests_on == ONE:
            return []
        return [gene for gene in self.strong_genes if not top.near(span_of(gene))]

    @cached_property
    def loci(self) -> list[Span]:
        """The top locus, and then the further genes."""
        if not self.top_span:
            return []
        return [_MHC if self.mhc else self.top_span, *map(span_of, self.further_genes)]


@dataclass(frozen=True)
class Signal:
    """A lead pathway, and the other significant pathways that its drivers account for."""

    lead: Evidence
    others: list[Evidence]  # best first


def pathways_of(analyses: Sequence[Analysis], fdr: float) -> list[Evidence]:
    """Every pathway in one trait's analyses, ordered by its best result."""
    results: dict[str, list[tuple[Analysis, Row]]] = defaultdict(list)
    significant: dict[str, list[Analysis]] = defaultdict(list)
    for analysis in analyses:
        for name, row in analysis.rows.items():
            results[name].append((analysis, row))
        for row in analysis.significant(fdr):
            significant[row["pathway"]].append(analysis)
    pathways = [
        Evidence(name, sorted(pairs, key=lambda pair: rank_key(pair[1])), significant[name])
        for name, pairs in results.items()
    ]
    return sorted(pathways, key=lambda pathway: rank_key(pathway.results[0][1]))


def _firm(hits: Sequence[Evidence]) -> list[Evidence]:
    """Those on several loci at a false discovery rate of WITHOUT_LEVEL among `hits`, strongest first."""
    ordered = sorted(hits, key=lambda hit: hit.p_without or 1)
    passing = (n for n, hit in enumerate(ordered, 1) if (hit.p_without or 1) * len(hits) <= WITHOUT_LEVEL * n)
    return ordered[: max(passing, default=0)]


def group(hits: Sequence[Evidence]) -> list[Signal]:
    """Group significant pathways, given best first, under lead pathways, much as SNPs are clumped.

    A pathway is a lead if stepwise selection chose it, or if no earlier lead has a driver at its top locus.
    Pathways that are firmly on several loci go before the rest, and need only their second locus to be new.
    One of those is dropped again if the other leads cover all that it did. Every other pathway joins the
    lead that shares most of its loci. Pathways with no recorded drivers are in no signal.
    """
    placed = [hit for hit in hits if hit.loci]
    selected = {hit for hit in placed if any(row["step"] for _, row in hit.results)}
    firm = [hit for hit in _firm(placed) if hit not in selected]
    deciding = {hit: hit.loci[:1] for hit in placed if hit in selected}
    deciding |= {hit: hit.loci[:2] for hit in firm}
    deciding |= {hit: hit.loci[:1] for hit in placed if hit not in deciding}
    on_chrom = defaultdict(list)
    for locus in {locus for hit in placed for locus in hit.loci}:
        on_chrom[locus.chrom].append(locus)

    @cache
    def around(span: Span) -> list[Span]:
        return [locus for locus in on_chrom[span.chrom] if locus.near(span)]

    covers: dict[Evidence, set[Span]] = {}  # the loci near each lead's own
    holders: dict[Span, list[Evidence]] = defaultdict(list)  # and the reverse
    for hit, loci in deciding.items():
        if hit in selected or not all(holders[locus] for locus in loci):
            covers[hit] = set(chain.from_iterable(map(around, hit.loci)))
            for locus in covers[hit]:
                holders[locus].append(hit)
    needed = set(chain.from_iterable(deciding.values()))
    for lead in reversed([hit for hit in firm if hit in covers]):
        if all(len(holders[locus]) > 1 for locus in covers[lead] & needed):
            for locus in covers.pop(lead):
                holders[locus].remove(lead)

    leads = [hit for hit in placed if hit in covers]
    rank = {lead: index for index, lead in enumerate(leads)}
    signals = {lead: Signal(lead, []) for lead in leads}
    for hit in placed:
        if hit not in signals:
            # A tie goes to a lead at the pathway's top locus, and then to the better lead.
            shared = Counter(lead for locus in hit.loci for lead in sorted(holders[locus], key=rank.__getitem__))
            signals[max(shared, key=shared.__getitem__)].others.append(hit)
    return list(signals.values())
