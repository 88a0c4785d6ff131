"""Several traits in one run, and traits that are summary statistics."""

import gzip
import re
import shutil

import pytest

from gwaspath import Cohort, InputError, Plan, hiscom, read_result, run
from gwaspath.methods.genes.scan import Scan
from gwaspath.stats import spectra
from gwaspath.workflow.layout import REPORT, TABLES
from gwaspath.workflow.run import Workflow
from gwaspath.workflow.slurm import run_task
from tests.commands import RUN_TABLES, quick_run, rows, summary_run


def test_each_trait_gets_what_it_would_alone_and_there_is_one_report(command, small, tmp_path):
    both, alone = tmp_path / "both", tmp_path / "alone"
    log = command(*quick_run(small, both, "BT,QT"), "-v").stderr
    command(*quick_run(small, alone, "QT"))
    assert log.count("map-snps: making") == 1
    assert {path.name for path in both.glob("[!.]*")} == {"BT", "QT", "map.parquet", *REPORT}
    for name in RUN_TABLES:
        assert rows(both / "QT" / name) == rows(alone / name) != rows(both / "BT" / name)
    assert {row["trait"] for row in rows(both / "report.tsv")} == {"BT", "QT"}

    assert "making" not in command(*quick_run(small, both, "BT,QT"), "-v").stderr
    assert "--overwrite" in command(*quick_run(small, both, "QT"), code=1).stderr
    assert "error: HEIGHT: " in command(*quick_run(small, both, "BT,QT,HEIGHT"), code=1).stderr
    assert not (both / "HEIGHT").exists()


def test_summary_statistics_share_what_their_snps_allow_and_it_changes_nothing(
    command, small_summary, tmp_path, monkeypatch
):
    header, *lines = gzip.decompress((small_summary / "sumstats.tsv.gz").read_bytes()).decode().splitlines(True)
    z = header.split().index("z")
    cells = [line.split("\t") for line in lines]
    mirrored = ["\t".join([*row[:z], f"{-float(row[z])}", *row[z + 1 :]]) for row in cells]
    files = [tmp_path / f"{name}.tsv" for name in ("first", "mirrored", "fewer")]
    for path, body in zip(files, (lines, mirrored, lines[30:]), strict=True):
        path.write_text(header + "".join(body))
    decomposed, totals, decompose = [], [], spectra.decompose
    monkeypatch.setattr(spectra, "decompose", lambda *rows: decomposed.append(1) or decompose(*rows))
    monkeypatch.setattr(
        "gwaspath.methods.hiscom.stage.hiscom",
        lambda *study, **options: totals.append(len(decomposed)) or hiscom(*study, **options),
    )
    drawn, draws = [], Scan._draws
    monkeypatch.setattr(Scan, "_draws", lambda *block: drawn.append(len(totals)) or draws(*block))
    command(*summary_run(small_summary, tmp_path / "all", *files))
    assert set(drawn) == {0, 2}  # the second trait has the first's draws for artp
    assert totals[0] == totals[1] < totals[2] < 1.2 * totals[0]  # only the genes that lost a SNP are redone
    for path in files[1:]:
        command(*summary_run(small_summary, tmp_path / path.stem, path))
        for name in RUN_TABLES:
            assert rows(tmp_path / "all" / path.stem / name) == rows(tmp_path / path.stem / name)


def test_a_column_whose_name_has_a_comma_is_one_trait(command, small, tmp_path):
    data = shutil.copytree(small, tmp_path / "data")
    (data / "pheno.tsv").write_text((small / "pheno.tsv").read_text().replace("\tQT", "\tLDL, fasting", 1))
    command(*quick_run(data, tmp_path / "out", "LDL, fasting"), "--skip=spca", "--skip=set-test")
    assert read_result(tmp_path / "out/hiscom.tsv").meta["trait"]["name"] == "LDL, fasting"


@pytest.mark.parametrize(
    ("field", "given", "folders"),
    [
        ("sumstats", ["a/ldl.tsv.gz", "a/hdl.v2.txt"], ["ldl", "hdl.v2"]),
        ("sumstats", ["ldl/gwas.tsv", "hdl/gwas.tsv"], ["ldl-gwas", "hdl-gwas"]),
        ("pheno_name", ["../up", "..", "mg/dL", "report.tsv"], ["_._up", "_.", "mg_dL", "report_tsv"]),
        ("pheno_name", ["ldl", "LDL"], None),
    ],
)
def test_each_trait_has_a_subfolder_of_its_own(tmp_path, field, given, folders):
    table = {"pheno": "pheno.tsv"} if field == "pheno_name" else {}
    plan = Plan([Cohort("study", **table, **{field: each}) for each in given], tmp_path)
    if folders is None:
        with pytest.raises(InputError, match="share the subfolder ldl"):
            _ = plan.traits
    else:
        assert [each.folder for each in plan.traits] == [tmp_path / name for name in folders]


def test_p_values_alone_leave_out_the_tests_that_need_signs(command, small_summary, unsigned, tmp_path):
    arguments = [*summary_run(small_summary, tmp_path, small_summary / "sumstats.tsv.gz", unsigned), "--shards", 2]
    first, again = (command(*arguments, "--method", "artp,pca", "-v").stderr for _ in range(2))
    for log in (first, again):
        assert re.search("left out spca, hiscom, pca for p only: .*direction of effects", log)
    assert "making" not in again and "can be tested" not in again
    assert {path.name for path in tmp_path.glob("p only/[!.]*")} == {*TABLES["set-test"], "shards"}
    assert set(read_result(tmp_path / "p only/set-test.tsv").meta["left_out"]) == {"spca", "hiscom", "pca"}
    assert "left_out" not in read_result(tmp_path / "sumstats/spca.tsv").meta
    methods = {(row["trait"], row["method"]) for row in rows(tmp_path / "report.tsv")}
    assert methods == {("p only", "artp"), *(("sumstats", name) for name in ("spca", "hiscom", "artp", "pca"))}


def test_with_no_test_left_the_run_is_refused(command, small_summary, unsigned, tmp_path):
    done = command(*summary_run(small_summary, tmp_path / "out", unsigned), "--skip", "set-test", code=1)
    assert "no test is left" in done.stderr and not (tmp_path / "out").exists()


def test_jobs_find_out_for_themselves_that_there_are_no_signs(small_summary, unsigned, tmp_path):
    mapping = {"genes": small_summary / "genes.loc", "gmt": [small_summary / "sets.gmt"]}
    plan = Plan(Cohort(small_summary / "panel", sumstats=unsigned), tmp_path, mapping, shards=2)
    Workflow(plan).maps.save([plan.cohort])
    for task in (2, 1, 3, 5, 4, 0):
        run_task(plan, task)
    (result,) = run(plan)
    assert set(result.meta["left_out"]) == {"spca", "hiscom"} and (tmp_path / "report.html").exists()
    assert result.meta["parameters"]["set-test"]["stepwise"]
