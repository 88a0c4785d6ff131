"""PLINK filesets: finding them from `--bfile`, and reading several as one."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gwaspath.errors import InputError
from gwaspath.io.coordinates import chromosome_order, placed_on
from gwaspath.io.genotypes.bim import Variants, concatenate_variants, read_bim
from gwaspath.io.genotypes.fam import Fam, read_fam
from gwaspath.io.genotypes.reader import GenotypeFile
from gwaspath.io.text import reading, shown

_SUFFIX = re.compile(r"\.(bed|bim|fam)(\.gz)?$")
_CHROMOSOME = r"(?:[0-9]+|(?i:X|Y|XY|MT?|PAR[12]|W|Z))"


@dataclass(frozen=True)
class Fileset:
    """The three files under one prefix. The .bim and the .fam may be gzipped."""

    bed: Path
    bim: Path
    fam: Path

    def samples(self) -> Fam:
        """The samples, in the order of the calls."""
        return read_fam(self.fam)

    def open(self, variants: int, samples: int) -> GenotypeFile:
        """The calls, checked against the numbers of variants and samples in the other two files."""
        # A reader loads Numba, which `map-snps` has no need to wait for.
        from gwaspath.io.genotypes.bed import Bed

        return Bed(self.bed, variants, samples)


@dataclass(frozen=True)
class Filesets:
    """Filesets in genome order, with their variants numbered through from 0."""

    parts: list[Fileset]
    starts: np.ndarray  # (F + 1,) each fileset's first row, and then the number of rows
    variants: Variants


def prefixes(bfile: Sequence[str], pfile: Sequence[str]) -> list[str]:
    """Both kinds of fileset in one list, where a PLINK 2 one is told by its ending."""
    bfile, pfile = ([each] if isinstance(each, str | os.PathLike) else each for each in (bfile, pfile))
    return [*map(str, bfile), *(re.sub(r"\.(pgen|pvar|psam)$", "", str(prefix)) + ".pgen" for prefix in pfile)]


def find_filesets(bfile: Sequence[str]) -> list[Fileset]:
    """The filesets that prefixes name. A prefix may end in .bed, or have `#` for the chromosome."""
    found: dict[Path, Fileset] = {}
    for given in [bfile] if isinstance(bfile, str | os.PathLike) else bfile:
        with reading(Path(given)):
            for prefix in _prefixes(str(given)):
                fileset = Fileset(Path(prefix + ".bed"), _text_file(prefix, "bim"), _text_file(prefix, "fam"))
                if found.setdefault(fileset.bim.resolve(), fileset) is not fileset:
                    raise InputError(f"--bfile names the fileset {prefix} twice")
    if not found:
        raise InputError("no genotypes: give --bfile or --pfile")
    return list(found.values())


def read_filesets(bfile: Sequence[str]) -> Filesets:
    """Read every .bim. Rows do not depend on the order in which the filesets are named."""
    parts = [(fileset, read_bim(fileset.bim)) for fileset in find_filesets(bfile)]
    parts.sort(
        key=lambda part: (chromosome_order(placed_on(part[1].spellings[0], False)), part[1].pos[0], part[0].bim.name)
    )
    filesets = Filesets(
        [fileset for fileset, _ in parts],
        np.cumsum([0] + [len(variants) for _, variants in parts]),
        concatenate_variants([variants for _, variants in parts]),
    )
    if len(parts) > 1:
        _refuse_overlap(filesets)
    return filesets


def _prefixes(given: str) -> list[str]:
    if _text_file(given, "bim").exists():
        return [given]
    prefix = _SUFFIX.sub("", given)
    if _text_file(prefix, "bim").exists():
        return [prefix]
    if "#" in prefix:
        if prefixes := _expand(prefix):
            return prefixes
        raise InputError(f"--bfile {given}: no .bim file matches, with a chromosome in place of #")
    if Path(prefix.removesuffix(".pgen") + ".pgen").exists():
        raise InputError(f"--bfile {given} is a PLINK 2 fileset: convert it with plink2 --make-bed")
    raise InputError(f"--bfile {given}: {prefix}.bim does not exist")


def _expand(pattern: str) -> list[str]:
    """Prefixes with a chromosome for each `#`. One with any of its three files counts, so none goes amiss."""
    head, _, tail = pattern.partition("#")
    folder, separator, stem = head.rpartition(os.sep)
    entry = re.compile(re.escape(stem) + f"({_CHROMOSOME})")
    names = {m[1] for path in Path(folder + separator).iterdir() if (m := entry.match(path.name))}
    prefixes = [head + name + tail.replace("#", name) for name in sorted(names)]
    return [p for p in prefixes if any(_text_file(p, kind).exists() for kind in ("bed", "bim", "fam"))]


def _text_file(prefix: str, kind: str) -> Path:
    plain, zipped = Path(f"{prefix}.{kind}"), Path(f"{prefix}.{kind}.gz")
    return zipped if zipped.exists() and not plain.exists() else plain


def _refuse_overlap(filesets: Filesets) -> None:
    """A variant in two filesets would be counted twice."""
    variants = filesets.variants
    rows = variants.genome_order(np.flatnonzero((variants.pos > 0) & ~variants.on("0")))
    source = np.searchsorted(filesets.starts, rows, "right") - 1
    shared = (np.diff(variants.pos[rows]) == 0) & (np.diff(variants.chrom[rows]) == 0) & (np.diff(source) != 0)
    for i in np.flatnonzero(shared):
        first, second = ({variants.a1[row].as_py(), variants.a2[row].as_py()} for row in rows[i : i + 2])
        if first == second:
            raise InputError(
                f"{filesets.parts[source[i]].bim} and {filesets.parts[source[i + 1]].bim} both hold variant "
                f"{shown(variants.id[rows[i]].as_py())}: filesets must split the variants, not the samples"
            )
