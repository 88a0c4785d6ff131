"""`gwaspath set-test`: self-contained and competitive pathway tests on the shared null model."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
from scipy.special import ndtr

from gwaspath.catalogue import SET_METHODS
from gwaspath.defaults import DEFAULT_SEED, DEFAULT_SET_METHODS, FISHER_CUTOFFS, SET_TEST_MAX_DRAWS
from gwaspath.errors import InputError
from gwaspath.methods.groups import Group, group_pathways
from gwaspath.methods.loci import LOCUS_FIELDS, PROMISING
from gwaspath.methods.ranking import ranked
from gwaspath.methods.sets.artp import surroundings, surroundings_bytes, without_top_locus
from gwaspath.methods.sets.dispatch import BATCH, EXPLAINED, SetTests, pca_bytes
from gwaspath.methods.sets.scan import COMPARING_SNPS, Scan
from gwaspath.methods.sets.verdict import Verdict
from gwaspath.methods.shards import Shard
from gwaspath.methods.signs import require_signs
from gwaspath.result import Meta, Result, new_meta
from gwaspath.runtime import FLOAT32, Runtime, serial_blas
from gwaspath.stats.tails import SMALLEST_P
from gwaspath.study import Pathway, Study

logger = logging.getLogger(__name__)

# A SNP's place in a pathway, in the sparse lists by pathway and by SNP.
_MEMBER_BYTES = 32
_SCHEMA = pa.schema(
    [
        ("pathway", pa.string()),
        ("method", pa.string()),
        ("n_genes", pa.int64()),
        ("n_snps", pa.int64()),
        ("stat", pa.float64()),
        ("z_null", pa.float64()),
        ("p", pa.float64()),
        ("p_source", pa.string()),
        *LOCUS_FIELDS,
        ("status", pa.string()),
    ]
)


@dataclass(frozen=True)
class SetTestOutput:
    """One row per pathway and method, and one per gene. `docs/set-tests.md` describes the columns."""

    pathways: Result
    genes: Result


def _check(methods: Sequence[str], max_draws: int, fisher_cutoff: str) -> None:
    for method in methods or [""]:
        if method not in SET_METHODS:
            raise InputError(f"there is no method {method!r}: choose from {', '.join(SET_METHODS)}")
    if fisher_cutoff not in FISHER_CUTOFFS:
        raise InputError(f"there is no cut-off {fisher_cutoff!r}: choose from {', '.join(FISHER_CUTOFFS)}")
    if max_draws < 1:
        raise InputError(f"--max-draws must be at least 1, not {max_draws}")


def _workers(scan: Scan, groups: Sequence[Group], methods: Sequence[str], runtime: Runtime) -> int:
    """How many threads fit in memory through every step."""
    study = scan.study
    kept, each = scan.bytes_kept(), [scan.bytes_per_block()]
    pathways = [twins[0] for group in groups for twins in group.pathways]
    if "artp" in methods:
        each.append(surroundings_bytes(scan, pathways))
    if "pca" in methods:
        each += [pca_bytes(group, scan.source) for group in groups]
    if COMPARING_SNPS.intersection(methods):
        kept += sum(FLOAT32 * scan.n_replicates + _MEMBER_BYTES * len(pathway.snps) for pathway in pathways)
        each.append(2 * FLOAT32 * BATCH * len(study.snps.pos))
    return runtime.workers(f"set-test with {scan.n_replicates - 1} draws", kept, max(each))


def _top_loci(tests: SetTests, verdicts: Sequence[Verdict]) -> dict[str, tuple[Meta, Meta]]:
    """The locus columns and the drivers of each pathway that ARTP finds promising."""
    scan = tests.scan
    promising = [w for w, v in zip(tests.pathways, verdicts, strict=True) if v.p and v.p <= PROMISING]
    # Most hits share their top locus with others, and its surroundings are scored once for them all.
    shared: dict[tuple[int, bytes], tuple[int, Pathway, list[Pathway]]] = {}
    found = tests.each("lead SNPs", lambda pathway: surroundings(scan, pathway), promising)
    for pathway, (lead, part) in zip(promising, found, strict=True):
        shared.setdefault((lead, part.genes.tobytes()), (lead, part, []))[2].append(pathway)
    jobs = list(shared.values())
    done = tests.runtime.map("set-test: top loci", lambda job: without_top_locus(scan, *job), jobs, tests.workers)
    return {
        pathway.name: outcome
        for (_, _, pathways), outcomes in zip(jobs, done, strict=True)
        for pathway, outcome in zip(pathways, outcomes, strict=True)
    }


def _row(pathway: Pathway, method: str, verdict: Verdict) -> Meta:
    cells = {name: None if value != value else value for name, value in asdict(verdict).items()}
    sizes = {"n_genes": len(pathway.genes), "n_snps": len(pathway.snps)}
    return {"pathway": pathway.name, "method": method, **sizes, **cells}


def _gene_table(scan: Scan, with_artp: bool) -> pa.Table:
    study, untested = scan.study, np.isnan(scan.z)
    starts, ends = scan.places
    first = [gene.snps[0] for gene in study.genes]
    best = [scan.best_snp(g) for g in range(len(study.genes))]
    artp = scan.gene_artp[:, 0].astype(np.float64) if with_artp else np.full(len(best), np.nan)

    def p_values(values: np.ndarray, missing: np.ndarray) -> pa.Array:
        return pa.array(np.maximum(values, SMALLEST_P), mask=missing | np.isnan(values))

    return pa.table(
        {
            "gene": pa.array([gene.name for gene in study.genes], pa.string()),
            "chrom": pa.array(study.snps.chrom[first], pa.string()),
            "start": study.snps.pos[first],
            "end": study.snps.pos[first] + (ends - starts),
            "n_snps": scan.n_snps,
            "n_effective": scan.n_effective,
            "stat": pa.array(scan.mean_square, mask=untested),
            "z_null": pa.array(scan.z, mask=untested),
            "p": p_values(ndtr(-scan.z), untested),
            "p_artp": p_values(np.exp(-artp), untested | ~scan.in_pathway),
            "top_snp": pa.array(study.snps.id[best], pa.string(), mask=untested),
            "top_snp_p": p_values(2 * ndtr(-scan.snp_size[best].astype(np.float64)), untested),
            "status": np.where(untested, EXPLAINED.status, "ok"),
        }
    )


@serial_blas()
def set_test(
    study: Study,
    *,
    methods: Sequence[str] = DEFAULT_SET_METHODS,
    max_draws: int = SET_TEST_MAX_DRAWS,
    fisher_cutoff: str = FISHER_CUTOFFS[0],
    seed: int = DEFAULT_SEED,
    shard: Shard | None = None,
    runtime: Runtime | None = None,
) -> SetTestOutput:
    """Test every pathway by each of `methods`, which are among `catalogue.SET_METHODS`.

    All methods share one pass over the genotypes and the same `max_draws` null draws. A `shard` reports its
    share of the pathways and of the genes, but makes the whole pass.
    """
    methods = list(dict.fromkeys(methods))
    _check(methods, max_draws, fisher_cutoff)
    for method in methods:
        require_signs(study, method)
    runtime, part = runtime or Runtime(), shard or Shard(1, 1)
    groups = group_pathways(study)
    groups = [groups[g] for g in part.select([group.cost for group in groups])]
    scan = Scan(study, study.scores(seed), methods, max_draws)
    tests = SetTests(scan, groups, fisher_cutoff, runtime, _workers(scan, groups, methods, runtime))
    logger.info("running %s on %d distinct pathways", ", ".join(methods), len(tests.pathways))
    scan.run(runtime, tests.workers)

    rows: list[Meta] = []
    drivers: Meta = {}
    all_twins = [twins for group in groups for twins in group.pathways]
    for method in methods:
        verdicts = tests.run(method)
        loci = _top_loci(tests, verdicts) if method == "artp" else {}
        for twins, verdict in zip(all_twins, verdicts, strict=True):
            columns, driver = loci.get(twins[0].name, ({}, None))
            rows += [_row(pathway, method, verdict) | columns for pathway in twins]
            drivers |= {pathway.name: driver for pathway in twins if driver}
        if part.index == 1:
            rows += [_row(w, method, Verdict(status=w.status)) for w in study.pathways if w.status != "ok"]

    whole = part.count == 1
    parameters = {"methods": methods, "max_draws": max_draws, "fisher_cutoff": fisher_cutoff}
    meta = new_meta("set-test", parameters, study.meta, seed=seed, shard=None if whole else [part.index, part.count])
    genes = _gene_table(scan, "artp" in methods).take(np.arange(part.index - 1, len(study.genes), part.count))
    return SetTestOutput(
        Result(ranked(pa.Table.from_pylist(rows, _SCHEMA), whole), meta | {"drivers": dict(sorted(drivers.items()))}),
        Result(ranked(genes, whole), meta | {"kind": "set-test-genes"}),
    )
