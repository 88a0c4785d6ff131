"""`run`: every stage into one folder. A repeat redoes only what is missing or stale."""

import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from pathlib import Path

from gwaspath.inputs.load import load_study
from gwaspath.inputs.map_snps import map_snps
from gwaspath.io.paths import output_folder
from gwaspath.io.results import read_result, write_result
from gwaspath.methods.conditions import known_pathways
from gwaspath.methods.hiscom.stage import hiscom
from gwaspath.methods.sets.stage import set_test
from gwaspath.methods.shards import Shard, gather
from gwaspath.methods.spca.fit_null import fit_null
from gwaspath.methods.spca.stage import spca
from gwaspath.report.stage import build_report, write_report
from gwaspath.result import Result
from gwaspath.runtime import Runtime
from gwaspath.study import Study
from gwaspath.workflow.plan import Plan, digest
from gwaspath.workflow.steps import Step

log = logging.getLogger(__name__)

OUTPUTS = {
    "map-snps": ("map.parquet",),
    "spca": ("spca.parquet", "spca-snps.tsv"),
    "fit-null": ("spca.tsv",),
    "hiscom": ("hiscom.tsv", "hiscom-genes.tsv"),
    "set-test": ("set-test.tsv", "set-test-genes.tsv"),
    "report": ("report.html", "report.tsv"),
}


class Workflow:
    """The steps of a plan."""

    def __init__(self, plan: Plan, runtime: Runtime | None = None) -> None:
        self.plan = plan
        self.runtime = runtime or Runtime()
        self.keys = keys = plan.keys()
        self.steps = {"map-snps": self._tables("map-snps", keys["map-snps"], lambda: [self._map])}
        # hiscom goes first: a wrong --condition or too little --memory should not wait for spca to finish.
        tests = {"hiscom": self._hiscom, "spca": self._whole_spca, "set-test": self._set_test}
        for test, make in tests.items():
            if test in keys:
                self.steps[test] = self._tables(test, keys[test], make)
                if test == "spca":
                    self.steps["fit-null"] = self._tables("fit-null", keys[test], self._fitted)
        self.steps["report"] = Step("report", plan.out_dir, OUTPUTS["report"], digest(keys), self._report)

    def folder(self) -> AbstractContextManager[None]:
        """The output folder, checked."""
        names = [name for step in self.steps.values() for name in step.outputs]
        return output_folder(self.plan.out_dir, names, self.plan.inputs())

    def check_inputs(self) -> None:
        """Read every input and write nothing, so that a bad one leaves no file behind."""
        known_pathways(self.study, self.plan.hiscom.get("condition", ()))

    def shard_steps(self) -> list[Step]:
        """The steps that spca is gathered from; none if it is done in one piece.

        Only spca is split: HisCoM fits all pathways jointly, and every shard of set-test would repeat its
        pass over the genome.
        """
        count = self.plan.shards
        return [
            self._tables(
                f"spca-{index}-of-{count}",
                self.keys["spca"],
                partial(self._spca, Shard(index, count)),
                [f"shards/{table}-{index}-of-{count}.parquet" for table in ("spca", "snps")],
            )
            for index in range(1, count + 1)
            if count > 1
        ]

    def complete(self) -> None:
        """Bring every step up to date. Shards are needed only while what they add up to is not.

        The map is saved after the first test, so that a refusal of an input or an option leaves no file.
        """
        names = list(self.steps)
        for name in (names[1], "map-snps", *names[2:]):
            if name == "spca" and not self.steps[name].is_fresh():
                for part in self.shard_steps():
                    part.update()
            self.steps[name].update()
        unused = [name for step, names in OUTPUTS.items() if step not in self.steps for name in names]
        if left := [name for name in unused if (self.plan.out_dir / name).exists()]:
            log.warning("left from an earlier run, and not in this report: %s", ", ".join(left))
        log.info("the report is %s", self.plan.out_dir / OUTPUTS["report"][0])

    def results(self) -> list[Result]:
        """The finished pathway tables."""
        return [self._read(name) for name in ("fit-null", "hiscom", "set-test") if name in self.steps]

    @cached_property
    def study(self) -> Study:
        """Loaded once for all tests, and not at all when none is stale."""
        return load_study(self._map, self.plan.cohort)

    @cached_property
    def _map(self) -> Result:
        if self.steps["map-snps"].is_fresh():
            return self._read("map-snps")
        return map_snps(self.plan.cohort.bfile, pfile=self.plan.cohort.pfile, **self.plan.map_snps)

    def _read(self, step: str) -> Result:
        return read_result(self.plan.out_dir / OUTPUTS[step][0])

    def _tables(self, name: str, key: str, make: Callable[[], Sequence[Result]], outputs: Sequence[str] = ()) -> Step:
        def write(paths: list[Path]) -> None:
            for result, path in zip(make(), paths, strict=True):
                write_result(result, path)

        return Step(name, self.plan.out_dir, outputs or OUTPUTS[name], key, write)

    def _spca(self, shard: Shard | None) -> list[Result]:
        plan = self.plan
        found = spca(self.study, **plan.spca, seed=plan.seed, shard=shard, snps=True, runtime=self.runtime)
        assert found.snps is not None
        return [found.pathways, found.snps]

    def _whole_spca(self) -> list[Result]:
        parts = [[read_result(step.folder / name) for name in step.outputs] for step in self.shard_steps()]
        return [gather(shards) for shards in zip(*parts, strict=True)] or self._spca(None)

    def _hiscom(self) -> list[Result]:
        found = hiscom(self.study, **self.plan.hiscom, seed=self.plan.seed, runtime=self.runtime)
        return [found.pathways, found.genes]

    def _set_test(self) -> list[Result]:
        found = set_test(self.study, **self.plan.set_test, seed=self.plan.seed, runtime=self.runtime)
        return [found.pathways, found.genes]

    def _fitted(self) -> list[Result]:
        return [fit_null([self._read("spca")])]

    def _report(self, paths: list[Path]) -> None:
        found = build_report(self.results())
        for path in paths:
            write_report(found, path)


def run(plan: Plan, runtime: Runtime | None = None) -> list[Result]:
    """Run the plan on this machine, and return the finished pathway tables."""
    workflow = Workflow(plan, runtime)
    with workflow.folder():
        workflow.complete()
    return workflow.results()
