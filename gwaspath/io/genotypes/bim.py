"""The variants of a PLINK .bim file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gwaspath.errors import InputError
from gwaspath.io.columns import factorize, take
from gwaspath.io.coordinates import (
    MAX_POSITION,
    chromosome,
    chromosome_order,
    parse_position,
    placed_on,
    uses_plink_codes,
    warn_if_rounded,
)
from gwaspath.io.text import read_blocks, shown

MAX_VARIANTS = 50_000_000


@dataclass(frozen=True)
class Variants:
    """M variants in file order. A variant is its row: IDs may repeat or be "."."""

    id: pa.Array  # (M,) strings
    spellings: list[str]  # the distinct chromosome names, as written
    spelling: np.ndarray  # (M,) indices into `spellings`
    pos: np.ndarray  # (M,) int64
    a1: pa.Array  # (M,) strings
    a2: pa.Array  # (M,) strings

    def __len__(self) -> int:
        return len(self.pos)

    @cached_property
    def plink_codes(self) -> bool:
        """Whether chromosomes 23 to 26 stand for X, Y, XY and MT."""
        return uses_plink_codes(self.spellings)

    @cached_property
    def chromosomes(self) -> list[str]:
        """The distinct chromosomes in genome order, with XY counted as X."""
        return sorted({placed_on(name, self.plink_codes) for name in self.spellings}, key=chromosome_order)

    @cached_property
    def chrom(self) -> np.ndarray:
        """(M,) indices into `chromosomes`."""
        index = {name: i for i, name in enumerate(self.chromosomes)}
        return np.array([index[placed_on(name, self.plink_codes)] for name in self.spellings])[self.spelling]

    def on(self, name: str) -> np.ndarray:
        """(M,) whether each variant is on that chromosome. Here "X" leaves out the pseudo-autosomal "XY"."""
        return np.array([chromosome(s, self.plink_codes) == name for s in self.spellings])[self.spelling]

    def chrom_names(self, rows: np.ndarray) -> np.ndarray:
        """The chromosomes of `rows`, as str objects."""
        return np.array(self.chromosomes, object)[self.chrom[rows]]

    def ids(self, rows: np.ndarray) -> list[str]:
        """The IDs of `rows`."""
        return take(self.id, rows).to_pylist()

    def named(self, ids: Sequence[str]) -> np.ndarray:
        """(M,) whether each variant's ID is one of `ids`."""
        return np.asarray(pc.is_in(self.id, pa.array(ids, pa.string())))

    def genome_order(self, rows: np.ndarray) -> np.ndarray:
        """`rows` sorted by chromosome and position; rows at one position stay in order."""
        return rows[np.argsort(self.chrom[rows] * (2 * MAX_POSITION) + self.pos[rows], kind="stable")]


def read_bim(path: Path) -> Variants:
    """Read a .bim: chromosome, ID, optional centimorgans, position, A1 and A2, split at any whitespace."""
    parts: list[Variants] = []
    width = 0
    for first, block in read_blocks(path):
        lines = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([block]), "\n").values)
        filled = np.flatnonzero(np.asarray(pc.binary_length(lines)))
        if not len(filled):
            continue
        fields = pc.ascii_split_whitespace(lines)
        offsets = np.asarray(fields.offsets)
        widths = np.diff(offsets)[filled]
        width = width or (5 if widths[0] == 5 else 6)
        if (widths != width).any():
            bad = filled[np.argmax(widths != width)]
            raise InputError(
                f"{path}, line {first + bad}: expected {width} columns (chromosome, ID, "
                f"{'cM, ' * (width == 6)}position, two alleles), found {shown(lines[int(bad)].as_py())}"
            )
        words = pc.ascii_trim(fields.values, '"') if '"' in block else fields.values
        chrom, ids, pos, a1, a2 = (
            take(words, offsets[filled] + column) for column in (0, 1, width - 3, width - 2, width - 1)
        )
        spelling, spellings = factorize(chrom)
        parts.append(Variants(ids, spellings, spelling, _positions(path, pos, first + filled), a1, a2))
        if sum(map(len, parts)) > MAX_VARIANTS:
            raise InputError(f"{path} is past the limit of {MAX_VARIANTS:,} variants: thin it with PLINK")
    if not parts:
        raise InputError(f"{path} lists no variants")
    return concatenate_variants(parts)


def concatenate_variants(parts: Sequence[Variants]) -> Variants:
    """The variants of several files, one after another."""
    spellings = list(dict.fromkeys(name for part in parts for name in part.spellings))
    index = {name: i for i, name in enumerate(spellings)}
    return Variants(
        pa.concat_arrays([part.id for part in parts]),
        spellings,
        np.concatenate([np.array([index[name] for name in p.spellings])[p.spelling] for p in parts]),
        np.concatenate([part.pos for part in parts]),
        pa.concat_arrays([part.a1 for part in parts]),
        pa.concat_arrays([part.a2 for part in parts]),
    )


def _positions(path: Path, texts: pa.Array, lines: np.ndarray) -> np.ndarray:
    """Plain digits are converted in bulk, and the few other spellings one by one."""
    plain = np.asarray(pc.ascii_is_decimal(texts))
    plain &= np.asarray(pc.binary_length(texts)) <= 12
    positions = np.empty(len(texts), np.int64)
    positions[plain] = np.asarray(take(texts, np.flatnonzero(plain)).cast(pa.int64()))
    others = np.flatnonzero(~plain)
    written = take(texts, others).to_pylist()
    for row, text in zip(others, written, strict=True):
        value = parse_position(text)
        if value is None:
            raise InputError(f"{path}, line {lines[row]}: position {shown(text)} is not a whole number")
        positions[row] = value
    warn_if_rounded(path, written)
    return positions
