"""Supervised PCA on the pathways of one reader: the observed trait, then draws for as long as each needs them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from typing import TypeVar

import numpy as np
from scipy.special import erfc

from gwaspath.compute.jit import kernel
from gwaspath.compute.runtime import Runtime
from gwaspath.defaults import PROMISING
from gwaspath.methods.loci import NOTHING_LEFT, Locus
from gwaspath.methods.spca.readers import Candidate, Reader, key_of
from gwaspath.methods.spca.sampling import Observed, small_p
from gwaspath.methods.spca.statistic import Component
from gwaspath.model.scores import Block, Effect
from gwaspath.model.study import Pathway
from gwaspath.stats import tails
from gwaspath.stats.score_tails import GRID

Item = TypeVar("Item")
Made = TypeVar("Made")

# Scores held at a time, and the limits on the draws that this makes.
_BATCH_VALUES = 2**26
_BATCH_DRAWS = (32, 256)
# Pathways are handed to threads, and their effects fitted, so many at a time.
TASK_PATHWAYS = 16
# A count that is still open after so many draws will end promising. Its test without the top locus starts there, and
# shares the later draws.
_DECIDED = int(tails.ENOUGH / PROMISING)
# One that all the draws would not reach is decided after so many, which give its `z_null`.
_FEWEST = 64
# A pathway that keeps this share of its `_extent` without its top locus is retested against the whole's draws.
# They have that many more chances, so the p errs high by about as much: less than its Monte Carlo error.
NEARLY_ALL = 0.9
_TURNED_ROWS = 32


def batch_draws(n_snps: int) -> int:
    """The most draws that are scored at a time. Memory has no say: a product's bits depend on its shape."""
    least, most = _BATCH_DRAWS
    return min(max(_BATCH_VALUES // max(n_snps, 1) // least, 1) * least, most)


@dataclass(frozen=True)
class Job:
    """What every reader of one run shares."""

    max_draws: int
    covers_largest: bool  # whether the statistic is never below the largest z squared
    keep_scores: bool
    # Each pathway's statistics of the draws, batch by batch, where several traits have the very same draws.
    drawn: dict[str, list[np.ndarray]] | None = None


@dataclass(frozen=True)
class Count:
    """The draws against one statistic."""

    n_draws: int
    n_exceed: int
    beyond: tails.Estimate | None  # where too few of them reached it
    z_null: float

    @property
    def estimate(self) -> tails.Estimate:
        return self.beyond or tails.counted(self.n_draws, self.n_exceed, sequential=True)


@dataclass
class Outcome:
    """One pathway's results."""

    component: Component
    z: np.ndarray  # (m,) of the pathway's SNPs
    effect: Effect
    gumbel_draws: list[float]
    count: Count
    locus: Locus | None = None
    without_locus: tails.Estimate = NOTHING_LEFT


@kernel()
def _turned(scores: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """`scores[rows, :count].T` in C order. Rows are fetched whole, a few at a time, and turned in the cache."""
    turned, fetched = np.empty((count, len(rows)), np.float32), np.empty((_TURNED_ROWS, count), np.float32)
    for first in range(0, len(rows), _TURNED_ROWS):
        n = min(_TURNED_ROWS, len(rows) - first)
        for i in range(n):
            source = scores[rows[first + i]]
            for b in range(count):
                fetched[i, b] = source[b]
        for b in range(count):
            target = turned[b, first:]
            for i in range(n):
                target[i] = fetched[i, b]
    return turned


def _extent(candidate: Candidate) -> np.ndarray:
    """Its SNPs, and the independent ones that they amount to."""
    return np.array([len(candidate.kept), (1 / candidate.model.multiplicity()).sum()])


@dataclass(frozen=True)
class _Null:
    """A statistic's null draws, batch by batch. Another trait may have made some or all of them."""

    candidate: Candidate
    rows: np.ndarray  # of its SNPs in the reader
    batches: list[np.ndarray] = field(default_factory=list)

    def extend(self, scores: np.ndarray, job: Job) -> None:
        own = _turned(scores, self.rows, min(scores.shape[1], job.max_draws - sum(map(len, self.batches))))
        self.batches.append(self.candidate.model.statistic(self.candidate.adjust(own))[0])


@dataclass
class _Test:
    """An observed statistic, and its count among the first `used` batches of its `null`."""

    candidate: Candidate
    rows: np.ndarray  # of its SNPs in the reader
    z: np.ndarray  # of the SNPs that its model has
    tally: tails.Tally
    null: _Null
    used: int = 0
    rough: bool = False  # as for `small_p`

    @classmethod
    def of(cls, candidate: Candidate, reader: Reader, observed: np.ndarray, squared: float | None = None) -> "_Test":
        """From the reader's `observed` scores (k, 1), and their statistic if it is known."""
        rows = reader.rows(candidate.snps)
        scores = candidate.adjust(_turned(observed, rows, 1))
        tally = tails.Tally(candidate.model.statistic(scores)[0] if squared is None else squared, sequential=True)
        return cls(candidate, rows, scores[0] / candidate.model.sd, tally, _Null(candidate, rows))

    @property
    def lead(self) -> int:
        return int(np.abs(self.z).argmax())

    def beyond_draws(self, job: Job) -> bool:
        """Whether its p is to be sampled, once it wants no more draws."""
        return bool(self.tally.open[0]) and job.max_draws >= tails.TAIL_DRAWS

    def out_of_reach(self, job: Job) -> bool:
        """Whether no draw has reached it, and by Bonferroni's bound on its SNPs none of the rest would."""
        tally = self.tally
        unreached = self.beyond_draws(job) and tally.n_draws[0] >= _FEWEST and not tally.n_exceed[0]
        return bool(unreached and len(self.z) * erfc(np.sqrt(tally.observed[0] / 2)) * job.max_draws < 1)

    def wants(self, job: Job) -> bool:
        """Whether it would take more draws."""
        return bool(self.tally.open[0] and self.tally.n_draws[0] < job.max_draws) and not self.out_of_reach(job)

    def advance(self) -> None:
        """Count the next batch."""
        self.tally.add(self.null.batches[self.used][None])
        self.used += 1

    def count(self, job: Job, reader: Reader, smooth: np.ndarray, stepped: np.ndarray) -> Count:
        """Once it wants no more draws. If it is `beyond_draws`, these have the tails of its SNPs and of its lead."""
        tally, draws, beyond = self.tally, np.concatenate(self.null.batches[: self.used]), None
        size, n_draws, n_exceed = float(np.sqrt(tally.observed[0])), int(tally.n_draws[0]), int(tally.n_exceed[0])
        if self.beyond_draws(job):
            rows = reader.rows(self.candidate.kept)
            observed = Observed(size, self.lead, float(abs(self.z[self.lead])), stepped[rows[self.lead]])
            rng = np.random.default_rng([reader.source.seed, key_of(reader.study, self.candidate.kept)])
            estimate = small_p(self.candidate.model, observed, smooth[rows], reader.source.dof, rng, self.rough)
            beyond = tails.beyond_count(estimate, n_draws, n_exceed)
        return Count(n_draws, n_exceed, beyond, tails.standardised(size, np.sqrt(draws)))


class _Round:
    """Pathways that draw together, so that each SNP is scored once per draw however many of them read it."""

    def __init__(self, job: Job, reader: Reader, runtime: Runtime) -> None:
        self.job, self.reader, self.runtime = job, reader, runtime
        self.space = np.empty(len(reader.snps) * batch_draws(len(reader.snps)), np.float32)

    def each(self, label: str, work: Callable[[Item], Made], items: Sequence[Item]) -> list[Made]:
        tasks = [items[first : first + TASK_PATHWAYS] for first in range(0, len(items), TASK_PATHWAYS)]
        done = self.runtime.map(f"Supervised PCA: {label}", lambda task: list(map(work, task)), tasks)
        return [made for task in done for made in task]

    def _by_tile(
        self, label: str, rows: Iterable[np.ndarray], work: Callable[[Block, slice, np.ndarray], None]
    ) -> None:
        """`work` on each tile that has any of `rows`, given its span of the reader's SNPs and which are wanted."""
        bounds, wanted = self.reader.bounds, np.zeros(len(self.reader.snps), bool)
        for own in rows:
            wanted[own] = True

        def on(tile: int) -> None:
            span = slice(bounds[tile], bounds[tile + 1])
            work(self.reader.block(tile), span, wanted[span])

        tiles = np.flatnonzero(np.logical_or.reduceat(wanted, bounds[:-1]))
        self.runtime.map(f"Supervised PCA: {label}", on, tiles.tolist())

    def scores(self, start: int, stop: int, rows: Iterable[np.ndarray]) -> np.ndarray:
        """U (k, stop - start) of those replicates. Only `rows` are sure to be filled, until the next call."""
        scores = self.space[: len(self.reader.snps) * (stop - start)].reshape(-1, stop - start)

        def fill(block: Block, span: slice, wanted: np.ndarray) -> None:
            if self.reader.source.separable and not wanted.all():
                scores[span][wanted] = block.subset(np.flatnonzero(wanted)).scores(start, stop)
            else:
                scores[span] = block.scores(start, stop)

        self._by_tile("scores", rows, fill)
        return scores

    def _tails(self, snps: Iterable[np.ndarray], smooth: bool) -> np.ndarray:
        """Those (k, GRID) of the reader's SNPs, of which only `snps` are sure to be filled."""
        found = np.empty((len(self.reader.snps), len(GRID)))

        def fill(block: Block, span: slice, wanted: np.ndarray) -> None:
            found[span][wanted] = block.subset(np.flatnonzero(wanted)).tails(smooth)

        self._by_tile("tails", (self.reader.rows(own) for own in snps), fill)
        return found

    def counts(self, tests: Sequence[_Test]) -> list[Count]:
        far = [test for test in tests if test.beyond_draws(self.job)]
        smooth = self._tails((test.candidate.kept for test in far), smooth=True)
        stepped = self._tails((test.candidate.kept[[test.lead]] for test in far), smooth=False)
        return self.each("small p-values", lambda test: test.count(self.job, self.reader, smooth, stepped), tests)

    def effects(self, tests: Sequence[_Test], components: Sequence[Component]) -> list[Effect]:
        """Many pathways win by the same component, which is fitted once. Each lies within one tile."""
        bounds = self.reader.bounds
        by_tile: dict[int, dict[bytes, tuple[np.ndarray, np.ndarray]]] = {}
        keys = []
        for test, component in zip(tests, components, strict=True):
            used = np.flatnonzero(component.loadings)
            rows, weights = test.rows[component.snps[used]], component.loadings[used].astype(np.float32)
            tile = int(np.searchsorted(bounds, test.rows[component.snps[used[0] if len(used) else 0]], "right")) - 1
            keys.append(rows.tobytes() + weights.tobytes())
            by_tile.setdefault(tile, {})[keys[-1]] = rows - bounds[tile], weights

        def fit(tile: int) -> dict[bytes, Effect]:
            block, distinct = self.reader.block(tile), list(by_tile[tile].items())
            fitted = {}
            for first in range(0, len(distinct), TASK_PATHWAYS):
                some = dict(distinct[first : first + TASK_PATHWAYS])
                weights = np.zeros((len(some), len(block.snps)), np.float32)
                for target, (rows, values) in zip(weights, some.values(), strict=True):
                    target[rows] = values
                for key, effect in zip(some, block.effects(weights), strict=True):
                    fitted[key] = effect if self.job.keep_scores else Effect(effect.beta, effect.se)
            return fitted

        done = self.runtime.map("Supervised PCA: effects", fit, list(by_tile))
        fitted = {key: effect for part in done for key, effect in part.items()}
        return [fitted[key] for key in keys]


def _spans(job: Job, reader: Reader) -> Iterator[tuple[int, int]]:
    """Where each batch of draws starts and stops."""
    for start, stop in tails.batches(batch_draws(len(reader.snps))):
        yield start, min(stop, job.max_draws) if start < job.max_draws < _DECIDED else stop


def analyse(job: Job, reader: Reader, pathways: Sequence[Pathway], runtime: Runtime) -> list[Outcome]:
    """The outcome of each of `pathways`, which the covariates must not wholly explain."""
    step = _Round(job, reader, runtime)
    observed = step.scores(0, 1, (reader.rows(pathway.snps) for pathway in pathways)).copy()
    spans = _spans(job, reader)
    first = next(spans)
    scores = step.scores(1, first[1] + 1, (reader.rows(pathway.snps) for pathway in pathways))

    def begin(entry: tuple[Pathway, np.ndarray]) -> tuple[_Test, Component, list[float]]:
        """The observed trait and the Gumbel draws go through a model together, which reads its LD once."""
        pathway, drawn = entry
        candidate, own = reader.candidate(pathway), np.vstack([observed[reader.rows(pathway.snps)].T, drawn])
        component, *others = candidate.model.components(np.ascontiguousarray(own))
        test = _Test.of(candidate, reader, observed, component.squared)
        if job.drawn is not None:
            test.null = replace(test.null, batches=job.drawn.setdefault(pathway.name, []))
        return test, component, [each.stat for each in others]

    begun = step.each("components", begin, list(zip(pathways, reader.gumbel_scores(pathways, scores), strict=True)))
    tests, components, gumbel_draws = zip(*begun, strict=True)
    retests: dict[int, tuple[Locus, _Test | None]] = {}

    def retest(i: int) -> tuple[Locus, _Test | None]:
        locus, rest = reader.without_locus(pathways[i], tests[i].candidate, tests[i].lead)
        if not rest:
            return locus, None
        test, whole = replace(_Test.of(rest, reader, observed), rough=True), tests[i]
        if job.covers_largest and (_extent(rest) >= NEARLY_ALL * _extent(whole.candidate)).all():
            test.null = whole.null
            while test.used < whole.used and test.wants(job):
                test.advance()
        return locus, test

    running, undecided = list(tests), list(range(len(tests)))
    for start, stop in chain([first], spans):
        short = list({id(test.null): test.null for test in running if test.used == len(test.null.batches)}.values())
        if start:
            scores = step.scores(start + 1, stop + 1, (each.rows for each in short))
        step.each(f"draws to {stop}", partial(_Null.extend, scores=scores, job=job), short)
        for test in running:
            test.advance()
        late = stop >= min(_DECIDED, job.max_draws)
        decided = {i for i in undecided if late or tests[i].out_of_reach(job)}
        undecided = [i for i in undecided if i not in decided]
        if promising := [i for i in sorted(decided) if tests[i].tally.counted(0).p <= PROMISING]:
            started = step.each("top loci", retest, promising)
            retests |= zip(promising, started, strict=True)
            running += [rest for _, rest in started if rest]
        if not (running := [test for test in running if test.wants(job)]):
            break

    del scores, step.space  # room for sampling
    rests = {i: rest for i, (_, rest) in retests.items() if rest}
    counts = step.counts([*tests, *rests.values()])
    effects = step.effects(tests, components)
    outcomes = [
        Outcome(component, test.z, effect, drawn, count)
        for component, test, effect, drawn, count in zip(components, tests, effects, gumbel_draws, counts, strict=False)
    ]
    for i, count in zip(rests, counts[len(tests) :], strict=True):
        outcomes[i].without_locus = count.estimate
    for i, (locus, _) in retests.items():
        outcomes[i].locus = locus if outcomes[i].count.estimate.p <= PROMISING else None
    return outcomes
