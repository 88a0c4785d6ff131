import numpy as np
import pytest

from gwaspath.stats.gene_pcs import gene_loadings
from tests.reference import hiscom as literal


def dosages(n_snps, n_samples, seed=0):
    rng = np.random.default_rng(seed)
    liability = rng.normal(size=(n_snps, 4)) @ rng.normal(size=(4, n_samples))
    return np.digitize(liability + rng.normal(size=liability.shape), [0.5, 2.5]).astype(float)


def gene_pcs(genotypes, count, variance):
    return gene_loadings(genotypes, count, variance) @ genotypes


def centred(rows):
    return (rows - rows.mean(1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("shape", [(12, 200), (90, 40)])
@pytest.mark.parametrize(("count", "variance"), [(1, None), (3, None), (None, 0.3), (None, 0.8)])
def test_pcs_are_those_of_an_svd(shape, count, variance):
    genotypes = dosages(*shape)
    expected = literal.gene_pcs(genotypes.T, count, variance).T
    found = gene_pcs(centred(genotypes), count, variance)
    assert found.shape == expected.shape
    signs = np.sign((found * expected).sum(1, keepdims=True))
    # float32 rounding, divided by the gap between eigenvalues.
    np.testing.assert_allclose(found, expected * signs, atol=2e-4)


@pytest.mark.parametrize(("count", "variance"), [(5, None), (None, 1.0)])
def test_proxies_add_no_component(count, variance):
    assert len(gene_pcs(centred(dosages(2, 300)[[0, 1, 0, 0, 1]]), count, variance)) == 2


def test_a_large_genes_first_pc_is_that_of_an_svd():
    test_pcs_are_those_of_an_svd((150, 400), 1, None)


@pytest.mark.parametrize("n_snps", [3, 50])
def test_a_gene_with_no_variance_has_no_pc(n_snps):
    assert gene_loadings(np.zeros((n_snps, 100), np.float32), 1, None).shape == (0, n_snps)


def test_the_share_must_be_exceeded_as_in_the_paper():
    halves = np.array([[1, 1, -1, -1], [1, -1, 1, -1]], np.float32)
    assert [len(gene_pcs(halves, None, share)) for share in (0.49, 0.5)] == [1, 2]


def test_the_order_of_snps_does_not_turn_a_pc():
    genotypes = centred(dosages(9, 150))
    np.testing.assert_allclose(gene_pcs(genotypes[::-1].copy(), 3, None), gene_pcs(genotypes, 3, None), atol=1e-4)
