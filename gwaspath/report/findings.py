"""What the results say about each trait, and that answer in words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from gwaspath.report.analyses import Analysis, Row, by_trait
from gwaspath.report.signals import SEVERAL, UNKNOWN, WITHOUT_LEVEL, Evidence, Signal, group, pathways_of
from gwaspath.report.text import counted, first_few, listed, people
from gwaspath.result import Meta, Result

# With nothing significant, this many of the best pathways are still shown with their drivers.
_BEST_OF_NONE = 3


@dataclass(frozen=True)
class Findings:
    """One trait's analyses, read together."""

    analyses: list[Analysis]
    fdr: float

    @property
    def trait(self) -> str:
        """The trait's label; empty when no table says."""
        return self.analyses[0].trait

    @cached_property
    def studies(self) -> list[str]:
        """The data in a line; several lines if the analyses differ in them."""
        return list(dict.fromkeys(filter(None, (_study(analysis.meta) for analysis in self.analyses))))

    @cached_property
    def pathways(self) -> list[Evidence]:
        """Every pathway, best first."""
        return pathways_of(self.analyses, self.fdr)

    @cached_property
    def tested(self) -> list[Evidence]:
        """The pathways with a p-value from any analysis."""
        return [pathway for pathway in self.pathways if pathway.results[0][1]["p"] is not None]

    @cached_property
    def hits(self) -> list[Evidence]:
        """The pathways with q <= `fdr` in at least one analysis."""
        return [pathway for pathway in self.pathways if pathway.significant_in]

    @cached_property
    def signals(self) -> list[Signal]:
        """The hits, grouped by their drivers; the signal with the best lead comes first."""
        return group(self.hits)

    @cached_property
    def signal_number(self) -> dict[Evidence, int]:
        """The signal that each grouped hit is in, from 1."""
        return {
            pathway: number
            for number, signal in enumerate(self.signals, 1)
            for pathway in (signal.lead, *signal.others)
        }

    @cached_property
    def assessed(self) -> list[Evidence]:
        """The hits that were tested again without their top locus."""
        return [hit for hit in self.hits if hit.rests_on != UNKNOWN]

    @cached_property
    def several(self) -> list[Evidence]:
        """The hits that rest on more than one locus, those with the strongest evidence of it first."""
        return sorted((hit for hit in self.hits if hit.rests_on == SEVERAL), key=lambda hit: hit.p_without or 0)

    def signals_among(self, pathways: Sequence[Evidence]) -> int:
        """How many signals these pathways are in."""
        return len({self.signal_number[pathway] for pathway in pathways if pathway in self.signal_number})

    def featured(self, count: int) -> list[Evidence]:
        """Up to `count` pathways to show with their drivers: leads, those on several loci, then the rest."""
        leads = [signal.lead for signal in self.signals]
        wanted = dict.fromkeys([*leads, *self.several, *self.hits] or self.tested[:_BEST_OF_NONE])
        return [pathway for pathway in wanted if pathway.strong_genes][:count]

    def answer(self) -> list[str]:
        """The finding, in up to three sentences."""
        corrected = [analysis for analysis in self.analyses if analysis.corrected]
        if not corrected:
            reason = "The results have no q-values" if self.tested else "No pathway has a p-value"
            return [f"{reason}, so nothing is called significant."]
        whole = not all(analysis.filtered for analysis in self.analyses)
        total = counted(len(self.tested), "pathway") + ("" if whole else " given")
        tests = corrected[0].label if len(corrected) == 1 else f"at least one of {len(corrected)} tests"
        level = f"significant (q ≤ {self.fdr:g}) in {tests}"
        if not self.hits:
            return [f"None of the {total} is {level.replace('at least one of', 'any of the')}."]
        one = len(self.hits) == 1
        sentences = [f"{len(self.hits):,} of the {total} {'is' if one else 'are'} {level}."]
        if self.signals and not one:
            grouped = len(self.signal_number)
            who = "They" if grouped == len(self.hits) else f"The {grouped:,} with recorded drivers"
            sentences.append(f"{who} come down to {counted(len(self.signals), 'independent signal')}.")
        if self.several:
            where = f" in {counted(len(self.several), 'pathway')}" if not one else ""
            if len(self.signals) > 1:
                where += f", from {counted(self.signals_among(self.several), 'signal')}"
            sentences.append(f"There is evidence of more than one locus{where}.")
        elif self.assessed:
            sentences.append(f"{'It shows no' if one else 'No pathway shows'} evidence of more than one locus.")
        return sentences

    def cautions(self) -> list[str]:
        """What a reader must know before quoting the answer."""
        notes = []
        if self.hits and sum(analysis.corrected for analysis in self.analyses) > 1:
            notes.append(
                f"Each test controls its own false discovery rate. The combined list can exceed "
                f"{self.fdr * 100:g}%, so quote each test's count, or the one test that you chose beforehand."
            )
        if 1 < len(self.signals) < len(self.hits):
            notes.append(
                "The false discovery rate is a share of pathways, not of signals. Strong loci in many "
                "pathways loosen the threshold for the rest, so weak signals may well be chance."
            )
        if len(self.studies) > 1:
            notes.append("The tests did not all use the same samples, SNPs and covariates.")
        if self.several:
            notes.append(
                f"More than one locus means p ≤ {WITHOUT_LEVEL:g} without the top locus, uncorrected for the "
                f"{counted(len(self.assessed), 'pathway')} checked, so some may pass by chance."
            )
        if unassessed := len(self.hits) - len(self.assessed):
            notes.append(
                f"{counted(unassessed, 'significant pathway')} had no test without the top locus. "
                "spca and artp give one where their p ≤ 0.05."
            )
        if mhc := sum(hit.mhc for hit in self.hits):
            notes.append(
                f"The top locus of {counted(mhc, 'significant pathway')} is in the MHC, where LD spans many "
                "genes. Compare a run with --exclude-mhc."
            )
        for analysis in self.analyses:
            notes += _cautions_about(analysis)
        return notes


