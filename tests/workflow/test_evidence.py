"""Runs and `set-test` from a GWAS with no panel, loci, gene results, burden, and a table of traits."""

import gc
import html
import re
import shlex
import shutil
import weakref

import pytest

import gwaspath.workflow.run as running
from gwaspath import Cohort, GwaspathError, InputError, Plan, load_gene_study, read_result, run, set_test
from gwaspath.compute.runtime import AnySnps, Runtime
from gwaspath.stats import spectra
from gwaspath.workflow.layout import REPORT, TABLES
from gwaspath.workflow.run import Workflow
from gwaspath.workflow.slurm import run_task
from tests.commands import rows, sources

QUICK = ["--max-draws=20", "--draws=20", "--set-test-draws=20", "--lambda-gene=500", "--lambda-pathway=500", "--top=0"]


@pytest.fixture
def here(evidence, example, tmp_path, monkeypatch):
    shutil.copytree(evidence, tmp_path, dirs_exist_ok=True)
    (tmp_path / "example").symlink_to(example)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def genes(example):
    return {"genes": example / "genes.loc", "gmt": [example / "sets.gmt"]}


def competitive(path):
    return {row["pathway"]: row["p"] for row in rows(path) if row["method"] == "competitive"}


def test_a_gwas_alone_gives_findings_and_says_what_a_panel_adds(command, here, example):
    log = command("run", "--sumstats=gwas.tsv", *sources(example), "--out-dir=out").stderr
    assert {path.name for path in here.glob("out/[!.]*")} == {*REPORT, *TABLES["set-test"], "set-test.genes.out"}
    planted = {row["pathway"] for row in rows(example / "planted.tsv")}
    assert {row["pathway"] for row in rows("out/findings.tsv")} == planted and all(name in log for name in planted)
    assert "spca, hiscom, artp and gene p-values need genotypes or a panel" in log
    assert set(read_result("out/set-test.tsv").meta["left_out"]) == {"spca", "hiscom", "artp"}

    outputs = ["--genes-out=g.tsv", "--signals-out=s.tsv", "--magma-out=m"]
    command("set-test", "--sumstats=gwas.tsv", *sources(example), "--stepwise", "-o", "p.tsv", *outputs)
    for own, name in zip(("p.tsv", "g.tsv", "s.tsv"), TABLES["set-test"], strict=True):
        assert rows(own) == rows(f"out/{name}") != []
    assert (here / "m.genes.out").read_text() == (here / "out/set-test.genes.out").read_text()
    assert command("run", "--sumstats=gwas.tsv", *sources(example), "--out-dir=out", "-q").stderr == ""


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("run --out-dir=out", 2, "give --sumstats, --loci"),
        ("run --out-dir=out --pheno=p.tsv", 2, "give --bfile or --pfile"),
        ("run --out-dir=out --sumstats=gwas.tsv --method=artp", 1, "the others need genotypes or a panel"),
        ("run --out-dir=out --sumstats=gwas.tsv --annot=a", 1, "give the file to --links"),
        ("run --out-dir=out --sumstats=gwas.tsv --sumstats=other.tsv --skip=set-test --condition=gwas", 1, "a trait"),
        ("set-test map.parquet --window=0", 2, "--window does not go with MAP"),
        ("set-test --sumstats=gwas.tsv --condition-genes=a.tsv", 2, "NAME=FILE"),
        ("set-test --gene-results=x.genes.out --magma-out=x", 1, "it is also an input"),
        ("set-test --traits=t.csv", 1, "choose one with --trait"),
        ("set-test --traits=t.csv --trait=A -o gwas.tsv", 1, "it is also an input"),
    ],
)
def test_what_cannot_be_done_is_refused(command, here, arguments, code, message):
    (here / "t.csv").write_text("trait,sumstats\nA,gwas.tsv\nB,other.tsv\n")
    (here / "x.genes.out").touch()
    assert message in command(*arguments.split(), code=code).stderr and not (here / "out").exists()


