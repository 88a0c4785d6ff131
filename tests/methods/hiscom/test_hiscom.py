import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import false_discovery_control

from gwaspath.association import gene_components as summaries
from gwaspath.compute.runtime import RESIDENT_BYTES, Runtime
from gwaspath.errors import FitError, InputError
from gwaspath.methods.hiscom import model as hiscom_model
from gwaspath.methods.hiscom.stage import hiscom
from gwaspath.model.study import Pathway
from tests.cohorts import ArrayGenotypes, synthetic_study, with_trait
from tests.reference import hiscom as literal

N = 600
FIXED = {"lambda_gene": 30.0, "lambda_pathway": 10.0 * N}
# Two causal pathways, one that shares causal genes with the first, a copy and a subset of it, and others.
SETS = {
    "first": range(0, 48, 6),
    "second": range(50, 90, 8),
    "sharing": [0, 6, 12, *range(91, 100, 2)],
    "twin": range(0, 48, 6),
    "within": [18, 24],
    **{f"null{i}": range(100 + i, 150, 5 + i) for i in range(5)},
}


def pc(study, gene, **criterion):
    return literal.gene_pcs(study.genotypes.dosages[study.genes[gene].snps].T * 1.0, **criterion or {"count": 1})


def pathway(study, name, genes, status="ok"):
    snps = np.unique([snp for gene in genes for snp in study.genes[gene].snps]).astype(np.int64)
    return Pathway(name, np.array(genes, np.int64), snps, status)


@pytest.fixture(scope="module")
def study():
    rng = np.random.default_rng(11)
    base = synthetic_study(rng, N, 1500, 160, 1)
    pathways = [pathway(base, name, list(genes)) for name, genes in SETS.items()]
    pathways.append(pathway(base, "empty", [], "no SNPs"))
    covariates = rng.normal(size=(N, 2))
    signal = sum(0.25 * pc(base, gene)[:, 0] for gene in [*SETS["first"], *SETS["second"]])
    base = replace(base, pathways=sorted(pathways, key=lambda each: each.name))
    return with_trait(base, signal + covariates[:, 0] + rng.normal(size=N), False, covariates)


@pytest.fixture(scope="module")
def cases(study):
    return with_trait(study, study.samples.trait > 0.3, True, study.samples.covariates)


@pytest.fixture(scope="module")
def found(study):
    return hiscom(study, scores=True)


def rows(output):
    return {row["pathway"]: row for row in output.pathways.table.to_pylist()}


def numbers(output):
    """The fit and the tests, by pathway; NaN where there is none."""
    columns = ("beta", "stat", "z_null", "p", "p_fwer")
    return {name: np.array([row[each] for each in columns], float) for name, row in rows(output).items()}


def test_planted_pathways_and_genes_are_found_below_one_in_the_draws(study, found):
    table, causal = rows(found), {study.genes[g].name for g in [*SETS["first"], *SETS["second"]]}
    for name in ("first", "second"):
        assert table[name]["p"] < table[name]["q"] < 1e-5
        assert table[name]["p_source"] != "draws" and table[name]["p_fwer"] == 1 / 1001
    assert all(table[f"null{i}"]["p_fwer"] > 0.05 for i in range(5))
    assert {row["gene"] for row in found.genes.table.to_pylist() if row["p"] < 1e-4} <= causal
    assert found.genes.table["p"][0].as_py() < 1e-6
    assert {gene["gene"] for gene in found.pathways.meta["drivers"]["second"]["genes"]} <= causal


def test_every_pathway_has_a_row_and_twins_share_theirs(found):
    table = rows(found)
    assert table["twin"] | {"pathway": "first"} == table["first"]
    assert (table["empty"]["status"], table["empty"]["p"], table["empty"]["beta"]) == ("no SNPs", None, None)
    assert found.pathways.table["pathway"][-1].as_py() == "empty"
    assert found.genes.table.num_rows == sum(map(len, SETS.values()))


def test_a_gene_counts_once_in_q_however_many_pathways_hold_it(found):
    table = found.genes.table.to_pylist()
    p = {row["gene"]: row["p"] for row in table}
    assert len(p) < len(table)
    expected = dict(zip(p, false_discovery_control(list(p.values())), strict=True))
    # The same products and quotients, in another order.
    assert [row["q"] for row in table] == pytest.approx([expected[row["gene"]] for row in table], rel=1e-12, abs=0)


