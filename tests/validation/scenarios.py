"""Cohorts and traits for the type I error study. Each scenario makes one cohort, then traits on it."""

import dataclasses
from functools import cache

import numpy as np
from scipy.cluster.vq import kmeans2
from scipy.special import softmax

from gwaspath.simulate.traits import causal_snps, covariate_part, dichotomised, genetic_part, liability
from tests.cohorts import synthetic_study, with_trait
from tests.validation.harness import rng_for
from tests.validation.public import public_study

PATHWAYS = 70


def synthetic(rng, n_samples=1000):
    return synthetic_study(rng, n_samples, n_snps=7000, n_genes=1000, n_sets=PATHWAYS, sizes=(3, 50))


def with_covariates(study, rng, count=2, share=0.05, cases=None, skewed=False):
    n = len(study.samples.iid)
    covariates = rng.normal(size=(n, count))
    part = covariate_part(covariates, share)
    trait = part + (rng.lognormal(size=n) / 2.16 if skewed else liability(n, rng, part) - part)
    return with_trait(study, dichotomised(trait, cases) if cases else trait, bool(cases), covariates)


def plain(n_samples=1000, **options):
    def scenario(rng):
        study = synthetic(rng, n_samples)
        while True:
            yield with_covariates(study, rng, **options), None

    return scenario


def matched_pairs(rng):
    """Pairs in which a covariate, with an odds ratio of 4.5 per standard deviation, picks the case."""
    study, strata = synthetic(rng), np.arange(1000) // 2
    while True:
        covariate = rng.normal(size=(500, 2))
        first = rng.random(500) < softmax(1.5 * covariate, axis=1)[:, 0]
        yield with_trait(study, np.c_[first, ~first].ravel(), True, covariate.reshape(-1, 1), strata), None


def beside_a_causal_pathway(rng):
    """Up to six genes of one pathway explain 8%. Only pathways with no SNP within 1 Mb of those are null."""
    study = synthetic(rng)
    place = study.snps.chrom.astype(int) * 10**9 + study.snps.pos
    candidates = [pathway for pathway in study.pathways if len(pathway.genes) >= 6]
    while True:
        genes = candidates[rng.integers(len(candidates))].genes
        causal = np.array([snp for _, snp in causal_snps([study.genes[g].snps for g in genes], 6, rng)])
        near = (np.abs(place[:, None] - place[causal]) < 10**6).any(1)
        trait = liability(1000, rng, genetic_part(study.genotypes.centred(causal), 0.08, rng))
        yield (with_trait(study, trait), {pathway.name for pathway in study.pathways if not near[pathway.snps].any()})


@cache
def thousand_genomes():
    """The 1000 Genomes study, four ancestry groups found in half of its SNPs, and ten PCs of the other half."""
    study = public_study("1kg_phase1_thinned", "ReactomePathways", window=20)
    dosages = study.genotypes.centred(np.arange(len(study.snps.id)))
    halves = [half / half.std(1, keepdims=True) for half in (dosages[::2], dosages[1::2])]
    first, second = (np.linalg.eigh((half.T @ half).astype(float))[1][:, ::-1] for half in halves)
    groups = kmeans2(first[:, :3], 4, minit="++", seed=rng_for("ancestry"))[1]
    return study, groups, second[:, :10]


def some_pathways(study, rng):
    testable = [pathway for pathway in study.pathways if pathway.status == "ok"]
    chosen = np.sort(rng.choice(len(testable), PATHWAYS, replace=False))
    return dataclasses.replace(study, pathways=[testable[i] for i in chosen], meta={})


def real_genotypes(rng):
    """Dense European genotypes, and 30% cases with a covariate that explains 30% of the liability."""
    study = some_pathways(public_study("1kg_eur_chr13-22", "ReactomePathways", window=5), rng)
    while True:
        yield with_covariates(study, rng, count=1, share=0.3, cases=0.3), None


def structure_with_pcs(rng):
    """Ancestry groups explain 10% of the trait."""
    study, groups, pcs = thousand_genomes()
    study = some_pathways(study, rng)
    while True:
        trait = liability(len(groups), rng, covariate_part(rng.normal(size=4)[groups, None], 0.1))
        yield with_trait(study, trait, False, pcs), None


SCENARIOS = {
    "quantitative": plain(),
    "skewed": plain(skewed=True),
    "balanced-cases": plain(cases=0.5),
    "5-percent-cases": plain(cases=0.05),
    "strong-covariate": plain(count=1, share=0.3, cases=0.3),
    "30-covariates": plain(350, count=30, share=0.2),
    "30-covariates-cases": plain(350, count=30, share=0.2, cases=0.5),
    "matched-pairs": matched_pairs,
    "beside-causal": beside_a_causal_pathway,
    "real-genotypes": real_genotypes,
    "structure-with-pcs": structure_with_pcs,
}
