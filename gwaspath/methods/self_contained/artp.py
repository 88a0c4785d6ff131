"""ARTP on a scanned study: a pathway's p-value, its top locus, and its p-value without that locus."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri_exp

from gwaspath.compute.runtime import FLOAT32
from gwaspath.methods.genes.scan import Scan
from gwaspath.methods.loci import NOTHING_LEFT, Locus, driver_genes, find_locus, nearby_snps, surroundings
from gwaspath.methods.self_contained.combination import combined, sum_depths, under_any_dependence
from gwaspath.methods.self_contained.gene_tail import Evidence, gene_evidence
from gwaspath.methods.self_contained.ranks import ranked_minus_log_p
from gwaspath.methods.self_contained.truncation import GENE_POINTS, truncated_sums, with_whole
from gwaspath.methods.set_result import SetResult, by_draws, estimated
from gwaspath.model.result import Meta
from gwaspath.model.scores import Block
from gwaspath.model.study import Pathway
from gwaspath.stats import tails
from gwaspath.stats.score_tails import BEYOND_DRAWS, saddlepoint_adjusted

# The most SNPs around a lead that a top locus is taken from: their covariance, before and after, takes 1.2 GB.
LOCUS_SNPS = 12_000
# The error of ln `Linkage.chances`, as a share of it. That is about what three overlapping genes in strong LD showed.
_CHANCES_ERROR = 0.2
# Loci are not independent if their sum varies more over the draws than it should, by so many standard errors. That
# takes ancestry or kinship which the model has left in the genotypes.
_DEPENDENT = 4.5


def _locus(scan: Scan, genes: list[int], found: dict[int, Evidence]) -> Evidence:
    """Departure from the paper: linked genes enter once, by the best of them.

    Otherwise a cluster such as the histones would repeat one signal many times, which costs power.
    """
    if len(genes) == 1:
        return found[genes[0]]
    own = [found[g] for g in genes]
    counted = Evidence.counted(ranked_minus_log_p(np.max([gene.ranked for gene in own], axis=0)[None])[0])
    if not counted.beyond_draws:
        return counted
    best = max(own, key=lambda gene: gene.depth)
    chances = np.log(scan.linkage.chances(np.array(genes), best.depth))
    error = np.hypot(best.error, _CHANCES_ERROR * chances)
    return Evidence(counted.ranked, max(best.depth - chances, 0), error, best.approximation, best.step)


def _dependent(loci: Sequence[Evidence]) -> bool:
    total = loci[0].ranked.copy()
    for each in loci[1:]:
        total += each.ranked
    return bool(total[1:].var() > (1 + _DEPENDENT * np.sqrt(2 / (len(total) - 1))) * sum(e.variance for e in loci))


def _result(scan: Scan, found: dict[int, Evidence]) -> SetResult:
    """The test of the genes whose evidence was `found`."""
    genes = sorted(found)
    loci = [_locus(scan, genes[run], found) for run in scan.linkage.loci(np.array(genes))]
    depths, errors = np.array([each.depth for each in loci]), np.array([each.error for each in loci])
    if scan.n_replicates <= tails.TAIL_DRAWS or _dependent(loci):
        ranked = np.array([each.ranked for each in loci])
        sums = truncated_sums(ranked, np.arange(len(loci)), with_whole(GENE_POINTS, len(loci)))
        return by_draws(sum_depths(sums, len(loci)).max(axis=0), under_any_dependence(depths))
    # Only p-values with half steps are uniform. A locus that reaches the statistic alone then adds its other half.
    smooth = depths + [each.step for each in loci]
    statistic, log_p, error = combined(smooth, errors)
    halves = (np.exp(-depths) - np.exp(-smooth))[smooth >= statistic].sum()
    estimate = tails.sampled(
        max(np.exp(log_p) + halves, tails.SMALLEST_P), error, max(each.approximation for each in loci)
    )
    return estimated(tails.rounded(statistic), tails.rounded(-float(ndtri_exp(min(log_p, -1e-6)))), estimate)


def _evidence(scan: Scan, genes: np.ndarray) -> dict[int, Evidence]:
    """Of those `genes` that the covariates do not explain."""
    return {g: scan.gene_artp[g] for g in genes.tolist() if g in scan.gene_artp}


def whole_pathway(scan: Scan, pathway: Pathway) -> SetResult:
    """The test of a whole pathway."""
    return _result(scan, found) if (found := _evidence(scan, pathway.genes)) else SetResult()


def surroundings_bytes(scan: Scan, pathways: Sequence[Pathway]) -> int:
    """Memory to take the top locus from any of `pathways`, wherever it turns out to be."""
    largest = min(nearby_snps(scan.study, pathways), LOCUS_SNPS)
    return scan.bytes_for(largest) + 2 * FLOAT32 * largest**2  # their covariance, before and after


def lead_surroundings(scan: Scan, pathway: Pathway) -> tuple[int, Pathway]:
    """A pathway's lead SNP, and the part of the pathway around it.

    The lead is the best SNP in the run of linked genes that holds the best gene.
    """
    found = _evidence(scan, pathway.genes)
    genes, best = np.array(list(found)), int(np.argmax([gene.depth for gene in found.values()]))
    run = next(run for run in scan.linkage.loci(genes) if best < run.stop)
    lead = max(map(scan.best_snp, genes[run]), key=lambda snp: scan.snp_size[snp])
    return lead, surroundings(scan.study, pathway, lead)


def _conditioned(scan: Scan, part: Pathway, block: Block, locus: Locus) -> dict[int, Evidence]:
    """The evidence, given the lead SNP, of each gene of `part` that has SNPs left outside the locus."""
    rest = locus.rest
    if not len(rest.kept):
        return {}
    left = block.residuals(rest.lead, rest.kept, rest.slopes)
    z = np.ascontiguousarray((rest.scores(block.scores(0, scan.n_replicates).T) / np.sqrt(left.variances)).T)
    unadjusted, sizes = z[:, 0].copy(), saddlepoint_adjusted(z, left.tails, BEYOND_DRAWS)
    members = {
        g: here
        for g in part.genes.tolist()
        if len(here := np.flatnonzero(np.isin(part.snps[rest.kept], scan.study.genes[g].snps)))
    }
    return gene_evidence(left, np.arange(len(z)), unadjusted, sizes, members, scan.source)


def without_top_locus(scan: Scan, lead: int, part: Pathway, pathways: Sequence[Pathway]) -> list[tuple[Meta, Meta]]:
    """The locus columns and the drivers of `pathways`, which share the `lead_surroundings` `lead` and `part`.

    The observed locus leaves the observed trait and every draw alike. Only `part` is read and scored again.
    """
    study = scan.study
    block = scan.source.block(part.snps)
    locus = find_locus(study, part, int(np.searchsorted(part.snps, lead)), block.covariance(), scan.source)
    nearby = _conditioned(scan, part, block, locus)
    outcomes = []
    for pathway in pathways:
        whole, without = _evidence(scan, pathway.genes), NOTHING_LEFT
        if rest := _evidence(scan, np.setdiff1d(pathway.genes, part.genes)) | nearby:
            result = _result(scan, rest)
            assert result.p is not None and result.p_source
            without = tails.Estimate(result.p, result.p_error, result.p_source)
        weights = np.array([gene.depth for gene in whole.values()]) / np.log(10)
        drivers = {"genes": driver_genes(study, np.array(list(whole)), weights), "snps": [], "locus": locus.driver}
        outcomes.append((locus.columns(without), drivers))
    return outcomes
