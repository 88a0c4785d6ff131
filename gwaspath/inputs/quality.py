"""Quality control as PLINK 1.9 does it, and dosages that do not depend on how a file is laid out."""

import hashlib
import logging
from dataclasses import dataclass

import numpy as np

from gwaspath.errors import InputError
from gwaspath.inputs.account import Dropped
from gwaspath.io.genotypes.bim import Variants
from gwaspath.io.genotypes.calls import Calls, Dosages
from gwaspath.io.genotypes.reader import HET, HOM_A1, HOM_A2, MISSING
from gwaspath.stats.hwe import hwe_p_values

logger = logging.getLogger(__name__)

# A rate that equals its threshold passes, whatever the rounding.
_SLACK = 1e-12
# Genotypes decoded at a time, where a few SNPs must be looked at one by one.
_BLOCK_GENOTYPES = 2**22


@dataclass(frozen=True)
class Groups:
    """(N,) masks of the samples that the filters look at."""

    male: np.ndarray
    founder: np.ndarray
    control: np.ndarray  # everybody, for a quantitative trait


def too_often_missing(calls: Calls, variants: Variants, rows: np.ndarray, male: np.ndarray, mind: float) -> np.ndarray:
    """(N,) whether a sample lacks more than the share `mind` of its calls at `rows`. Only males have a Y."""
    on_y = variants.on("Y")[rows]
    missing = calls.missing_per_sample(rows[~on_y]) + male * calls.missing_per_sample(rows[on_y])
    return missing > (mind + _SLACK) * ((~on_y).sum() + male * on_y.sum())


def passing_dosages(
    calls: Calls,
    variants: Variants,
    rows: np.ndarray,
    groups: Groups,
    thresholds: tuple[float, float | None, float],
    dropped: Dropped,
) -> tuple[Dosages, np.ndarray, float]:
    """The variants of `rows` that pass (`geno`, `hwe`, `maf`), in order; their `a1_sign` and `missing_rate`."""
    geno, hwe, maf = thresholds
    haploid = variants.on("X")[rows]
    founder = groups.founder
    if not founder.any():
        logger.warning("no sample is a founder, so --maf and --hwe use every sample")
        founder = ~founder
    masks = [np.ones_like(founder), founder] + [founder & groups.control] * (hwe is not None)
    counts, males = _counts(calls, rows, haploid, np.array(masks), groups.male)

    failures = {
        f"missing in more than {geno:g} of samples (--geno)": counts[:, 0, MISSING] > (geno + _SLACK) * len(founder)
    }
    if hwe is not None:
        diploid = (counts - males)[:, 2, :MISSING]
        failures[f"Hardy-Weinberg p below {hwe:g} (--hwe)"] = hwe_p_values(diploid) < hwe
    # On X a male has one allele, and his heterozygous call is an error.
    counts[:, :, HET] -= males[:, :, HET]
    if errors := males[:, 0, HET].sum():
        logger.warning(
            "%s heterozygous calls of males on X count as missing; if that is many, check the sexes and "
            "split off the pseudo-autosomal region with PLINK",
            f"{errors:,}",
        )
    a1, a2 = ((2 * counts - males)[:, 1, hom] + counts[:, 1, HET] for hom in (HOM_A1, HOM_A2))
    failures[f"minor allele frequency below {maf:g} (--maf)"] = np.minimum(a1, a2) < (maf - _SLACK) * (a1 + a2)
    failures["no variation"] = (counts[:, 0, :MISSING] > 0).sum(axis=1) < 2

    kept = np.ones(len(rows), bool)
    for reason, failing in failures.items():
        dropped.snps(variants, rows[kept], failing[kept], reason)
        kept &= ~failing
    if not kept.any():
        reasons = "; ".join(f"{failing.sum():,} {reason}" for reason, failing in failures.items() if failing.any())
        raise InputError(f"no SNP passes quality control: {reasons}")

    rows, haploid, counts = rows[kept], haploid[kept], counts[kept, 0]
    sign = _a1_signs(
        Dosages(calls, rows, np.tile(np.array([-1, 0, 1, 0], np.float32), (len(rows), 1)), haploid, groups.male), counts
    )
    values = _centred_values(counts, sign)
    missing_rate = 1 - float(counts[:, :MISSING].sum(axis=1).min()) / len(founder)
    order = _canonical_order(Dosages(calls, rows, values, haploid, groups.male), variants)
    return Dosages(calls, rows[order], values[order], haploid[order], groups.male), sign[order], missing_rate


def _counts(
    calls: Calls, rows: np.ndarray, haploid: np.ndarray, masks: np.ndarray, male: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(M, G, 4) genotype counts in each mask, and those among them that are males' on X."""
    counts = calls.counts(rows, masks)
    males = np.zeros_like(counts)
    males[haploid] = calls.counts(rows[haploid], masks & male)
    return counts, males


def _blocks(snps: np.ndarray, dosages: Dosages) -> list[np.ndarray]:
    step = max(1, _BLOCK_GENOTYPES // len(dosages.male))
    return [snps[start : start + step] for start in range(0, len(snps), step)]


def _a1_signs(homozygotes: Dosages, counts: np.ndarray) -> np.ndarray:
    """(M,) 1 where A1 is the minor allele, else -1. `homozygotes` gives -1 for A1's, 1 for A2's, else 0.

    At a frequency of exactly one half, the first homozygous sample has the major allele.
    """
    sign = np.sign(counts[:, HOM_A2] - counts[:, HOM_A1]).astype(np.int8)
    for tied in _blocks(np.flatnonzero(sign == 0), homozygotes):
        calls = homozygotes.centred(tied)
        sign[tied] = calls[np.arange(len(tied)), np.argmax(calls != 0, axis=1)]
    return sign


def _centred_values(counts: np.ndarray, sign: np.ndarray) -> np.ndarray:
    """(M, 4) float32 minor-allele counts less their mean, for each code, with 0 for a missing call."""
    copies = 1 + sign[:, None] * np.array([1, 0, -1])
    called = counts[:, :MISSING]
    values = np.zeros((len(counts), 4), np.float32)
    values[:, :MISSING] = copies - ((copies * called).sum(axis=1) / called.sum(axis=1))[:, None]
    return values


def _canonical_order(dosages: Dosages, variants: Variants) -> np.ndarray:
    """An order for rows that are in genome order: at one position by their genotypes, then by ID."""
    rows = dosages.rows
    follows = (np.diff(variants.pos[rows]) == 0) & (np.diff(variants.chrom[rows]) == 0)
    place = np.cumsum(np.append(True, ~follows))
    tied = np.flatnonzero(np.append(follows, False) | np.append(False, follows))
    digests = [hashlib.sha256(snp).digest() for block in _blocks(tied, dosages) for snp in dosages.centred(block)]
    keys = zip(place[tied].tolist(), digests, variants.ids(rows[tied]), tied.tolist(), strict=True)
    order = np.arange(len(rows))
    order[tied] = [key[-1] for key in sorted(keys)]
    return order
