"""`gwaspath set-test`: self-contained and competitive pathway tests."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gwaspath.compute.runtime import Runtime, serial_blas
from gwaspath.defaults import DEFAULT_SEED, DEFAULT_SET_METHODS, FISHER_CUTOFFS, SET_TEST_MAX_DRAWS, STEPWISE_ALPHA
from gwaspath.errors import InputError
from gwaspath.methods.competitive.findings import no_selection
from gwaspath.methods.conditions import known_pathways
from gwaspath.methods.genes.without_ld import WithoutLd
from gwaspath.methods.set_test.comparing import ComparedGenes, StudyGenes, untested
from gwaspath.methods.set_test.covar import GeneCovar
from gwaspath.methods.set_test.found import Found, SetTestOutput
from gwaspath.methods.set_test.tables import EXPLAINED, row
from gwaspath.methods.shards import Shard
from gwaspath.methods.signs import require_signs
from gwaspath.model.catalogue import METHODS, Method, set_methods
from gwaspath.model.gene_study import GeneStudy
from gwaspath.model.options import SET_TEST, takes
from gwaspath.model.result import Meta, Result, all_warnings, keeps_warnings, new_meta, side_table
from gwaspath.model.study import Pathway, Study, sets_bytes

if TYPE_CHECKING:
    from gwaspath.methods.set_test.scanning import Scanned

logger = logging.getLogger(__name__)


def _methods(given: Sequence[str] | None, studies: Sequence[Study | GeneStudy]) -> list[str]:
    """Those that were asked for, or the default ones that the `studies` can have."""
    alone, with_ld = len(studies) == 1, isinstance(studies[0], Study)
    if given is None:
        return [name for name in DEFAULT_SET_METHODS if (alone and with_ld) or not METHODS[name].ld]
    if not (methods := list(dict.fromkeys(given))):
        raise InputError(f"--method needs at least one test: choose from {', '.join(set_methods())}")
    for name in methods:
        if not alone and name != "competitive":
            raise InputError(f"only competitive can combine studies: run {name} on each one that has LD")
        if isinstance(studies[0], Study):
            require_signs(studies[0], name)
        elif METHODS[name].ld:
            raise InputError(f"{name} needs genotypes or a panel: give --bfile or --pfile, or --method competitive")
    return methods


def _check(options: Meta, traits: Sequence[str]) -> None:
    methods = options["methods"]
    if options["stepwise"] and "competitive" not in methods:
        raise InputError("--stepwise selects by the competitive test: add it to --method")
    if traits and "competitive" not in methods:
        raise InputError(f"--condition {traits[0]} is another trait, which only the method competitive can be given")
    conditional = [method for method in methods if METHODS[method].conditional]
    if options["condition"] and not conditional and not options["gene_covar"]:
        raise InputError("--condition is for the methods competitive and magma, and for --gene-covar")
    if options["condition"] and (others := [method for method in methods if method not in conditional]):
        logger.warning("--condition has no effect on %s", ", ".join(others))
    if traits and (others := ["magma"] * ("magma" in methods) + ["--gene-covar"] * bool(options["gene_covar"])):
        logger.warning("--condition on another trait has no effect on %s", " or ".join(others))


def _scans(
    studies: Sequence[Study | GeneStudy],
    needs: Sequence[Method],
    draws: int,
    seed: int,
    shard: Shard,
    runtime: Runtime,
    held: int,
) -> "list[Scanned | None]":
    """The pass over each study that has genotypes. Only the first shard has work to do for several."""
    if not any(isinstance(each, Study) for each in studies) or (len(studies) > 1 and shard.index > 1):
        return [None] * len(studies)
    # Its kernels take longer to load than a study with no genotypes takes to test.
    from gwaspath.methods.set_test.scanning import Scanned

    return [
        Scanned(each, needs, draws, seed, shard, runtime, held) if isinstance(each, Study) else None for each in studies
    ]


def _upstream(studies: Sequence[Study | GeneStudy]) -> Meta:
    """The metadata of the studies together: that of the first, with everyone's files, warnings and drops."""
    metas = [study.meta for study in studies]
    if len(metas) == 1:
        return metas[0]
    lists = {key: [entry for meta in metas for entry in meta.get(key, ())] for key in ("inputs", "dropped")}
    counts = metas[0].get("counts", {}) | dict.fromkeys(("samples", "cases", "controls", "snps"))
    own = {key: value for key, value in metas[0].items() if key not in ("sumstats", "inflation", "confounding")}
    return own | lists | {"warnings": all_warnings(metas), "counts": {k: v for k, v in counts.items() if k != "panel"}}


