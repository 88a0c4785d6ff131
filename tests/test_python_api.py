"""The public functions explain their arguments, and check them as the command line does."""

import inspect
import pickle
import re

import numpy as np
import pytest

import gwaspath
from gwaspath import Cohort, Design, InputError, Runtime, Shard, hiscom, load_study, map_snps, set_test, spca
from tests.manual import ROOT, blocks

# Only a stage makes these, or raises them.
RETURNED = {"Study", "GeneStudy", "FitError", "GwaspathError", "InputError"}


@pytest.mark.parametrize("name", sorted(set(gwaspath.__all__) - RETURNED))
def test_every_argument_is_explained(name):
    public = getattr(gwaspath, name)
    explained = re.findall(r"^    (\w+): \S", inspect.getdoc(public).partition("Args:")[2], re.MULTILINE)
    assert sorted(explained) == sorted(inspect.signature(public).parameters)


@pytest.fixture(scope="module")
def study(small):
    return load_study(gwaspath.read_result(small / "map.parquet"), Cohort(small / "cohort"))


def test_one_value_stands_for_a_list_and_numbers_of_any_type_are_taken(study):
    plain = set_test(study, methods=["competitive"], condition=["PATHWAY_01"], max_draws=100, seed=3).pathways
    loose = set_test(study, methods="competitive", condition="PATHWAY_01", max_draws=1e2, seed=np.int64(3)).pathways
    assert loose == plain and type(loose.meta["seed"]) is int


@pytest.mark.parametrize(
    ("stage", "keywords", "message"),
    [
        *((stage, {"seed": -1}, "--seed must be at least 0, not -1") for stage in (spca, hiscom, set_test)),
        (spca, {"seed": None}, "--seed must be a whole number"),
        (spca, {"max_draws": 2.5}, "--max-draws must be a whole number, at least 1, not 2.5"),
        (spca, {"max_draws": float("inf")}, "--max-draws must be a whole number"),
        (spca, {"thresholds": ["log"]}, "--thresholds must be log or paper"),
        (hiscom, {"stepwise": "no"}, "--stepwise must be True or False"),
        (hiscom, {"stepwise_alpha": 1.0}, "must be above 0 and below 1, not 1.0"),
        (set_test, {"methods": []}, "--method needs at least one"),
        (set_test, {"gene_covar": 3}, "--gene-covar must be a path"),
    ],
)
def test_a_bad_keyword_of_a_test_is_an_input_error(study, stage, keywords, message):
    with pytest.raises(InputError, match=message):
        stage(study, **keywords)


@pytest.mark.parametrize(
    ("make", "keywords", "message"),
    [
        (Runtime, {"threads": 0}, "--threads must be at least 1, not 0"),
        (Runtime, {"memory": "4G"}, "memory must be a number of bytes"),
        (Shard, {"index": "1", "count": 2}, "no shard 1/2"),
        (Cohort, {"maf": "0.01"}, "--maf must be a number, from 0 to 0.5"),
        (Cohort, {"geno": float("nan")}, "--geno must be from 0 to 1"),
        (Cohort, {"pheno": ["a", "b"]}, "--pheno must be a path"),
        (Cohort, {"loci": "a", "covar": "b"}, "--covar needs genotypes"),
        (Cohort, {"sumstats": "a", "keep": "b"}, "--keep needs --bfile"),
        (gwaspath.Plan, {"cohort": Cohort(sumstats="a"), "out_dir": "b", "shards": 0}, "--shards must be at least 1"),
        (gwaspath.Plan, {"cohort": Cohort(sumstats="a"), "out_dir": "b", "spca": {"draws": 5}}, "spca has no keyword"),
        (Design, {"heritability": 2}, "--heritability must be a number, from 0 to 1"),
        (map_snps, {"window": (1, 2, 3)}, "--window must be one number or two"),
        (gwaspath.simulate_cohort, {"out_dir": "unused", "seed": -1}, "--seed must be at least 0"),
    ],
)
def test_so_is_any_other(make, keywords, message):
    with pytest.raises(InputError, match=message):
        make(**keywords)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_array_from_pandas_plink_gives_the_results_of_its_files(small, tmp_path):
    array = pytest.importorskip("pandas_plink").read_plink1_bin(str(small / "cohort.bed"), verbose=False)
    chosen = array.isel(sample=slice(250), variant=slice(100, None))
    assert np.isnan(chosen.values).any()
    (tmp_path / "keep").write_text("".join(f"{name} {name}\n" for name in chosen.iid.values))
    (tmp_path / "extract").write_text("\n".join(chosen.snp.values))

    def selected(genotypes, **lists):
        mapped = map_snps(genotypes, genes=small / "genes.loc", gmt=small / "sets.gmt")
        found = spca(load_study(mapped, Cohort(genotypes, **lists)), max_draws=1, snps=True)
        return found.pathways.table.sort_by("pathway")["stat"].drop_null(), found.snps.table

    from_files = selected(small / "cohort", keep=tmp_path / "keep", extract=tmp_path / "extract")
    assert selected(chosen) == selected(chosen.T) == from_files and from_files[1].num_rows
    for spoilt, message in ((chosen / 2, "only 0, 1, 2 and NaN, not 0.5"), (chosen.drop_vars("pos"), "coordinates")):
        with pytest.raises(InputError, match=message):
            Cohort(spoilt)


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_the_manual_s_example_of_an_array(monkeypatch, capsys):
    pytest.importorskip("pandas_plink")
    monkeypatch.chdir(ROOT)
    exec(*blocks("docs/python.md", "py"), {"gwaspath": gwaspath})
    women = [line for line in (ROOT / "example_data/cohort.fam").read_text().splitlines() if line.split()[4] == "2"]
    assert f"'samples': {len(women)}," in capsys.readouterr().out


@pytest.mark.parametrize("kind", ["genotypes", "mixed model", "panel", "no panel"])
def test_a_study_can_be_sent_to_another_process(kind):
    example = ROOT / "example_data"
    sets = {"genes": example / "genes.loc", "gmt": [example / "sets.gmt"]}
    people = example / "cohort", example / "pheno.tsv", "QT", example / "covar.tsv"
    cohort = {
        "genotypes": Cohort(*people),
        "mixed model": Cohort(*people, mixed_model="on"),
        "panel": Cohort(example / "panel", sumstats=example / "sumstats.tsv.gz"),
        "no panel": Cohort(sumstats=example / "sumstats.tsv.gz"),
    }[kind]
    own = (
        load_study(map_snps(cohort.bfile, **sets), cohort) if cohort.bfile else gwaspath.load_gene_study(cohort, **sets)
    )
    expected = set_test(own, max_draws=50).pathways
    assert set_test(pickle.loads(pickle.dumps(own)), max_draws=50).pathways.table == expected.table
