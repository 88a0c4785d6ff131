"""Refuse genes and SNPs on different genome builds, which would give plausible but wrong results."""

import logging
from pathlib import Path

from gwaspath.errors import InputError
from gwaspath.io.builds import LENGTHS, NEITHER, detect_build
from gwaspath.io.gene_table import GeneTable
from gwaspath.io.genotypes.bim import Variants

logger = logging.getLogger(__name__)


def snp_build(variants: Variants) -> tuple[str | None, str]:
    """`detect_build` on the variants' positions."""
    named = enumerate(variants.chromosomes)
    return detect_build({name: variants.pos[variants.chrom == i] for i, name in named if name in LENGTHS})


def common_build(variants: Variants, table: GeneTable, path: Path) -> str | None:
    """The build of the SNPs and of the gene table at `path`, or None if neither shows it."""
    snps, snp_evidence = snp_build(variants)
    genes, gene_evidence = detect_build({name: table.end[table.chrom == name] for name in LENGTHS})
    if genes is None and table.declared_build:
        genes, gene_evidence = table.declared_build, "its header says so"
    sides = {"the SNPs": (snps, snp_evidence), f"the genes of {path}": (genes, gene_evidence)}
    found = " and ".join(f"{who} are on {build} ({why})" for who, (build, why) in sides.items() if build)
    if NEITHER in (snps, genes):
        raise InputError(
            f"{found}. For another species or assembly, such as hg18, make sure that the genes and the SNPs "
            "share it and give --no-check-build"
        )
    if snps and genes and snps != genes:
        raise InputError(f"the genome builds differ: {found}. Use a gene table on {snps}")
    if snps and genes:
        logger.info("SNPs and genes are both on %s", snps)
    else:
        logger.warning(
            "too little data to tell the genome build of %s: make sure that genes and SNPs share one%s",
            " or of ".join(who for who, (build, _) in sides.items() if not build),
            f"; {found}" if found else "",
        )
    return snps or genes
