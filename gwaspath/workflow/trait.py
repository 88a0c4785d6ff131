"""The steps of one trait in a run: its studies, its tests and their shards."""

import logging
import shutil
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from gwaspath import defaults
from gwaspath.compute.cache import digest
from gwaspath.errors import InputError
from gwaspath.io.evidence.magma import write_magma
from gwaspath.io.files.atomic import atomic_outputs
from gwaspath.io.results.formats import read_result
from gwaspath.methods.conditions import known_pathways, too_few_genes
from gwaspath.methods.finish import finish
from gwaspath.methods.set_test.found import SetTestOutput
from gwaspath.methods.set_test.stage import set_test
from gwaspath.methods.shards import Shard, gather
from gwaspath.methods.signs import NO_SIGNS
from gwaspath.model.catalogue import METHODS
from gwaspath.model.gene_study import GeneStudy
from gwaspath.model.inputs import GeneResults
from gwaspath.model.result import Result, all_warnings
from gwaspath.model.study import Study
from gwaspath.report.many.summary import SUMMARY
from gwaspath.report.text import listed
from gwaspath.workflow.abridge import abridged
from gwaspath.workflow.claims import Claims
from gwaspath.workflow.keys import Stamp, trait_keys
from gwaspath.workflow.layout import MAGMA, MAGMA_FILES, REPORT, TABLES
from gwaspath.workflow.maps import Maps
from gwaspath.workflow.plan import Plan, PlannedTrait
from gwaspath.workflow.reports import page_writer
from gwaspath.workflow.sharing import Runtimes
from gwaspath.workflow.steps import RECORDS, Step, Writer, read_record, recorded_files, table_writer, write_record
from gwaspath.workflow.studies import load_studies, named, reproducible

log = logging.getLogger(__name__)

NO_LD = "it needs genotypes or a panel"
# The tests that shards divide, each with what joins one of its tables. HisCoM fits all pathways jointly.
_JOINS: dict[str, Callable[[Sequence[Result]], Result]] = {"spca": gather, "set-test": lambda parts: finish(parts)[0]}


