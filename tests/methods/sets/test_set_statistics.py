"""The set tests' building blocks, on arrays."""

import numpy as np
import pytest
from scipy import sparse, stats

from gwaspath.association.null.model import fit_null_model
from gwaspath.association.null.saddlepoint import single_tails
from gwaspath.methods.competitive.gene_z import random_set_test
from gwaspath.methods.genes import statistics as genes
from gwaspath.methods.self_contained import enrichment, truncation
from gwaspath.methods.self_contained.ranks import ranked_minus_log_p
from gwaspath.simulate.genotypes import SyntheticPopulation
from gwaspath.stats.log_p import minus_log_p
from gwaspath.stats.members import indicators
from gwaspath.stats.neighbours import NEIGHBOURHOOD, Neighbours
from gwaspath.stats.score_tails import BEYOND_DRAWS, saddlepoint_adjusted
from gwaspath.stats.spectra import decompose, sketch_signs, standardise
from tests.reference import set_tests as literal


@pytest.fixture
def rng():
    return np.random.default_rng(4)


def test_minus_log_p_is_exact_to_float32_even_past_its_table():
    sizes = np.r_[np.linspace(0, 12, 5000), 39.99, 40, 150].astype(np.float32)
    # Past the table, the slowly varying term is held: 1.3 in 11,255.
    assert minus_log_p(sizes) == pytest.approx(-np.log(2) - stats.norm.logsf(sizes), rel=2e-4, abs=5e-6)


def test_tempering_gives_a_rare_allele_with_few_cases_its_binomial_tail():
    n, carriers = 2000, 40
    null = fit_null_model((np.arange(n) % 20 == 0) * 1.0, True, np.empty((n, 0)))
    rows = null.project((np.arange(n) < carriers)[None].astype(np.float32))
    cases = np.arange(3, 16)
    z = ((cases - 0.05 * carriers) / np.sqrt(0.05 * 0.95 * carriers * (1 - carriers / n))).astype(np.float32)
    sizes = saddlepoint_adjusted(z[None].copy(), lambda far: single_tails(null, rows[far]), BEYOND_DRAWS)[0]
    assert np.array_equal(sizes[z <= 4], z[z <= 4]) and (np.diff(sizes) >= 0).all()
    far = sizes > 4
    p, exact = 2 * stats.norm.sf(sizes[far]), stats.binom(carriers, 0.05)
    # A continuous approximation falls between the two tails of a discrete law.
    assert far.sum() > 3 and (exact.sf(cases[far]) < p).all() and (p < exact.sf(cases[far] - 1)).all()


@pytest.mark.parametrize("count", [2, 50, 501, 1001])
def test_minus_log_p_by_rank_is_the_literal_one_and_treats_traits_alike(rng, count):
    values = np.array([rng.gamma(3, size=count), rng.integers(4, size=count), np.ones(count)], np.float32)
    result = ranked_minus_log_p(values)
    for row, fast in zip(values, result, strict=True):
        assert fast == pytest.approx(literal.minus_log_rank(row.astype(float)), abs=1e-4)
    order = rng.permutation(count)
    assert np.array_equal(ranked_minus_log_p(values[:, order].copy()), result[:, order])


@pytest.mark.parametrize("size", [1, 2, 4, 5, 16, 17, 40])
def test_truncated_sums_of_every_size(rng, size):
    values = rng.exponential(size=(size + 3, 60)).astype(np.float32)
    members = np.sort(rng.choice(size + 3, size, replace=False))
    points = {min(k, size) for k in (1, 4, 16, size)}
    expected = literal.minus_log_rank(literal.adaptive(values[members].astype(float), points))
    assert truncation.artp_genes(values, [members])[0] == pytest.approx(expected, abs=1e-5)
    expected = literal.sumstat(np.sqrt(2.0 * values[members]))
    assert truncation.hoh_statistic(values, members) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("dof", [1, 3, 30, 400])
def test_gene_z_of_equal_eigenvalues_is_chi_square_far_into_the_tail(dof):
    z = np.array([-2, -1, -0.3, 0, 0.3, 0.5, 1, 3, 6, 12, 30])
    q = 2.5 * stats.chi2.isf(stats.norm.sf(z), dof)
    # The saddlepoint's error falls with the degrees of freedom; the rest is interpolation.
    assert genes.QuadraticForms([np.full(dof, 2.5)]).z(q[None])[0] == pytest.approx(z, abs=0.07 / dof + 0.01)