def test_the_metadata_records_the_search(found):
    meta = json.loads(json.dumps(found.pathways.meta, allow_nan=False))
    search, used = meta["cv"], meta["penalties"]
    loss = np.array(search["loss"], float)
    at = tuple(search[name].index(used[name]) for name in ("lambda_gene", "lambda_pathway"))
    assert loss[at] == pytest.approx(np.nanmin(loss), abs=2e-6)  # ties go to the larger penalty
    assert loss[at] < 0.8


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("criterion", [{"count": 1}, {"count": 2}, {"variance": 0.6}])
def test_the_tables_hold_the_literal_fit(study, cases, binary, criterion):
    study = cases if binary else study
    output = hiscom(study, pcs=criterion.get("count"), pc_variance=criterion.get("variance"), **FIXED, scores=True)
    names = [name for name in SETS if name != "twin"]
    ranks = [np.linalg.matrix_rank(np.cov(study.genotypes.dosages[gene.snps]), 1e-6) for gene in study.genes]
    parts = [[pc(study, gene, **criterion)[:, : ranks[gene]] for gene in SETS[name]] for name in names]
    samples = study.samples
    w, beta = literal.fit(
        [np.hstack(genes) for genes in parts],
        samples.trait if binary else samples.trait / samples.trait.std(),
        np.c_[np.ones(N), samples.covariates],
        **FIXED,
        logistic=binary,
    )
    genes = {(row["pathway"], row["gene"]): row for row in output.genes.table.to_pylist()}
    for name, own, weights, b in zip(names, parts, w, beta, strict=True):
        # PCs and the fit are float32.
        assert rows(output)[name]["beta"] == pytest.approx(b, rel=1e-4)
        np.testing.assert_allclose(output.scores.table[name], np.hstack(own) @ weights, atol=1e-3)
        by_gene = np.split(weights, np.cumsum([each.shape[1] for each in own])[:-1])
        for gene, part in zip(SETS[name], by_gene, strict=True):
            row = genes[name, study.genes[gene].name]
            assert (row["n_pcs"], row["weight"]) == (len(part), pytest.approx(np.linalg.norm(part), abs=1e-4))


def test_threads_and_memory_change_nothing(cases):
    one, many = (hiscom(cases, stepwise=True, runtime=each) for each in (Runtime(1, 2**30), Runtime(3, 2**35)))
    assert one.pathways == many.pathways
    assert one.genes == many.genes


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("penalties", [FIXED, {"lambda_gene": 1.0, "lambda_pathway": 0.1 * N}])
def test_the_size_of_a_batch_changes_only_rounding(study, found, seed, penalties, monkeypatch):
    """Under the second penalties, a draw's full fit can have two fixed points."""
    whole = numbers(hiscom(study, seed=seed, **penalties))
    monkeypatch.setattr(hiscom_model, "_BATCH_VALUES", 1)
    monkeypatch.setattr(summaries, "_DECODE_VALUES", 1)
    for name, row in numbers(hiscom(study, seed=seed, **penalties)).items():
        np.testing.assert_allclose(row, whole[name], rtol=1e-3)  # a far tail magnifies float32 rounding
    for name, row in numbers(hiscom(study, draws=40)).items():
        np.testing.assert_allclose(row[:2], numbers(found)[name][:2], rtol=1e-3)


def test_names_and_units_change_nothing(study, found):
    samples = study.samples
    renamed = [replace(each, name=f"{99 - i}") for i, each in enumerate(study.pathways)]
    other = with_trait(study, 40 - 15 * samples.trait, False, samples.covariates * [1000, -0.01] + 7)
    table = numbers(hiscom(replace(other, pathways=renamed[::-1])))
    for old, new in zip(study.pathways, renamed, strict=True):
        # A far tail magnifies float32 rounding.
        np.testing.assert_allclose(table[new.name], numbers(found)[old.name], rtol=1e-3)


def test_conditioning_removes_the_shared_signal_and_keeps_the_rest(study):
    # So large a penalty lets no pathway take a shared gene's effect from another.
    alone, table = (rows(hiscom(study, lambda_pathway=1000.0 * N, condition=each)) for each in ([], ["first"]))
    assert alone["sharing"]["p"] < 1e-3
    assert table["sharing"]["p"] > 0.01
    assert (table["sharing"]["n_genes"], table["sharing"]["n_pcs"]) == (8, 5)
    assert table["second"]["p"] < 1e-5
    assert (table["first"]["status"], table["first"]["p"]) == ("conditioned on", None)
    assert table["twin"]["status"] == table["within"]["status"] == "explained by the conditioned pathways"


