"""A pathway's p-value where too few plain draws reach its statistic."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtr

from gwaspath.methods.spca.local import LocalPca
from gwaspath.methods.spca.readers import Statistic
from gwaspath.methods.spca.shifts import NormalLoci, PairShifts
from gwaspath.stats import tails
from gwaspath.stats.importance import BATCH, lowered, sample_until
from gwaspath.stats.marginals import Marginals, off_sphere, with_observed_step
from gwaspath.stats.splitting import by_splitting

# Shifts go to the observed statistic, and so many units of ln p short of it. The last reach sums of three groups.
_DEPTHS = (0, 1.5, 3, 5, 8)
# Most p-values get the first standard error from 256 shifted draws, and the second from 128.
_SHIFTED_ERROR, _ROUGH_ERROR, _MOST_SHIFTED = 0.25, 0.3, 4096
# The bound that needs no draws is Bonferroni's, at this share of the statistic. At 1e-12 it allows each SNP a
# thousand components, and ever more beyond. A block's SNPs were measured to have at most five each.
_BOUND_SHARE = 0.9


@dataclass(frozen=True)
class Observed:
    """A pathway's largest |T|, and the |z| and the `Variables.tails` of its strongest SNP, at position `lead`."""

    size: float
    lead: int
    lead_size: float
    lead_tails: np.ndarray


def small_p(
    model: Statistic, observed: Observed, smooth: np.ndarray, dof: int, rng: np.random.Generator, rough: bool = False
) -> tails.Estimate:
    """For a `model` whose SNPs have the `smooth` tails (m, GRID), and a trait with `dof` degrees of freedom.

    A `rough` estimate, as for a p without the top locus, starts with half of the draws.
    """
    marginals, size = Marginals.of(smooth), observed.size * (1 - tails.TIE)
    if not marginals.normal:
        # Every component is bounded as a SNP's z is, and normal draws are not.
        marginals = replace(marginals, sizes=off_sphere(marginals.sizes, dof))
        size = float(off_sphere(np.array(size), dof))
    levels = marginals.levels(size)

    def scores(normal: np.ndarray) -> np.ndarray:
        return (normal if marginals.normal else marginals.stretch(normal.copy().T).T) * model.sd

    if not isinstance(model, LocalPca):
        null = NormalLoci(model.factors())
        p, error = by_splitting(partial(null.draws, rng=rng), lambda own: model.statistic(scores(own))[0], size**2, rng)
    elif (bound := float(2 * ndtr(-_BOUND_SHARE * levels).sum())) < tails.LEAST_ESTIMATE:
        return tails.bound(bound)
    else:
        priors = (model.sd > 1e-14) / model.multiplicity()
        rungs = lowered(levels[:1] if marginals.normal else levels, _DEPTHS)
        shifts = PairShifts(NormalLoci(model.factors()), rungs, priors)

        def shifted(count: int) -> np.ndarray:
            normal, weights = shifts.draws(count, rng), np.zeros(count)
            reached = model.reaches(scores(normal), size**2)
            weights[reached] = 1 / shifts.density(normal[reached])
            return weights

        target, first = (_ROUGH_ERROR, BATCH // 2) if rough else (_SHIFTED_ERROR, BATCH)
        p, error = sample_until(shifted, target, _MOST_SHIFTED, tails.NEGLIGIBLE, first)
    p = with_observed_step(p, observed.lead_size, observed.lead_tails, smooth[observed.lead])
    return tails.sampled(p, error, marginals.error)
