"""Supervised PCA on one group of pathways: the observed trait, then draws for as long as each needs them."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from gwaspath.methods.groups import Group
from gwaspath.methods.loci import PROMISING, Locus, find_locus
from gwaspath.methods.spca.statistic import Component, SupervisedPca
from gwaspath.runtime import FLOAT32
from gwaspath.scores import Block, Source
from gwaspath.stats import tails
from gwaspath.stats.loci import submatrix
from gwaspath.stats.score_tails import largest_score_tail
from gwaspath.study import Pathway, Study

GUMBEL_DRAWS = 4
# A group's pathways draw together in rounds of at most so many, with so many entries in their blocks of C.
ROUND_PATHWAYS = 48
ROUND_ENTRIES = 2**25
# The scores of so many draws are kept, for later rounds and for the tests without the top locus.
KEPT_DRAWS = 2048
_TAILS = -1


@dataclass(frozen=True)
class Job:
    """What every group of one run shares."""

    study: Study
    source: Source
    scheme: str
    max_draws: int
    keep_scores: bool
    spare_bytes: int  # for each thread to hold genotypes in, rather than decode them again


@dataclass(frozen=True)
class Count:
    """The draws against one statistic."""

    n_draws: int
    n_exceed: int
    p_tail: float | None
    z_null: float

    @property
    def p(self) -> float:
        return tails.p_value(self.n_draws, self.n_exceed, self.p_tail)[0]


@dataclass
class Outcome:
    """One pathway's results."""

    component: Component
    z: np.ndarray  # (m,) of the pathway's SNPs
    beta: float
    se: float
    scores: np.ndarray | None  # (N,)
    gumbel_draws: list[float]
    count: Count
    locus: Locus | None = None
    p_without_locus: float = 1.0


@dataclass(frozen=True)
class _Test:
    """A statistic to draw against. It reads the study's `snps`, and tests those `kept`."""

    snps: np.ndarray
    kept: np.ndarray
    model: SupervisedPca
    adjust: Callable[[np.ndarray], np.ndarray]
    tally: tails.Tally
    batches: list[np.ndarray] = field(default_factory=list)  # of its draws, with the rest of the last


