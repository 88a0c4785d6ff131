"""`spca`: each pathway's supervised PCA statistic, and its null draws."""

import logging
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from gwaspath.compute.runtime import FLOAT64, Runtime, serial_blas
from gwaspath.defaults import DEFAULT_SEED, SPCA_MAX_DRAWS
from gwaspath.methods.loci import Locus, driver_genes
from gwaspath.methods.sample_scores import people_for, scores_result
from gwaspath.methods.set_result import LOCUS_FIELDS
from gwaspath.methods.shards import Shard
from gwaspath.methods.signs import oriented_part
from gwaspath.methods.spca.draws import Job, Outcome
from gwaspath.methods.spca.schedule import by_groups, by_loci
from gwaspath.methods.spca.weighted import weighted
from gwaspath.model.options import SPCA, takes
from gwaspath.model.result import Meta, Result, keeps_warnings, new_meta, side_table
from gwaspath.model.study import Pathway, Study

logger = logging.getLogger(__name__)

_DRIVER_SNPS = 20
# Pathways with p at most this also carry the strongest SNPs of their top locus, for the report's plot.
_PLOTTED = 0.005
_REGION_SNPS = 80
_PATHWAY_SCHEMA = pa.schema(
    [
        ("pathway", pa.string()),
        *((name, pa.int64()) for name in ("n_genes", "n_snps", "n_selected")),
        *((name, pa.float64()) for name in ("stat", "beta", "se", "z_null")),
        ("n_draws", pa.int64()),
        ("n_exceed", pa.int64()),
        *((name, pa.float64()) for name in ("p_tail", "p_tail_error")),
        ("gumbel_draws", pa.string()),
        *LOCUS_FIELDS,
        ("status", pa.string()),
    ]
)
_SNP_SCHEMA = pa.schema(
    [
        *((name, pa.string()) for name in ("pathway", "snp", "gene", "chrom")),
        ("pos", pa.int64()),
        ("a1", pa.string()),
        ("loading", pa.float64()),
        ("z", pa.float64()),
    ]
)


@dataclass(frozen=True)
class SpcaOutput:
    """The table for `fit_null`, and on request the selected SNPs and each sample's scores."""

    pathways: Result
    snps: Result | None
    scores: Result | None


@dataclass
class _Entry:
    """What is kept of one pathway."""

    row: Meta
    drivers: Meta | None = None
    snps: pa.Table = field(default_factory=_SNP_SCHEMA.empty_table)
    scores: np.ndarray | None = None


def _untested(pathway: Pathway, status: str) -> _Entry:
    return _Entry({"pathway": pathway.name, **pathway.sizes, "status": status})


def _selected_snps(study: Study, pathway: Pathway, outcome: Outcome) -> tuple[pa.Table, np.ndarray]:
    """The selected SNPs, largest loading first and signed for A1, and each gene's sum of squared loadings."""
    snps, loadings = pathway.snps[outcome.component.snps], outcome.component.loadings
    own = [study.genes[g].snps for g in pathway.genes.tolist()]
    owners, members = np.repeat(np.arange(len(own)), list(map(len, own))), np.concatenate(own)
    places = np.searchsorted(snps, members)
    selected = snps.take(places, mode="clip") == members
    owners, places = owners[selected], places[selected]
    weights = np.bincount(owners, loadings[places] ** 2, len(pathway.genes))
    names: list[list[str]] = [[] for _ in snps]
    for g, place in zip(pathway.genes[owners].tolist(), places.tolist(), strict=True):
        names[place].append(study.genes[g].name)
    info, sign = study.snps, study.snps.a1_sign[snps]
    if info.near_copies is not None:
        loadings = loadings * np.sqrt(info.near_copies[snps])  # per allele, and no longer per weighted score
    columns = [[pathway.name] * len(snps), info.id[snps], [",".join(genes) for genes in names], info.chrom[snps]]
    columns += [
        info.pos[snps],
        info.a1[snps],
        loadings * sign,
        outcome.z[outcome.component.snps].astype(np.float64) * sign,
    ]
    return pa.table(columns, schema=_SNP_SCHEMA).take(np.argsort(-np.abs(loadings), kind="stable")), weights


def _region(study: Study, pathway: Pathway, z: np.ndarray, locus: Locus) -> Meta:
    """Positions and |z| of the top locus's strongest SNPs."""
    snps = np.unique(np.concatenate([study.genes[g].snps for g in locus.genes]))
    snps = snps[study.snps.chrom[snps] == locus.driver["chrom"]]
    size = np.abs(z[np.searchsorted(pathway.snps, snps)]).astype(np.float64)
    shown = np.sort(np.argsort(-size, kind="stable")[:_REGION_SNPS])
    return {"pos": study.snps.pos[snps[shown]].tolist(), "z": size[shown].round(2).tolist()}


