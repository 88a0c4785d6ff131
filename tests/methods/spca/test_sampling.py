"""Small p-values of `spca`, against what is known exactly."""

import numpy as np
import pytest
from scipy import stats

from gwaspath.methods.spca.local import LocalPca
from gwaspath.methods.spca.sampling import Observed, small_p
from gwaspath.methods.spca.segments import SegmentLd
from gwaspath.methods.spca.shifts import Factor, NormalLoci, PairShifts
from gwaspath.methods.spca.statistic import SupervisedPca
from gwaspath.stats.importance import lowered
from gwaspath.stats.score_tails import GRID, normal_tails


def local(*matrices):
    matrices = [np.float32(each) for each in matrices]
    return LocalPca(SegmentLd.of(matrices), np.cumsum([0, *map(len, matrices)]))


def estimates(model, size, count, tails=None):
    tails = normal_tails(len(model.sd)) if tails is None else tails
    observed = Observed(size, 0, size, tails[0])
    return [small_p(model, observed, tails, 10**12, np.random.default_rng(seed)) for seed in range(count)]


def two_snps(r, size):
    """P(either |z|, or that of their sum, reaches `size`): the mean over directions of a chi-square's tail."""
    angle = np.linspace(0, np.pi, 20_000, endpoint=False)
    reach = np.abs(np.cos(angle[:, None] - np.arccos(r) * np.array([0, 0.5, 1]))).max(axis=1)
    return np.exp(-((size / reach) ** 2) / 2).mean()


def assert_covers(found, truth):
    errors = np.log([each.p / truth for each in found])
    assert np.abs(errors).max() < np.log(2) and {each.source for each in found} == {"sampled"}
    # Three standard errors of a mean, and of a spread, over so many estimates.
    scaled, chance = errors / [each.error for each in found], 3 / np.sqrt(len(found))
    assert abs(scaled.mean()) < chance + 0.1 and scaled.std() < 1 + chance


@pytest.mark.parametrize("r", [0.1, 0.6, 0.98])
@pytest.mark.parametrize("size", [3.5, 7.0])
def test_two_snps(r, size):
    assert_covers(estimates(local([[1, r], [r, 1]]), size, 40), two_snps(r, size))


def test_many_loci_of_copies_count_once_each():
    model = local(*[np.full((k, k), 3.0) for k in range(1, 31)])
    assert_covers(estimates(model, 6.5, 20), 30 * 2 * stats.norm.sf(6.5))


def test_the_papers_thresholds_are_split_to_the_same_truth():
    found = estimates(SupervisedPca(np.float32([[1, 0.4], [0.4, 1]]), "paper"), 5.5, 8)
    assert all(abs(np.log(each.p / two_snps(0.4, 5.5))) < 3 * each.error < 1 for each in found)


def test_one_heavy_tail_among_many_normal_ones_rules_the_p_value():
    tails = np.vstack([normal_tails(49), -2.0 * GRID])
    for each in estimates(local(*[[[1]]] * 50), 8.0, 5, tails):
        assert each.p == pytest.approx(np.exp(-16), rel=0.5)


@pytest.mark.parametrize("size", [7.8, 12.0, 60.0])
def test_a_p_below_what_was_checked_is_a_true_bound(size):
    (found,) = estimates(local([[1, 0.3], [0.3, 1]]), size, 1)
    assert (found.source, found.error) == ("bound", None) and two_snps(0.3, size) < found.p <= 1e-12


def test_the_weights_of_shifted_draws_add_up_to_the_null():
    """With a level of 0 among them the mixture covers everything, so any mistake in its density shows in the sum."""
    rng = np.random.default_rng(0)
    rows = np.cumsum(rng.normal(size=(12, 30)), axis=0) * rng.choice([-1, 1], (12, 1)) + rng.normal(size=(12, 30))
    loci = (rows[:9], [0, 4, 9]), (rows[9:], [0, 3])
    null = NormalLoci(Factor.of(np.float32(own @ own.T), np.array(bounds)) for own, bounds in loci)
    shifts = PairShifts(null, lowered(rng.uniform(2.5, 3.5, 12), (0, 2, 9)), rng.uniform(0.1, 1, 12))
    scores = shifts.draws(100_000, rng)
    density = shifts.density(scores)
    assert (1 / density).mean() == pytest.approx(1, abs=0.02)
    assert ((np.abs(scores) > 3) / density[:, None]).mean(0) == pytest.approx(2 * stats.norm.sf(3), rel=0.15)


@pytest.mark.parametrize("seed", range(5))
def test_sampled_draws_reach_a_level_just_where_the_observed_traits_statistic_would(seed):
    rng = np.random.default_rng(seed)
    loci = [np.cumsum(rng.normal(size=(k, 200)), axis=0) + 3 * rng.normal(size=(k, 200)) for k in (1, 4, 15, 40, 90)]
    model = local(*(rows @ rows.T for rows in loci))
    shifts = PairShifts(NormalLoci(model.factors()), lowered(np.full(150, 4.0), (0, 3, 8)), np.ones(150))
    scores = shifts.draws(1000, rng) * model.sd
    statistics = model.statistic(scores)[0]
    for level in np.quantile(statistics, [0.1, 0.5, 0.9]):
        clear = np.abs(statistics / level - 1) > 1e-3  # nearer than that, float32 decides
        assert clear.mean() > 0.99 and (model.reaches(scores, level) == (statistics > level))[clear].all()


def test_the_density_of_shifted_draws_has_the_same_bits_wherever_its_arrays_lie():
    rng = np.random.default_rng(0)
    loci = [np.cumsum(rng.normal(size=(k, 200)), axis=0) + 3 * rng.normal(size=(k, 200)) for k in (4, 15, 40, 90)]
    model, held, found = local(*(rows @ rows.T for rows in loci)), [], set()
    for _ in range(300):
        held = [*held[::2], *(np.empty(size, np.float32) for size in rng.integers(1, 3000, 20))]
        shifts = PairShifts(NormalLoci(model.factors()), np.full((1, 1), 5.0), 1 / model.multiplicity())
        found.add(shifts.density(shifts.draws(16, np.random.default_rng(1))).tobytes())
    assert len(found) == 1
