"""`run`: every stage into one folder. A repeat redoes only what is missing or stale."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from functools import cache, cached_property, partial
from pathlib import Path
from typing import overload

from gwaspath.compute.cache import digest
from gwaspath.compute.runtime import Runtime
from gwaspath.errors import GwaspathError, InputError
from gwaspath.io.files.atomic import is_pipe
from gwaspath.io.files.paths import check_outputs
from gwaspath.io.results.formats import read_meta, read_result
from gwaspath.io.tables.text import examples
from gwaspath.model.result import Result, all_warnings, logged_warnings
from gwaspath.report.many.overview import Overview
from gwaspath.report.stage import Report
from gwaspath.workflow.claims import Claims
from gwaspath.workflow.holding import holding
from gwaspath.workflow.keys import inputs, stamp
from gwaspath.workflow.layout import REPORT, TABLES
from gwaspath.workflow.leftovers import refuse_foreign, set_aside_stale
from gwaspath.workflow.maps import Maps
from gwaspath.workflow.plan import Plan
from gwaspath.workflow.queue import Queue
from gwaspath.workflow.reports import report_of, report_writer
from gwaspath.workflow.sharing import Runtimes
from gwaspath.workflow.steps import Step, Writer
from gwaspath.workflow.trait import NO_LD, TraitSteps

log = logging.getLogger(__name__)

# From so many pathways, the other tests take minutes, and an early page is worth a second competitive test.
EARLY_PAGE_PATHWAYS = 2000


class _Saved(Sequence[Result]):
    """Results that are read whenever they are asked for, since all of them would not fit in memory."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._paths = paths

    def __len__(self) -> int:
        return len(self._paths)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> "_Saved": ...
    def __getitem__(self, index: int | slice) -> "Result | _Saved":
        return _Saved(self._paths[index]) if isinstance(index, slice) else read_result(self._paths[index])


