"""Supervised PCA as section 2.2 of the paper words it: slowly, a regression per SNP and per threshold."""

import math

import numpy as np
import statsmodels.api as sm


def cuts(n_snps, scheme):
    if scheme == "paper":
        return sorted({math.ceil(n_snps * percent / 100) for percent in range(5, 101, 5)})
    return sorted({min(2**power, n_snps) for power in range(20)})


def regression(trait, predictor, covariates, binary):
    """The predictor's coefficient and standard error."""
    design = np.c_[predictor, np.ones(len(trait)), covariates]
    fit = sm.Logit(trait, design).fit(disp=0) if binary else sm.OLS(trait, design).fit()
    return fit.params[0], fit.bse[0]


def by_regressions(genotypes, trait, covariates, binary, scheme, loci):
    """|Wald statistic| of PC1 at each threshold, for `genotypes` (samples, SNPs). Different `loci` have no LD."""
    wald = [np.divide(*regression(trait, snp, covariates, binary)) for snp in genotypes.T]
    ranked = np.argsort(-np.abs(wald), kind="stable")
    statistics = {}
    for k in cuts(len(ranked), scheme):
        selected = genotypes[:, ranked[:k]] - genotypes[:, ranked[:k]].mean(0)
        linked = loci[ranked[:k], None] == loci[ranked[:k]]
        pc1 = selected @ np.linalg.eigh(selected.T @ selected * linked)[1][:, -1]
        statistics[k] = abs(np.divide(*regression(trait, pc1, covariates, binary)))
    return statistics


def by_eigenvectors(scores, covariance, scheme):
    """|Score statistic| of PC1 at each threshold, with a full eigendecomposition for each."""
    ranked = np.argsort(-np.abs(scores) / np.sqrt(np.diag(covariance)), kind="stable")
    statistics = {}
    for k in cuts(len(ranked), scheme):
        values, vectors = np.linalg.eigh(covariance[np.ix_(ranked[:k], ranked[:k])].astype(float))
        statistics[k] = abs(vectors[:, -1] @ scores[ranked[:k]]) / np.sqrt(values[-1])
    return statistics
