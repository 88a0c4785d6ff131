"""Gene data from a finished scan of the SNPs."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pyarrow as pa
from scipy.special import ndtr

from gwaspath.compute.runtime import AnySnps, Runtime
from gwaspath.methods.genes.catchment import Catchments, span_covariates
from gwaspath.methods.genes.data import GeneData
from gwaspath.methods.genes.generic import generic_covariates
from gwaspath.methods.genes.scan import Scan
from gwaspath.methods.genes.signals import clumped_signals
from gwaspath.methods.genes.statistics import correlations
from gwaspath.model.evidence import GeneList, GeneTests
from gwaspath.model.inputs import GeneResults
from gwaspath.model.study import Study
from gwaspath.stats import tails
from gwaspath.stats.log_p import minus_log_p
from gwaspath.stats.neighbours import NEIGHBOURHOOD, Neighbours

# On `Snps.ld_axis`, so it spans the MHC.
_NEAR = 1_000_000


@dataclass(frozen=True)
class GeneLd:
    """The G genes that have a test, and all that is known of them without a trait. Arrays are (G,)."""

    study: Study
    rows: np.ndarray  # rising indices into `Study.genes`
    n_snps: np.ndarray
    n_effective: np.ndarray
    variance: np.ndarray  # the mean of the SNPs' variances
    first: np.ndarray  # each one's first SNP
    last: np.ndarray
    components: list[np.ndarray]  # as from `Variables.spectrum`
    bands: dict | None  # as `known` in `correlations`

    @classmethod
    def of(cls, scan: Scan, bands: dict | None = None) -> "GeneLd":
        """From a scan in which some gene has a test."""
        rows = np.flatnonzero(scan.top_eigenvalues)
        arrays = (each[rows] for each in (scan.n_snps, scan.n_effective, scan.variance, *scan.ends))
        n_snps, n_effective, variance, first, last = arrays
        components = [scan.components[g] for g in rows]
        return cls(scan.study, rows, n_snps, n_effective, variance, first, last, components, bands)

    @cached_property
    def genes(self) -> GeneList:
        return self.study.gene_list[self.rows]

    def _within(self, axis: np.ndarray, reach: int) -> Neighbours:
        correlation = correlations(self.components, axis[self.first], axis[self.last], reach, self.bands)
        return Neighbours(correlation, self.study.snps.axis[self.first], self.study.snps.axis[self.last])

    @cached_property
    def neighbours(self) -> Neighbours:
        """The pairs of genes that MAGMA takes to be correlated."""
        return self._within(self.study.snps.axis, NEIGHBOURHOOD)

    @cached_property
    def linked(self) -> Neighbours:
        """Only those that LD can reach, which cost far less."""
        return self._within(self.study.snps.ld_axis, _NEAR)

    @cached_property
    def catchments(self) -> Catchments:
        return Catchments.of(self.genes)

    @cached_property
    def places(self) -> np.ndarray:
        """(2, G) as in `GeneData`."""
        return np.array([self.study.snps.place(self.genes.chrom, end) for end in (self.genes.start, self.genes.end)])

    @cached_property
    def near(self) -> Neighbours:
        """Genes are alike by their LD, and by the signals that they would share."""
        return self.catchments.neighbours(*self.places).raised_to(self.linked.correlation)

    @cached_property
    def covariates(self) -> np.ndarray:
        sizes = np.log(np.c_[self.n_snps, self.n_effective])
        others = self.n_effective, self.n_effective / self.n_snps, np.log(self.variance)
        return np.column_stack([sizes, sizes**2, *others, span_covariates(self.genes), self.near.crowding()])


class WithLd:
    """A scanned `Study`'s genes, as the competitive tests and the outputs need them. Some must have a test."""

    def __init__(self, scan: Scan, runtime: Runtime) -> None:
        self.study, self._scan, self._runtime = scan.study, scan, runtime
        # A gene with an earlier trait's SNPs has that trait's very sketch. Only its covariates and neighbours are new.
        sketches = [id(each) if len(each) else 0 for each in scan.components]
        version = repr((sketches, scan.study.snps.long_range.regions))
        # Kept without the sketches, it would serve nobody and hold on to all of them.
        keeper = runtime if scan.shares_sketches else replace(runtime, shared=None)
        bands = keeper.store(AnySnps("bands of genes' LD"), 2**11 * len(scan.z))
        self.ld = keeper.latest("genes' LD", version, 2**13 * len(scan.z), partial(GeneLd.of, scan, bands))
        self.genes, self.rows = self.ld.genes, self.ld.rows

    @cached_property
    def data(self) -> GeneData:
        """All that the study says of its genes. Signals between the genes count too."""
        ld, scan, supplied = self.ld, self._scan, self.study.supplied.in_order(self.rows, len(self._scan.z))
        if signals := supplied.loci:
            catchment = np.c_[ld.catchments.covariates(None), signals.covered(self.genes.chrom)]
        else:
            found = self.study.all_snps(scan.snp_size, self._runtime)
            signals, snps = clumped_signals(found, self._runtime), found.every
            places = self.genes.places_of(snps)
            order = np.argsort(places, kind="stable")
            catchment = ld.catchments.covariates(places[order], found.weights[order])
        covariates, generic = (
            np.c_[ld.covariates, catchment],
            generic_covariates(self.genes, self.study.meta.get("annotation")),
        )
        return GeneData(self.genes, ld.places, generic, covariates, ld.near, signals, scan.z[self.rows], supplied, True)

    def tests(self) -> GeneTests:
        """The gene tests, with the LD that MAGMA allows for."""
        ld, scan = self.ld, self._scan
        best = minus_log_p(scan.snp_size[[scan.best_snp(g) for g in self.rows]]).astype(np.float64)
        own = scan.z[self.rows], ld.n_snps, ld.n_effective, ld.variance
        return GeneTests(np.arange(len(self.rows)), *own, best, ld.neighbours)

    def results(self) -> GeneResults:
        """The gene tests, as MAGMA's files hold them. The SNPs' variance stands for their minor allele count."""
        ld, genes = self.ld, self.genes
        n = np.full(len(genes), self.study.meta.get("counts", {}).get("samples") or np.nan)
        arrays = genes.start, genes.end, ld.n_snps, ld.n_effective, n, ld.variance
        return GeneResults(genes.id.tolist(), self._scan.z[self.rows], genes.chrom, *arrays, ld.linked.correlation)


def scanned_columns(scan: Scan) -> dict[str, np.ndarray | pa.Array]:
    """The gene table's columns from a scan, for all of the study's genes. Numbers are NaN where there are none."""
    snps, (first, last), none = scan.study.snps, scan.ends, np.where(np.isnan(scan.z), np.nan, 0)
    best = [scan.best_snp(g) for g in range(len(scan.z))]
    artp = np.full(len(best), np.nan)
    artp[list(scan.gene_artp)] = [tails.rounded(np.exp(-gene.depth)) for gene in scan.gene_artp.values()]
    return {
        "chrom": snps.chrom[first],
        "start": snps.pos[first],
        "end": snps.pos[last],
        "n_snps": scan.n_snps,
        "n_effective": scan.n_effective,
        "stat": scan.mean_square + none,
        "z_null": scan.z,
        "p": ndtr(-scan.z),
        "p_artp": artp,
        "top_snp": pa.array(snps.id[best], pa.string(), mask=np.isnan(none)),
        "top_snp_p": 2 * ndtr(-scan.snp_size[best].astype(np.float64)) + none,
    }
