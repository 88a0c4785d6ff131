"""One pass over the genotypes, which keeps what every requested set test needs of each gene and SNP."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from operator import is_
from typing import Any, NamedTuple, cast

import numpy as np

from gwaspath.compute.runtime import FLOAT32, AnySnps, Runtime, eigh_bytes, tile_rows
from gwaspath.methods.genes import statistics as gene_tests
from gwaspath.methods.self_contained.gene_tail import Evidence, gene_evidence
from gwaspath.methods.self_contained.linkage import Linkage
from gwaspath.methods.self_contained.truncation import SNP_POINTS
from gwaspath.model.catalogue import Method
from gwaspath.model.scores import Block, Source, Variables
from gwaspath.model.study import Pathway, Study
from gwaspath.stats.genome_axis import APART
from gwaspath.stats.score_tails import BEYOND_BULK, BEYOND_DRAWS, saddlepoint_adjusted
from gwaspath.stats.spectra import COMPONENTS, SKETCH_WIDTH

_BLOCK_SNPS = 1536
# Memory while a SNP is scored: copies of its vector and of its scores, and float32 numbers for its sketches and LD.
_VECTOR_COPIES, _SCORE_COPIES, _LD_NUMBERS = 3, 8, 2048
# A gene's tabulated tail.
_FORM_BYTES = 3200


@dataclass(frozen=True)
class _Stretch:
    """Consecutive genes that are read together."""

    genes: range
    snps: np.ndarray  # the sorted union
    owned: np.ndarray  # bool: not in an earlier block too


class _Spectrum(NamedTuple):
    """What a gene's genotypes alone say."""

    eigenvalues: np.ndarray
    components: np.ndarray
    n_effective: float
    variance: float


def _blocks(study: Study, width: int) -> list[_Stretch]:
    """Blocks that depend on the study alone. Where possible they end between genes that share no SNP."""
    limit = min(_BLOCK_SNPS, tile_rows(width))
    cuts, size, last = [0], 0, -1
    for g, gene in enumerate(study.genes):
        if size and size + len(gene.snps) > (limit if gene.snps[0] > last else 2 * limit):
            cuts.append(g)
            size = 0
        size += len(gene.snps)
        last = max(last, gene.snps[-1])
    blocks, seen = [], np.zeros(len(study.snps.pos), bool)
    for genes in map(range, cuts, [*cuts[1:], len(study.genes)]):
        snps = np.unique(np.concatenate([study.genes[g].snps for g in genes]))
        blocks.append(_Stretch(genes, snps, ~seen[snps]))
        seen[snps] = True
    return blocks


