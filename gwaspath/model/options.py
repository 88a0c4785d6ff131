"""Every option of the analysis, declared once, under its keyword in Python.

The command line, the checks of Python's arguments, the metadata and the report's commands are all made from these.
Only the standard library is imported, so that `--help` stays instant.
"""

import inspect
import math
import numbers
import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from gwaspath import defaults
from gwaspath.errors import InputError
from gwaspath.model.catalogue import set_methods

Stage = TypeVar("Stage", bound=Callable[..., Any])


class Bounds(NamedTuple):
    """The numbers that an option takes."""

    type: type
    min: float
    max: float | None = None
    min_open: bool = False
    max_open: bool = False

    def holds(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, numbers.Real) or (self.type is int and value % 1):
            return False
        number, top = float(value), math.inf if self.max is None else self.max
        excluded = [math.inf, *[self.min] * self.min_open, *[top] * self.max_open]
        return self.min <= number <= top and number not in excluded

    def __str__(self) -> str:
        low = f"{'above' if self.min_open else 'at least'} {self.min}"
        if self.max is None:
            return low
        high = f"{'below' if self.max_open else 'at most'} {self.max}"
        return f"{low} and {high}" if self.min_open or self.max_open else f"from {self.min} to {self.max}"


COUNT, WHOLE = Bounds(int, 1), Bounds(int, 0)
FRACTION, OPEN_FRACTION = Bounds(float, 0, 1), Bounds(float, 0, 1, True, True)
POSITIVE = Bounds(float, 0, min_open=True)
FILE, PREFIX, COLUMN = "file", "prefix", "column"
# How several values are given: by repeating the flag, also with commas, or as one or two with a comma.
REPEATED, COMMAS, PAIR = "repeated", "commas", "pair"
PEOPLE, SUMSTATS, EVIDENCE = "People's traits and covariates", "Summary statistics", "Loci, genes and exomes"
NO_INPUT = "give --sumstats, --loci, --gene-results or --burden, or genotypes with --bfile or --pfile"


@dataclass(frozen=True)
class Option:
    """`kind` is FILE, PREFIX, COLUMN, `bool`, `str`, `Bounds` or a tuple of choices, or a function that lists them."""

    kind: Any
    help: str
    default: Any = None
    several: str | None = None
    metavar: str | None = None
    name: str | None = None  # the flag's, where it is not the keyword's
    needs: str | None = None  # another option, or any of several between spaces
    subject: str | None = None  # of a cohort's option

    def flag(self, keyword: str) -> str:
        """As it is written on the command line."""
        return f"--{self.name or keyword.replace('_', '-')}"

    def has_use(self, given: Mapping[str, Any]) -> bool:
        """Whether a cohort's option has a use in a study that is `given` these."""
        if self.subject == PEOPLE and (given.get("sumstats") or not (given.get("bfile") or given.get("pfile"))):
            return False
        return not self.needs or any(given.get(other) for other in self.needs.split())

    def checked(self, keyword: str, value: Any) -> Any:
        """A value given in Python, in the form that the command line gives it. One that it would refuse is refused."""
        if value is None and self.default is None:
            return None
        values = several(value) if self.several else (value,)
        if self.several == PAIR and len(values) not in (1, 2):
            raise InputError(f"{self.flag(keyword)} must be one number or two, not {value!r}")
        values = tuple(self._one(keyword, each) for each in values)
        return (values[0], values[-1]) if self.several == PAIR else values if self.several else values[0]

    def _one(self, keyword: str, value: Any) -> Any:
        kind = tuple(self.kind()) if inspect.isfunction(self.kind) else self.kind
        if isinstance(kind, Bounds):
            if kind.holds(value):
                return kind.type(value)
            wanted = str(kind) if type(value) is kind.type else f"a {'whole ' * (kind.type is int)}number, {kind}"
        elif isinstance(kind, tuple):
            if isinstance(value, str) and value in kind:
                return value
            wanted = " or ".join(kind) if len(kind) == 2 else f"one of {', '.join(kind)}"
        elif kind is bool:
            if isinstance(value, Hashable) and value in (True, False, None):
                return bool(value)
            wanted = "True or False"
        else:
            others = os.PathLike if kind in (FILE, PREFIX) else numbers.Real
            if isinstance(value, str | others) or (kind == PREFIX and is_array(value)):
                return str(value) if isinstance(value, numbers.Real) else value
            wanted = "a path" if others is os.PathLike else "text"
        raise InputError(f"{self.flag(keyword)} must be {wanted}, not {value!r}")