@dataclass(frozen=True)
class _Given:
    """What the competitive tests are conditioned on."""

    pathways: list[Pathway]
    columns: list[int]  # of the table of properties
    traits: Mapping[str, Result]

    @classmethod
    def of(
        cls, names: Sequence[str], study: Study | GeneStudy, covar: GeneCovar | None, traits: Mapping[str, Result]
    ) -> "_Given":
        columns = covar.table.names if covar else []
        others = [*traits, *columns]
        pathways = known_pathways(study, [name for name in names if name not in others], others)
        return cls(pathways, [columns.index(name) for name in dict.fromkeys(names) if name in columns], traits)


def _start(studies: Sequence[Study | GeneStudy], scanned: "Scanned | None", options: Meta, first: bool) -> Found:
    """With the tests on the SNPs of a lone study, if it was `scanned`, and what that study says of each gene."""
    found = Found(studies[0].gene_list, {"drivers": {}})
    if first and "competitive" in options["methods"]:
        found.meta["competitive_drivers"] = {}
    if first and options["stepwise"]:
        found.meta["selection"] = no_selection(options["stepwise_alpha"], "no pathway can be tested")
    if scanned:
        for name in options["methods"]:
            if METHODS[name].compares != "genes":
                found.rows += scanned.rows(name, options["fisher_cutoff"], found.meta)
        found.facts = scanned.columns()
    return found


def _usable(studies: Sequence[Study | GeneStudy], scans: "Sequence[Scanned | None]") -> list[StudyGenes]:
    """The studies that have genes to compare."""
    own: list[StudyGenes | None] = [
        WithoutLd(each) if isinstance(each, GeneStudy) else scan.genes() if scan else None
        for each, scan in zip(studies, scans, strict=True)
    ]
    return [each for each in own if each]


def _compare(
    found: Found, usable: Sequence[StudyGenes], alone: bool, options: Meta, covar: GeneCovar | None, given: _Given
) -> None:
    """Add the tests that compare genes. A study that is `alone` keeps the genes that they leave out."""
    compared, methods = ComparedGenes(usable), options["methods"]
    found.genes, rows = (found.genes, usable[0].rows) if alone else (compared.genes, slice(None))
    each = compared.comparisons(
        given.traits,
        alpha=options["stepwise_alpha"] if options["stepwise"] else None,
        known=[compared.members[pathway.name] for pathway in given.pathways],
        table=covar and (covar.table.names, covar.values(found.genes)[rows]),
        columns=given.columns,
        meta=found.meta,
    )
    found.rows += [one for name in _comparing(methods) for one in compared.rows(name, each)]
    found.rows += covar.rows(each) if covar else []
    found.meta["evidence"] = compared.meta("competitive" in methods)
    if "competitive" in methods:
        found.signals = compared.signal_table(each)
        for name, numbers in compared.columns().items():
            found.scores[name] = np.full(len(found.genes), np.nan)
            found.scores[name][rows] = numbers


def _comparing(methods: Sequence[str]) -> list[str]:
    return [name for name in methods if METHODS[name].compares == "genes"]


