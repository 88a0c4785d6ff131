"""How `spca` divides its pathways among shards, threads and rounds, within its memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from gwaspath.compute.runtime import FLOAT32, FLOAT64, Runtime, tile_rows
from gwaspath.methods.groups import DENSE_SNPS, Group, distinct_pathways, group_pathways
from gwaspath.methods.loci import nearby_snps
from gwaspath.methods.shards import Shard
from gwaspath.methods.spca.draws import Job, Outcome, analyse, batch_draws
from gwaspath.methods.spca.readers import LocalReader, Reader, Tiling, WholeReader
from gwaspath.model.scores import Source
from gwaspath.model.study import Pathway, Study
from gwaspath.stats.score_tails import GRID
from gwaspath.stats.tails import TAIL_DRAWS

Kept = TypeVar("Kept")
# What is kept of a pathway, given its outcome or the status that says why it has none.
Keep = Callable[[Pathway, Outcome | str], Kept]

# With all their LD, pathways draw together in rounds of at most so many, with so many entries in their blocks of C.
ROUND_PATHWAYS, ROUND_ENTRIES = 48, 2**25
# Memory, in float32 numbers. For each SNP of a pathway with all its LD: the Lanczos vectors of a pool of runs.
_POOL_PER_SNP = 1200
# A draw of a SNP of the pathway in hand: its score twice, its sort key and its rank.
_PER_DRAW = 5
# A SNP of a pathway whose p is sampled: its rows of its locus's factor and of its block's LD, and a batch of draws.
_PER_SAMPLED = 2400
# A SNP of a pathway that is read by loci: its places in the scores and the LD, its table and its z, with and without
# the top locus.
_PER_MEMBER = 32
# Vectors of a source's width: a batch of draws while it is made, and some components.
_WORK_VECTORS = 800
# A person's score on a pathway: as computed, and in float64 in the table and its file.
_PER_SCORE = 4
# The tests without the top locus start late, and so reach so many draws further.
_LATE_DRAWS = 512


def _run(job: Job, reader: Reader, sets: Sequence[list[Pathway]], keep: Keep[Kept], runtime: Runtime) -> list[Kept]:
    """Each entry of `sets` lists pathways with the same genes."""
    varying = [bool(reader.variances[reader.rows(duplicates[0].snps)].any()) for duplicates in sets]
    tested = [duplicates[0] for duplicates, varies in zip(sets, varying, strict=True) if varies]
    outcomes = iter(analyse(job, reader, tested, runtime) if tested else ())
    found = (next(outcomes) if varies else "explained by the covariates" for varies in varying)
    return [keep(pathway, outcome) for duplicates, outcome in zip(sets, found, strict=True) for pathway in duplicates]


def _shared_bytes(job: Job, source: Source, sets: Sequence[list[Pathway]]) -> int:
    people = len(source.people.iid) if job.keep_scores and source.people else 0
    return source.resident + FLOAT32 * _PER_SCORE * people * sum(map(len, sets))


def _keep_draws(job: Job, source: Source, spare: int) -> int:
    """Let the source keep as many draws as fit in half of `spare` bytes, and return the bytes left."""
    kept = min(spare // 2 // (FLOAT32 * source.width), job.max_draws + _LATE_DRAWS)
    source.keep(kept)
    return spare - kept * FLOAT32 * source.width


def _fitting(costs: np.ndarray, room: int) -> list[slice]:
    """All of `costs` if they fit in `room`. Or else runs of about half of it, which leaves some for threads."""
    size = room if costs.sum() <= room else max(room // 2, 1)
    cuts = np.flatnonzero(np.diff((np.cumsum(costs) - 1) // size, prepend=-1, append=-1))
    return [slice(first, stop) for first, stop in pairwise(cuts.tolist())]


def by_loci(job: Job, study: Study, source: Source, shard: Shard, keep: Keep[Kept], runtime: Runtime) -> list[Kept]:
    """A shard's pathways, in one round if they fit, with threads over tiles and over pathways."""
    sets, tiling, width = distinct_pathways(study), Tiling(study), source.width
    sets = [sets[i] for i in shard.select([len(duplicates[0].snps) for duplicates in sets])]
    if not sets:
        return []
    pathways, m = [duplicates[0] for duplicates in sets], len(tiling.snps)
    sizes, batch = [len(pathway.snps) for pathway in pathways], batch_draws(m)
    numbers = int((np.diff(tiling.segment_bounds) ** 2).sum()) + m * batch
    shared = _shared_bytes(job, source, sets) + FLOAT32 * numbers + 2 * FLOAT64 * m * len(GRID) + tiling.known_bytes
    near, tile = nearby_snps(study, pathways), int(np.diff(tiling.bounds).max())
    vectors = (max(near, tile) + _WORK_VECTORS) * width
    each = FLOAT32 * (vectors + max(2 * near**2, max(_PER_DRAW * batch, _PER_SAMPLED) * max(sizes)))
    # Each pathway's SNPs, and its draws with and without the top locus.
    own = FLOAT32 * _PER_MEMBER * np.array(sizes) + 2 * FLOAT64 * job.max_draws
    rounds = _fitting(own, runtime.spare - shared - each)
    shared += max(int(own[part].sum()) for part in rounds)
    workers = runtime.workers(f"spca on {width:,} samples and {m:,} SNPs", shared, each)
    stay = m * source.snp_bytes <= _keep_draws(job, source, runtime.spare - shared - workers * each)
    runtime = replace(runtime, threads=workers)
    reader = LocalReader(study, source, tiling, pathways, stay, runtime)
    return [kept for part in rounds for kept in _run(job, reader, sets[part], keep, runtime)]