def test_a_table_of_every_kind_of_study(command, here, example):
    (here / "t.csv").write_text(
        "trait,sumstats,bfile,loci,burden,build\n"
        "exomes,,,leads.tsv,burden.tsv,GRCh37\n"
        "both,example/sumstats.tsv.gz,example/panel,,,\n"
        "both,other.tsv,,,,\n"
    )
    arguments = ["run", "--traits=t.csv", *sources(example), *QUICK, "--out-dir=out"]
    command(*arguments)
    assert {(row["trait"], row["method"]) for row in rows("out/report.tsv")} == {
        ("exomes", "competitive"),
        ("both", "competitive"),
        *(("sumstats", method) for method in ("spca", "hiscom", "artp")),
    }
    studies = read_result("out/both/set-test.tsv").meta["evidence"]["studies"]
    assert [(study["name"], study["ld"]) for study in studies] == [("sumstats", True), ("other", False)]
    assert (here / "out/both/sumstats/spca.tsv").exists() and "making" not in command(*arguments, "-v").stderr
    alone = Cohort(loci="leads.tsv", burden="burden.tsv", build="GRCh37")
    expected = set_test(load_gene_study(alone, **genes(example)), stepwise=True).pathways.table.to_pylist()
    assert rows("out/exomes/set-test.tsv") == expected

    page = html.unescape((here / "out/report.html").read_text("utf-8")).replace("\\\n", "")
    (line,) = re.findall(r"^gwaspath (set-test .*--traits .*)", page, re.MULTILINE)
    command(*(words := shlex.split(line)))
    assert rows(words[words.index("-o") + 1]) == rows("out/both/set-test.tsv")


def test_a_trait_is_conditioned_on_another_that_is_tested_first(command, here, example):
    arguments = ["run", "--sumstats=gwas.tsv", "--sumstats=other.tsv", *sources(example), "--out-dir=out"]
    command(*arguments)
    plain = {name: competitive(f"out/{name}/set-test.tsv") for name in ("gwas", "other")}
    log = command(*arguments, "--condition=other", "-v").stderr
    assert "other: trait 1 of 2" in log and log.count("set-test: making") == 1
    assert competitive("out/gwas/set-test.tsv") != plain["gwas"]
    given = "--condition-genes=other=out/other/set-test-genes.tsv"
    command("set-test", "--sumstats=gwas.tsv", *sources(example), "--stepwise", given, "-o", "given.tsv")
    assert rows("given.tsv") == rows("out/gwas/set-test.tsv")
    (here / "other.tsv").write_text((here / "other.tsv").read_text() + "\n")
    assert command(*arguments, "--condition=other", "-v").stderr.count("set-test: making") == 2


def test_hiscom_is_given_only_the_conditions_that_are_pathways(small_summary, tmp_path):
    cohorts = {name: Cohort(small_summary / "panel", sumstats=small_summary / "sumstats.tsv.gz") for name in "AB"}
    hiscom = {"condition": ["A", "PATHWAY_01"], "draws": 20, "lambda_gene": 500, "lambda_pathway": 500}
    plan = Plan(
        cohorts, tmp_path, genes(small_summary), hiscom=hiscom, set_test={"max_draws": 20}, skip="spca", shards=2
    )
    Workflow(plan).maps.save([cohorts["A"]])
    # B's set tests find A's genes still in shards.
    for task in (4, 5, 9, 10, 3, 8, 0):
        run_task(plan, task)
    paths = (tmp_path / name / f"{test}.tsv" for name in "AB" for test in ("hiscom", "set-test"))
    metas = [read_result(path).meta for path in paths]
    conditions = [meta["parameters"][meta["kind"]]["condition"] for meta in metas]
    assert conditions == [["PATHWAY_01"], ["PATHWAY_01"], ["PATHWAY_01"], ["A", "PATHWAY_01"]]