class Workflow:
    """The steps of a plan: its maps, each trait's tests, and one report. `role` is as for `holding`."""

    def __init__(self, plan: Plan, runtime: Runtime | None = None, role: str = "run") -> None:
        self.plan, self._role, self._stamp = plan, role, cache(stamp)
        several = len(plan.traits) > 1 and (role == "run" or (role == "job" and plan.batched))
        runtimes = Runtimes(runtime := runtime or Runtime(), share=several)
        self.maps, by_name = Maps(plan, self._stamp, runtime), dict[str | None, TraitSteps]()
        self.traits = [TraitSteps(plan, each, runtimes, self._stamp, self.maps, by_name) for each in plan.traits]
        by_name |= {trait.name: trait for trait in self.traits}
        self.failed: dict[str, GwaspathError] = {}
        self.page = plan.out_dir / REPORT[0]

    @property
    def sound(self) -> list[TraitSteps]:
        """The traits that have not failed."""
        return [trait for trait in self.traits if trait.name not in self.failed]

    def report_step(self) -> Step:
        """The report's page, tables and figures; or the overview of the traits' own."""
        plan, key = self.plan, digest([trait.report_key for trait in self.traits], self.failed)

        def make() -> Writer:
            if plan.paged:
                return self._overview_writer([trait for trait in self.sound if trait.tests()])
            return report_writer(plan, self.report, plan.out_dir, plan.figures)

        return Step("report", plan.out_dir, REPORT, key, make)

    def _overview_writer(self, traits: Sequence[TraitSteps]) -> Writer:
        return partial(Overview.of([trait.folder for trait in traits]).write, self.plan.out_dir, self._reasons())

    def _reasons(self) -> dict[str, str]:
        return {name: str(error) for name, error in self.failed.items()}

    def claims(self) -> Claims:
        """The traits' claim on the folder of the report."""
        return Claims(self.plan.out_dir, [each for trait in self.sound for each in trait.planned.cohorts], self._stamp)

    @contextmanager
    def folder(self) -> Iterator[None]:
        """Hold the output folder, once it is known that nothing in it must be kept from this run."""
        plan = self.plan
        tables = (path for trait in plan.traits for cohort in trait.cohorts for _, path in cohort.tables())
        if pipes := [path for path, uses in Counter(tables).items() if uses > 1 and is_pipe(path)]:
            raise InputError(f"{pipes[0]} is a pipe, which can be read only once: save it as a file")
        if plan.given_traits and ("set-test" in plan.skip or not any(trait.given for trait in self.traits)):
            raise InputError(
                f"--condition {plan.given_traits[0]} is a trait, so it needs a competitive test of another"
            )
        shared = [path for step in (*self.maps.steps.values(), self.report_step()) for path in step.paths]
        outputs = [(plan.out_dir, shared), *((trait.folder, trait.outputs()) for trait in self.traits)]
        check_outputs([path for _, paths in outputs for path in paths], inputs(plan))
        with holding(plan.out_dir, self._role):
            if not plan.overwrite:
                for claims in (self.claims(), *(trait.claims for trait in self.traits)):
                    claims.check()
                for folder, paths in outputs:
                    refuse_foreign(folder, paths)
            yield

    def attempt(self, trait: TraitSteps, work: Callable[[], object]) -> None:
        """Do `work` in a trait's folder, unless it has failed. One of several that fails is noted, and not raised."""
        if trait.name in self.failed:
            return
        started = False
        try:
            with holding(trait.folder, self._role) if trait.name else nullcontext():
                if trait.name and self._role == "run" and not self.plan.overwrite:
                    trait.claims.check()  # again, since another run may have used the subfolder meanwhile
                started = True
                trait.require_a_test()
                work()
        except GwaspathError as error:
            if not started or not trait.name:
                raise
            log.error("%s: %s", trait.name, error)
            # The traceback would keep the study in memory.
            self.failed[trait.name] = type(error)(str(error))
        finally:
            if trait.name:
                trait.unload()

    def raise_failures(self) -> None:
        """End as a failure if any trait did."""
        if self.failed:
            name, error = next(iter(self.failed.items()))
            others = "; the report has the others" if self.sound else ""
            count = f"{len(self.failed):,} of {len(self.traits):,}"
            raise type(error)(f"no results for {examples(self.failed)} ({count}){others}. {name}: {error}")

    def complete(self, found: Callable[[Report], None] | None = None) -> None:
        """Bring every step up to date. `found` is given the findings, if they come before slower tests.

        A map is saved after the first test, so that a refusal of an input or an option leaves no file.
        """
        ordered = sorted(self.traits, key=lambda trait: trait.name not in self.plan.given_traits)
        with logged_warnings() as heard:
            if self._is_slow():
                if self.plan.paged:
                    self._write_early_pages(ordered)
                else:
                    self._write_early(ordered, found)
                found = None
            for number, trait in enumerate(ordered, 1):
                if trait.name:
                    # Each of many traits logs its answer instead.
                    level = logging.DEBUG if self.plan.paged else logging.INFO
                    log.log(level, "%s: trait %d of %d, in %s", trait.name, number, len(ordered), trait.folder)
                self.attempt(trait, partial(self.complete_trait, trait, heard, None if trait.name else found))
                trait.unload()
        if not any(trait.tests() for trait in self.sound):
            self.raise_failures()
        report = self.report_step()
        report.update()
        self.claims().record()
        shared = {report.key, *(step.key for step in self.maps.steps.values())}
        keys = {self.plan.out_dir: shared} | {trait.folder: shared | trait.current_keys() for trait in self.traits}
        set_aside_stale(self.plan.out_dir, keys)
        self.say_what_needs_ld()
        for trait in self.sound:
            unused = [name for step, names in TABLES.items() if step not in trait.steps() for name in names]
            if left := [name for name in unused if (trait.folder / name).exists()]:
                log.warning("left in %s from an earlier run, and not in this report: %s", trait.folder, ", ".join(left))

    def complete_trait(
        self, trait: TraitSteps, heard: list[str], found: Callable[[Report], None] | None = None
    ) -> None:
        """All of a trait's steps. Warnings that were `heard` are not repeated."""
        for test in trait.tests():
            self._complete_test(trait, test)
            if found and test == "set-test" and any(trait.is_due(*piece) for piece in trait.pieces()):
                found(self._report_of(trait.results([test])))
        trait.complete_page()
        self._warn(trait, heard)

    def _complete_test(self, trait: TraitSteps, test: str) -> None:
        trait.complete(test)
        if test in trait.tests():
            trait.claims.record()
            self.maps.save(trait.planned.cohorts)

    def _is_slow(self) -> bool:
        """Whether tests by draws are due on many pathways. A map that all traits share fails here, and only once."""
        due = [each for each in self.sound if each.planned.has_ld and any(each.is_due(*it) for it in each.pieces())]
        shared, pathways = len(self.maps.steps) == 1 and all(each.planned.has_ld for each in self.traits), 0
        for trait in due:
            with nullcontext() if shared else suppress(GwaspathError):
                pathways = max(pathways, self.maps.of(trait.planned.cohorts[0]).meta["counts"]["pathways"])
        drawn = any(self.plan.draws(each.planned) for each in due)
        return pathways >= EARLY_PAGE_PATHWAYS and drawn and any(map(self._competes, self.sound))

    def _methods(self, trait: TraitSteps) -> list[str]:
        return self.plan.set_methods(trait.planned)

    def _competes(self, trait: TraitSteps) -> bool:
        return "set-test" in trait.tests() and "competitive" in self._methods(trait)

    def _find_early(self, trait: TraitSteps) -> None:
        if self._methods(trait) == ["competitive"] or trait.step("set-test").is_fresh():
            self._complete_test(trait, "set-test")
        else:
            trait.find_early()

    def _write_early_pages(self, ordered: Sequence[TraitSteps]) -> None:
        """As `_write_early`, with a page for each trait. Only those that others are given stay in memory."""

        def write(trait: TraitSteps) -> None:
            page = trait.page(early=True)
            due, given = not (page.is_fresh() or trait.page().is_fresh()), trait.name in self.plan.given_traits
            if due or given:
                self._find_early(trait)
            if due:
                page.save()
                trait.claims.record()
            if not given:
                trait.early = None

        for trait in filter(self._competes, ordered):
            self.attempt(trait, partial(write, trait))
        for trait in self.traits:
            trait.early = None
        if found := list(filter(self._competes, self.sound)):
            self._save_early(partial(self._overview_writer, found))

    def _save_early(self, make: Callable[[], Writer]) -> None:
        Step("report", self.plan.out_dir, REPORT, "early", make).save()
        self.claims().record()
        log.info("the findings are in %s; the slower tests will join them", self.page)

    def _write_early(self, ordered: Sequence[TraitSteps], found: Callable[[Report], None] | None) -> None:
        """Write a report of the competitive test alone."""
        for trait in filter(self._competes, ordered):
            self.attempt(trait, partial(self._find_early, trait))
        results = [each for trait in filter(self._competes, self.sound) for each in trait.early_results()]
        for trait in self.traits:
            trait.early = None
        if results:
            report = self._report_of(results)
            self._save_early(partial(report_writer, self.plan, report, self.plan.out_dir, None))
            if found:
                found(report)

    def say_what_needs_ld(self) -> None:
        """Once, for all the traits that have neither genotypes nor a panel."""
        if without := [trait for trait in self.sound if NO_LD in trait.left_out().values()]:
            methods = ", ".join(without[0].left_out())
            whose = f" for {examples(str(trait.name) for trait in without)}" if without[0].name else ""
            log.info("%s and gene p-values need genotypes or a panel (--bfile), so they were not run%s", methods, whose)

    def warn_again(self) -> None:
        """Log the warnings of a run that has nothing left to do."""
        with logged_warnings() as heard:
            for trait in self.traits:
                self._warn(trait, heard)

    def results(self) -> Sequence[Result]:
        """The finished pathway tables, trait by trait."""
        saved = _Saved([path for trait in self.sound for path in trait.tables()])
        return saved if self.plan.paged else list(saved)

    @cached_property
    def report(self) -> Report:
        """What the finished tables say."""
        return self._report_of([result for trait in self.sound for result in trait.results()])

    def _report_of(self, results: Sequence[Result]) -> Report:
        return report_of(self.plan, results, self._reasons())

    def _warn(self, trait: TraitSteps, heard: list[str]) -> None:
        """Of what steps that were not redone had to say, and of the tests that the trait lacks."""
        for text in all_warnings(map(read_meta, trait.tables())):
            if text not in heard:
                log.warning("%s", text)
        trait.warn_of_left_out()


def run_here(plan: Plan, runtime: Runtime | None = None, found: Callable[[Report], None] | None = None) -> Workflow:
    """Run the plan on this machine. `found` is as for `Workflow.complete`, and the caller must `raise_failures`."""
    workflow = Workflow(plan, runtime)
    with workflow.folder():
        Queue(plan.out_dir).refuse_if_busy()
        workflow.complete(found)
    return workflow


def run(plan: Plan, runtime: Runtime | None = None) -> Sequence[Result]:
    """Run a plan on this machine, and return the finished pathway tables, trait by trait.

    If some of several traits fail, the others are finished and reported, and then the error is raised.
    Past 12 traits, each table is read from its file when it is asked for.

    Args:
        plan: What to do, and where.
        runtime: Threads and memory.
    """
    workflow = run_here(plan, runtime)
    workflow.raise_failures()
    return workflow.results()
