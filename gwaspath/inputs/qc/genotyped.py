"""The steps that every kind of study takes: check the map against the genotypes, and filter samples and SNPs."""

import hashlib
import logging
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pyarrow as pa

from gwaspath.compute.runtime import AnySnps, Runtime
from gwaspath.errors import InputError
from gwaspath.inputs.account import Dropped, input_entries
from gwaspath.inputs.cohort import Cohort
from gwaspath.inputs.mapping.membership import count_untested, tested_pathways
from gwaspath.inputs.mapping.snp_map import checked_map, count_removed, edited_input, gene_sets
from gwaspath.inputs.near_copies import NEAR_COPY, stands_for
from gwaspath.inputs.qc.intergenic import Intergenic
from gwaspath.inputs.qc.ld_regions import study_axis
from gwaspath.inputs.qc.quality import Filters, Groups, too_often_missing
from gwaspath.inputs.samples.roster import read_roster
from gwaspath.inputs.snp_lists import unlisted
from gwaspath.inputs.snp_names import snp_names
from gwaspath.inputs.sumstats.panel_check import linked_pairs
from gwaspath.io.genome.builds import excluded_regions
from gwaspath.io.genotypes.bim import Variants
from gwaspath.io.genotypes.calls import Calls, Dosages
from gwaspath.io.genotypes.fam import MALE
from gwaspath.io.genotypes.fileset import read_filesets
from gwaspath.io.tables.columns import take
from gwaspath.model.result import Meta, Result, logged_warnings
from gwaspath.model.study import Gene, Pathway, Snps

logger = logging.getLogger(__name__)

# A longer .bim, of over 100 MB, is read again when it is needed, and not held through every test.
_HELD_VARIANTS = 2_000_000
# Of a variant in the .bim and the map, and of a SNP that passes, with its places in the built-in sets.
_VARIANT_BYTES, _PASSING_BYTES = 80, 400


