"""Time gwaspath against PLINK's set test, and rewrite the marked sections of docs/benchmarks.md.

Run it on an idle machine. Limits, aims and the ratios to earlier releases go to standard error. The parts are
  findings the jobs that give findings with the built-in sets, in PLINK yardsticks (12 GB to make the dense input)
  many     hundreds of traits from loci and gene results (25 MB of disk for each)
  table    the stages and runs that have a limit on 1,400 sets, in the same way as findings
  second   a second trait in a run of every method
  scale    each test with ten times the samples, and a run of 200,000 people (9 GB of disk)
  small    the example, through the command line and through Python, beside the earlier releases
  threads  one thread against two
"""

import argparse
import compileall
import multiprocessing
import os
import platform
import re
import shlex
import shutil
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path

from tests.benchmarks import jobs, workloads
from tests.benchmarks.jobs import HERE, PAPER, STAGES, mapping, stage
from tests.benchmarks.measure import measure
from tests.commands import GWASPATH, cohort, sources
from tests.validation.harness import publish, table

EXAMPLE = Path(__file__).resolve().parents[2] / "example_data"
TESTS = ("`spca`", "`set-test`", "`hiscom`")
API = """
import gwaspath, sys
folder = sys.argv[1]
cohort = gwaspath.Cohort([f"{folder}/cohort"], f"{folder}/pheno.tsv", "BT", f"{folder}/covar.tsv")
plan = gwaspath.Plan(cohort, "api", {"genes": f"{folder}/genes.loc", "gmt": [f"{folder}/sets.gmt"]})
gwaspath.run(plan, gwaspath.Runtime(threads=1))
"""
RELEASES = ("5642615", "8953841")


def aside(function, *arguments):
    """Call `function` in a process of its own, since this one's size would count in later peaks."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def unpack_release(commit, folder):
    """An earlier package, from the repository's history."""
    archive = folder.with_suffix(".zip")
    measure([["git", "archive", "-o", archive, commit, "gwaspath"]], EXAMPLE.parent)
    shutil.unpack_archive(archive, folder)
    compileall.compile_dir(folder, quiet=1)


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    name = next((line.partition(": ")[2] for line in lines if line.startswith("model name")), platform.machine())
    return f"{name}, {os.cpu_count()} cores, Python {platform.python_version()}"


def judged(name, value, limit, aim=None, digits=3):
    """A figure as text. How it stands to its limit and aim is for developers, and goes to standard error."""
    verdict = f"OVER its limit of {limit}" if value > limit else f"limit {limit}" + (f", aim {aim}" if aim else "")
    print(f"{name}: {value:.{digits}f} ({verdict})", file=sys.stderr)
    return f"{value:.{digits}f}"


def megabytes(path):
    return sum(each.stat().st_size for each in (path, *path.rglob("*")) if each.is_file()) / 1e6