def _run(rows: np.ndarray) -> np.ndarray | slice:
    """Sorted `rows` as a slice if they are consecutive, which saves copying them."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else rows


@dataclass(frozen=True)
class Focus:
    """What a shard needs of the pass: its `methods` on its `pathways`, and some rows of the gene table."""

    methods: Collection[Method]
    pathways: Sequence[Pathway]
    rows: np.ndarray  # (G,) bool


def _members(study: Study, pathways: Sequence[Pathway]) -> tuple[np.ndarray, np.ndarray]:
    """Which genes (G,) and SNPs (M,) are in any of `pathways`."""
    genes, snps = np.zeros(len(study.genes), bool), np.zeros(len(study.snps.pos), bool)
    for pathway in pathways:
        genes[pathway.genes] = snps[pathway.snps] = True
    return genes, snps


class Scan:
    """Scores of M SNPs and G genes, for the observed trait and, where a method needs them, all T replicates.

    With a `focus`, only what that needs is filled in, to the same bits as for all `methods` on the whole study.
    """

    def __init__(
        self, study: Study, source: Source, methods: Collection[Method], n_draws: int, focus: Focus | None = None
    ):
        self.study, self.source = study, source
        n_genes, n_snps = len(study.genes), len(study.snps.pos)
        testable = [pathway for pathway in study.pathways if pathway.status == "ok"]
        focus = focus or Focus(methods, testable, np.ones(n_genes, bool))
        self._keeps, self._compares = ({getattr(m, name) for m in focus.methods} for name in ("keeps", "compares"))
        self._sketches = "genes" in self._compares or "gene_artp" in self._keeps
        self.n_replicates = n_draws + 1 if any(method.draws for method in focus.methods) else 1
        self._blocks = _blocks(study, source.width)
        # `_wanted` are the SNPs that have draws in the whole job, and `_drawn_snps` those that have them here.
        _, self._wanted = _members(study, testable)
        self._wanted |= any(method.compares == "snps" for method in methods)
        self._drawn_genes, self._drawn_snps = _members(study, focus.pathways)
        self._drawn_snps |= "snps" in self._compares
        self._tested = focus.rows | self._drawn_genes | any(self._compares)
        self.n_snps = np.array([len(gene.snps) for gene in study.genes])

        # Of the observed trait.
        self.snp_size = np.zeros(n_snps, np.float32)  # saddlepoint-adjusted |z|
        self.mean_square = np.zeros(n_genes)
        self.z = np.full(n_genes, np.nan)  # NaN where the covariates explain all of a gene's SNPs
        # Of the genotypes.
        self.n_effective, self.variance, self.top_eigenvalues = np.zeros((3, n_genes))
        self.spectra: list[np.ndarray] = [np.empty(0)] * n_genes
        self.components: list[np.ndarray] = [np.empty(0)] * n_genes

    @cached_property
    def places(self) -> tuple[np.ndarray, np.ndarray]:
        """Where on `Snps.axis` each gene starts and ends, each (G,)."""
        first, last = self.ends
        return self.study.snps.axis[first], self.study.snps.axis[last]

    @cached_property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's first and last SNP on its first chromosome, each (G,)."""
        snps = np.concatenate([gene.snps for gene in self.study.genes])
        first, chrom = np.cumsum(self.n_snps) - self.n_snps, self.study.snps.axis[snps] // APART
        return snps[first], np.maximum.reduceat(snps * (chrom == np.repeat(chrom[first], self.n_snps)), first)

    @cached_property
    def linkage(self) -> Linkage:
        """For ARTP, once the pass has been made."""
        starts, ends = (self.study.snps.ld_axis[snps] for snps in self.ends)
        return Linkage(starts, ends, self.n_snps, self.components, self.source.ld_dof)

    def bytes_kept(self) -> int:
        """Memory that stays in use to the end."""
        per_gene = len(self.z) * len(self._keeps & {"gene_artp", "gene_z"})
        per_snp = len(self.snp_size) if "half_squares" in self._keeps else 0
        sketches = np.minimum(self.n_snps, COMPONENTS).sum() * SKETCH_WIDTH if self._sketches else 0
        return self.source.resident + int(
            FLOAT32 * ((self.source.width + per_gene + per_snp) * self.n_replicates + sketches)
        )

    def bytes_for(self, n_snps: int) -> int:
        """Memory to score so many SNPs at once. ARTP's weighted draws take at most as much again as the plain ones."""
        source, replicates = self.source, self.n_replicates * (2 if "gene_artp" in self._keeps else 1)
        numbers = _VECTOR_COPIES * source.width + _SCORE_COPIES * replicates + _LD_NUMBERS
        largest = min(int(self.n_snps.max()), source.width)
        return int(n_snps * (source.snp_bytes + FLOAT32 * numbers)) + eigh_bytes(largest)

    def bytes_per_block(self) -> int:
        """Memory that one thread needs during the pass."""
        return self.bytes_for(max(len(block.snps) for block in self._blocks))

    def run(self, runtime: Runtime) -> None:
        """Read the genotypes and fill every array."""
        self.source.keep(self.n_replicates - 1)

        def kept(count: int, name: str) -> np.ndarray:
            return np.zeros((count if name in self._keeps else 0, self.n_replicates), np.float32)

        self.gene_artp: dict[int, Evidence] = {}
        self.gene_z = kept(len(self.z), "gene_z")
        self.half_squares = kept(len(self.snp_size), "half_squares")  # z^2 / 2
        # A gene's first SNPs may be owned by the block before its own.
        needed = np.zeros(len(self.snp_size), bool)
        for g in np.flatnonzero(self._tested):
            needed[self.study.genes[g].snps] = True
        blocks = [block for block in self._blocks if needed[block.snps].any()]
        size = FLOAT32 * SKETCH_WIDTH * int(np.minimum(self.n_snps, COMPONENTS).sum()) + _FORM_BYTES * len(self.z)
        self._known = runtime.store(AnySnps("spectra"), size)
        self.shares_sketches, self._tabulated = self._known is not None, dict[int, Any]()
        if self._known is not None:
            # Blocks start elsewhere once a trait has other SNPs, and the old ones must not pile up.
            starts = {block.genes.start for block in blocks}
            self._tabulated |= {key: kept for key, kept in self._known.get(None, {}).items() if key in starts}
            self._known[None] = self._tabulated
        self._drawn = None
        if self.source.given is not None and self._keeps - {""} == {"gene_artp"}:
            key = "artp's draws", self.source.seed, self.n_replicates, self._drawn_genes.tobytes()
            size = FLOAT32 * (len(SNP_POINTS) + 1) * self.n_replicates * int(self._drawn_genes.sum())
            self._drawn = runtime.store(key, size)
        runtime.map("set-test: genes", self._read, blocks)

    def _spectrum(self, g: int, variables: Callable[[], Variables], rows: np.ndarray | slice) -> _Spectrum:
        """Of the gene with those `rows`. An earlier trait's serves if the gene had the same SNPs there."""
        gene, snps, key = self.study.genes[g], self.study.snps, None
        if self._known is not None:
            own = _run(gene.snps)
            key = hash((snps.pos[own].tobytes(), *snps.id[own].tolist(), *snps.a1[own].tolist()))
            if (known := self._known.get(gene.name)) and known[0] == key:
                return cast(_Spectrum, known[1])
        eigenvalues, components = variables().spectrum(rows)
        variance = variables().variances[rows].sum() / len(gene.snps)
        found = _Spectrum(eigenvalues, components, gene_tests.effective_count(eigenvalues), variance)
        if self._known is not None:
            self._known[gene.name] = key, found
        return found

    def _forms(self, block: _Stretch, spectra: list[np.ndarray]) -> gene_tests.QuadraticForms:
        """Of a block's genes. An earlier trait's serve if it had the very same `spectra` there."""
        theirs, forms = self._tabulated.get(block.genes.start, ((), None))
        if len(theirs) != len(spectra) or not all(map(is_, theirs, spectra)):
            forms = gene_tests.QuadraticForms(spectra)
            if self.shares_sketches:
                self._tabulated[block.genes.start] = spectra, forms
        return cast(gene_tests.QuadraticForms, forms)

    def _read(self, block: _Stretch) -> None:
        """Blocks write to different rows of the arrays, so they can run side by side."""
        # The genotypes are not read if the scores are given and an earlier trait has left the spectra.
        read = cache(lambda: self.source.block(block.snps))
        standardised = cache(lambda: read().standardised())
        if (given := self.source.given) is None:
            observed = saddlepoint_adjusted(standardised().observed(), standardised().tails, BEYOND_BULK)[:, 0]
        else:
            observed = np.abs(given[block.snps])
        self.snp_size[block.snps[block.owned]] = observed[block.owned]
        squares = np.square(observed, dtype=np.float64)

        members = {g: np.searchsorted(block.snps, self.study.genes[g].snps) for g in block.genes if self._tested[g]}
        spectra = {}
        for g, snps in members.items():
            eigenvalues, components, n_effective, variance = self._spectrum(g, standardised, here := _run(snps))
            if len(eigenvalues):
                spectra[g] = self.spectra[g] = eigenvalues
                self.top_eigenvalues[g], self.n_effective[g], self.variance[g] = eigenvalues[-1], n_effective, variance
                self.mean_square[g] = squares[here].sum() / len(snps)
                if self._sketches:
                    self.components[g] = components
        if genes := list(spectra):
            totals = self.mean_square[genes] * self.n_snps[genes]
            self.z[genes] = self._forms(block, list(spectra.values())).z(totals[:, None])[:, 0]
        wanted, own = self._wanted[block.snps], self._drawn_snps[block.snps]
        if self.n_replicates == 1 or not own.any():
            return
        rows, variables = np.flatnonzero(wanted), standardised()
        # Given scores have the same draws as an earlier trait's with the same SNPs.
        sums = None if self._drawn is None else self._drawn.setdefault(block.genes.start, [])
        z = read().subset(rows).scores(0, 1) if sums else self._draws(read().subset(rows), own[rows])
        z /= np.sqrt(np.maximum(variables.variances[wanted, None], 1e-30))
        unadjusted = z[:, 0].copy()
        sizes = saddlepoint_adjusted(z, lambda far: variables.tails(rows[far]), BEYOND_DRAWS)
        if "half_squares" in self._keeps:
            for snp, owned, row in zip(block.snps[wanted], (block.owned & own)[wanted], sizes, strict=True):
                if owned:
                    np.multiply(row, row / 2, out=self.half_squares[snp])
        position = np.cumsum(wanted) - 1
        drawn = {g: position[members[g]] for g in genes if self._drawn_genes[g]}
        if drawn and "gene_artp" in self._keeps:
            self.gene_artp.update(gene_evidence(variables, rows, unadjusted, sizes, drawn, self.source, sums))
        if drawn and "gene_z" in self._keeps:
            totals = np.array([np.square(sizes[_run(snps)]).sum(axis=0) for snps in drawn.values()])
            self.gene_z[list(drawn)] = gene_tests.QuadraticForms([spectra[g] for g in drawn]).z(totals)

    def _draws(self, block: Block, own: np.ndarray) -> np.ndarray:
        """The block's scores (k, T), with zeros for other shards' SNPs, so that arrays keep the whole job's shapes.

        Unless a source is `separable`, a score's last bits depend on the SNPs beside it, and all must be scored.
        """
        if own.all():
            return block.scores(0, self.n_replicates)
        scores = np.zeros((len(own), self.n_replicates), np.float32)
        if self.source.separable:
            scores[own] = block.subset(np.flatnonzero(own)).scores(0, self.n_replicates)
        else:
            scores[own] = block.scores(0, self.n_replicates)[own]
        return scores

    def best_snp(self, gene: int) -> int:
        """The index of a gene's most associated SNP."""
        snps = self.study.genes[gene].snps
        return int(snps[self.snp_size[snps].argmax()])