def _study(meta: Meta) -> str:
    if "counts" not in meta or "trait" not in meta:
        return ""
    counts, covariates = meta["counts"], meta["trait"]["covariates"]
    snps = f"{counted(counts['snps'], 'SNP')} in {counted(counts['genes'], 'gene')}"
    adjusted = f"adjusted for {first_few(covariates, 6)}" if covariates else "no covariates"
    return " · ".join(filter(None, (people(counts), snps, adjusted, meta.get("build"))))


def _selected(analysis: Analysis) -> list[Row]:
    """The pathways that `hiscom --stepwise` selected, in their order of entry."""
    return sorted((row for row in analysis.rows.values() if row["step"]), key=lambda row: row["step"])


def _cautions_about(analysis: Analysis) -> list[str]:
    notes = []
    if analysis.filtered:
        scope = (
            "allow for more tests than are shown"
            if analysis.corrected_for_more
            else "may allow only for the rows that are left, and are too small if those were chosen by result"
        )
        notes.append(f"Rows were removed from the {analysis.label} table. Its q-values {scope}.")
    if analysis.edited_map:
        notes.append(f"The map for {analysis.label} was edited after map-snps, so its commands will not redo it.")
    if analysis.tested and not analysis.corrected:
        notes.append(f"The {analysis.label} table has no q-values, so none of its pathways is called.")
    if known := analysis.parameters("hiscom").get("condition"):
        notes.append(f"{analysis.label} tests what each pathway adds to {listed(known)}.")
    if analysis.parameters("hiscom").get("stepwise") or _selected(analysis):
        names = [row["pathway"] for row in _selected(analysis)]
        outcome = f"{counted(len(names), 'pathway')}: {first_few(names, 10)}" if names else "no pathway"
        notes.append(f"Stepwise selection in {analysis.label}, a conditional test, chose {outcome}.")
    return notes


def findings_of(results: Sequence[Result], fdr: float) -> list[Findings]:
    """The findings for each trait in some finished results."""
    return [Findings(analyses, fdr) for analyses in by_trait(results)]
