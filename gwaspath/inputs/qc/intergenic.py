"""The SNPs that lie in no gene's window, but near enough to a gene to hold its signal. They are read only on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gwaspath.inputs.qc.quality import Filters, Passed
from gwaspath.io.genome.coordinates import MAX_POSITION, Region
from gwaspath.io.genotypes.bim import Variants
from gwaspath.io.genotypes.calls import Calls
from gwaspath.model.study import Gene
from gwaspath.stats.links import REACH


@dataclass(frozen=True)
class Intergenic:
    """What it takes to find and filter them as the genes' own SNPs were."""

    variants: Callable[[], Variants]
    eligible: np.ndarray  # bool, for each variant: left by the lists, and not in the map
    regions: Sequence[Region]  # that the map left out
    calls: Calls
    filters: Filters

    def passing(self, variants: Variants, genes: Sequence[Gene], known: np.ndarray | bool = True) -> Passed:
        """Those within `REACH` of `genes` that pass the filters, among the variants in the mask `known`."""
        rows = variants.genome_order(np.flatnonzero(self.eligible & known & (variants.pos > 0)))
        near = _within(variants, rows, genes, REACH)
        return self.filters.quietly(self.calls, variants, rows[near & ~_within(variants, rows, self.regions)])


def _within(variants: Variants, rows: np.ndarray, regions: Sequence[Region | Gene], reach: int = 0) -> np.ndarray:
    """Which `rows`, which are in genome order, lie within `reach` of any of `regions`."""
    origin = {name: i * 4 * MAX_POSITION for i, name in enumerate(variants.chromosomes)}
    if not (regions := [each for each in regions if each.chrom in origin]):
        return np.zeros(len(rows), bool)
    axis = variants.chrom[rows] * (4 * MAX_POSITION) + variants.pos[rows]
    first = np.searchsorted(axis, [origin[each.chrom] + each.start - reach for each in regions])
    stop = np.searchsorted(axis, [origin[each.chrom] + each.end + reach for each in regions], "right")
    return np.cumsum(np.bincount(first, minlength=len(rows) + 1) - np.bincount(stop, minlength=len(rows) + 1))[:-1] > 0