@takes(SET_TEST)
@keeps_warnings
@serial_blas()
def set_test(
    study: Study | GeneStudy | Sequence[Study | GeneStudy],
    *,
    methods: Sequence[str] | None = None,
    max_draws: int = SET_TEST_MAX_DRAWS,
    fisher_cutoff: str = FISHER_CUTOFFS[0],
    condition: Sequence[str] = (),
    traits: Mapping[str, Result] | None = None,
    stepwise: bool = False,
    stepwise_alpha: float = STEPWISE_ALPHA,
    gene_covar: Path | str | None = None,
    seed: int = DEFAULT_SEED,
    shard: Shard | None = None,
    runtime: Runtime | None = None,
) -> SetTestOutput:
    """Test every pathway by each of `methods`. With genotypes, they share one pass over them.

    Args:
        study: From `load_study` or `load_gene_study`; or several studies of one trait, which are combined.
        methods: Names of set tests, as for `--method`. By default `competitive` and, for one study with LD, `artp`.
        max_draws: The null draws, which all methods share.
        fisher_cutoff: What makes a SNP significant for `fisher`: "bonferroni" or "fdr".
        condition: What the competitive tests are given: pathways, columns of `gene_covar`, or keys of `traits`.
        traits: Other traits' gene tables, as this function returns them, by name.
        stepwise: Whether `competitive` selects the pathways, and the properties, that account for the others.
        stepwise_alpha: The family-wise level at which that selection stops.
        gene_covar: A table of gene properties, each column of which is tested.
        seed: Fixes every draw.
        shard: Test only this share of the pathways. The first also does what needs the whole genome.
        runtime: Threads and memory.
    """
    studies = [study] if isinstance(study, Study | GeneStudy) else list(study)
    if not studies:
        raise InputError("set_test needs a study")
    methods, condition = _methods(methods, studies), list(condition)
    options: Meta = {"methods": methods, "max_draws": max_draws, "fisher_cutoff": fisher_cutoff, "condition": condition}
    options |= {"stepwise": stepwise, "stepwise_alpha": stepwise_alpha, "gene_covar": gene_covar and str(gene_covar)}
    others = {name: genes for name, genes in (traits or {}).items() if name in condition}
    _check(options, list(others))
    runtime, part = runtime or Runtime(), shard or Shard(1, 1)
    whole, first, alone = part.count == 1, part.index == 1, len(studies) == 1
    meta = new_meta(
        "set-test", options, _upstream(studies), seed=seed, shard=None if whole else [part.index, part.count]
    )
    needs, comparing = [METHODS[name] for name in methods], first and bool(gene_covar or _comparing(methods))
    held = sum(sets_bytes(each.pathways, comparing) for each in studies)
    runtime.workers(f"testing {len(studies[0].pathways):,} pathways", held, 0)
    if (
        covar := None
        if gene_covar is None
        else GeneCovar.read(gene_covar, methods, studies[0].gene_list, runtime, held)
    ):
        meta |= {"inputs": [*meta.get("inputs", []), covar.entry], "property_model": covar.model}
        needs.append(covar.method)
    given = _Given.of(condition, studies[0], covar, others)

    scans = _scans(studies, needs, max_draws, seed, part, runtime, covar.bytes_needed if covar else 0)
    scanned = scans[0] if alone else None
    found = _start(studies, scanned, options, first)
    if usable := _usable(studies, scans) if comparing else []:
        _compare(found, usable, alone, options, covar, given)
        if alone:
            found.magma = usable[0].results
    elif comparing:
        pathways, columns = studies[0].pathways, covar.table.names if covar else []
        found.rows += [row(w.name, name, w.sizes, untested(w)) for name in _comparing(methods) for w in pathways]
        found.rows += [row(name, "property", {"n_genes": 0}, EXPLAINED) for name in columns]
    if usable and alone and isinstance(usable[0], WithoutLd):
        found.facts = usable[0].columns()
    if whole:
        output = found.output(meta, None)
    else:
        output = found.output(meta, scanned.share.focus.rows if scanned else np.full(len(found.genes), first))
    return replace(output, genes=side_table(output.genes), signals=side_table(output.signals))