def _entry(study: Study, keep_snps: bool, pathway: Pathway, outcome: Outcome | str) -> _Entry:
    if isinstance(outcome, str):
        return _untested(pathway, outcome)
    entry, count = _untested(pathway, "ok"), outcome.count
    beyond = count.beyond if count.estimate.source != "draws" else None
    entry.scores = outcome.effect.per_person
    entry.row |= {
        "n_selected": len(outcome.component.snps),
        "stat": outcome.component.stat,
        "beta": _finite(outcome.effect.beta),
        "se": _finite(outcome.effect.se),
        "z_null": _finite(count.z_null),
        "n_draws": count.n_draws,
        "n_exceed": count.n_exceed,
        "p_tail": beyond and beyond.p,
        "p_tail_error": beyond and beyond.error,
        "gumbel_draws": ";".join(f"{draw:+.5f}" for draw in outcome.gumbel_draws),
    }
    if keep_snps or outcome.locus:
        snps, weights = _selected_snps(study, pathway, outcome)
        if keep_snps:
            entry.snps = snps
        if outcome.locus:
            entry.row |= outcome.locus.columns(outcome.without_locus)
            top = snps.drop_columns("pathway").slice(0, _DRIVER_SNPS).to_pylist()
            entry.drivers = {
                "genes": driver_genes(study, pathway.genes, weights),
                "snps": [
                    snp | {name: round(snp[name], 4) for name in ("loading", "z")} for snp in top if snp["loading"]
                ],
                "locus": outcome.locus.driver
                | (_region(study, pathway, outcome.z, outcome.locus) if count.estimate.p <= _PLOTTED else {}),
            }
    return entry


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


@takes(SPCA)
@keeps_warnings
@serial_blas()
def spca(
    study: Study,
    *,
    thresholds: str = "log",
    max_draws: int = SPCA_MAX_DRAWS,
    seed: int = DEFAULT_SEED,
    shard: Shard | None = None,
    snps: bool = False,
    scores: bool = False,
    runtime: Runtime | None = None,
) -> SpcaOutput:
    """Supervised PCA of every pathway in `study`, or of one `shard` of them. `fit_null` gives the p-values.

    Each pathway takes null draws until ten reach its statistic, or until `max_draws`. If that is at least 500,
    a p that they leave open is then sampled.

    Args:
        study: From `load_study`.
        thresholds: The numbers of top SNPs to try: "log" for 1, 2, 4, ..., or "paper" for 5%, 10%, ... with all LD.
        max_draws: The most plain draws that are counted for a pathway.
        seed: Of all draws.
        shard: The share of the pathways to test, or None for all.
        snps: Whether to list each pathway's selected SNPs.
        scores: Whether to give each person's score on each pathway.
        runtime: The threads and memory to use.
    """
    study, runtime = oriented_part(study, "spca"), runtime or Runtime()
    source = weighted(study.scores(seed, exact=thresholds == "paper"), study.snps.near_copies)
    people = people_for(source) if scores else None
    key = "spca draws", thresholds, max_draws, seed, hash(tuple(each.snps.tobytes() for each in study.pathways))
    drawn = runtime.store(key, FLOAT64 * max_draws * len(study.pathways))
    job = Job(max_draws, thresholds == "log", scores, drawn)
    schedule = by_loci if thresholds == "log" else by_groups
    entries = schedule(job, study, source, shard or Shard(1, 1), partial(_entry, study, snps), runtime)
    logger.debug("spca: tested %d pathways", sum(entry.row["status"] == "ok" for entry in entries))
    if shard is None or shard.index == 1:
        entries += [_untested(pathway, pathway.status) for pathway in study.pathways if pathway.status != "ok"]
    by_name = dict(sorted((entry.row["pathway"], entry) for entry in entries))

    parameters = {"thresholds": thresholds, "max_draws": max_draws}
    meta = new_meta("spca", parameters, study.meta, seed=seed, shard=shard and [shard.index, shard.count])
    if thresholds == "paper" and "draws" in meta:
        meta["draws"] = "exact"
    drivers = {name: entry.drivers for name, entry in by_name.items() if entry.drivers}
    table = pa.Table.from_pylist([entry.row for entry in by_name.values()], _PATHWAY_SCHEMA)
    selected = [_SNP_SCHEMA.empty_table(), *(entry.snps for entry in by_name.values())]
    per_sample = {name: entry.scores for name, entry in by_name.items() if entry.scores is not None}
    return SpcaOutput(
        Result(table, meta | {"drivers": drivers}),
        side_table(Result(pa.concat_tables(selected).combine_chunks(), meta | {"kind": "spca-snps"})) if snps else None,
        scores_result(people, per_sample, meta) if people else None,
    )
