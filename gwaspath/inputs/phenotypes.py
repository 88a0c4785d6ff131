"""Each sample's trait, covariates and stratum."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gwaspath.errors import InputError
from gwaspath.inputs.account import Dropped
from gwaspath.inputs.cohort import Cohort
from gwaspath.inputs.covariates import Covariate, CovariateMatrix
from gwaspath.inputs.roster import Roster
from gwaspath.io.genotypes.fam import MALE
from gwaspath.io.sample_table import SampleTable, read_sample_list, read_sample_table
from gwaspath.io.text import shown
from gwaspath.io.values import Column, read_trait

logger = logging.getLogger(__name__)

# Among fewer samples, an ordinary value can hold half the variance by chance.
_OUTLIER_SAMPLES = 50


@dataclass(frozen=True)
class Trait:
    """A trait's (N,) values, with NaN for missing. A binary trait has a coding, and is 0 or 1."""

    name: str
    path: Path
    values: np.ndarray
    coding: str | None


def fam_trait(roster: Roster, trait_type: str | None) -> Trait:
    """The trait in the sixth column of the .fam, on which several filesets must agree."""
    columns = [Column(fam.path, "PHENO1", fam.phenotype, fam.lines) for fam in roster.fams]
    given = [column.numbers()[own] for column, own in zip(columns, roster.calls.columns, strict=True)]
    for column, values in zip(columns[1:], given[1:], strict=True):
        if not np.array_equal(values, given[0], equal_nan=True):
            raise InputError(f"{columns[0].path} and {column.path} have different phenotypes: give --pheno")
    if not np.nan_to_num(given[0]).any():
        raise InputError(f"the phenotype in {columns[0].path} is missing for every sample: give --pheno")
    values, coding = read_trait(columns[0], trait_type)
    return Trait("PHENO1", columns[0].path, values[roster.calls.columns[0]], coding)


def table_trait(table: SampleTable, name: str | None, trait_type: str | None, strata: str | None) -> Trait:
    """The named column as a trait; without a name, the only column that could be one."""
    if name is None:
        reserved = [(strata or "").lower()] + ["sex"] * (len(table.columns) > 1 and table.is_pedigree)
        candidates = [column.name for column in table.columns if column.name.lower() not in reserved]
        if len(candidates) != 1:
            raise InputError(f"choose a trait with --pheno-name: {table.path} has {table.on_offer()}")
        name = candidates[0]
    column = table.column(name)
    values, coding = read_trait(column, trait_type)
    return Trait(column.name, table.path, table.per_sample(values), coding)


def refuse_dominant_value(trait: Trait, kept: np.ndarray) -> None:
    """Refuse a quantitative trait that is mostly one sample's value: no fitted tail can be trusted for it."""
    values = trait.values[kept]
    if trait.coding or len(values) < _OUTLIER_SAMPLES:
        return
    squares = (values - values.mean()) ** 2
    if squares.max() > squares.sum() / 2:
        raise InputError(
            f"one value of trait {shown(trait.name)} in {trait.path}, {values[squares.argmax()]:g}, makes "
            f"{squares.max() / squares.sum():.0%} of its variance: correct it, write NA if it means missing, "
            "or transform the trait"
        )


def read_covariates(table: SampleTable, names: list[str], strata: str | None) -> list[Covariate]:
    """The named columns, or all, in the file's order. The strata's column is never a covariate."""
    chosen = {table.column(name).name for name in names or [column.name for column in table.columns]}
    if strata is not None and table.has(strata):
        chosen.discard(table.column(strata).name)
    covariates = []
    for column in table.columns:
        if column.name in chosen:
            values = column.categories() if column.is_categorical() else column.numbers()
            covariates.append(Covariate(column.name, table.per_sample(values)))
            if covariates[-1].missing().all():
                raise InputError(
                    f"covariate {shown(column.name)} in {table.path} is missing for every sample: "
                    "leave it out with --covar-name"
                )
    return covariates


def read_strata(tables: list[SampleTable], name: str, roster: Roster) -> np.ndarray:
    """(N,) str objects from the first table that has the column, with "" for missing; or the FIDs."""
    if name.upper() == "FID":
        return np.array([fid for fid, _ in roster.keys], object)
    for table in tables:
        if table.has(name):
            return table.per_sample(table.column(name).categories())
    offers = "; ".join(f"{table.path} has {table.on_offer()}" for table in tables)
    raise InputError(f"--strata {shown(name)} is no column of --covar or --pheno: {offers or 'give one'}")


def informative_strata(labels: np.ndarray, trait: Trait, kept: np.ndarray, dropped: Dropped) -> np.ndarray:
    """The mask `kept` without the strata that allow no comparison."""
    distinct, codes = np.unique(labels, return_inverse=True)
    sizes = np.bincount(codes[kept], minlength=len(distinct))
    if trait.coding:
        cases = np.bincount(codes[kept], trait.values[kept], len(distinct))
        useless, reason = (cases == 0) | (cases == sizes), "without both a case and a control"
    else:
        useless, reason = sizes < 2, "of a single sample"
    count = int((useless & (sizes > 0)).sum())
    return dropped.samples(kept, useless[codes], f"in {count:,} {'stratum' if count == 1 else 'strata'} {reason}")


