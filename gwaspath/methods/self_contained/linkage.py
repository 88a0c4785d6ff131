"""Which of a pathway's genes are one locus, so that its loci can be taken as independent."""

import numpy as np
from scipy.special import ndtr, ndtri_exp, owens_t

from gwaspath.stats.spectra import COMPONENTS, SKETCH_WIDTH

# Up to each gap on `Snps.ld_axis`, two genes are linked if their sums of z^2 correlate more than this, and more than so
# many times what chance gives. Chance then links under 1% of near pairs, and 0.01% of far ones.
_LINKS = ((500_000, 0.01, 6), (2_000_000, 0.03, 15))
# Genes this near are linked anyway, if one has more SNPs than its sketch shows. One shared block of LD would hardly
# correlate two long genes, and yet put one signal in both.
_ADJACENT = 100_000


class Linkage:
    """Of genes from `starts` to `ends` (G,) on `Snps.ld_axis`, with `n_snps` SNPs and sketched `components`.

    It rests on the genotypes alone. Were it measured in the draws, the seed would decide whether a signal counts twice.
    """

    def __init__(
        self, starts: np.ndarray, ends: np.ndarray, n_snps: np.ndarray, components: list[np.ndarray], ld_dof: int
    ) -> None:
        self._starts, self._ends, self._long, self._components = starts, ends, n_snps > COMPONENTS, components
        self._chance = 1 / ld_dof + (ld_dof > SKETCH_WIDTH) / SKETCH_WIDTH  # r^2 of unlinked SNPs
        self._known, self._links = dict[tuple[int, int], float](), dict[tuple[int, int], bool]()

    def _covariance(self, g: int, h: int) -> float:
        if (g, h) not in self._known:
            one, other = self._components[g], self._components[h]
            products = one @ other.T if one.size and other.size else np.zeros(1)
            traces = np.vdot(one, one) * np.vdot(other, other)
            self._known[g, h] = max(float(np.vdot(products, products) - self._chance * traces), 1e-12 * (g == h))
        return self._known[g, h]

    def _correlation(self, g: int, h: int) -> float:
        return self._covariance(g, h) / (self._covariance(g, g) * self._covariance(h, h)) ** 0.5

    def _linked(self, g: int, h: int) -> bool:
        if (linked := self._links.get((g, h))) is None:
            gap = max(self._starts[h] - self._ends[g], self._starts[g] - self._ends[h])
            least = next((max(floor, times * self._chance) for far, floor, times in _LINKS if gap <= far), None)
            adjacent = gap <= _ADJACENT * (self._long[g] or self._long[h])
            linked = self._links[g, h] = bool(adjacent or (least is not None and self._correlation(g, h) > least))
        return linked

    def loci(self, genes: np.ndarray) -> list[slice]:
        """The runs of sorted `genes` that have no LD between them. Genes that overlap are always linked."""
        starts, ends = self._starts[genes], self._ends[genes]
        # Each gene's neighbours end before this one.
        nearest = np.minimum.accumulate(starts[::-1])[::-1]
        reach, numbers = list(range(len(genes))), genes.tolist()
        for i, stop in enumerate(np.searchsorted(nearest, ends + _LINKS[-1][0], "right").tolist()):
            for j in range(stop - 1, i, -1):
                if self._linked(numbers[i], numbers[j]):
                    reach[i] = j
                    break
        stops = (np.flatnonzero(np.maximum.accumulate(reach) == np.arange(len(genes))) + 1).tolist()
        return list(map(slice, [0, *stops[:-1]], stops))

    def chances(self, genes: np.ndarray, depth: float) -> float:
        """How many times as often any of a locus's `genes` reaches a -ln p of `depth` as one does.

        Each is taken as a two-sided normal score, and two of those have the root of their genes' correlation. It is
        the bound of Kuai, Alajaji and Takahara (2000), which is exact for two.
        """
        numbers, size = genes.tolist(), -ndtri_exp(-min(depth, 50) - np.log(2))
        r = np.sqrt(np.minimum([[self._correlation(*sorted((g, h))) for h in numbers] for g in numbers], 1 - 1e-9))
        slope = np.sqrt((1 - r) / (1 + r))
        together = np.maximum((2 - 2 * (owens_t(size, slope) + owens_t(size, 1 / slope)) / ndtr(-size)).sum(axis=1), 1)
        whole, part = np.divmod(together, 1)
        return float(((1 - part) / whole + part / (whole + 1)).sum())
