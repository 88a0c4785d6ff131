"""A run's maps: one for each set of genotypes, however many studies use it."""

from functools import partial

from gwaspath.compute.runtime import Runtime
from gwaspath.inputs.cohort import Cohort
from gwaspath.io.results.map_file import read_map
from gwaspath.model.result import Result
from gwaspath.workflow.keys import Stamp, map_key
from gwaspath.workflow.plan import Plan
from gwaspath.workflow.steps import Step, table_writer
from gwaspath.workflow.studies import map_of


def _panel(cohort: Cohort) -> tuple[str | None, ...]:
    return cohort.build, *cohort.prefixes


class Maps:
    """The first is map.parquet, and the others map-2.parquet and so on. Each is made when it is first wanted."""

    def __init__(self, plan: Plan, stamp: Stamp, runtime: Runtime) -> None:
        self._plan, self._runtime, self._made = plan, runtime, dict[str, Result]()
        cohorts = {_panel(each): each for trait in plan.traits for each in trait.cohorts if each.has_genotypes}
        self.steps = {
            panel: self._step(cohort, f"-{number}" * (number > 1), stamp)
            for number, (panel, cohort) in enumerate(cohorts.items(), 1)
        }

    def _step(self, cohort: Cohort, suffix: str, stamp: Stamp) -> Step:
        folder, name = self._plan.out_dir, f"map{suffix}.parquet"
        key = map_key(self._plan, cohort, stamp)
        return Step(f"map-snps{suffix}", folder, [name], key, lambda: table_writer([self.of(cohort)], [folder / name]))

    def used_by(self, cohorts: list[Cohort]) -> list[Step]:
        """The steps of these studies' maps."""
        return [self.steps[_panel(cohort)] for cohort in cohorts if cohort.has_genotypes]

    def of(self, cohort: Cohort) -> Result:
        """A study's map, from the folder if it is up to date there."""
        step = self.steps[_panel(cohort)]
        if step.name not in self._made:
            make = partial(map_of, cohort, self._plan.map_keywords, self._runtime)
            self._made[step.name] = make() if step.announce() else read_map(step.paths[0])
        return self._made[step.name]

    def save(self, cohorts: list[Cohort]) -> None:
        """Write these studies' maps, unless they are there."""
        for step in self.used_by(cohorts):
            if not step.is_fresh():
                step.save()