def _rounds(group: Group) -> list[list[list[Pathway]]]:
    rounds: list[list[list[Pathway]]] = []
    for duplicates in group.pathways:
        joined = [*rounds[-1], duplicates] if rounds else []
        if 0 < len(joined) <= ROUND_PATHWAYS and sum(len(each[0].snps) ** 2 for each in joined) <= ROUND_ENTRIES:
            rounds[-1] = joined
        else:
            rounds.append([duplicates])
    return rounds


def by_groups(job: Job, study: Study, source: Source, shard: Shard, keep: Keep[Kept], runtime: Runtime) -> list[Kept]:
    """Groups of overlapping pathways with all their LD, a group to a thread."""
    large = [each for each in study.pathways if each.status == "ok" and len(each.snps) > DENSE_SNPS]
    groups = group_pathways(replace(study, pathways=[each for each in study.pathways if len(each.snps) <= DENSE_SNPS]))
    groups = [groups[i] for i in shard.select([group.cost for group in groups])]
    m, width = max((len(group.snps) for group in groups), default=0), source.width
    covariance = 2 * m * m  # the group's, and one replicate's block of it
    covariance += 3 * m * m * (job.max_draws >= TAIL_DRAWS)  # a pathway's correlation and its factor
    a_round = 2 * max(m * m, min(ROUND_ENTRIES, ROUND_PATHWAYS * m * m))  # with and without the top loci
    per_snp = (_POOL_PER_SNP + (1 + _PER_DRAW) * batch_draws(m)) * m
    vectors = (min(m, tile_rows(width)) + _WORK_VECTORS) * width
    each = int(m * source.snp_bytes) + FLOAT32 * (covariance + a_round + per_snp + vectors)
    shared = _shared_bytes(job, source, [duplicates for group in groups for duplicates in group.pathways])
    workers = runtime.workers(f"spca on {width:,} samples, with up to {m:,} SNPs at once,", shared, each)
    spare = _keep_draws(job, source, runtime.spare - shared - workers * each) // workers
    alone = replace(runtime, threads=1, progress=lambda *_: None)

    def work(group: Group) -> list[Kept]:
        reader = WholeReader(study, source, group.snps, FLOAT32 * len(group.snps) * width <= spare)
        return [kept for sets in _rounds(group) for kept in _run(job, reader, sets, keep, alone)]

    done = [kept for part in runtime.map("Supervised PCA", work, groups, workers) for kept in part]
    return done + [keep(each, f"more than {DENSE_SNPS:,} SNPs") for each in large if shard.index == 1]