@pytest.mark.parametrize("row", ["bad.tsv,", "absent.tsv,", "other.tsv,absent"])
def test_one_bad_trait_does_not_stop_the_others(command, here, example, row):
    (here / "bad.tsv").write_text("<html>Not found</html>\n")
    (here / "t.csv").write_text(f"trait,sumstats,bfile\nbroken,{row}\nfine,gwas.tsv,\n")
    arguments = ["run", "--traits=t.csv", *sources(example), "--out-dir=out"]
    assert "no results for 'broken' (1 of 2); the report has the others" in command(*arguments, code=1).stderr
    assert {row["trait"] for row in rows("out/findings.tsv")} == {"fine"} and not (here / "out/broken").exists()
    assert re.search(r">[^<]*broken[^<]*(bad\.tsv|absent)", (here / "out/report.html").read_text("utf-8"))
    (here / "t.csv").write_text("trait,sumstats\nbroken,other.tsv\nfine,gwas.tsv\n")
    assert command(*arguments, "-v").stderr.count("set-test: making") == 1


def test_in_python_and_in_jobs_too(here, example):
    cohorts = {"broken": Cohort(sumstats="absent.tsv"), "fine": Cohort(sumstats="gwas.tsv")}
    with pytest.raises(InputError, match="no results for 'broken'"):
        run(Plan(cohorts, "local", genes(example)))
    plan = Plan(cohorts, "jobs", genes(example))
    run_task(plan, 2)
    for task, message in (
        (0, "tasks 1 did not finish"),
        (1, "broken has no results"),
        (0, "the report has the others"),
    ):
        with pytest.raises(GwaspathError, match=message):
            run_task(plan, task)
    assert rows("jobs/findings.tsv") == rows("local/findings.tsv") != []


@pytest.mark.parametrize("fits", [True, False])
def test_the_early_pass_leaves_the_genes_ld_for_the_next_only_if_it_fits(here, example, monkeypatch, fits):
    monkeypatch.setattr(running, "EARLY_PAGE_PATHWAYS", 60)
    made, held, decompose, store = [], [], spectra.decompose, Runtime.store

    def counting(*arguments):
        found = decompose(*arguments)
        made.append(weakref.ref(found[1]))
        return found

    def storing(runtime, key, size):
        return store(runtime, key, size if fits or key != AnySnps("spectra") else 2**40)

    def found(_):
        gc.collect()
        held.extend(sketch() is not None for sketch in made)

    monkeypatch.setattr(spectra, "decompose", counting)
    monkeypatch.setattr(Runtime, "store", storing)
    cohort = Cohort(example / "panel", sumstats=example / "sumstats.tsv.gz")
    running.run_here(
        Plan(cohort, "out", genes(example), set_test={"max_draws": 20}, skip=["spca", "hiscom"]), found=found
    )
    assert set(held) == {fits} and len(made) == len(held) * (1 if fits else 2)


def test_with_many_pathways_the_page_comes_before_the_slow_tests(here, example, monkeypatch):
    monkeypatch.setattr(running, "EARLY_PAGE_PATHWAYS", 60)
    cohort, seen = Cohort(example / "panel", sumstats=example / "sumstats.tsv.gz"), []
    plan = Plan(cohort, "out", genes(example), set_test={"max_draws": 20}, skip=["spca", "hiscom"])

    def found(report):
        seen.append(({row["method"] for row in rows("out/report.tsv")}, rows("out/findings.tsv")))
        assert "Still to come: artp." in (here / "out/report.html").read_text("utf-8")

    running.run_here(plan, found=found)
    assert seen == [({"competitive"}, rows("out/findings.tsv"))] and len(seen[0][1]) == 3
    assert {row["method"] for row in rows("out/report.tsv")} == {"competitive", "artp"}
    assert not (here / "out/earlier").exists() and "Still to come" not in (here / "out/report.html").read_text("utf-8")
    # What a run writes for PoPS and scDRS is also an input.
    (again,) = run(Plan(Cohort(gene_results="out/set-test.genes.raw"), "again", genes(example)))
    assert again.meta["evidence"]["studies"][0]["kinds"] == ["gene_results"] and rows("again/findings.tsv")
