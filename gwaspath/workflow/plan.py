"""What a whole run is asked to do, in a form that can be compared with an earlier run or sent to a node."""

import dataclasses
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from gwaspath import defaults
from gwaspath.errors import InputError
from gwaspath.inputs.cohort import Cohort
from gwaspath.model import options
from gwaspath.model.catalogue import METHODS
from gwaspath.workflow.layout import subfolders

Studies = Mapping[str, Cohort]
_STAGES = {
    "map_snps": options.MAP_SNPS,
    "spca": options.SPCA,
    "hiscom": options.HISCOM,
    "set_test": options.SET_TEST,
    "report": options.REPORT,
}


@dataclass(frozen=True)
class PlannedTrait:
    """What is tested and reported under one name, in one folder.

    A trait's several `studies` are combined. Each of them that has LD is then also planned alone, as `part` of it.
    """

    name: str | None  # None for a lone trait, which takes the name that its file gives it
    folder: Path
    studies: Studies
    part: bool = False

    @property
    def cohorts(self) -> list[Cohort]:
        return list(self.studies.values())

    @property
    def has_ld(self) -> bool:
        """Whether it is one study with genotypes or a panel, as the self-contained tests need."""
        return len(self.studies) == 1 and self.cohorts[0].has_genotypes


@dataclass(frozen=True)
class Plan:
    """The studies of a run, its folder, and the keywords of each stage.

    Args:
        cohort: One trait's `Cohort`; or a list, with one for each trait; or a dictionary by trait, as from
            `read_traits`, whose values are a `Cohort` or a dictionary of the studies to combine, by name.
        out_dir: The folder to write, made if need be.
        map_snps: Keywords of `map_snps`. They also choose the genes and sets of a study with no genotypes.
        spca: Keywords of `spca`.
        hiscom: Keywords of `hiscom`. Its `condition` and `stepwise_alpha` go to the competitive test too.
        set_test: Keywords of `set_test`. Its `condition` may name another trait of the run.
        skip: Any two of "spca", "hiscom" and "set-test".
        seed: Fixes every draw.
        shards: The number of parts into which `spca` and `set-test` are split.
        report: Keywords of `build_report`.
        figures: A folder for the report's plots.
        figure_format: "svg" or "pdf".
        overwrite: Whether to replace another trait's results, and files that no run wrote.
        table: The path and the options that `read_traits` was given, for the commands that reproduce the report.
        compact: Whether to write compact maps, and to abridge a long table of hiscom's genes.
    """

    cohort: Cohort | Sequence[Cohort] | Mapping[str, Cohort | Studies]
    out_dir: Path
    map_snps: Mapping[str, Any] = field(default_factory=dict)
    spca: Mapping[str, Any] = field(default_factory=dict)
    hiscom: Mapping[str, Any] = field(default_factory=dict)
    set_test: Mapping[str, Any] = field(default_factory=dict)
    skip: Sequence[str] = ()
    seed: int = defaults.DEFAULT_SEED
    shards: int = 1
    report: Mapping[str, Any] = field(default_factory=dict)
    figures: Path | None = None
    figure_format: str = defaults.FIGURE_FORMATS[0]
    overwrite: bool = False
    table: Mapping[str, Any] = field(default_factory=dict)
    compact: bool = True

    def __post_init__(self) -> None:
        values = options.checked(options.RUN | options.EVERY_STAGE, vars(self))
        values["out_dir"] = Path(self.out_dir)
        values |= {stage: options.checked(declared, values[stage]) for stage, declared in _STAGES.items()}
        for stage, declared in _STAGES.items():
            for unknown in sorted(values[stage].keys() - declared.keys()):
                raise InputError(f"{stage} has no keyword {unknown!r} in a plan: choose from {', '.join(declared)}")
        for name, value in values.items():
            object.__setattr__(self, name, value)
        if set(self.skip) == set(defaults.RUN_STAGES):
            raise InputError(f"--skip takes one or two of {', '.join(defaults.RUN_STAGES)}")
        if not self.cohort or (isinstance(self.cohort, Mapping) and not all(self.cohort.values())):
            raise InputError("a plan needs at least one trait, and each trait a cohort")

    def _studies(self) -> dict[str, Studies]:
        """Those of several traits, by trait."""
        if isinstance(self.cohort, Mapping):
            return {name: {name: each} if isinstance(each, Cohort) else each for name, each in self.cohort.items()}
        cohorts = options.several(self.cohort)
        for with_folder in (False, True):
            names = [cohort.label(with_folder) for cohort in cohorts]
            if len(set(map(str.casefold, names))) == len(names):
                break
        subfolders(names)
        return {name: {name: cohort} for name, cohort in zip(names, cohorts, strict=True)}

    @cached_property
    def traits(self) -> list[PlannedTrait]:
        """Each trait, followed by those of its studies that are also tested alone. A lone trait has `out_dir`."""
        if not isinstance(self.cohort, Mapping) and len(cohorts := options.several(self.cohort)) == 1:
            return [PlannedTrait(None, self.out_dir, {"": cohorts[0]})]
        by_trait, planned = self._studies(), []
        uses = Counter([*by_trait, *(name for studies in by_trait.values() if len(studies) > 1 for name in studies)])
        for (trait, studies), folder in zip(by_trait.items(), subfolders(list(by_trait)), strict=True):
            planned.append(PlannedTrait(trait, self.out_dir / folder, studies))
            for (study, cohort), subfolder in zip(studies.items(), subfolders(list(studies)), strict=True):
                if len(studies) > 1 and cohort.has_genotypes:
                    name = study if uses[study] == 1 else f"{trait} ({study})"
                    planned.append(PlannedTrait(name, self.out_dir / folder / subfolder, {name: cohort}, part=True))
        return planned

    @cached_property
    def paged(self) -> bool:
        """Whether the traits are so many that each has a report of its own."""
        return len(self.traits) > defaults.MOST_TRAITS_ON_A_PAGE

    @property
    def batched(self) -> bool:
        """Whether a job on a cluster does whole traits, and not one test or shard."""
        return self.paged and self.shards == 1

    @cached_property
    def given_traits(self) -> list[str]:
        """The traits of the run that `condition` names. They are tested first, and not given each other."""
        names = {trait.name for trait in self.traits if not trait.part}
        return [name for name in self._conditions if name in names and len(names) > 1]

    @property
    def _conditions(self) -> Sequence[str]:
        return self.set_test.get("condition", self.hiscom.get("condition", ()))

    @property
    def map_keywords(self) -> dict[str, Any]:
        """Those of `map_snps` for the run's maps."""
        return {**self.map_snps, "compact": self.compact or self.map_snps.get("compact", False)}

    def set_methods(self, trait: PlannedTrait) -> list[str]:
        """The set tests that are asked for, and that fall to a trait. Only `competitive` combines studies."""
        asked = self.set_test.get("methods") or defaults.DEFAULT_SET_METHODS
        if trait.part or len(trait.studies) > 1:
            return [name for name in asked if (name == "competitive") != trait.part]
        return [name for name in asked if trait.has_ld or not METHODS[name].ld]

    def draws(self, trait: PlannedTrait) -> bool:
        """Whether a trait is asked for more than the competitive test, and so for tests that take minutes."""
        others = "set-test" not in self.skip and self.set_methods(trait) != ["competitive"]
        return trait.has_ld and (others or not {"spca", "hiscom"} <= set(self.skip))

    def keywords(self, test: str, trait: PlannedTrait) -> dict[str, Any]:
        """A test's keywords for a trait. The competitive test selects pathways, under the same conditions as hiscom."""
        if test == "spca":
            return dict(self.spca)
        if test == "hiscom":
            pathways = [name for name in self.hiscom.get("condition", ()) if name not in self.given_traits]
            return {**self.hiscom, "condition": pathways}
        methods = self.set_methods(trait)
        keywords = {"stepwise": "competitive" in methods, **self.set_test, "methods": methods}
        if trait.part:
            keywords |= {"stepwise": False, "gene_covar": None, "condition": []}
        if "competitive" in methods and "stepwise_alpha" in self.hiscom:
            keywords.setdefault("stepwise_alpha", self.hiscom["stepwise_alpha"])
        if not trait.part and (any(METHODS[name].conditional for name in methods) or keywords.get("gene_covar")):
            passed = self.given_traits if trait.name in self.given_traits else ()
            keywords["condition"] = [name for name in self._conditions if name not in passed]
        return keywords

    def to_json(self) -> str:
        """The plan as text."""
        return json.dumps(
            {each.name: getattr(self, each.name) for each in dataclasses.fields(self)},
            indent=1,
            default=lambda value: {"\0cohort": vars(value)} if isinstance(value, Cohort) else {"\0path": str(value)},
        )

    @classmethod
    def from_json(cls, text: str) -> "Plan":
        """The inverse of `to_json`."""

        def value(item: dict[str, Any]) -> Any:
            return (
                Cohort(**item["\0cohort"]) if "\0cohort" in item else Path(item["\0path"]) if "\0path" in item else item
            )

        return cls(**json.loads(text, object_hook=value))
