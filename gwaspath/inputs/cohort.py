"""What a user says about the genotypes, the trait and the filters."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from gwaspath import defaults
from gwaspath.errors import InputError
from gwaspath.io.paths import fileset_files
from gwaspath.result import COHORT_FILES, Meta


@dataclass(frozen=True)
class Cohort:
    """The genotypes, the trait and the filters. Fields are named as the flags are; see `docs/inputs.md`."""

    bfile: Sequence[str]
    pheno: Path | None = None
    pheno_name: str | None = None
    covar: Path | None = None
    covar_name: Sequence[str] = ()
    trait_type: str | None = None
    strata: str | None = None
    keep: Path | None = None
    remove: Path | None = None
    extract: Path | None = None
    exclude: Path | None = None
    maf: float = defaults.MAF
    geno: float = defaults.GENO
    mind: float | None = None
    hwe: float | None = None

    def __post_init__(self) -> None:
        for name in ("bfile", "covar_name"):
            if isinstance(value := getattr(self, name), str | os.PathLike):
                object.__setattr__(self, name, (str(value),))
        for name, most in (("maf", 0.5), ("geno", 1), ("mind", 1), ("hwe", 1)):
            if (value := getattr(self, name)) is not None and not 0 <= value <= most:
                raise InputError(f"--{name} must be from 0 to {most}, not {value}")
        if self.trait_type not in (None, "binary", "quantitative"):
            raise InputError(f"--trait-type must be binary or quantitative, not {self.trait_type}")
        if self.pheno_name and not self.pheno:
            raise InputError("--pheno-name needs --pheno")
        if self.covar_name and not self.covar:
            raise InputError("--covar-name needs --covar")

    def tables(self) -> dict[str, Path]:
        """The text files that were given, by option."""
        return {name: Path(getattr(self, name)) for name in COHORT_FILES if getattr(self, name)}

    def files(self) -> list[Path]:
        """Every file that loading the cohort reads."""
        return [*fileset_files(self.bfile), *self.tables().values()]

    def parameters(self) -> Meta:
        """The fields as JSON values."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values.update({name: str(values[name]) for name in self.tables()})
        return {**values, "bfile": [str(p) for p in self.bfile], "covar_name": list(self.covar_name)}
