"""Time gwaspath against PLINK's set test, and rewrite the marked sections of docs/benchmarks.md.

Run it on an idle machine. The parts are
  table    every job that has a limit, in PLINK yardsticks, with peak memory (12 GB to make the dense input)
  scale    each test with ten times the samples, and a run of 200,000 people (9 GB of disk)
  small    the example, through the command line and through Python, against version 0.1.0
  threads  one thread against two
"""

import argparse
import compileall
import multiprocessing
import os
import platform
import shutil
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from tests.benchmarks import workloads
from tests.benchmarks.measure import measure
from tests.commands import GWASPATH, cohort, sources
from tests.validation.harness import publish, table

HERE = Path()
EXAMPLE = Path(__file__).resolve().parents[2] / "example_data"


def mapping(*inputs, out="map.parquet"):
    return [[*GWASPATH, "map-snps", "--bfile", "cohort", *(inputs or sources(HERE)), "-o", out]]


def job(stage, *options, trait="BT", covar="covar.tsv", out="other.tsv", map="map.parquet", threads=1):
    """The commands from a map to p-values."""
    test = [*GWASPATH, stage, map, *cohort(HERE, trait, covar), "--threads", threads, *options]
    if stage != "spca":
        return [[*test, "-o", out]]
    return [[*test, "-o", "draws.parquet"], [*GWASPATH, "fit-null", "draws.parquet", "-o", out]]


PAPER = ["--thresholds", "paper", "--max-draws", 1]
COMPETITIVE = ["--method", "competitive"]
SUMMARY = ["--bfile", "panel", "--sumstats", "trait1.tsv", "--threads", 1]
COMPARING_SUMMARY = [
    [*GWASPATH, "map-snps", "--bfile", "panel", *sources(HERE), "-o", "map.parquet"],
    [*GWASPATH, "set-test", "map.parquet", *SUMMARY, *COMPETITIVE, "-o", "other.tsv"],
]
WHOLE_RUN = [["rm", "-rf", "results"], [*GWASPATH, "run", *SUMMARY, *sources(HERE), "--out-dir", "results"]]
# Name: input, commands, and the limit and the aim for its CPU time, in yardsticks.
MAIN = {
    "`map-snps` and `competitive`, null trait": ("null", COMPARING_SUMMARY, 0.2, 0.1),
    "`map-snps` and `competitive`, polygenic trait": ("mid", COMPARING_SUMMARY, 0.2, 0.1),
    "`run`, polygenic trait": ("mid", WHOLE_RUN, 2, 0.7),
    "`run`, 8 million variants": ("dense", WHOLE_RUN, 5, 2),
    "`map-snps`": ("wtccc", mapping(), 0.03, None),
    "`map-snps` and `competitive`": ("wtccc", mapping() + job("set-test", *COMPETITIVE), 0.15, 0.08),
    "`spca`": ("wtccc", job("spca", out="spca.tsv"), 0.6, 0.3),
    "`spca`, quantitative trait": ("wtccc", job("spca", trait="QT"), 0.6, 0.3),
    "`spca`, 9,373 GO sets": ("go", job("spca", map="go.parquet"), 1.5, 0.7),
    "`spca --thresholds paper --max-draws 1`": ("wtccc", job("spca", *PAPER), 0.4, None),
    "`set-test`": ("wtccc", job("set-test"), 0.5, None),
    "`hiscom`": ("wtccc", job("hiscom"), 1.5, None),
    "`hiscom`, 186 pathways": ("kare", job("hiscom"), 0.3, None),
}
TESTS = ("`spca`", "`set-test`", "`hiscom`")
API = """
import gwaspath, sys
folder = sys.argv[1]
cohort = gwaspath.Cohort([f"{folder}/cohort"], f"{folder}/pheno.tsv", "BT", f"{folder}/covar.tsv")
plan = gwaspath.Plan(cohort, "api", {"genes": f"{folder}/genes.loc", "gmt": [f"{folder}/sets.gmt"]})
gwaspath.run(plan, gwaspath.Runtime(threads=1))
"""
RELEASE, RELEASED = "5642615", ["env", "PYTHONPATH=release"]
YARDSTICK = (
    "plink1.9 --bfile cohort --extract plink.snps --set plink.set --assoc set-test mperm=1000 --threads 1 --seed 1"
)


