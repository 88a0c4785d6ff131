"""From a trait's cohorts, with genotypes or none, to what the tests take."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from gwaspath.compute.runtime import Runtime
from gwaspath.errors import GwaspathError, InputError
from gwaspath.inputs.cohort import Cohort
from gwaspath.inputs.evidence.load import load_gene_study
from gwaspath.methods.set_test.found import SetTestOutput
from gwaspath.model.gene_study import GeneStudy
from gwaspath.model.options import COHORT
from gwaspath.model.result import Meta, Result
from gwaspath.model.study import Study

Described = TypeVar("Described", bound=Study | GeneStudy | Result)


def gene_keywords(cohort: Cohort, keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Keywords of `map_snps` for one study, whose own build comes first."""
    return {**keywords, "build": cohort.build or keywords.get("build")}


def map_of(cohort: Cohort, keywords: Mapping[str, Any], runtime: Runtime) -> Result:
    """The map of a study's genotypes."""
    from gwaspath.inputs.mapping.stage import map_snps

    return map_snps(cohort.bfile, pfile=cohort.pfile, **gene_keywords(cohort, keywords), lazy=True, runtime=runtime)


def named(described: Described, name: str | None, **entries: Meta) -> Described:
    """A study or a result whose trait has this name, if one is given, and whose metadata has more `entries`."""
    trait = described.meta["trait"] | ({"name": name} if name else {})
    return replace(described, meta=described.meta | {"trait": trait} | entries)


def load_studies(
    cohorts: Mapping[str, Cohort],
    keywords: Mapping[str, Any],
    runtime: Runtime,
    map: Callable[[Cohort], Result],
    cache: Callable[[Cohort], Path | None] = lambda _: None,
) -> list[Study | GeneStudy]:
    """Load a trait's studies. If there are several, each has its name, in its metadata and in any failure."""
    studies: list[Study | GeneStudy] = []
    for name, cohort in cohorts.items():
        try:
            if cohort.has_genotypes:
                # Loading genotypes needs Numba, which a run with none should not wait for.
                from gwaspath.inputs.load import load_study

                study: Study | GeneStudy = load_study(map(cohort), cohort, runtime=runtime, cache=cache(cohort))
            else:
                study = _gene_study(cohort, keywords, runtime)
        except GwaspathError as error:
            error.args = (f"{name}: {error}",) if len(cohorts) > 1 else error.args
            raise
        studies.append(named(study, name) if len(cohorts) > 1 else study)
    return studies


def _gene_study(cohort: Cohort, keywords: Mapping[str, Any], runtime: Runtime) -> GeneStudy:
    if keywords.get("annot"):
        raise InputError("--annot needs genotypes or a panel. Without them, give the file to --links")
    wanted = {
        name: value for name, value in gene_keywords(cohort, keywords).items() if name not in ("annot", "compact")
    }
    return load_gene_study(cohort, runtime=runtime, **wanted)


def reproducible(
    found: SetTestOutput, name: str | None, table: Mapping[str, Any] | None, given: Mapping[str, Path]
) -> SetTestOutput:
    """`found` under the trait's `name`, with what the command line would need beside `set_test`'s own keywords.

    That is the gene tables of the `given` traits and, for combined studies, their `table` of traits with its options.
    """

    def described(result: Result) -> Result:
        parameters = dict(result.meta["parameters"])
        if table is not None:
            # Each study has its own map, so only the options that they share are the trait's.
            genes = parameters.pop("map-snps", None) or parameters["genes"]
            parameters["genes"] = {key: value for key, value in genes.items() if key not in COHORT}
        if table:
            parameters["studies"] = json.loads(json.dumps({**table, "trait": name}, default=str))
        if given:
            files = [f"{trait}={path}" for trait, path in given.items()]
            parameters["set-test"] = parameters["set-test"] | {"condition_genes": files}
        return named(result, name, parameters=parameters)

    pathways, genes, signals = map(described, (found.pathways, found.genes, found.signals))
    return replace(found, pathways=pathways, genes=genes, signals=signals)
