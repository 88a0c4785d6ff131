"""A pathway's driver genes along the genome, and its driver SNPs at the top locus."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gwaspath.report.analyses import Analysis
from gwaspath.report.canvas import BLUE, GREEN, GREY, INK, ORANGE, PALE, blank
from gwaspath.report.signals import Evidence, Span, span_of
from gwaspath.report.text import shortened
from gwaspath.result import Meta

_COLOURS = {"spca": BLUE, "hiscom": ORANGE, "artp": GREEN}
_MARKERS = "osD^vP"
_SIZE = (8.8, 2.75)
_MOST_LABELS = 10
_GENE_TRACKS = 3
_LOCUS_WIDTH = 0.27  # of the figure
# The width of a character at the labels' size, in inches.
_CHARACTER = 0.062


@dataclass(frozen=True)
class GenomeAxis:
    """Chromosomes end to end."""

    lengths: dict[str, int]  # in genome order

    @classmethod
    def of(cls, analyses: Sequence[Analysis], human: Mapping[str, int]) -> "GenomeAxis":
        """The chromosomes from the first with a driver gene to the last.

        They have their `human` lengths if the build is known. Otherwise each ends at its last driver gene.
        """
        lengths: dict[str, int] = {}
        for analysis in analyses:
            for drivers in analysis.meta.get("drivers", {}).values():
                for gene in drivers.get("genes", []):
                    lengths[gene["chrom"]] = max(lengths.get(gene["chrom"], 1), gene["end"])
        seen = [index for index, name in enumerate(human) if name in lengths]
        if seen and all(analysis.meta.get("build") for analysis in analyses):
            for name in list(human)[seen[0] : seen[-1] + 1]:
                lengths[name] = max(lengths.get(name, 1), human[name])
        order = sorted(lengths, key=lambda name: (int(name) if name.isdecimal() else np.inf, name))
        return cls({name: lengths[name] for name in order})

    def bounds(self) -> dict[str, tuple[float, float]]:
        """Where each chromosome starts and ends, on a scale of 0 to 1."""
        ends = np.cumsum([0, *self.lengths.values()]) / sum(self.lengths.values())
        return {name: (ends[index], ends[index + 1]) for index, name in enumerate(self.lengths)}

    def place(self, gene: Meta) -> float:
        """The gene's midpoint on that scale."""
        start, end = self.bounds()[gene["chrom"]]
        return start + (end - start) * (gene["start"] + gene["end"]) / 2 / self.lengths[gene["chrom"]]


def _spread(places: np.ndarray, gap: float) -> np.ndarray:
    """Sorted `places` in 0 to 1, moved until they are `gap` apart and still inside."""
    steps = gap * np.arange(len(places))
    free = places - steps
    middle = (np.maximum.accumulate(free) + np.minimum.accumulate(free[::-1])[::-1]) / 2
    return np.clip(middle, 0, 1 - steps[-1]) + steps


def _chromosomes(axes: Axes, genome: GenomeAxis) -> None:
    bounds = genome.bounds()
    axes.broken_barh([(start, end - start) for start, end in list(bounds.values())[1::2]], (0, 1.08), color=PALE)
    edge = -1.0
    for name, (start, end) in bounds.items():
        label, middle = shortened(name, 8), (start + end) / 2
        half = 0.008 * len(label)
        if middle - half > edge:
            axes.text(middle, -0.04, label, ha="center", va="top", fontsize=6.5)
            edge = middle + half
    axes.set(xlim=(-0.012, 1.012), ylim=(0, 1.08), xticks=[], yticks=[0, 0.5, 1])
    axes.set_xlabel("Chromosome", labelpad=15)
    axes.set_ylabel("Relative gene weight")


def _genes(axes: Axes, pathway: Evidence, analyses: Sequence[Analysis], genome: GenomeAxis) -> None:
    _chromosomes(axes, genome)
    handles = []
    for index, analysis in enumerate(analyses):
        genes = analysis.drivers(pathway.name)["genes"]
        places = [genome.place(gene) for gene in genes]
        weights = np.array([gene["weight"] for gene in genes]) / (genes[0]["weight"] or 1)
        colour = _COLOURS[analysis.method]
        axes.vlines(places, 0, weights, color=GREY, linewidth=0.5)
        # Each test's marker is smaller than the last, so that equal weights do not hide each other.
        look = {"color": colour, "markersize": max(7.5 - 2 * index, 3.5), "markeredgewidth": 0}
        handles += axes.plot(places, weights, _MARKERS[index % len(_MARKERS)], clip_on=False, **look)  # type: ignore[arg-type]
    labels = [shortened(analysis.label, 24) for analysis in analyses]
    axes.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, -0.24), ncols=4, borderaxespad=0)

    named = sorted(pathway.strong_genes[:_MOST_LABELS], key=genome.place)
    at = np.array([genome.place(gene) for gene in named])
    for gene, place, moved in zip(named, at, _spread(at, 0.045), strict=True):
        axes.plot([place, moved], [1.06, 1.15], color=GREY, linewidth=0.5, clip_on=False)
        name = shortened(gene["gene"], 11)
        axes.text(moved, 1.17, name, rotation=40, rotation_mode="anchor", fontsize=7, style="italic")


