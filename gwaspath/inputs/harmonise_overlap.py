"""Judge how well summary statistics match the panel: whether positions can be trusted, and whether enough is left."""

import logging
from pathlib import Path

import numpy as np

from gwaspath.errors import InputError
from gwaspath.inputs.harmonise_match import ABSENT, PanelMatcher
from gwaspath.io.text import examples

logger = logging.getLogger(__name__)

# Of the file's SNPs or the panel's, whichever are fewer on the chromosomes that they share.
LEAST_MATCHED = 0.1
# Of the variants found. Unrelated SNPs have the same alleles, on one strand or the other, about half of the time.
_LEAST_FITTING = 0.6


def trusted_matches(path: Path, matcher: PanelMatcher, row: np.ndarray, by_position: np.ndarray) -> np.ndarray:
    """Which matches to keep: all, or those by ID if the builds disagree. Refuses a poor match."""
    tally, variants = matcher.tally, matcher.variants
    matched = np.zeros(len(variants), bool)
    matched[row] = True
    placed = matcher.placed & ~matcher.named
    if tally.compared >= 20:
        builds_agree = tally.same_position >= 0.9 * tally.compared
    else:
        builds_agree = matched[placed].sum() >= _LEAST_FITTING * placed.sum()
    kept = np.ones(len(row), bool) if builds_agree else ~by_position
    if not builds_agree:
        matched[:] = False
        matched[row[kept]] = True

    count = int(matched.sum())
    hits = np.bincount(variants.chrom[matched], minlength=len(variants.chromosomes))
    sizes = np.bincount(variants.chrom)
    shared = int(sizes[hits > 0].sum()) or len(variants)
    figures = (
        f"only {count:,} of the {tally.rows:,} SNPs in {path} match the panel, which has {shared:,} "
        f"{'on their chromosomes' if shared < len(variants) else 'SNPs'}"
    )
    named, fitting = int(matcher.named.sum()), int((matcher.named & matched).sum())
    if named >= 20 and named > count / 2 and fitting < _LEAST_FITTING * named:
        raise InputError(
            f"{figures}: {named - fitting:,} of the {named:,} with the same ID have other alleles, or could be several "
            "variants. Check the columns of alleles, and name them with --sumstats-columns a1=NAME,a2=NAME"
        )
    if count < max(LEAST_MATCHED * min(tally.on_panel_chromosomes, shared), 1):
        raise InputError(f"{figures}. {_likely_cause(matcher, builds_agree)}")
    if not builds_agree and tally.moved:
        logger.info("%s is on another genome build than the panel, so only IDs are matched: %s", path, tally.moved)
    return kept


def _likely_cause(matcher: PanelMatcher, builds_agree: bool) -> str:
    tally, variants = matcher.tally, matcher.variants
    ids = (
        f"The file has SNPs such as {examples(tally.examples[ABSENT], 2)}, "
        f"and the panel such as {examples(variants.ids(np.arange(min(len(variants), 2))))}"
    )
    if not tally.with_position:
        return f"{ids}, and the file has no positions to match by. Use a panel with the same kind of IDs"
    if not tally.on_panel_chromosomes:
        return f"None is on the panel's chromosomes, which are {examples(variants.chromosomes)}"
    if builds_agree and tally.compared >= 20:
        return f"{ids}. Use a panel that has more of the file's SNPs"
    seen = f"the genome builds differ: {tally.moved}" if tally.moved else "the genome builds may differ"
    return f"{ids}. Positions do not match either, so {seen}. Use a panel on the file's build, or a file with rsIDs"
