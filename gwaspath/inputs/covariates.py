"""The covariates of the null model: coded as numbers, of full rank, and not the trait in disguise."""

import logging
import unicodedata
from dataclasses import dataclass

import numpy as np

from gwaspath.errors import InputError
from gwaspath.inputs.account import Dropped
from gwaspath.io.text import examples, shown

logger = logging.getLogger(__name__)

MAX_CATEGORIES = 200
MAX_COVARIATE_COLUMNS = 1000
# A column is collinear when the others leave less than this share of its spread. Shares that sum to 1
# and were written with six or seven digits leave about that much.
_COLLINEAR = 1e-5


@dataclass(frozen=True)
class Covariate:
    """A covariate's (N,) values: float64 with NaN for missing, or str objects with "" for missing."""

    name: str
    values: np.ndarray

    @property
    def categorical(self) -> bool:
        """Whether the values are names."""
        return self.values.dtype == object

    def missing(self) -> np.ndarray:
        """(N,) whether each value is missing."""
        return self.values == "" if self.categorical else np.isnan(self.values)


class CovariateMatrix:
    """Covariate columns, added one at a time if they add anything to the groups' means and to each other."""

    def __init__(self, n_samples: int, strata: np.ndarray | None) -> None:
        self.names: list[str] = []
        self.strata = strata
        self._columns: list[np.ndarray] = []
        self._within = "" if strata is None else " within strata"
        self._groups = np.zeros(n_samples, np.int64) if strata is None else strata
        self._sizes = np.bincount(self._groups)
        self._basis: list[np.ndarray] = []
        self._guarded = False

    def guard(self, trait_name: str, trait: np.ndarray, binary: bool) -> None:
        """From now on, refuse columns that are this trait in disguise."""
        self._guarded, self._trait_name, self._trait, self._binary = True, shown(trait_name), trait, binary
        if self._is_constant(trait):
            raise InputError(f"trait {self._trait_name} is constant{self._within} in the {len(trait):,} samples")
        self._unit_trait = self._unit(trait)

    def add(self, covariate: Covariate, dropped: Dropped) -> None:
        """Add a covariate, as indicators of all but its first category if it is text."""
        columns, remedy = {covariate.name: covariate.values}, "leave it out with --covar-name"
        if covariate.categorical:
            levels = self._levels(covariate)
            columns = {f"{covariate.name}={level}": (covariate.values == level) * 1.0 for level in levels}
        if len(columns) > 1:
            remedy += ", merge the category with another, or --remove its samples"
            first = next(iter(columns))
            self._refuse_trait(first, columns.pop(first), remedy)
        for name, values in columns.items():
            if reason := self.add_column(name, values, remedy):
                dropped.names("covariates", reason, [name])

    def add_column(self, name: str, values: np.ndarray, remedy: str) -> str | None:
        """Add a column, or return why it adds nothing. `remedy` ends the refusal of one that is the trait."""
        if self._is_constant(values):
            return f"constant{self._within}"
        self._refuse_trait(name, values, remedy)
        residual = self._residual(self._unit(values))
        if np.linalg.norm(residual) < _COLLINEAR:
            return "collinear with earlier covariates"
        if len(self.names) == MAX_COVARIATE_COLUMNS:
            raise InputError(f"the covariates are past the limit of {MAX_COVARIATE_COLUMNS:,} columns")
        self._basis.append(residual / np.linalg.norm(residual))
        self._columns.append(values)
        self.names.append(name)
        self._refuse_too_few()
        if self._guarded and np.linalg.norm(self._residual(self._unit_trait)) < _COLLINEAR:
            raise InputError(
                f"covariate {shown(name)} and the ones before it ({examples(self.names[:-1], 10)}) "
                f"together equal trait {self._trait_name}: {remedy}"
            )
        return None

    def matrix(self) -> np.ndarray:
        """(N, c) float64 columns, in the order of `names`."""
        self._refuse_too_few()
        return np.column_stack(self._columns) if self._columns else np.empty((len(self._groups), 0))

    def _levels(self, covariate: Covariate) -> list[str]:
        levels = sorted(set(covariate.values))
        if len(levels) > min(MAX_CATEGORIES, max(2, len(self._groups) // 2)):
            raise InputError(
                f"covariate {shown(covariate.name)} is text with {len(levels):,} different values "
                f"({examples(levels)}), too many for categories: the limit is {MAX_CATEGORIES}, and half the "
                "samples. Write it as numbers, give it to --strata, or leave it out with --covar-name"
            )
        spellings: dict[str, str] = {}
        for level in levels:
            other = spellings.setdefault(unicodedata.normalize("NFKC", level).casefold().rstrip("."), level)
            if other != level:
                logger.warning(
                    "covariate %s has both %r and %r, which count as two categories", covariate.name, other, level
                )
        logger.info("covariate %s has the categories %s", covariate.name, examples(levels, 10))
        return levels

    def _refuse_too_few(self) -> None:
        # The trait needs one degree of freedom for a SNP, and one for the residual variance.
        if len(self._groups) < len(self._sizes) + len(self.names) + 2:
            raise InputError(
                f"{len(self._groups):,} samples are too few for a model with {len(self.names):,} covariates"
                + (f" and {len(self._sizes):,} strata" if self._within else "")
            )

    def _refuse_trait(self, name: str, values: np.ndarray, remedy: str) -> None:
        if not self._guarded or self._is_constant(values):
            return
        unit = self._unit(values)
        if np.linalg.norm(unit - (unit @ self._unit_trait) * self._unit_trait) < _COLLINEAR:
            raise InputError(
                f"covariate {shown(name)} equals trait {self._trait_name}{self._within}, up to units, so it "
                f"{'separates cases from controls' if self._binary else 'leaves nothing to test'}: {remedy}"
            )
        if self._binary and (self._cases_above(values) or self._cases_above(-values)):
            raise InputError(
                f"covariate {shown(name)} separates the cases of {self._trait_name} from the controls"
                f"{self._within}, so its effect is infinite: {remedy}"
            )

    def _cases_above(self, values: np.ndarray) -> bool:
        """Whether no control lies above any case of its group."""
        case = self._trait == 1
        highest = np.full(len(self._sizes), -np.inf)
        np.maximum.at(highest, self._groups[~case], values[~case])
        return bool((values[case] >= highest[self._groups[case]]).all())

    def _is_constant(self, values: np.ndarray) -> bool:
        one_of = np.empty(len(self._sizes))
        one_of[self._groups] = values
        return bool(np.abs(values / 2 - one_of[self._groups] / 2).max() <= 1e-14 * np.abs(values).max())

    def _unit(self, values: np.ndarray) -> np.ndarray:
        """`values` less their group's mean, at length 1."""
        values = values / np.abs(values).max()
        centred = values - (np.bincount(self._groups, values) / self._sizes)[self._groups]
        return centred / np.linalg.norm(centred)

    def _residual(self, values: np.ndarray) -> np.ndarray:
        for column in self._basis:
            values = values - (column @ values) * column
        return values