def _gene_tracks(axes: Axes, genes: Sequence[Meta], left: float, right: float) -> int:
    """Genes as named bars, each on the first track with room, or else left out. Returns the tracks used."""
    per_character = (right - left) * _CHARACTER / (_LOCUS_WIDTH * _SIZE[0])
    taken: list[list[tuple[float, float]]] = [[] for _ in range(_GENE_TRACKS)]
    for gene in genes:
        name = shortened(gene["gene"], 14)
        start, end = gene["start"] / 1e6, gene["end"] / 1e6
        half = per_character * (len(name) + 1) / 2
        middle = min(max((start + end) / 2, left + half), right - half)
        extent = (min(start, middle - half), max(end, middle + half))
        for track, extents in enumerate(taken):
            if all(extent[1] < other[0] or other[1] < extent[0] for other in extents):
                extents.append(extent)
                axes.plot([start, end], [track + 0.15] * 2, color=INK, linewidth=2)
                axes.text(middle, track + 0.33, name, ha="center", va="top", fontsize=6.5, style="italic")
                break
    used = max(1, sum(map(bool, taken)))
    axes.set(xlim=(left, right), ylim=(used + 0.1, 0), yticks=[])
    axes.spines["left"].set_visible(False)
    return used


def _locus(figure: Figure, span: Span, genes: Sequence[Meta], snps: Sequence[Meta], locus: Meta) -> None:
    """The driver `snps` in colour, over any others that the `locus` recorded, and above its `genes`."""
    at, others = np.array([snp["pos"] for snp in snps]) / 1e6, np.array(locus.get("pos", [])) / 1e6
    ends = [*at, *others, *(gene[end] / 1e6 for gene in genes for end in ("start", "end"))]
    margin = max(0.08 * (max(ends) - min(ends)), 0.002)
    left, right = min(ends) - margin, max(ends) + margin

    below = figure.add_subplot()
    height = 0.085 * _gene_tracks(below, genes, left, right)
    below.set_position((0.71, 0.16, _LOCUS_WIDTH, height))
    below.set_xlabel(f"Chromosome {shortened(span.chrom, 12)} (Mb)")
    below.xaxis.set_major_locator(MaxNLocator(4))
    below.ticklabel_format(axis="x", useOffset=False, style="plain")

    above = figure.add_axes((0.71, 0.18 + height, _LOCUS_WIDTH, 0.67 - height))
    above.plot(others, np.abs(locus.get("z", [])), "o", color=GREY, markersize=2.5, markeredgewidth=0)
    heights = np.abs([snp["z"] for snp in snps])
    shares = np.array([(snp["loading"] or 0) ** 2 for snp in snps])
    sizes = 10 + 32 * shares / (shares.max() or 1)
    above.scatter(at, heights, sizes, color=BLUE, edgecolor="white", linewidth=0.4, clip_on=False, zorder=3)
    best = int(heights.argmax())
    side = ("left", "center", "right")[int(3 * (at[best] - left) / (right - left))]
    above.text(at[best], 1.09 * heights[best], shortened(snps[best]["snp"], 20), ha=side, fontsize=7)
    top = max([heights[best], *np.abs(locus.get("z", []))])
    above.set(xlim=(left, right), ylim=(0, 1.25 * top), xticks=[], ylabel="SNP |z|")
    above.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    above.set_title(
        "Top locus, with driver SNPs in blue" if len(others) else "Driver SNPs at the top locus",
        fontweight="normal",
        fontsize=8,
    )


def with_drivers(pathway: Evidence, analyses: Sequence[Analysis]) -> list[Analysis]:
    """Those of `analyses` that recorded driver genes for the pathway."""
    return [analysis for analysis in analyses if analysis.drivers(pathway.name).get("genes")]


def draw_drivers(pathway: Evidence, analyses: Sequence[Analysis], genome: GenomeAxis) -> Figure:
    """Gene weights across the genome and, beside them, any driver SNPs near the top locus."""
    analyses, span = with_drivers(pathway, analyses), pathway.top_span
    assert span, "a pathway with driver genes has a top span"
    drivers = [analysis.drivers(pathway.name) for analysis in analyses]
    source = next((each for each in drivers if each.get("snps")), {})
    snps = [snp for snp in source.get("snps", []) if snp["z"] and span.near(Span(snp["chrom"], snp["pos"], snp["pos"]))]
    figure = blank(*_SIZE)
    _genes(figure.add_axes((0.06, 0.21, 0.53 if snps else 0.86, 0.53)), pathway, analyses, genome)
    if snps:
        genes = {gene["gene"]: gene for each in drivers for gene in each["genes"] if span.near(span_of(gene))}
        locus = source.get("locus")
        _locus(figure, span, list(genes.values()), snps, locus if locus and span.near(span_of(locus)) else {})
    return figure