def is_array(value: object) -> bool:
    """Whether genotypes are given as an array from pandas-plink, which is xarray's."""
    return hasattr(value, "coords")


def several(given: Any) -> tuple[Any, ...]:
    """The values of an option that takes several, and may be given none or just one."""
    if isinstance(given, Iterable) and not isinstance(given, str | bytes) and not is_array(given):
        return tuple(given)
    return () if given is None else (given,)


def checked(options: Mapping[str, Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """The `given` keywords, with those that are among the `options` checked."""
    return {name: options[name].checked(name, value) if name in options else value for name, value in given.items()}


def takes(options: Mapping[str, Option]) -> Callable[[Stage], Stage]:
    """Decorate a stage, so that its seed and its keywords among `options` are checked before it starts."""

    def decorate(stage: Stage) -> Stage:
        @wraps(stage)
        def checking(*args: Any, **keywords: Any) -> Any:
            return stage(*args, **checked({**options, **EVERY_STAGE}, keywords))

        return cast(Stage, checking)

    return decorate


def _field(kind: Any, help: str, default: Any = None, *more: Any, **settings: Any) -> Any:
    return field(default=default, metadata={"option": Option(kind, help, default, *more, **settings)})


@dataclass(frozen=True)
class CohortOptions:
    """The fields of a `Cohort`."""

    bfile: Any = _field(PREFIX, "A PLINK .bed, .bim and .fam. Repeat it, or write # for the chromosome.", (), REPEATED)
    pheno: Path | None = _field(FILE, "A table of traits.  [default: the .fam's trait]", subject=PEOPLE)
    pheno_name: str | None = _field(
        COLUMN, "The trait's column, if there are several.", metavar="NAME", needs="pheno", subject=PEOPLE
    )
    covar: Path | Sequence[Path] | None = _field(
        FILE, "A table of covariates. Repeatable.", several=REPEATED, subject=PEOPLE
    )
    covar_name: Sequence[str] = _field(
        str, "The covariates to use; PC1-PC10 is a range.  [default: all]", (), COMMAS, needs="covar", subject=PEOPLE
    )
    trait_type: str | None = _field(
        ("binary", "quantitative"), "The kind of trait.  [default: from the values]", subject=PEOPLE
    )
    strata: str | None = _field(COLUMN, "The column of --covar or --pheno that names matched sets.", subject=PEOPLE)
    keep: Path | None = _field(FILE, "Use only these samples.", needs="bfile pfile")
    remove: Path | None = _field(FILE, "Leave out these samples.", needs="bfile pfile")
    extract: Path | None = _field(FILE, "Use only these SNPs.", needs="sumstats loci bfile pfile")
    exclude: Path | None = _field(FILE, "Leave out these SNPs.", needs="sumstats loci bfile pfile")
    maf: float = _field(Bounds(float, 0, 0.5), "Drop SNPs with a rarer minor allele.", 0.01)
    geno: float = _field(FRACTION, "Drop SNPs with more missing calls.", 0.05)
    mind: float | None = _field(FRACTION, "Drop samples with more missing calls.", needs="bfile pfile")
    hwe: float | None = _field(
        FRACTION, "Drop SNPs with a smaller Hardy-Weinberg p (in controls).", needs="bfile pfile"
    )
    pfile: Sequence[str] = _field(PREFIX, "As --bfile, for a .pgen, .pvar and .psam with dosages.", (), REPEATED)
    categorical: Sequence[str] = _field(
        str, "Covariates whose numbers are categories.", (), COMMAS, needs="covar", subject=PEOPLE
    )
    continuous: Sequence[str] = _field(
        str, "Covariates that get one slope, however few their values.", (), COMMAS, needs="covar", subject=PEOPLE
    )
    missing_code: Sequence[str | float] = _field(
        str, "Numbers that mean missing, in traits and covariates.", defaults.MISSING_CODES, COMMAS, subject=PEOPLE
    )
    real_values: Sequence[str] = _field(
        str, "Traits or covariates in which numbers that look like such codes are real.", (), COMMAS, subject=PEOPLE
    )
    rank_normalise: bool = _field(
        bool, "Replace a quantitative trait by the normal scores of its ranks.", False, subject=PEOPLE
    )
    mixed_model: str = _field(
        ("auto", "on", "off"),
        "Model ancestry and kinship; auto does where the covariates leave any.",
        "auto",
        subject=PEOPLE,
    )
    sumstats: Path | None = _field(
        FILE, "A GWAS's results. Any genotypes are then only a panel for LD.", subject=SUMSTATS
    )
    sumstats_columns: Sequence[str] = _field(
        str,
        "Name the columns of --sumstats.  [default: from the header]",
        (),
        COMMAS,
        "a1=EA,p=PVAL",
        needs="sumstats",
        subject=SUMSTATS,
    )
    n: int | None = _field(
        COUNT,
        "The GWAS's sample size.  [default: from the file]",
        needs="sumstats loci gene_results burden",
        subject=SUMSTATS,
    )
    info: float | None = _field(
        FRACTION, "Drop the GWAS's SNPs with a lower imputation quality.", needs="sumstats", subject=SUMSTATS
    )
    loci: Path | None = _field(FILE, "Lead SNPs, or credible sets with their probabilities.", subject=EVIDENCE)
    gene_results: Path | None = _field(
        FILE, "Gene results of common variants: MAGMA's .genes.out or .genes.raw, or our own.", subject=EVIDENCE
    )
    burden: Path | None = _field(FILE, "Gene results of rare variants, alone or beside any other.", subject=EVIDENCE)
    links: Sequence[Path | str] = _field(
        FILE, "Links from SNPs or intervals to genes, beside distance. Repeatable.", (), REPEATED, subject=EVIDENCE
    )
    build: str | None = _field(
        ("GRCh37", "GRCh38"), "The build of the positions, if they do not show it.", subject=EVIDENCE
    )


COHORT: dict[str, Option] = {each.name: each.metadata["option"] for each in fields(CohortOptions)}
MAP_SNPS = {
    "genes": Option(
        FILE,
        "A gene table: any with a header, .gene.loc, glist, BED, UCSC's, GTF or GFF3.  "
        "[default: the built-in protein-coding genes]",
    ),
    "annot": Option(FILE, "A SNP-to-gene table, in place of --genes."),
    "gmt": Option(
        FILE,
        "Gene sets, as a GMT or in MAGMA's layouts. Repeatable.  [default: the built-in GO processes]",
        (),
        REPEATED,
    ),
    "pathways": Option(FILE, "Test only the sets named in this file."),
    "window": Option(
        Bounds(float, 0), "How far a gene reaches beyond its ends, in kb.", defaults.WINDOW_KB, PAIR, "KB|UP,DOWN"
    ),
    "min_genes": Option(COUNT, "The fewest genes with SNPs, or other data, in a set.", defaults.MIN_GENES),
    "max_genes": Option(
        COUNT,
        "The most genes listed in a set.  "
        f"[default: {defaults.MAX_GENES}, and {defaults.MAX_COMPETITIVE_GENES} in the competitive tests]",
    ),
    "exclude_region": Option(str, "Leave out its SNPs. Repeatable.", (), REPEATED, "CHR:FROM-TO"),
    "exclude_mhc": Option(bool, "Leave out the SNPs of the MHC.", False),
    "build": COHORT["build"],
    "check_build": Option(
        bool, "Refuse genes and SNPs on different human builds. Turn it off for other species.", True
    ),
    "compact": Option(bool, "A smaller, quicker map, which lists each gene's SNPs only once.", False),
}
SPCA = {
    "thresholds": Option(
        ("log", "paper"),
        "Try a pathway's top 1, 2, 4, ... SNPs, or the paper's top 5%, 10%, ...",
        defaults.SPCA_THRESHOLDS,
    ),
    "max_draws": Option(COUNT, "The most plain draws that spca counts for a pathway.", defaults.SPCA_MAX_DRAWS),
}
SELECTION = {
    "condition": Option(
        str,
        "Test what others add to this pathway. The competitive tests also take a column of --gene-covar, "
        "or another trait. Repeatable.",
        (),
        REPEATED,
        "NAME",
    ),
    "stepwise": Option(bool, "Select the pathways that account for the others, one at a time.", False),
    "stepwise_alpha": Option(
        OPEN_FRACTION, "The family-wise level at which --stepwise stops.", defaults.STEPWISE_ALPHA
    ),
}
HISCOM = {
    "pcs": Option(COUNT, "Principal components per gene.  [default: 1]"),
    "pc_variance": Option(
        Bounds(float, 0, 1, True), "In place of --pcs: enough components to explain this share of a gene's variance."
    ),
    "lambda_gene": Option(POSITIVE, "The penalty on gene weights.  [default: by CV]"),
    "lambda_pathway": Option(POSITIVE, "The penalty on pathway effects.  [default: by CV]"),
    "folds": Option(Bounds(int, 2), "Folds of the CV.", defaults.HISCOM_FOLDS),
    "draws": Option(COUNT, "Null draws that hiscom takes.", defaults.HISCOM_DRAWS),
    **SELECTION,
}
SET_TEST = {
    "methods": Option(
        set_methods,
        f"Any of {', '.join(set_methods())}.  [default: artp,competitive; without LD, competitive]",
        several=COMMAS,
        name="method",
    ),
    "fisher_cutoff": Option(
        defaults.FISHER_CUTOFFS, "What makes a SNP significant for the fisher method.", defaults.FISHER_CUTOFFS[0]
    ),
    "gene_covar": Option(FILE, "A table of gene properties, such as expression by tissue. Each column is tested."),
    "max_draws": Option(COUNT, "The most null draws that set-test takes for a pathway.", defaults.SET_TEST_MAX_DRAWS),
    **SELECTION,
}
REPORT = {
    "fdr": Option(OPEN_FRACTION, "The largest significant q.", defaults.REPORT_FDR),
    "top": Option(WHOLE, "Pathways to show with their drivers, or to list in the terminal.", defaults.REPORT_TOP),
}
RUN = {
    "skip": Option(defaults.RUN_STAGES, "Leave out a test. Repeatable.", (), REPEATED),
    "shards": Option(
        COUNT,
        f"Split spca and set-test into so many parts.  [default: 1, or {defaults.SLURM_SHARDS} with --slurm and "
        f"up to {defaults.MOST_TRAITS_ON_A_PAGE} traits]",
        1,
    ),
    "figure_format": Option(defaults.FIGURE_FORMATS, "The format of --figures.", defaults.FIGURE_FORMATS[0]),
    "overwrite": Option(
        bool, "Allow replacing another trait's results in --out-dir, or files that no run wrote.", False
    ),
    "compact": Option(
        bool,
        f"Write a compact map, and abridge hiscom-genes.tsv past {defaults.MOST_HISCOM_GENE_ROWS:,} rows. "
        "The report is the same either way.",
        True,
    ),
}
EVERY_STAGE = {
    "seed": Option(WHOLE, "Fixes every draw.", defaults.DEFAULT_SEED),
    "threads": Option(COUNT, "Threads to use.  [default: the scheduler's allocation, else at most 4]"),
}
OPTIONS = COHORT | MAP_SNPS | SPCA | HISCOM | SET_TEST | REPORT | EVERY_STAGE
FILES = [keyword for keyword, option in OPTIONS.items() if option.kind == FILE]


def paths(given: Any) -> list[Path]:
    """The value of a FILE option: none, one or several."""
    return [Path(path) for path in several(given) if path]