class TraitSteps:
    """One of a plan's traits. No file is read until it is needed, since a job on a cluster has only one trait.

    `others` has the run's traits by name.
    """

    def __init__(
        self,
        plan: Plan,
        planned: PlannedTrait,
        runtimes: Runtimes,
        stamp: Stamp,
        maps: Maps,
        others: Mapping[str | None, "TraitSteps"],
    ) -> None:
        self._plan, self._runtimes, self._stamp, self._maps, self._others = plan, runtimes, stamp, maps, others
        self.planned, self.name, self.folder = planned, planned.name, planned.folder
        self._studies: list[Study | GeneStudy] = []
        self.early: SetTestOutput | None = None
        # What the early pass over a lone study leaves for the whole `set-test`, as in `Runtime.shared`.
        self._scanned: dict[Hashable, Any] | None = None

    @cached_property
    def keys(self) -> dict[str, str]:
        """As `trait_keys`."""
        return trait_keys(self._plan, self.planned, self._stamp)

    @cached_property
    def claims(self) -> Claims:
        """Its claim on its folder."""
        return Claims(self.folder, self.planned.cohorts, self._stamp)

    @cached_property
    def given(self) -> list["TraitSteps"]:
        """The traits that its competitive test is conditioned on."""
        names = self._plan.keywords("set-test", self.planned).get("condition", ())
        return [self._others[name] for name in self._plan.given_traits if name in names]

    def load(self) -> list[Study | GeneStudy]:
        """The studies, which are loaded once for all tests, and not at all when none is stale."""
        if not self._studies:
            plan, planned = self._plan, self.planned
            # A study that is also tested alone is corrected for confounding once.
            folders = {each.cohorts[0]: each.folder for each in plan.traits if each.part} if self.name else {}
            studies = load_studies(
                planned.studies,
                plan.map_snps,
                self._runtimes.for_loading(planned.cohorts),
                self._maps.of,
                lambda cohort: folders.get(cohort, self.folder) / RECORDS / "cache",
            )
            if len(studies) == 1:
                studies = [named(studies[0], self.name)]
                if not plan.overwrite:
                    self.claims.check_loaded(planned.cohorts[0], studies[0].meta)
            if isinstance(study := studies[0], Study) and planned.has_ld:
                self._pathway_conditions(study)
                # A repeat, and the job that gathers, must know which tests to expect without loading it again.
                write_record(self.folder, "study", key=self.keys["study"], signed=study.signed)
            self._studies = [
                named(each, None, left_out=self.left_out()) if self.left_out() else each for each in studies
            ]
        return self._studies

    def unload(self) -> None:
        """Free the studies' memory for the next trait."""
        self._studies, self._scanned = [], None

    def left_out(self) -> dict[str, str]:
        """The methods that this trait cannot have, with the reason. Whether it has signs is known once it is loaded."""
        planned, ours = self.planned, self._plan.set_methods(self.planned)
        if not any(cohort.has_genotypes for cohort in planned.cohorts):
            asked = self._plan.set_test.get("methods") or defaults.DEFAULT_SET_METHODS
            return {name: NO_LD for name in ("spca", "hiscom", *asked) if name not in ours}
        if read_record(self.folder, "study") != {"key": self.keys["study"], "signed": False}:
            return {}
        return {name: NO_SIGNS for name in ("spca", "hiscom", *ours) if METHODS[name].signs}

    def warn_of_left_out(self) -> None:
        """Say why methods that were asked for do not run. `Workflow` says it once for all that have no LD."""
        unsigned = [name for name, why in self.left_out().items() if why == NO_SIGNS]
        if names := [name for name in unsigned if METHODS[name].command not in self._plan.skip]:
            log.warning("left out %s%s: %s", ", ".join(names), f" for {self.name}" if self.name else "", NO_SIGNS)

    def _set_methods(self) -> list[str]:
        return [name for name in self._plan.set_methods(self.planned) if name not in self.left_out()]

    def tests(self) -> list[str]:
        """The tests to run. The findings come first, and too little --memory for hiscom should not wait for spca."""
        out = {*self._plan.skip, *self.left_out(), *([] if self._set_methods() else ["set-test"])}
        possible = ("set-test", "hiscom", "spca") if self.planned.has_ld else ("set-test",)
        return [test for test in possible if test not in out]

    def require_a_test(self) -> None:
        """Refuse a trait that would get no result."""
        if not self.tests() and not self.planned.part:
            if self.planned.has_ld:
                raise InputError(f"no test is left to run: {NO_SIGNS}. set-test's default methods need none")
            why = (
                "only that combines studies"
                if len(self.planned.studies) > 1
                else "the others need genotypes or a panel"
            )
            raise InputError(f"no test is left to run: keep set-test's competitive method, since {why}")

    def pieces(self) -> list[tuple[str, Shard | None]]:
        """The work that can be done side by side: each test, whole or as its shards."""
        if not self.planned.has_ld:
            return [("set-test", None)]
        count = self._plan.shards
        shards = [Shard(index, count) if count > 1 else None for index in range(1, count + 1)]
        return [(test, shard) for test in defaults.RUN_STAGES for shard in (shards if test in _JOINS else [None])]

    def steps(self) -> dict[str, Step]:
        """The whole tests and what follows them, in order."""
        steps = {}
        for test in self.tests():
            steps[test] = self.step(test)
            if test == "spca":
                steps["fit-null"] = Step("fit-null", self.folder, TABLES["fit-null"], self.keys[test], self._fitted)
        if self._plan.paged and steps:
            steps["page"] = self.page()
        return steps

    @property
    def report_key(self) -> str:
        """A digest of all that its part of a report depends on."""
        plan = self._plan
        tests = [self.keys[test] for test in sorted(self.keys.keys() - set(plan.skip))]
        return digest(tests, dict(plan.report), plan.figures and (plan.figures, plan.figure_format))

    def page(self, early: bool = False) -> Step:
        """Its own report, as one of many traits. An `early` one has the competitive test alone."""

        def make() -> Writer:
            results = self.early_results() if early else self.results()
            return page_writer(self._plan, results, self.folder, with_figures=not early)

        return Step("page", self.folder, (*REPORT, SUMMARY), self.report_key + " early" * early, make)

    def current_keys(self) -> set[str]:
        """Those of the steps whose files belong in its folder."""
        return {*self.keys.values(), *[self.report_key] * self._plan.paged}

    def is_done(self) -> bool:
        """Whether all of its `steps` are up to date."""
        return all(step.is_fresh() for step in self.steps().values())

    def step(self, test: str, shard: Shard | None = None) -> Step:
        """A whole test, or one of its shards."""
        if shard is None:
            return Step(test, self.folder, TABLES[test], self.keys[test], partial(self._whole, test))
        part = f"{shard.index}-of-{shard.count}"
        outputs = [f"shards/{name.partition('.')[0].removeprefix('spca-')}-{part}.parquet" for name in TABLES[test]]
        return Step(f"{test}-{part}", self.folder, outputs, self.keys[test], partial(self._test, test, shard))

    def outputs(self) -> list[Path]:
        """Every file that it may write, but for shards."""
        extras = [self.folder / name for name in MAGMA_FILES if "set-test" in self.tests()]
        return [*(path for step in self.steps().values() for path in step.paths), *extras]

    def is_due(self, test: str, shard: Shard | None) -> bool:
        """Whether one of the `pieces` is still to be done. Shards are needed only while their whole is not there."""
        return test in self.tests() and not any(self.step(test, part).is_fresh() for part in {None, shard})

    def do(self, test: str, shard: Shard | None) -> None:
        """One of the `pieces`, if it is due. Loading may show that it is not."""
        if self.is_due(test, shard):
            self.load()
            self.require_a_test()
            if test in self.tests():
                self.step(test, shard).update()

    def complete(self, test: str) -> None:
        """Bring a test, and what follows it, up to date."""
        due = [shard for name, shard in self.pieces() if name == test and self.is_due(name, shard)]
        for shard in due:
            self.do(test, shard)
        for name, step in self.steps().items():
            if (name == test and None not in due) or (name, test) == ("fit-null", "spca"):
                step.update()

    def complete_page(self) -> None:
        """Bring its own report up to date, if it has one."""
        if page := self.steps().get("page"):
            page.update()

    def find_early(self) -> None:
        """Keep in `early` the competitive test alone, which takes a fraction of the time of the other set tests."""
        self._scanned = {} if len(self.load()) == 1 else None
        self.early = self._set_test(None, ["competitive"])

    def tables(self) -> list[Path]:
        """The finished pathway tables."""
        return [self.folder / TABLES[name][0] for name in ("fit-null", "hiscom", "set-test") if name in self.steps()]

    def results(self, tests: Sequence[str] = ("fit-null", "hiscom", "set-test")) -> list[Result]:
        """The finished tables of pathways, genes and signals. While there are `early` ones, those."""
        if self.early:
            return [self.early.pathways, self.early.genes, self.early.signals]
        return [read_result(self.folder / name) for test in tests if test in self.steps() for name in TABLES[test]]

    def early_results(self) -> list[Result]:
        """Those of the competitive test, with a warning that names the tests that are still to come."""
        results = self.results(["set-test"])
        present = set(results[0].table["method"].to_pylist())
        slower = [*(test for test in self.tests() if test != "set-test"), *self._set_methods()]
        if not (pending := [name for name in slower if name not in present]):
            return results
        text = f"Still to come: {listed(pending)}. The run rewrites this page as it ends; if it stopped, repeat it."
        return [replace(each, meta=each.meta | {"warnings": [*all_warnings([each.meta]), text]}) for each in results]

    def genes(self) -> Result:
        """Its gene table, for the traits that are conditioned on it. A job may find it still in shards."""
        if self.early:
            return self.early.genes
        if (whole := self.step("set-test")).is_fresh():
            return read_result(whole.paths[1])
        if not (shards := self._shards("set-test")) or not all(step.is_fresh() for step in shards):
            raise InputError(f"--condition {self.name} needs that trait's results, and it has none")
        return _JOINS["set-test"]([read_result(step.paths[1]) for step in shards])

    def _shards(self, test: str) -> list[Step]:
        return [self.step(test, shard) for name, shard in self.pieces() if name == test and shard]

    def _whole(self, test: str) -> Writer:
        if not (shards := self._shards(test)):
            return self._test(test, None)
        by_table = zip(*(step.paths for step in shards), strict=True)
        joined = [_JOINS[test]([read_result(path) for path in paths]) for paths in by_table]

        def write() -> None:
            table_writer(joined, self.step(test).paths)()
            # Only the first shard has every gene.
            for path in recorded_files(self.folder, shards[0].name):
                if (name := path.name.removeprefix(f"{shards[0].name}-")) in MAGMA_FILES:
                    with atomic_outputs() as stage:
                        shutil.copyfile(path, stage(self.folder / name))

        return write

    def _keywords(self, test: str) -> dict[str, Any]:
        runtime = self._runtimes.of(self.planned.cohorts, self.load())
        return self._plan.keywords(test, self.planned) | {"seed": self._plan.seed, "runtime": runtime}

    def _pathway_conditions(self, study: Study) -> list[str]:
        """hiscom's conditions, which are pathways. The competitive test answers for the columns of --gene-covar."""
        names = self._plan.keywords("hiscom", self.planned)["condition"]
        if self._plan.set_test.get("gene_covar") and "set-test" not in self._plan.skip:
            names = [name for name in names if any(name == pathway.name for pathway in study.pathways)]
        return [pathway.name for pathway in known_pathways(study, names)]

    def _set_test(self, shard: Shard | None, methods: Sequence[str]) -> SetTestOutput:
        keywords, studies = self._keywords("set-test"), self.load()
        keywords["methods"] = methods
        if keywords["runtime"].shared is None:
            keywords["runtime"] = replace(keywords["runtime"], shared=self._scanned)
        traits = {str(other.name): other.genes() for other in self.given}
        found = set_test(studies if len(studies) > 1 else studies[0], **keywords, traits=traits, shard=shard)
        files = {str(other.name): other.step("set-test").paths[1] for other in self.given}
        return reproducible(found, self.name, self._plan.table if len(studies) > 1 else None, files)

    def _test(self, test: str, shard: Shard | None) -> Writer:
        step = self.step(test, shard)
        if test == "set-test":
            prefix = f"shards/{step.name}-" if shard else ""
            sets, self._scanned = self._set_test(shard, self._set_methods()), None
            return partial(self._write_sets, sets, sets.magma, step.paths, prefix)
        keywords, study = self._keywords(test), cast(Study, self.load()[0])
        # A run with no LD should not wait for these imports.
        if test == "spca":
            from gwaspath.methods.spca.stage import spca

            found = spca(study, **keywords, shard=shard, snps=True)
            return table_writer([found.pathways, cast(Result, found.snps)], step.paths)
        from gwaspath.methods.hiscom.stage import hiscom

        keywords = {"stepwise": too_few_genes(study)} | keywords | {"condition": self._pathway_conditions(study)}
        joint = hiscom(study, **keywords)
        genes = abridged(joint.genes, joint.pathways) if self._plan.compact else joint.genes
        return table_writer([joint.pathways, genes], step.paths)

    def _write_sets(self, found: SetTestOutput, magma: GeneResults | None, paths: Sequence[Path], prefix: str) -> None:
        table_writer([found.pathways, found.genes, found.signals], paths)()
        if magma:
            write_magma(magma, self.folder / f"{prefix}{MAGMA}")

    def _fitted(self) -> Writer:
        return table_writer(
            finish([read_result(self.folder / TABLES["spca"][0])]), [self.folder / TABLES["fit-null"][0]]
        )