@pytest.mark.parametrize("n_samples", [40, 3000])
def test_sketched_correlations_of_large_genes(rng, n_samples):
    """More SNPs than components, and either more SNPs than samples or more samples than the sketch."""
    pos = np.arange(300) * 1500
    rows = SyntheticPopulation(n_samples, rng).next_snps(np.ones(300, int), pos).astype(np.float32)
    rows = (rows - rows.mean(1, keepdims=True))[rows.std(1) > 0]
    signs = sketch_signs(n_samples)
    _, sketches = standardise(rows, signs)
    spans = [slice(0, 60), slice(0, 60), slice(20, 80), slice(75, 85), slice(150, 200)]
    spectra, components = zip(*(decompose(rows[s], sketches[s]) for s in spans), strict=True)
    for span, spectrum in zip(spans, spectra, strict=True):
        assert spectrum[-5:] == pytest.approx(literal.gene_eigenvalues(rows[span])[-5:], rel=1e-4)
    starts = np.array([0, 0, 20, 75, 6_000_000])
    exact = literal.gene_correlation([rows[s] for s in spans], [(1, s, s + 60) for s in starts])
    fast = genes.correlations(components, starts, starts + 60, NEIGHBOURHOOD).toarray()
    assert fast == pytest.approx(exact, abs=0.08)  # twice the sketch's error
    assert exact[0, 2] > 0.3 and not fast[4, :4].any()


def apart(count):
    """Genes with no neighbours."""
    places = np.arange(count) * 10**7
    return Neighbours(sparse.csr_array(sparse.eye(count)), places, places)


def test_correlated_genes_match_the_dense_formulas(rng):
    """The scores are more alike than their LD says, as under a polygenic trait."""
    starts = np.cumsum(rng.exponential(70_000, 100)).astype(int)
    distance = np.abs(np.subtract.outer(starts, starts))
    correlation, places = np.exp(-distance / 20_000) * (distance <= 5e6), [(1, at, at) for at in starts]
    neighbours = Neighbours(sparse.csr_array(correlation), starts, starts)
    z = rng.multivariate_normal(np.zeros(100), np.exp(-distance / 150_000))
    assert neighbours.correlation_of(z - z.mean()).sum() > 1.5 * correlation.sum()
    size = rng.uniform(1, 20, 100)
    sets = [np.arange(20, 45), *(np.sort(rng.choice(100, 9, replace=False)) for _ in range(4))]
    # Repeated, to be more than are multiplied at once.
    scores = random_set_test(z + np.log(size), size, neighbours, sets * 200)[-5:]
    for members, score in zip(sets, scores, strict=True):
        expected = literal.random_set_z(z + np.log(size), size, correlation, places, members)
        assert score.stat == pytest.approx(expected)


def test_degenerate_designs_give_gene_z_a_status(rng):
    (flat,) = random_set_test(np.ones(100), np.ones(100), apart(100), [np.arange(10)])
    (large,) = random_set_test(rng.normal(size=100), np.ones(100), apart(100), [np.arange(80)])
    assert flat.p is large.p is None and "not vary" in flat.status and "outside" in large.status


@pytest.mark.parametrize("cutoff", ["bonferroni", "fdr"])
def test_enrichment_with_many_signals_and_overlapping_sets(rng, cutoff):
    sizes = np.abs(rng.normal(size=(6, 300)) + 3.5 * (rng.random((6, 300)) < 0.1)).astype(np.float32)
    sets = [np.sort(rng.choice(300, size, replace=False)) for size in (1, 5, 60, 299)]
    members = indicators(sets, 300).tocsc()
    fisher = enrichment.fisher(sizes**2 / 2, members, cutoff)
    gsea = enrichment.gsea(sizes**2 / 2, members)
    for s, snps in enumerate(sets):
        assert np.exp(-fisher[s]) == pytest.approx([literal.fisher_p(t, snps, cutoff) for t in sizes], rel=1e-4)
        assert gsea[s] == pytest.approx([literal.enrichment_score(t**2, snps) for t in sizes], abs=1e-5)


def test_correlations_that_are_partly_known_have_the_same_bits():
    rng, known = np.random.default_rng(0), {}
    components = [rng.standard_normal((size, 50), np.float32) for size in rng.integers(1, 9, 100)]
    starts = np.cumsum(rng.integers(1, 40, 100))
    ends = starts + 10
    genes.correlations(components, starts, ends, 100, known)
    before = dict(known)
    components[30], ends[70] = components[30][:1] + np.float32(1), ends[70] + 60
    again = genes.correlations(components, starts, ends, 100, known).toarray()
    assert (again == genes.correlations(components, starts, ends, 100).toarray()).all()
    assert 2 <= sum(known[key] is not band for key, band in before.items()) <= 4