class Bench:
    def __init__(self, shared, options):
        self.shared, self.work, self.seed, self.options = shared, options.work.resolve(), options.seed, options
        self.folder, self.main, self.yardstick = cache(self._folder), cache(self._main), cache(self._yardstick)

    def _folder(self, kind, *options):
        if kind == "LDL":
            return workloads.link_traits(self.shared, self.work / "real", self.options.many)
        if kind == "go":
            go = self.shared / "data/gmt/GO_BP.orgHs3.16.entrez.gmt.gz"
            measure(mapping("--genes", "genes.loc", "--gmt", go, out="go.parquet"), self.folder("wtccc"))
            return self.folder("wtccc")
        summaries = {"mid": ["--traits", 2], "traits": ["--traits", self.options.traits], "dense": ["--density", 10]}
        kind, options = ("mid", summaries[kind]) if kind in summaries else (kind, options)
        options = list(map(str, ["--seed", self.seed, *options]))
        folder = self.work / "-".join(word.lstrip("-") for word in [kind, *options])
        if kind in ("null", "mid"):
            return workloads.make_summary(self.shared, kind, folder, options)
        measure(mapping(), workloads.make_cohort(self.shared, kind, folder, options))
        return folder

    def time(self, name, commands, folder, until=None):
        cost = measure(commands, folder, until and folder / until)
        print(f"{name}: {cost.cpu:.1f} CPU s, {cost.wall:.1f} s, {cost.peak:.2f} GB", file=sys.stderr)
        return cost

    def _main(self, name):
        job = (jobs.FINDINGS | STAGES)[name]
        first = self.time(name, job.commands, self.folder(job.input), job.until)
        if not job.further:
            return first
        more = [f"--sumstats=trait{number}.tsv" for number in range(2, self.options.traits + 1)]
        every = self.time(f"{name}, all", [*job.commands[:-1], [*job.commands[-1], *more]], self.folder(job.input))
        return every._replace(cpu=(every.cpu - first.cpu) / len(more))

    def _yardstick(self):
        """PLINK's CPU seconds, on the pathways that `spca` tests."""
        if self.options.yardstick:
            return self.options.yardstick
        self.main("`spca`")
        aside(workloads.write_plink_sets, self.folder("wtccc"))
        return self.time("PLINK", [jobs.YARDSTICK.split()], self.folder("wtccc")).cpu

    def _chosen(self, names):
        return [name for name in names if re.search(self.options.rows, name)]

    def _timed(self, listed, disk=False):
        """A table of the chosen ones among some jobs; with `disk`, also of what a lone trait's whole run leaves."""
        rows = []
        for name in self._chosen(listed):
            job, cost = listed[name], self.main(name)
            figures = f"{cost.cpu:.1f}", judged(name, cost.cpu / self.yardstick(), job.limit, job.aim)
            rows.append([name, job.input.replace("go", "wtccc"), *figures, f"{cost.peak:.2f}"])
            if disk:
                left = 0 if job.until or job.further else megabytes(self.folder(job.input) / "results")
                rows[-1].append(judged(f"{name}, MB", left, jobs.FOLDER_LIMIT, digits=0) if left else "")
        return table(["Job", "Input", "CPU s", "Yardsticks", "Peak GB", *["MB left"] * disk], rows)

    def warm_up(self):
        """Python compiles the source, and Numba its kernels, on first use: users pay that once, so it is not timed."""
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        compileall.compile_dir(EXAMPLE.parent / "gwaspath", quiet=1)
        summary = ["--bfile", EXAMPLE / "panel", "--sumstats", EXAMPLE / "sumstats.tsv.gz"]
        with tempfile.TemporaryDirectory() as out:
            for number, inputs in enumerate([cohort(EXAMPLE), [*cohort(EXAMPLE, "QT"), *PAPER[:2]], summary]):
                measure([[*GWASPATH, "run", *inputs, *sources(EXAMPLE), "--out-dir", number]], out)

    def findings(self):
        return self._timed(jobs.FINDINGS, disk=True)

    def table(self):
        return self._timed(STAGES)

    def second(self):
        one, (clear, run) = self.main("`run`, polygenic trait"), jobs.WHOLE_RUN
        two = self.time("two traits", [clear, [*run, "--sumstats", "trait2.tsv"]], self.folder("mid"))
        share = judged("A second trait", two.cpu / one.cpu - 1, *jobs.SECOND_TRAIT, digits=2)
        return f"A second trait in the same `run` on mid adds {share} of the first's time."

    def many(self):
        folder, count = self.folder("LDL"), self.options.many
        commands = jobs.run("--traits", "traits.tsv")
        cost, again = self.time("many", commands, folder), self.time("again", commands[1:], folder)
        ends = sorted(path.stat().st_mtime for path in folder.glob("results/*/report.html"))
        # Whole turns of the real traits, since some take longer than others.
        turn = min(len(list(folder.glob("*.leads.*"))), count - 1)
        figures = cost.cpu / count, (ends[turn] - ends[0]) / turn, (ends[-1] - ends[-1 - turn]) / turn, cost.peak
        overview = judged("The overview, MB", megabytes(folder / "results/report.html"), jobs.OVERVIEW_LIMIT, digits=2)
        names = [
            "CPU s each",
            f"Seconds each, first {turn}",
            f"Last {turn}",
            "Peak GB",
            "Overview MB",
            "A repeat, CPU s",
        ]
        return table(["Traits", *names], [[count, *(f"{each:.2f}" for each in figures), overview, f"{again.cpu:.0f}"]])

    def scale(self):
        rows = []
        for name in TESTS:
            base = self.main(name)
            large = self.time(f"{name}, large", STAGES[name].commands, self.folder("wtccc", "--samples", 47_010))
            ratio = judged(f"{name}, ten times the people", large.cpu / base.cpu, *jobs.MORE_PEOPLE, digits=1)
            rows.append([name, f"{base.cpu:.1f}", f"{large.cpu:.1f}", ratio, f"{large.peak:.2f}"])
        run = jobs.run(*cohort(HERE), *sources(HERE))
        biobank = self.time("200,000", run, self.folder("wtccc", "--samples", 200_000, "--snps", 30_000))
        return (
            table(["On wtccc", "CPU s, 4,701 people", "CPU s, 47,010 people", "Ratio", "Peak GB"], rows)
            + f"\n\n`run` on 200,000 people and 30,000 SNPs takes {biobank.cpu:.0f} CPU s and {biobank.peak:.2f} GB."
        )

    def small(self):
        commands = {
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
            for commit in RELEASES:
                unpack_release(commit, Path(out, commit))
            envs = [[], *(["env", f"PYTHONPATH={commit}"] for commit in RELEASES)]
            for name, command in commands.items():
                versions = [[["rm", "-rf", "cli", "api"], [*env, *command]] for env in envs]
                # The first turn compiles the earlier versions' kernels.
                turns = list(zip(*([measure(each, out) for each in versions] for _ in range(6)), strict=True))
                now, *then = (statistics.median(cost.cpu for cost in costs[1:]) for costs in turns)
                for commit, seconds in zip(RELEASES, then, strict=True):
                    judged(f"{name}, over {commit}", now / seconds, 1, digits=2)
                rows.append([name, f"{now:.2f}", f"{turns[0][-1].peak:.2f}"])
        return table(["Job", "CPU s, the median of 5", "Peak GB"], rows)

    def threads(self):
        rows = []
        for name in ("spca", "hiscom", "set-test"):
            one, two = (
                self.time(f"{name}, {n} threads", stage(name, threads=n)[:1], self.folder("wtccc")) for n in (1, 2)
            )
            rows.append([f"`{name}`", *(f"{figure:.2f}" for figure in (one.wall, two.wall, one.wall / two.wall))])
        return table(["On wtccc", "One thread, s", "Two threads, s", "Speed-up"], rows)


def main():
    parts = ["findings", "many", "table", "second", "scale", "small", "threads"]
    parser = argparse.ArgumentParser(
        "python -m tests.benchmarks", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--seed", type=int, default=1, help="of the cohorts")
    parser.add_argument("--work", type=Path, default=Path("build/bench"), help="where the cohorts are kept")
    parser.add_argument("--rows", default="", help="a pattern: time only these jobs of findings and table")
    parser.add_argument("--yardstick", type=float, help="PLINK's CPU seconds here, if they are known")
    parser.add_argument("--traits", type=int, default=50, help="for the cost of each further trait")
    parser.add_argument("--many", type=int, default=500, help="the traits of that part")
    options = parser.parse_args()
    if not os.environ.get("GWASPATH_SHARED"):
        parser.error("set GWASPATH_SHARED to the folder with tools/make_workload.py and the public data")
    bench = Bench(Path(os.environ["GWASPATH_SHARED"]).resolve(), options)
    bench.warm_up()
    for part in options.parts:
        words = ["--parts", part, "--seed", str(options.seed)]
        for name in ("rows", "yardstick", "traits", "many"):
            if getattr(options, name) != parser.get_default(name):
                words += [f"--{name}", str(getattr(options, name))]
        text, note = getattr(bench, part)(), f'`make bench BENCH_ARGS="{shlex.join(words)}"` on {machine()}.'
        if part in ("findings", "table"):
            # Rows that were not chosen keep their figures.
            publish(part, text, merge=bool(options.rows))
            note = f"Last measured by {note} The yardstick was {bench.yardstick():.1f} CPU s."
            publish(f"{part}-how", note)
        else:
            publish(part, f"{text}\n\nMeasured by {note}")


if __name__ == "__main__":
    main()
