"""What every stage hands to the next: a table and its metadata."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import pyarrow as pa

from gwaspath import __version__

FORMAT_VERSION = 3
# The values of the metadata's "annotation".
BY_GO, BY_OWN_SETS = "built-in GO", "the tested sets"
# The names under which a finding's "support" has each kind of variant alone.
COMMON, RARE = "common variants", "rare variants"

Meta = dict[str, Any]
Arguments = ParamSpec("Arguments")
Output = TypeVar("Output")


@dataclass(frozen=True)
class Result:
    """What a stage returns, and what its file holds. `docs/outputs.md` lists the columns and the keys.

    Args:
        table: The rows.
        meta: JSON-compatible metadata: the kind of result, its inputs and its options.
    """

    table: pa.Table
    meta: Meta


def new_meta(kind: str, parameters: Meta, upstream: Meta | None = None, **entries: Any) -> Meta:
    """Metadata for a stage's output: what `upstream` knew, with this stage's parameters and entries.

    `parameters` are kept by stage, so a result records every step that led to it.
    """
    upstream = upstream or {}
    return {
        **upstream,
        "format": FORMAT_VERSION,
        "software": f"gwaspath {__version__}",
        "kind": kind,
        "parameters": {**upstream.get("parameters", {}), kind: parameters},
        **entries,
    }


def side_table(result: Result) -> Result:
    """A table of genes, SNPs or signals, without what its stage's table of pathways says of each gene set."""
    meta = {key: value for key, value in result.meta.items() if key not in ("coverage", "descriptions")}
    return Result(result.table, meta)


def all_warnings(metas: Iterable[Meta]) -> list[str]:
    """The warnings that several results keep, each once."""
    return list(dict.fromkeys(text for meta in metas for text in meta.get("warnings", ())))


_LISTENING: ContextVar[tuple[list[str], ...]] = ContextVar("warnings", default=())
_PACKAGE_LOG = logging.getLogger("gwaspath")


class _Listener(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        for heard in _LISTENING.get():
            heard.append(record.getMessage())
        # Python prints a warning only where there is no handler at all, and this one must not count.
        unhandled = _PACKAGE_LOG.handlers == [self] and not logging.root.handlers
        if unhandled and _PACKAGE_LOG.propagate and logging.lastResort:
            logging.lastResort.handle(record)


_PACKAGE_LOG.addHandler(_Listener(logging.WARNING))


@contextmanager
def logged_warnings() -> Iterator[list[str]]:
    """Yield a list that gains each warning of this block, even in a program that has turned its logging down."""
    heard: list[str] = []
    token = _LISTENING.set((*_LISTENING.get(), heard))
    level, propagate = _PACKAGE_LOG.level, _PACKAGE_LOG.propagate
    if silenced := _PACKAGE_LOG.getEffectiveLevel() > logging.WARNING:
        _PACKAGE_LOG.setLevel(logging.WARNING)
        _PACKAGE_LOG.propagate = False
    try:
        yield heard
    finally:
        _LISTENING.reset(token)
        if silenced:
            _PACKAGE_LOG.setLevel(level)
            _PACKAGE_LOG.propagate = propagate


def keeps_warnings(stage: Callable[Arguments, Output]) -> Callable[Arguments, Output]:
    """Decorate a stage, so that what it warns of joins `warnings` in the metadata of all that it returns."""

    @wraps(stage)
    def keeping(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Output:
        with logged_warnings() as heard:
            output = stage(*args, **kwargs)
        for part in [output] if hasattr(output, "meta") else vars(output).values():
            if (meta := getattr(part, "meta", None)) is not None:
                # Sorted, because threads warn in any order.
                meta["warnings"] = all_warnings([meta, {"warnings": sorted(heard)}])
        return output

    return keeping