def test_conditioning_is_adjusting_for_every_pc(cases):
    samples = cases.samples
    covariates = np.hstack([samples.covariates, *(pc(cases, gene) for gene in SETS["first"])])
    adjusted = hiscom(with_trait(cases, samples.trait, True, covariates), **FIXED)
    assert rows(adjusted)["first"]["status"] == "explained by the covariates"
    for name, row in numbers(hiscom(cases, condition=["first", "within"], **FIXED)).items():
        np.testing.assert_allclose(row, numbers(adjusted)[name], rtol=1e-3)  # PCs in float32 and in float64


@pytest.mark.parametrize(("known", "expected"), [([], {"first", "second"}), (["twin"], {"second"})])
def test_stepwise_selects_each_signal_once(study, known, expected):
    table = rows(hiscom(study, stepwise=True, condition=known))
    entered = {name: row for name, row in table.items() if row["step"]}
    assert set(entered) == expected
    assert sorted(row["step"] for row in entered.values()) == list(range(1, len(expected) + 1))
    assert all(row["p_step"] <= 0.05 for row in entered.values())


def test_nothing_left_to_test_still_gives_tables(study):
    output = hiscom(study, condition=list(SETS), stepwise=True, scores=True)
    assert output.pathways.table["p"].null_count == len(study.pathways)
    assert (output.genes.table.num_rows, output.scores.table.column_names) == (0, ["FID", "IID"])
    alone = replace(study, pathways=[each for each in study.pathways if each.name == "first"])
    assert rows(hiscom(alone, stepwise=True))["first"]["step"] == 1


def test_a_gene_where_everyone_is_heterozygous_has_no_pc(study):
    dosages = study.genotypes.dosages.copy()
    dosages[study.genes[18].snps] = 1
    row = rows(hiscom(replace(study, genotypes=ArrayGenotypes(dosages)), draws=20))["within"]
    assert (row["n_genes"], row["n_pcs"], row["status"]) == (2, 1, "ok")


def test_conditioning_on_more_than_the_samples_allow_says_so(study):
    few = replace(study, genotypes=ArrayGenotypes(study.genotypes.dosages[:, :10]))
    with pytest.raises(FitError, match=r"of \d+ conditioned genes as covariates, 10 samples are too few"):
        hiscom(with_trait(few, np.arange(10)), condition=["first", "second", "null0"])


@pytest.mark.parametrize("draws", [1, 99])
def test_few_draws_are_only_counted(study, draws):
    row = rows(hiscom(study, draws=draws, **FIXED))["first"]
    assert (row["p"], row["p_source"]) == (1 / (draws + 1), "draws")


@pytest.mark.parametrize("design", ["quantitative", "binary", "matched"])
def test_null_p_values_are_uniform_beside_a_strong_covariate(study, design):
    rng, covariates, p = np.random.default_rng(12), pc(study, 0) + study.samples.covariates[:, :1], []
    for seed in range(40):
        trait, strata = covariates[:, 0] + rng.gumbel(size=N), None
        if design == "matched":
            trait, strata = (trait == trait.reshape(-1, 2).max(1).repeat(2)), np.arange(N) // 2
        elif design == "binary":
            trait = covariates[:, 0] + rng.logistic(size=N) > 1
        null = with_trait(study, trait, design != "quantitative", covariates, strata)
        p.append(np.mean(hiscom(null, draws=64, seed=seed).pathways.table["p"].drop_null()))
    assert abs(np.mean(p) - 33 / 65) < 3.5 * np.std(p) / np.sqrt(len(p))


@pytest.mark.parametrize("penalty", [3, 1000])
def test_what_is_tested_is_all_but_the_full_fit(study, penalty):
    table = hiscom(study, lambda_gene=30.0, lambda_pathway=penalty * N, draws=1).pathways.table.to_pandas()
    # One is in the trait's standard deviations, and the other in those that the covariates leave.
    ratios = (table["stat"] / table["beta"]).dropna()
    assert ratios.max() < 1.04 * ratios.min()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pcs": 2, "pc_variance": 0.3}, "not both"),
        ({"pcs": 0}, "--pcs must be at least 1"),
        ({"pc_variance": 30}, "at most 1, not 30"),
        ({"lambda_gene": 1e-30}, "--lambda-gene must be between"),
        ({"lambda_pathway": float("nan")}, "--lambda-pathway must be above 0"),
        ({"folds": N + 1}, "more than the 600 samples"),
        ({"condition": ["frist"]}, "not a pathway in the map. Did you mean 'first'"),
        ({"condition": ["empty"]}, "no gene with data"),
        ({"stepwise": True, "draws": 10}, "at least 19 draws"),
        ({"runtime": Runtime(1, RESIDENT_BYTES + 1000)}, "--memory allows"),
    ],
)
def test_bad_options_are_refused(study, options, cause):
    with pytest.raises(InputError, match=cause):
        hiscom(study, **options)