def listed_samples(roster: Roster, cohort: Cohort, dropped: Dropped) -> np.ndarray:
    """The mask of the samples that `keep` and `remove` leave."""
    kept = np.ones(len(roster.keys), bool)
    if cohort.keep:
        kept = dropped.samples(kept, ~read_sample_list(cohort.keep, roster.keys, True), "not in --keep")
    if cohort.remove:
        kept = dropped.samples(kept, read_sample_list(cohort.remove, roster.keys, False), "in --remove")
    return kept


@dataclass(frozen=True)
class Phenotypes:
    """The values of every sample of a roster, and the mask `complete` of the listed samples that have them all."""

    trait: Trait | None
    covariates: list[Covariate]
    strata: np.ndarray | None  # (N,) str objects
    complete: np.ndarray


def read_phenotypes(roster: Roster, cohort: Cohort, dropped: Dropped, with_trait: bool = True) -> Phenotypes:
    """The cohort's tables, matched to the roster."""
    kept = listed_samples(roster, cohort, dropped)
    tables: dict[str, SampleTable] = {}
    for flag, path in (("pheno", with_trait and cohort.pheno), ("covar", next(iter(cohort.paths("covar")), None))):
        if path:
            tables[flag] = table = read_sample_table(path, roster.keys, flag.upper())
            dropped.count("samples", f"in --{flag} but not genotyped", table.ungenotyped)

    trait = None
    if "pheno" in tables:
        trait = table_trait(tables["pheno"], cohort.pheno_name, cohort.trait_type, cohort.strata)
        kept = dropped.samples(kept, tables["pheno"].rows < 0, "not in --pheno")
    elif with_trait:
        trait = fam_trait(roster, cohort.trait_type)
    if trait:
        kept = dropped.samples(kept, np.isnan(trait.values), f"trait {trait.name} is missing")
    covariates = []
    if cohort.covar:
        covariates = read_covariates(tables["covar"], list(cohort.covar_name), cohort.strata)
        kept = dropped.samples(kept, tables["covar"].rows < 0, "not in --covar")
    for covariate in covariates:
        kept = dropped.samples(kept, covariate.missing(), f"covariate {covariate.name} is missing")
    strata = None
    if cohort.strata is not None:
        strata = read_strata(list(reversed(tables.values())), cohort.strata, roster)
        kept = dropped.samples(kept, strata == "", f"stratum {cohort.strata} is missing")
    return Phenotypes(trait, covariates, strata, kept)


def refuse_nobody(kept: np.ndarray, dropped: Dropped) -> None:
    """Refuse an empty mask of samples, with the reasons."""
    if not kept.any():
        reasons = "; ".join(f"{e['reason']}: {e['count']:,}" for e in dropped.entries if e["what"] == "samples")
        raise InputError(f"no sample is left ({reasons})")


def _refuse_no_contrast(trait: Trait, kept: np.ndarray, dropped: Dropped) -> None:
    refuse_nobody(kept, dropped)
    values = trait.values[kept]
    if (values == values[0]).all():
        only = f"only {'cases' if values[0] else 'controls'} ({trait.coding})" if trait.coding else None
        raise InputError(
            f"trait {shown(trait.name)} in {trait.path} is constant: "
            f"the {len(values):,} samples have {only or f'only the value {values[0]:g}'}"
        )


def analysable(phenotypes: Phenotypes, kept: np.ndarray, dropped: Dropped) -> tuple[np.ndarray, CovariateMatrix]:
    """The samples of the mask `kept` that the trait can be compared in, and their covariates."""
    trait, strata = phenotypes.trait, None
    refuse_nobody(kept, dropped)
    if trait:
        _refuse_no_contrast(trait, kept, dropped)
        if phenotypes.strata is not None:
            kept = informative_strata(phenotypes.strata, trait, kept, dropped)
            _refuse_no_contrast(trait, kept, dropped)
            numbers: dict[str, int] = {}
            strata = np.array([numbers.setdefault(label, len(numbers)) for label in phenotypes.strata[kept]], np.int64)
        refuse_dominant_value(trait, kept)
    matrix = CovariateMatrix(int(kept.sum()), strata)
    if trait:
        matrix.guard(trait.name, trait.values[kept], trait.coding is not None)
    for covariate in phenotypes.covariates:
        matrix.add(Covariate(covariate.name, covariate.values[kept]), dropped)
    return kept, matrix


def add_sex(matrix: CovariateMatrix, sex: np.ndarray) -> None:
    """Males' 0/2 coding on X needs sex in the model, as in PLINK 2. An unknown sex gets the mean."""
    male, known = sex == MALE, sex != 0
    if not known.all():
        logger.warning("%s samples have no sex in the .fam: their X is read as diploid", f"{(~known).sum():,}")
    if not known.any():
        return
    remedy = "SNPs on X need it, so --keep one sex, or map with --exclude-region X:0-1e9"
    if matrix.add_column("sex (.fam)", np.where(known, male, male[known].mean()), remedy) is None:
        logger.info("added sex from the .fam as a covariate, for the SNPs on X")