def aside(function, *arguments):
    """Call `function` in a process of its own, since this one's size would count in later peaks."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def unpack_release(folder):
    """Version 0.1.0's package, from the repository's history."""
    archive = folder.with_suffix(".zip")
    measure([["git", "archive", "-o", archive, RELEASE, "gwaspath"]], EXAMPLE.parent)
    shutil.unpack_archive(archive, folder)
    compileall.compile_dir(folder, quiet=1)


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    name = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    return f"{name}, {os.cpu_count()} cores, Python {platform.python_version()}"


def within(value, limit, digits=3):
    return f"{value:.{digits}f}" + " (over the limit)" * (value > limit)


class Bench:
    def __init__(self, shared, work, seed):
        self.shared, self.work, self.seed = shared, work, seed
        self.folder, self.main = cache(self._folder), cache(self._main)

    def _folder(self, kind, *options):
        if kind == "go":
            go = self.shared / "data/gmt/GO_BP.orgHs3.16.entrez.gmt.gz"
            measure(mapping("--genes", "genes.loc", "--gmt", go, out="go.parquet"), self.folder("wtccc"))
            return self.folder("wtccc")
        kind, *options = {"mid": ["mid", "--traits", 2], "dense": ["mid", "--density", 10]}.get(kind, [kind, *options])
        options = list(map(str, ["--seed", self.seed, *options]))
        folder = self.work / "-".join(word.lstrip("-") for word in [kind, *options])
        if kind in ("null", "mid"):
            return workloads.make_summary(self.shared, kind, folder, options)
        measure(mapping(), workloads.make_cohort(self.shared, kind, folder, options))
        return folder

    def time(self, name, commands, folder):
        cost = measure(commands, folder)
        print(f"{name}: {cost.cpu:.1f} CPU s, {cost.wall:.1f} s, {cost.peak:.2f} GB", file=sys.stderr)
        return cost

    def _main(self, name):
        return self.time(name, MAIN[name][1], self.folder(MAIN[name][0]))

    def warm_up(self):
        """Pip compiles the source, and Numba its kernels on first use: users pay that once, so it is not timed."""
        compileall.compile_dir(EXAMPLE.parent / "gwaspath", quiet=1)
        summary = ["--bfile", EXAMPLE / "panel", "--sumstats", EXAMPLE / "sumstats.tsv.gz"]
        with tempfile.TemporaryDirectory() as out:
            for number, inputs in enumerate([cohort(EXAMPLE), [*cohort(EXAMPLE, "QT"), *PAPER[:2]], summary]):
                measure([[*GWASPATH, "run", *inputs, *sources(EXAMPLE), "--out-dir", number]], out)

    def table(self):
        costs = {name: self.main(name) for name in MAIN}
        aside(workloads.write_plink_sets, self.folder("wtccc"))
        plink = self.time("PLINK", [YARDSTICK.split()], self.folder("wtccc"))
        rows = [["PLINK 1.9 set test", "wtccc", f"{plink.cpu:.1f}", 1, "", "", f"{plink.peak:.2f}"]]
        for name, (kind, _, limit, aim) in MAIN.items():
            cost = costs[name]
            figures = f"{cost.cpu:.1f}", within(cost.cpu / plink.cpu, limit), limit, aim or "", f"{cost.peak:.2f}"
            rows.append([name, kind.replace("go", "wtccc"), *figures])
        one, (clear, run) = costs["`run`, polygenic trait"], WHOLE_RUN
        two = self.time("two traits", [clear, [*run, "--sumstats", "trait2.tsv"]], self.folder("mid"))
        return (
            f"{table(['Job', 'Input', 'CPU s', 'Yardsticks', 'Limit', 'Aim', 'Peak GB'], rows)}\n\nA second trait in "
            f"the same `run` on mid adds {within(two.cpu / one.cpu - 1, 0.8, 2)} of the first's time, against a limit "
            "of 0.8 and an aim of 0.4."
        )

    def scale(self):
        rows = []
        for name in TESTS:
            base, large = (
                self.main(name),
                self.time(f"{name}, large", MAIN[name][1], self.folder("wtccc", "--samples", 47_010)),
            )
            rows.append(
                [name, f"{base.cpu:.1f}", f"{large.cpu:.1f}", within(large.cpu / base.cpu, 3, 1), f"{large.peak:.2f}"]
            )
        run = [WHOLE_RUN[0], [*GWASPATH, "run", *cohort(HERE), *sources(HERE), "--threads", 1, "--out-dir", "results"]]
        biobank = self.time("200,000", run, self.folder("wtccc", "--samples", 200_000, "--snps", 30_000))
        return (
            table(
                ["On wtccc", "CPU s, 4,701 people", "CPU s, 47,010 people", "Ratio (limit 3, aim 2)", "Peak GB"], rows
            )
            + f"\n\n`run` on 200,000 people and 30,000 SNPs takes {biobank.cpu:.0f} CPU s and {biobank.peak:.2f} GB."
        )

    def small(self):
        jobs = {
            "`gwaspath --help`": [*GWASPATH, "--help"],
            "`gwaspath run`, on the example": [
                *GWASPATH,
                "run",
                *cohort(EXAMPLE),
                *sources(EXAMPLE),
                "--threads",
                1,
                "--out-dir",
                "cli",
            ],
            "`gwaspath.run`, in Python": [sys.executable, "-c", API, EXAMPLE],
        }
        rows = []
        with tempfile.TemporaryDirectory() as out:
            unpack_release(Path(out, "release"))
            for name, command in jobs.items():
                versions = [[["rm", "-rf", "cli", "api"], [*env, *command]] for env in ([], RELEASED)]
                # The first turn compiles the release's kernels.
                now, then = zip(*([measure(each, out) for each in versions] for _ in range(6)), strict=True)
                seconds = [statistics.median(cost.cpu for cost in costs[1:]) for costs in (now, then)]
                figures = *seconds, seconds[0] / seconds[1], now[-1].peak
                rows.append([name, *(f"{figure:.2f}" for figure in figures)])
        return table(["Job", "CPU s, the median of 5", "Version 0.1.0", "Ratio", "Peak GB"], rows)

    def threads(self):
        rows = []
        for stage in ("spca", "hiscom", "set-test"):
            one, two = (
                self.time(f"{stage}, {n} threads", job(stage, threads=n)[:1], self.folder("wtccc")) for n in (1, 2)
            )
            rows.append([f"`{stage}`", *(f"{figure:.2f}" for figure in (one.wall, two.wall, one.wall / two.wall))])
        return table(["On wtccc", "One thread, s", "Two threads, s", "Speed-up"], rows)


def main():
    parts = ["table", "scale", "small", "threads"]
    parser = argparse.ArgumentParser(
        "python -m tests.benchmarks", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seed", type=int, default=1, help="of the cohorts")
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="where the cohorts are kept")
    options = parser.parse_args()
    if not os.environ.get("GWASPATH_SHARED"):
        parser.error("set GWASPATH_SHARED to the folder with tools/make_workload.py and the public data")
    bench = Bench(Path(os.environ["GWASPATH_SHARED"]).resolve(), options.work.resolve(), options.seed)
    bench.warm_up()
    for part in options.parts:
        command = f'make bench BENCH_ARGS="--parts {part} --seed {options.seed}"'
        text = f"{getattr(bench, part)()}\n\nMeasured by `{command}` on {machine()}."
        publish(part, text, page="benchmarks.md")


if __name__ == "__main__":
    main()