@dataclass(frozen=True)
class Passing:
    """The SNPs that passed every filter, and their genes and pathways."""

    snps: Snps
    genes: list[Gene]
    pathways: list[Pathway]
    dosages: Dosages
    missing_rate: float
    intergenic: Intergenic

    @cached_property
    def linked_pairs(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """As from `linked_pairs`. Traits with the same SNPs share them."""
        return linked_pairs(self.snps, self.dosages)


class Genotyped:
    """A cohort's filesets and the map made from them, with an account of what is `dropped` from here on."""

    def __init__(self, map: Result, cohort: Cohort, runtime: Runtime | None = None) -> None:
        self._runtime = runtime or Runtime()
        self.cohort, self._upstream, self.dropped = cohort, map.meta, Dropped()
        size = _VARIANT_BYTES * map.meta.get("counts", {}).get("variants", 0)
        self.filesets = self._runtime.once(AnySnps("filesets"), size // 2, lambda: read_filesets(cohort.prefixes))
        self.variants = self.filesets.variants
        self.roster = read_roster(self.filesets, self.dropped)
        self._map = self._runtime.once(AnySnps("map"), size // 2, lambda: checked_map(map, self.variants))
        if "dropped" not in map.meta:
            count_untested(self._map.statuses(), self.dropped)
        self._edited = map.meta.get("counts", {}).get("rows") != map.table.num_rows
        if self._edited:
            count_removed(self._map, map.meta.get("counts", {}), self.dropped)

    def listed(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The map's rows of the variants that the lists leave, and the mask of samples `kept` after `mind`."""
        variants, roster, mind = self.variants, self.roster, self.cohort.mind
        mapped = variants.genome_order(np.flatnonzero(np.bincount(self._map.row)))
        rows, listed = _listed_variants(variants, mapped, self.cohort, self.dropped)
        self._unmapped = listed.copy()
        self._unmapped[mapped] = False
        if mind is not None:
            failing = too_often_missing(roster.calls, variants, np.flatnonzero(listed), roster.sex == MALE, mind)
            kept = self.dropped.samples(kept, failing, f"more than {mind:g} of genotypes missing (--mind)")
        return rows, kept

    def passing(
        self,
        rows: np.ndarray,
        kept: np.ndarray,
        trait: np.ndarray | None = None,
        binary: bool = False,
        rank: np.ndarray | None = None,
    ) -> Passing:
        """Filter `rows` by `geno`, `hwe` and `maf` in the samples `kept`, who may have a `trait`; thin dense data.

        With summary statistics, all the variants have a `rank`: the higher, the more its statistic says.
        """

        if rank is None:
            return self._passing(rows, kept, trait, binary, rank, self.dropped)
        warned: list[str] = []

        def make() -> tuple[Passing, Dropped, list[str], np.ndarray]:
            with logged_warnings() as heard:
                made = self._passing(rows, kept, trait, binary, rank, dropped := Dropped())
            warned.extend(heard)
            return made, dropped, heard, rank[rows]

        version, size = hashlib.sha256(rows.tobytes()).digest(), _PASSING_BYTES * len(rows)
        passing, dropped, warnings, ranks = self._runtime.latest("passing", version, size, make)
        # Ranks matter only where near-copies are thinned.
        if passing.snps.near_copies is not None and not np.array_equal(ranks, rank[rows]):
            passing, dropped, warnings, _ = make()
        # What an earlier trait left must be accounted for as this one's own would be.
        self.dropped.entries += dropped.entries
        for text in warnings[len(warned) :]:
            logger.warning("%s", text)
        return passing

    def _passing(
        self,
        rows: np.ndarray,
        kept: np.ndarray,
        trait: np.ndarray | None,
        binary: bool,
        rank: np.ndarray | None,
        dropped: Dropped,
    ) -> Passing:
        cohort, roster, variants = self.cohort, self.roster, self.variants
        controls = trait == 0 if binary and trait is not None else np.ones(kept.sum(), bool)
        groups = Groups(roster.sex[kept] == MALE, roster.founder[kept], controls)
        filters, calls = Filters(groups, cohort.geno, cohort.hwe, cohort.maf, trait), roster.calls.subset(kept)
        passed = filters.passing(calls, variants, rows, dropped)
        dosages, a1_sign = passed.dosages, passed.a1_sign
        near_copies = stands_for(variants, dosages, a1_sign, (self._map.gene, self._map.row), rank)
        if near_copies is not None:
            dropped.snps(variants, dosages.rows, near_copies == 0, NEAR_COPY)
            proxies = np.flatnonzero(near_copies)
            dosages, a1_sign, near_copies = dosages.subset(proxies), a1_sign[proxies], near_copies[proxies]
        rows = dosages.rows
        ids, a1 = (
            texts.to_numpy(zero_copy_only=False) for texts in (snp_names(variants, rows), take(variants.a1, rows))
        )
        axis = study_axis(variants, dosages)
        snps = Snps(ids, variants.chrom_names(rows), variants.pos[rows], a1, a1_sign, None, near_copies, axis)
        genes, pathways = gene_sets(self._map, rows, dropped, self._runtime)
        # Arrow keeps freed memory for itself, and the tests that follow use only NumPy.
        pa.default_memory_pool().release_unused()
        return Passing(snps, genes, pathways, dosages, passed.missing_rate, self._intergenic(calls, filters))

    def _intergenic(self, calls: Calls, filters: Filters) -> Intergenic:
        options, prefixes = self._upstream.get("parameters", {}).get("map-snps", {}), self.cohort.prefixes
        texts, mhc = options.get("exclude_region", ()), options.get("exclude_mhc", False)
        regions = list(excluded_regions(texts, mhc, self._upstream.get("build"), self.variants.plink_codes).values())
        held = self.variants if len(self.variants) <= _HELD_VARIANTS else None
        return Intergenic(partial(_variants, held, prefixes), self._unmapped, regions, calls, filters)

    def meta(self, passing: Passing, counts: Meta, trait: Meta) -> Meta:
        """The study's metadata, given the `counts` of its people and what is known of its `trait`."""
        upstream, cohort = self._upstream, self.cohort
        files = [(role, getattr(fileset, role)) for fileset in self.filesets.parts for role in ("bed", "bim", "fam")]
        inputs = [entry for entry in upstream.get("inputs", []) if entry["role"] != "bim"]
        inputs += input_entries([*files, *cohort.tables()])
        if self._edited:
            inputs.append(edited_input(passing.genes, passing.pathways, passing.dosages.rows))
        sizes = {
            "variants": len(self.variants),
            "snps": len(passing.snps.pos),
            "genes": len(passing.genes),
            "pathways": sum(pathway.status == "ok" for pathway in passing.pathways),
            "competitive_pathways": sum(pathway.competitive_status == "ok" for pathway in passing.pathways),
        }
        logger.info("%s", "{snps:,} SNPs in {genes:,} genes pass; ".format(**sizes) + tested_pathways(sizes))
        return {
            "build": None,
            "coverage": {},
            **upstream,
            "annotation": self._map.annotation,
            "long_range_ld": [list(region) for region in passing.snps.long_range.regions],
            "parameters": {**upstream.get("parameters", {}), "cohort": cohort.parameters()},
            "inputs": inputs,
            "counts": counts | sizes,
            "trait": trait,
            "dropped": upstream.get("dropped", []) + self.dropped.entries,
        }


def _listed_variants(
    variants: Variants, mapped: np.ndarray, cohort: Cohort, dropped: Dropped
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that `extract` and `exclude` leave: of `mapped`, and as a mask of the whole fileset."""
    listed = variants.pos >= 0
    # A variant without an ID may be listed by the name that outputs give it.
    lists = unlisted(cohort, lambda: [snp_names(variants, np.arange(len(variants))), variants.id], "the .bim")
    for reason, failing in lists.items():
        mapped = dropped.snps(variants, mapped, failing[mapped], reason)
        listed &= ~failing
    if not len(mapped):
        raise InputError("--extract and --exclude leave none of the map's SNPs")
    return mapped, listed


def _variants(held: Variants | None, prefixes: list[str]) -> Variants:
    return held or read_filesets(prefixes).variants