class _Scorer:
    """The draws' scores for a group. Each SNP is scored once per draw, however many tests read it."""

    def __init__(self, block: Block) -> None:
        self._block = block
        self._kept: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def _extended(
        self, key: int, snps: np.ndarray, compute: Callable[[Block], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """What is kept under `key`, a column for each SNP, once `compute` has added those of `snps` that it lacks."""
        known, values = self._kept.get(key, (snps[:0], None))
        missing = np.setdiff1d(snps, known, assume_unique=True)
        if values is None or len(missing):
            added = compute(self._block.subset(np.searchsorted(self._block.snps, missing)))
            known, order = np.unique(np.r_[known, missing], return_index=True)
            values = added if values is None else np.hstack([values, added]).take(order, axis=1)
            if key < KEPT_DRAWS:
                self._kept[key] = known, values
        return known, values

    def scores(self, start: int, stop: int, snps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A sorted superset of `snps`, and its scores in draws `start` to `stop` - 1."""
        return self._extended(start, snps, lambda block: np.ascontiguousarray(block.scores(start + 1, stop + 1).T))

    def single_tails(self, snps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A sorted superset of `snps`, and its scores' tails."""
        known, columns = self._extended(_TAILS, snps, lambda block: block.tails().T)
        return known, columns.T


def _union(tests: Sequence[_Test]) -> np.ndarray:
    return np.unique(np.concatenate([test.snps for test in tests]))


def _count(job: Job, scorer: _Scorer, tests: Sequence[_Test]) -> list[Count]:
    """Draw for all `tests` in step, each until it has its answer."""
    for start, stop in tails.batches(job.max_draws):
        running = [test for test in tests if test.tally.open[0]]
        if not running:
            break
        snps, scores = scorer.scores(start, stop, _union(running))
        for test in running:
            own = test.adjust(scores.take(np.searchsorted(snps, test.snps), axis=1))
            test.batches.append(test.model.statistic(own)[0])
            test.tally.add(test.batches[-1][None], start)

    if unresolved := [test for test in tests if test.tally.wants_tail[0]]:
        snps, singles = scorer.single_tails(_union(unresolved))
    counts = []
    for test in tests:
        tally, p_tail = test.tally, None
        observed, draws = tally.observed[0], np.concatenate(test.batches)
        if tally.wants_tail[0]:
            curve = largest_score_tail(singles[np.searchsorted(snps, test.kept)], test.model.covariance)
            p_tail = tails.tail_p(observed, draws, curve, covers_largest=job.scheme == "log")
        z_null = tails.standardised(np.sqrt(observed), np.sqrt(draws))
        counts.append(Count(int(tally.n_draws[0]), int(tally.n_exceed[0]), p_tail, z_null))
    return counts


def _key(job: Job, pathway: Pathway) -> int:
    """As in the paper, each pathway has its own draws for the Gumbel mixture. They are keyed to its SNPs."""
    digest = hashlib.blake2b(job.study.snps.pos[pathway.snps].astype("<i8").tobytes(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def _without_locus(job: Job, test: _Test, locus: Locus, observed: np.ndarray) -> _Test:
    """The same test on what the observed trait's top locus leaves, for that trait and every draw alike."""
    rest = locus.rest
    model = SupervisedPca(rest.covariance, job.scheme)
    tally = tails.Tally(model.statistic(rest.scores(observed))[0], sequential=True)
    return _Test(test.snps, test.snps[rest.kept], model, rest.scores, tally)


def _analyse_round(
    job: Job, block: Block, scorer: _Scorer, covariance: np.ndarray, pathways: Sequence[Pathway]
) -> list[Outcome]:
    private = block.private_draws([_key(job, pathway) for pathway in pathways], min(GUMBEL_DRAWS, job.max_draws))
    scores = np.hstack([block.scores(0, 1), private]).T
    tests, fits = [], []
    loadings = np.zeros((len(pathways), len(covariance)), np.float32)
    for i, (pathway, own) in enumerate(zip(pathways, np.split(scores[1:], len(pathways)), strict=True)):
        rows = np.searchsorted(block.snps, pathway.snps)
        model = SupervisedPca(covariance if len(rows) == len(covariance) else submatrix(covariance, rows), job.scheme)
        first = np.ascontiguousarray(np.vstack([scores[:1], own]).take(rows, axis=1))
        squares, sizes = model.statistic(first)
        fits.append(model.components(first, sizes))
        tests.append(_Test(pathway.snps, pathway.snps, model, np.asarray, tails.Tally(squares[0], sequential=True)))
        loadings[i, rows[fits[i][0].snps]] = fits[i][0].loadings

    outcomes, retests = [], []
    for pathway, test, (component, *drawn), count, effect in zip(
        pathways, tests, fits, _count(job, scorer, tests), block.effects(loadings), strict=True
    ):
        observed = scores[:1].take(np.searchsorted(block.snps, pathway.snps), axis=1)
        z = observed[0] / test.model.sd
        per_person = effect.per_person if job.keep_scores else None
        outcome = Outcome(component, z, effect.beta, effect.se, per_person, [draw.stat for draw in drawn], count)
        outcomes.append(outcome)
        if count.p <= PROMISING:
            outcome.locus = find_locus(job.study, pathway, int(np.abs(z).argmax()), test.model.covariance, job.source)
            if len(outcome.locus.rest.kept):
                retests.append((outcome, _without_locus(job, test, outcome.locus, observed)))
    for (outcome, _), count in zip(retests, _count(job, scorer, [test for _, test in retests]), strict=True):
        outcome.p_without_locus = count.p
    return outcomes


def analyse(job: Job, group: Group) -> Iterator[tuple[list[Pathway], Outcome | None]]:
    """Each entry of `group.pathways` with its outcome: None if the covariates explain every SNP."""
    hold = FLOAT32 * len(group.snps) * job.source.width <= job.spare_bytes
    block = job.source.block(group.snps, hold)
    covariance = block.covariance()
    varying = group.snps[np.diag(covariance) > 0]
    rounds: list[list[list[Pathway]]] = []
    for twins in group.pathways:
        if not np.isin(twins[0].snps, varying).any():
            yield twins, None
        elif (
            rounds
            and len(rounds[-1]) < ROUND_PATHWAYS
            and sum(len(t[0].snps) ** 2 for t in [*rounds[-1], twins]) <= ROUND_ENTRIES
        ):
            rounds[-1].append(twins)
        else:
            rounds.append([twins])
    scorer = _Scorer(block)
    for members in rounds:
        yield from zip(
            members, _analyse_round(job, block, scorer, covariance, [twins[0] for twins in members]), strict=True
        )
