"""Time gwaspath against PLINK's set test, and rewrite the marked sections of docs/benchmarks.md.

Run it on an idle machine. The parts are
  table    the main jobs and the PLINK yardstick, with peak memory and the arithmetic floor
  threads  one thread against two, and the start-up time
  extra    other traits, designs, methods and inputs
  scale    the main jobs with ten times the samples (6 GB of disk)
"""

import argparse
import multiprocessing
import os
import platform
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from gwaspath.catalogue import SET_METHODS
from tests.benchmarks import arithmetic, workloads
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
# Name: cohort, commands, and the most CPU time allowed, in yardsticks.
MAIN = {
    "`map-snps`": ("wtccc", mapping(), 0.03),
    "`spca --thresholds paper --max-draws 1`, `fit-null`": ("wtccc", job("spca", *PAPER, out="paper.tsv"), 0.4),
    "`spca`, `fit-null`": ("wtccc", job("spca", out="spca.tsv"), 1.5),
    "`set-test`": ("wtccc", job("set-test", out="set-test.tsv"), 0.5),
    "`hiscom`, 186 pathways": ("kare", job("hiscom", out="hiscom.tsv"), 0.3),
    "`hiscom`, 1,400 pathways": ("wtccc", job("hiscom", out="hiscom.tsv"), 1.5),
}
YARDSTICK = (
    "plink1.9 --bfile cohort --extract plink.snps --set plink.set --assoc set-test mperm=1000 --threads 1 --seed 1"
)


