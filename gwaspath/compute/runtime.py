"""How much of the machine a stage may use. None of it changes a result."""

import os
import re
import subprocess
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar, cast

from threadpoolctl import ThreadpoolController

from gwaspath.errors import InputError
from gwaspath.model.options import EVERY_STAGE, POSITIVE, checked

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MB = 2**20
GB = 2**30
# The interpreter, its libraries and a genome-wide map.
RESIDENT_BYTES = 500 * MB
FLOAT32, FLOAT64 = 4, 8
_TILE_VALUES = 2**25
# Slurm, SGE, PBS Pro, Torque and LSF.
_CPU_VARIABLES = ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE", "NSLOTS", "NCPUS", "PBS_NUM_PPN", "LSB_DJOB_NUMPROC")


def default_threads() -> int:
    """The scheduler's allocation, else at most 4: login nodes are shared."""
    for name in _CPU_VARIABLES:
        if os.environ.get(name, "").isdigit():
            return max(1, int(os.environ[name]))
    return min(4, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


@cache
def _job_description(job: str) -> str:
    """Slurm's own account of a job. It is empty where Slurm cannot be asked, as in a container."""
    try:
        return subprocess.run(["scontrol", "show", "job", job], capture_output=True, text=True, timeout=20).stdout
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""


def default_memory() -> int:
    """Slurm's allocation in bytes, else 4 GB.

    A job inherits the variables of the job that submitted it, and `--mem=0` sets none, so Slurm is asked which one
    counts. Without an answer, only the smaller is safe.
    """
    allowed = {}
    for unit, count in (("Node", 1), ("CPU", default_threads())):
        if (value := os.environ.get(f"SLURM_MEM_PER_{unit.upper()}", "")).isdigit():
            allowed[unit] = int(value) * count * MB
    job = _job_description(os.environ["SLURM_JOB_ID"]) if "SLURM_JOB_ID" in os.environ else ""
    if asked := re.search(r"\bMinMemory(Node|CPU)=(0\s)?", job):
        if not asked[2]:
            allowed = {unit: size for unit, size in allowed.items() if unit == asked[1]}
        elif granted := re.findall(r"TRES=\S*\bmem=([\d.]+)([MGT]),node=(\d+)", job):
            size, suffix, nodes = granted[-1]
            return int(float(size) * MB * 1024 ** "MGT".index(suffix)) // int(nodes)
        else:
            # On a cluster that does not count memory, a job that asked for none looks like one that asked for all.
            allowed = {unit: size for unit, size in allowed.items() if not size}
    # Zero stands for all of the node's.
    sizes = (size or os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") for size in allowed.values())
    return min(sizes, default=4 * GB)


def tile_rows(width: int) -> int:
    """The most SNPs to decode at once, when each is `width` numbers."""
    return max(64, _TILE_VALUES // width)


def eigh_bytes(size: int) -> int:
    """Memory to decompose a symmetric matrix: LAPACK holds it, a copy, its vectors and twice as much to work in."""
    return 5 * FLOAT64 * size**2


def _silent(label: str, done: int, total: int) -> None:
    """Show no progress."""


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread, because float32 products differ with its thread count. Also a decorator."""
    with ThreadpoolController().limit(limits=1, user_api="blas"):
        yield


@dataclass(frozen=True)
class AnySnps:
    """A key of `Runtime.once` for what serves every trait on a panel, whichever of its SNPs the trait has."""

    what: Hashable


@dataclass(frozen=True)
class Runtime:
    """How much of the machine a stage may use.

    Args:
        threads: By default the scheduler's allocation, else at most 4.
        memory: In bytes. By default Slurm's allocation, else 4 GB.
        progress: Is told `(label, done, total)` as work advances.
        shared: For `run`, which passes on what an earlier trait on the same panel has worked out.
        planned: The bytes that a stage plans to use, at whose cost nothing more is shared.
    """

    threads: int = field(default_factory=default_threads)
    memory: int = field(default_factory=default_memory)
    progress: Callable[[str, int, int], None] = _silent
    shared: dict[Hashable, tuple[int, Any]] | None = field(default=None, compare=False, repr=False)
    planned: int = field(default=0, repr=False)

    def __post_init__(self) -> None:
        checked(EVERY_STAGE, vars(self))
        if not POSITIVE.holds(self.memory):
            raise InputError(f"memory must be a number of bytes, such as 4 * 2**30, not {self.memory!r}")
        object.__setattr__(self, "memory", int(self.memory))

    @property
    def spare(self) -> int:
        """Bytes left for a stage's own arrays."""
        return self.memory - RESIDENT_BYTES - self._shared_bytes()

    def _shared_bytes(self) -> int:
        return sum(size for size, _ in list((self.shared or {}).values()))

    def once(self, key: Hashable, size: int, make: Callable[[], Outcome]) -> Outcome:
        """`make()`, or what it gave for an earlier trait. It must not depend on the trait, nor be changed afterwards.

        It is kept if its `size` in bytes fits, with the rest that is kept, in a quarter of the memory.
        """
        if self.shared is None:
            return make()
        kept = self.shared.get(key) or (size, make())
        if self._shared_bytes() + size <= self.memory // 4 and size <= self.spare - self.planned:
            self.shared[key] = kept
        return kept[1]

    def store(self, key: Hashable, size: int) -> dict[Any, Any] | None:
        """A dictionary, as from `once`, for a trait to fill with up to `size` bytes. None if it would not be kept."""
        made = self.once(key, size, dict[Any, Any])
        return made if self.shared and key in self.shared else None

    def latest(self, what: str, version: Hashable, size: int, make: Callable[[], Outcome]) -> Outcome:
        """As `once` for `AnySnps`, but only the last trait's outcome is kept, and it serves only that `version`."""
        if (kept := self.store(AnySnps(what), size)) is None:
            return make()
        if version not in kept:
            kept.clear()
            kept[version] = make()
        return cast(Outcome, kept[version])

    def workers(self, what: str, shared: int, each: int) -> int:
        """How many threads fit, when all share `shared` bytes and each needs `each` more.

        Call it before the work starts: it refuses a job that one thread cannot fit.
        """
        if self.shared and self.spare < shared + each:
            self.shared.clear()
        spare = self.spare - shared
        if spare < each:
            raise InputError(
                f"{what} needs about {(RESIDENT_BYTES + shared + each) / GB:.2f}G of memory, "
                f"but --memory allows {self.memory / GB:.2f}G"
            )
        return min(self.threads, spare // max(each, 1))

    def map(
        self, label: str, work: Callable[[Item], Outcome], items: Sequence[Item], workers: int | None = None
    ) -> list[Outcome]:
        """`work` on every item, in threads, with the outcomes in the items' order."""
        outcomes = []
        # The caller's context tells which stage a warning belongs to.
        context = copy_context()
        pool = ThreadPoolExecutor(workers := workers or self.threads)
        # A thread allocates from memory of its own, so what it frees would not serve the caller.
        each = pool.map if workers > 1 else map
        try:
            self.progress(label, 0, len(items))
            for outcome in each(lambda item: context.copy().run(work, item), items):
                outcomes.append(outcome)
                self.progress(label, len(outcomes), len(items))
        finally:
            pool.shutdown(cancel_futures=True)
        return outcomes
