"""`hiscom`: all pathways in one hierarchical component model, with tests of pathways and genes."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gwaspath.compute.runtime import Runtime, serial_blas
from gwaspath.defaults import DEFAULT_SEED, HISCOM_DRAWS, HISCOM_FOLDS, STEPWISE_ALPHA
from gwaspath.errors import InputError
from gwaspath.methods.conditions import known_pathways
from gwaspath.methods.hiscom import cv, tables
from gwaspath.methods.hiscom.draws import run_tests, select_stepwise
from gwaspath.methods.hiscom.fit import penalised_fit
from gwaspath.methods.hiscom.model import Model, build_model, fit_threads, rows_of
from gwaspath.methods.hiscom.solver import Penalties
from gwaspath.methods.sample_scores import people_for, scores_result
from gwaspath.methods.signs import oriented_part
from gwaspath.model.options import HISCOM, takes
from gwaspath.model.result import Meta, Result, keeps_warnings, new_meta, side_table
from gwaspath.model.scores import Source
from gwaspath.model.study import Pathway, Study

logger = logging.getLogger(__name__)

# Outside these, effects or their squares leave the range of float32.
_PENALTY_RANGE = (1e-6, 1e12)
# The folds do not follow `seed`. Other folds can choose other penalties, and so move a small p many times its error.
FOLD_SEED = 1


@dataclass(frozen=True)
class HiscomOutput:
    """The tests of pathways and of the genes in them, and on request each sample's scores."""

    pathways: Result
    genes: Result
    scores: Result | None


def _check(options: Meta) -> None:
    pcs, variance, alpha = options["pcs"], options["pc_variance"], options["stepwise_alpha"]
    if pcs is not None and variance is not None:
        raise InputError("give --pcs or --pc-variance, not both")
    low, high = _PENALTY_RANGE
    for name in ("gene", "pathway"):
        penalty = options[f"lambda_{name}"]
        if penalty is not None and not low <= penalty <= high:
            raise InputError(f"--lambda-{name} must be between {low:g} and {high:g}, not {penalty}")
    if options["stepwise"] and 1 / (options["draws"] + 1) > alpha:
        raise InputError(
            f"with --draws {options['draws']}, no family-wise p can be as small as {alpha:g}. "
            f"For --stepwise, use at least {int(np.ceil(1 / alpha)) - 1} draws"
        )


def _penalties(
    model: Model, lambda_gene: float | None, lambda_pathway: float | None, folds: int
) -> tuple[Penalties, Meta | None]:
    """The penalties to use, and the record of their cross-validation if there was one."""
    if lambda_gene is not None and lambda_pathway is not None:
        return Penalties(lambda_gene, lambda_pathway), None
    model.runtime.progress("Cross-validation", 0, 1)
    losses = cv.loss_function(model.pcs.folds(folds, FOLD_SEED), model.blocks, model.pcs.n)
    found = cv.search(losses, model.pcs.n, lambda_gene, lambda_pathway)
    model.runtime.progress("Cross-validation", 1, 1)
    logger.debug("CV chose lambda_gene %g and lambda_pathway %g", found.best.gene, found.best.pathway)
    loss = [[None if np.isnan(value) else round(value, 7) for value in row] for row in found.loss.tolist()]
    return found.best, {"lambda_gene": found.lambda_gene, "lambda_pathway": found.lambda_pathway, "loss": loss}


def _model(
    study: Study, source: Source, known: Sequence[Pathway], options: Meta, scores: bool, runtime: Runtime
) -> Model | None:
    """The model to fit, once it is known to fit in memory; None if it would hold no pathway."""
    sets = list({each.genes.tobytes(): each.genes for each in study.pathways if each.status == "ok"}.values())
    if not sets:
        return None
    genes = np.unique(np.concatenate([*sets, *(pathway.genes for pathway in known)]))

    def threads(n_pcs: int, sizes: list[int]) -> Runtime:
        return fit_threads(runtime, source, n_pcs, np.array(sizes), options["draws"], options["folds"], scores)

    # Each gene has at least one PC, so most jobs that are too large can be refused before reading anything.
    threads(len(genes), [len(each) for each in sets])
    count = options["pcs"] or (None if options["pc_variance"] else 1)
    pcs = source.gene_pcs(genes, count, options["pc_variance"], runtime)
    fitting = threads(len(pcs.gene), [len(rows_of(pcs, each)) for each in sets])
    model = build_model(study, pcs, known, fitting)
    return model if model.members else None