def aside(function, *arguments):
    """Call `function` in a process of its own, since this one's size would count in later peaks."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    name = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    return f"{name}, {os.cpu_count()} cores, Python {platform.python_version()}"


class Bench:
    def __init__(self, shared, work, seed, trial):
        self.shared, self.work, self.seed, self.trial = shared, work, seed, trial
        self.samples = 400 if trial else 4701
        self.folder, self.main = cache(self._folder), cache(self._main)

    def _folder(self, preset, times=1):
        options = ["--seed", self.seed] + ["--snps", 40_000, "--sets", 110, "--planted", 1] * self.trial
        if self.trial or times > 1:
            options += ["--samples", self.samples * times]
        name = "-".join(str(word).lstrip("-") for word in [preset, *options])
        folder = workloads.make_cohort(self.shared, preset, self.work / name, list(map(str, options)))
        measure(mapping(), folder)
        return folder

    def time(self, name, commands, folder):
        cost = measure(commands, folder)
        print(f"{name}: {cost.cpu:.1f} CPU s, {cost.wall:.1f} s, {cost.peak:.2f} GB", file=sys.stderr)
        return cost

    def _main(self, name):
        preset, commands, _ = MAIN[name]
        return self.time(name, commands, self.folder(preset))

    def warm_up(self):
        """Numba compiles on first use, and caches the code: users pay that once, so it is not timed."""
        with tempfile.TemporaryDirectory() as out:
            for trait, more in {"BT": [], "QT": [*PAPER[:2], "--method", ",".join(SET_METHODS)]}.items():
                inputs = [*cohort(EXAMPLE, trait), *sources(EXAMPLE)]
                measure([[*GWASPATH, "run", *inputs, "--out-dir", trait, *more]], out)

    def table(self):
        costs = {name: self.main(name) for name in MAIN}
        aside(workloads.write_plink_sets, self.folder("wtccc"))
        yardstick, rate = (
            self.time("PLINK", [YARDSTICK.split()], self.folder("wtccc")),
            aside(arithmetic.product_rate),
        )
        rows = [
            ["PLINK 1.9 set test, no covariates", "wtccc", f"{yardstick.cpu:.1f}", 1, "", f"{yardstick.peak:.2f}", ""]
        ]
        for name, (preset, commands, limit) in MAIN.items():
            folder, cost, out = self.folder(preset), costs[name], commands[-1][-1]
            floor = ""
            if out != "map.parquet":
                floor = f"{aside(arithmetic.operations, folder / 'map.parquet', folder / out) / rate:.1f}"
            ratio = cost.cpu / yardstick.cpu
            verdict = f"{limit}" + " (missed)" * (ratio > limit)
            rows.append([name, preset, f"{cost.cpu:.1f}", f"{ratio:.3f}", verdict, f"{cost.peak:.2f}", floor])
        header = ["Job", "Cohort", "CPU s", "Yardsticks", "Limit", "Peak GB", "Floor, s"]
        return (
            f"{table(header, rows)}\n\nThe floor is the time that the products with the samples would take "
            f"at this machine's measured {rate / 1e9:.0f} GFLOP/s in float32: each score once and, for "
            "`spca`, each LD entry once."
        )

    def threads(self):
        rows = []
        for stage in ("spca", "hiscom", "set-test"):
            one, two = (
                self.time(f"{stage}, {n} threads", job(stage, threads=n)[:1], self.folder("wtccc")) for n in (1, 2)
            )
            figures = one.wall, one.cpu / one.wall, two.wall, one.wall / two.wall
            rows.append([f"`{stage}`", *(f"{figure:.2f}" for figure in figures)])
        start = statistics.median(measure([[*GWASPATH, "--help"]], HERE).wall for _ in range(11))
        header = ["On wtccc", "One thread, s", "Cores that it used", "Two threads, s", "Speed-up"]
        return f"{table(header, rows)}\n\n`gwaspath --help` takes {start:.3f} s, the median of 11."

    def extra(self):
        wtccc, kare = self.folder("wtccc"), self.folder("kare")
        for name in ("`spca`, `fit-null`", "`set-test`", "`hiscom`, 1,400 pathways"):
            self.main(name)
        workloads.write_pairs(wtccc)
        workloads.write_gtf(wtccc, transcripts=1 if self.trial else 14)
        go = ["--genes", "genes.loc", "--gmt", self.shared / "data/gmt/GO_BP.orgHs3.16.entrez.gmt.gz"]
        go += ["--max-genes", 6] * self.trial
        matched, tests = ["--strata", "PAIR"], ("spca", "hiscom", "set-test")
        gtf = mapping("--genes", "genes.gtf.gz", "--gmt", "sets.gmt", out="gtf.parquet")
        jobs = [
            *((f"`{stage}`, quantitative trait", job(stage, trait="QT"), wtccc) for stage in tests),
            *((f"`{stage}`, matched pairs", job(stage, *matched, covar="pairs.tsv"), wtccc) for stage in tests),
            ("`hiscom --stepwise`, quantitative trait, on kare", job("hiscom", "--stepwise", trait="QT"), kare),
            *((f"`set-test --method {name}`", job("set-test", "--method", name), wtccc) for name in SET_METHODS),
            ("`map-snps`, 9,373 GO sets", mapping(*go, out="go.parquet"), wtccc),
            *((f"`{stage}`, GO sets", job(stage, map="go.parquet"), wtccc) for stage in tests),
            ("`map-snps`, a gzipped GTF of 2.6 million lines", gtf, wtccc),
            ("`report`, three results", [[*GWASPATH, "report", *(f"{t}.tsv" for t in tests), "-o", "r.html"]], wtccc),
        ]
        with tempfile.TemporaryDirectory() as out:
            example = [*GWASPATH, "run", *cohort(EXAMPLE), *sources(EXAMPLE), "--threads", 1, "--out-dir", "."]
            costs = {job[0]: self.time(*job) for job in [*jobs, ("`run`, on the example", [example], out)]}
        rows = [[name, f"{cost.cpu:.1f}", f"{cost.peak:.2f}"] for name, cost in costs.items()]
        return table(["Job, on wtccc unless stated", "CPU s", "Peak GB"], rows)

    def scale(self):
        rows = []
        for name, (preset, commands, _) in MAIN.items():
            if preset == "wtccc":
                limited = [[*words, "--memory", "4G"] if "--threads" in words else words for words in commands]
                base, large = self.main(name), self.time(f"{name}, large", limited, self.folder(preset, 10))
                rows.append(
                    [name, f"{base.cpu:.1f}", f"{large.cpu:.1f}", f"{large.cpu / base.cpu:.1f}", f"{large.peak:.2f}"]
                )
        sizes = [f"CPU s, {self.samples * times:,} samples" for times in (1, 10)]
        return table(["Job", *sizes, "Ratio", "Peak GB, with `--memory 4G`"], rows)


def main():
    parts = ["table", "threads", "extra", "scale"]
    parser = argparse.ArgumentParser(
        "python -m tests.benchmarks", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seed", type=int, default=1, help="of the cohorts")
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="where the cohorts are kept")
    parser.add_argument("--trial", action="store_true", help="tiny cohorts, to check the commands; only prints")
    options = parser.parse_args()
    if not os.environ.get("GWASPATH_SHARED"):
        parser.error("set GWASPATH_SHARED to the folder with tools/make_workload.py and the public data")
    bench = Bench(Path(os.environ["GWASPATH_SHARED"]).resolve(), options.work.resolve(), options.seed, options.trial)
    bench.warm_up()
    for part in options.parts:
        command = f'make bench BENCH_ARGS="--parts {part} --seed {options.seed}"'
        text = f"{getattr(bench, part)()}\n\nMeasured by `{command}` on {machine()}."
        if options.trial:
            print(text)
        else:
            publish(part, text, page="benchmarks.md")


if __name__ == "__main__":
    main()
