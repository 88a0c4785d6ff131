"""Digests of all that a step depends on. Files count by content; threads, memory and shards do not count.

A file that cannot be read is no error here. It fails when it is loaded, and only for the traits that use it.
"""

import secrets
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gwaspath import defaults
from gwaspath.compute.cache import code_stamp, digest
from gwaspath.errors import InputError
from gwaspath.inputs.cohort import Cohort
from gwaspath.io.files.fingerprint import fingerprint, is_sampled
from gwaspath.io.genotypes.fileset import Fileset, find_filesets
from gwaspath.model.options import FILES, paths
from gwaspath.workflow.plan import Plan, PlannedTrait
from gwaspath.workflow.studies import gene_keywords

Stamp = Callable[[Path], str]
UNREADABLE = "unreadable"


def stamp(path: Path) -> str:
    """Text that changes when the file does, or its extension, which can decide how it is read."""
    try:
        content = fingerprint(path) + "".join(path.suffixes)
    except InputError:
        return UNREADABLE
    if not path.is_file():
        return secrets.token_hex()  # a pipe's content is never known to be the same
    # A sampled fingerprint could miss a small edit, which the modification time does not.
    return f"{content} {path.stat().st_mtime_ns}" if is_sampled(path) else content


def filesets(cohort: Cohort) -> list[Fileset]:
    """Those of a cohort's that can be found."""
    with suppress(InputError):
        return find_filesets(cohort.prefixes)
    return []


def _files(keywords: Mapping[str, Any]) -> dict[str, list[Path]]:
    return {name: paths(value) for name, value in keywords.items() if name in FILES}


def _by_content(keywords: Mapping[str, Any], stamp: Stamp) -> dict[str, Any]:
    return {**keywords, **{name: list(map(stamp, files)) for name, files in _files(keywords).items()}}


def inputs(plan: Plan) -> list[Path]:
    """Every file that a run reads."""
    cohorts = [cohort for trait in plan.traits for cohort in trait.cohorts]
    panels = {tuple(cohort.prefixes): cohort for cohort in cohorts}.values()
    genotypes = [path for cohort in panels for each in filesets(cohort) for path in (each.bed, each.bim, each.fam)]
    stages = (plan.map_snps, plan.set_test, *map(vars, cohorts))
    named = [path for stage in stages for files in _files(stage).values() for path in files]
    return list(dict.fromkeys([*genotypes, *named, *paths(plan.table.get("traits"))]))


def map_key(plan: Plan, cohort: Cohort, stamp: Stamp = stamp) -> str:
    """For a study's map, or with no genotypes, for its genes and sets."""
    variants = sorted(stamp(each.bim) for each in filesets(cohort))
    keywords = plan.map_keywords if cohort.has_genotypes else plan.map_snps
    return digest(code_stamp(), _by_content(gene_keywords(cohort, keywords), stamp), variants)


def trait_keys(plan: Plan, trait: PlannedTrait, stamp: Stamp = stamp) -> dict[str, str]:
    """For a trait's "study" and for each test, even one that is skipped."""
    studies = []
    for name, cohort in trait.studies.items():
        genotypes = sorted((stamp(each.bed), stamp(each.bim), stamp(each.fam)) for each in filesets(cohort))
        options = _by_content(vars(cohort), stamp) | {"bfile": genotypes, "pfile": None}
        studies.append([map_key(plan, cohort, stamp), options, name if len(trait.studies) > 1 else None])
    keys = {"study": digest(studies, plan.seed, trait.name or trait.cohorts[0].pheno_name)}
    for test in defaults.RUN_STAGES:
        keywords = plan.keywords(test, trait)
        named = set(keywords.get("condition", ())) & set(plan.given_traits)
        others = [trait_keys(plan, each, stamp)[test] for each in plan.traits if each.name in named] if named else []
        abridges = plan.compact and test == "hiscom" and trait.has_ld
        keys[test] = digest(keys["study"], test, _by_content(keywords, stamp), others, abridges)
    return keys