@takes(HISCOM)
@keeps_warnings
@serial_blas()
def hiscom(
    study: Study,
    *,
    pcs: int | None = None,
    pc_variance: float | None = None,
    lambda_gene: float | None = None,
    lambda_pathway: float | None = None,
    folds: int = HISCOM_FOLDS,
    draws: int = HISCOM_DRAWS,
    condition: Sequence[str] = (),
    stepwise: bool = False,
    stepwise_alpha: float = STEPWISE_ALPHA,
    seed: int = DEFAULT_SEED,
    scores: bool = False,
    runtime: Runtime | None = None,
) -> HiscomOutput:
    """HisCoM-PCA of every pathway in `study`, given the pathways named in `condition`.

    A gene has `pcs` PCs (by default one), or enough to explain more than `pc_variance` of its variance.
    A penalty that is None is chosen by cross-validation. `docs/hiscom.md` gives the method and the columns.

    Args:
        study: From `load_study`.
        pcs: The PCs of each gene.
        pc_variance: In place of `pcs`, the share of each gene's variance that its PCs must pass.
        lambda_gene: The penalty on the genes' weights.
        lambda_pathway: The penalty on the pathways' effects.
        folds: Of the cross-validation.
        draws: The plain null draws. With at least 500, a p that they leave open is sampled.
        condition: Pathways whose PCs become covariates.
        stepwise: Whether to select pathways one at a time, each given those before it.
        stepwise_alpha: The family-wise level at which that selection stops.
        seed: Of the draws.
        scores: Whether to give each person's score on each pathway.
        runtime: The threads and memory to use.
    """
    options: Meta = {
        "pcs": pcs,
        "pc_variance": pc_variance,
        "lambda_gene": lambda_gene,
        "lambda_pathway": lambda_pathway,
        "folds": folds,
        "draws": draws,
        "condition": [condition] if isinstance(condition, str) else list(condition),
        "stepwise": stepwise,
        "stepwise_alpha": stepwise_alpha,
    }
    _check(options)
    study = oriented_part(study, "hiscom")
    known = known_pathways(study, options["condition"])
    source = study.scores(seed)
    people = people_for(source) if scores else None
    model = _model(study, source, known, options, scores, runtime or Runtime())
    meta = new_meta("hiscom", options, study.meta, seed=seed, shard=None, cv=None, penalties=None)
    found, entered = None, {}
    if model:
        penalties, meta["cv"] = _penalties(model, lambda_gene, lambda_pathway, folds)
        meta["penalties"] = {"lambda_gene": penalties.gene, "lambda_pathway": penalties.pathway}
        fit = penalised_fit(model.pcs, model.blocks, model.weighted_blocks, penalties)
        tests = run_tests(model, penalties, draws, seed)
        found = tables.Fitted(model, fit.effects[:, 0], fit.beta[:, 0], tests)
        if stepwise:
            entered = select_stepwise(study, model, tests, known, penalties, draws=draws, alpha=stepwise_alpha)
        logger.debug("tested %d pathways", sum(map(len, model.duplicates)))
    else:
        logger.warning("no pathway is left to test")
    table = tables.pathway_table(study, found, known, entered if stepwise else None)
    return HiscomOutput(
        Result(table, meta | {"drivers": tables.drivers(study, found) if found else {}}),
        side_table(Result(tables.gene_table(study, found), meta | {"kind": "hiscom-genes"})),
        scores_result(people, tables.components(found) if found else {}, meta) if people else None,
    )
