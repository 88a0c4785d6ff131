"""Splitting a job into shards, and putting their results together again."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from gwaspath.errors import InputError
from gwaspath.model.options import COUNT, FILES
from gwaspath.model.result import Meta, Result, all_warnings


@dataclass(frozen=True)
class Shard:
    """A share of a test's pathways.

    Args:
        index: Which share, from 1.
        count: How many shares there are.
    """

    index: int
    count: int

    def __post_init__(self) -> None:
        if not (COUNT.holds(self.index) and COUNT.holds(self.count) and self.index <= self.count):
            raise InputError(f"there is no shard {self.index}/{self.count}: shards are numbered from 1")

    def select(self, costs: Sequence[float]) -> list[int]:
        """This shard's work units, in order.

        Each unit, costliest first, goes to the lightest shard so far.
        """
        loads = [(0.0, shard) for shard in range(1, min(self.count, len(costs)) + 1)]
        mine = []
        for unit in sorted(range(len(costs)), key=lambda unit: -costs[unit]):
            load, shard = loads[0]
            heapq.heapreplace(loads, (load + costs[unit], shard))
            if shard == self.index:
                mine.append(unit)
        return sorted(mine)


def job(meta: Meta) -> Meta:
    """What the shards of one job have in common. Files count by fingerprint: nodes may reach them by other paths."""
    options = {
        f"--{name.replace('_', '-')} ({stage})": value
        for stage, parameters in meta.get("parameters", {}).items()
        for name, value in parameters.items()
        if name not in ("bfile", "pfile", *FILES)
    }
    files: dict[str, list[str]] = {}
    for entry in meta.get("inputs", []):
        files.setdefault(f"the {entry['role']} input", []).append(entry["fingerprint"])
    return {
        "kind": meta.get("kind"),
        "the software version": meta.get("software"),
        "the number of shards": (meta.get("shard") or [1, 1])[1],
        "--seed": meta.get("seed"),
        **options,
        **{role: sorted(prints) for role, prints in files.items()},
        "the numbers of samples, SNPs, genes or pathways": meta.get("counts"),
    }


def _index(result: Result) -> int:
    return int((result.meta.get("shard") or [1, 1])[0])


def gather(results: Sequence[Result]) -> Result:
    """The whole of a job from all of its shards, in any order. Anything less, or more, is refused."""
    first = job(results[0].meta)
    for result in results[1:]:
        other = job(result.meta)
        for key in first | other:
            if first.get(key) != other.get(key):
                raise InputError(
                    f"the shards are not of one job: they differ in {key}, {first.get(key)} against {other.get(key)}"
                )
    count = first["the number of shards"]
    seen = Counter(map(_index, results))
    for problem, shards in (
        ("given more than once", [index for index in sorted(seen) if seen[index] > 1]),
        ("missing", [index for index in range(1, count + 1) if index not in seen]),
    ):
        if shards:
            listed = ", ".join(f"{index}/{count}" for index in shards[:20]) + (", ..." if shards[20:] else "")
            raise InputError(f"shard {listed} is {problem}" if len(shards) == 1 else f"shards {listed} are {problem}")
    # The first shard's metadata has what concerns all pathways, such as a selection.
    meta = min(results, key=_index).meta
    drivers = {name: entry for result in results for name, entry in result.meta.get("drivers", {}).items()}
    try:
        table = pa.concat_tables([result.table for result in results], promote_options="permissive")
    except (pa.ArrowInvalid, pa.ArrowTypeError) as error:
        raise InputError(f"the shards' columns do not match: {error}") from error
    if scored := meta.get("gene_scores"):
        # The first shard scores all genes, and each of them has its row in one shard.
        meta, rows = (
            {key: meta[key] for key in meta if key != "gene_scores"},
            pc.index_in(table["gene"], pa.array(scored["gene"])),
        )
        for name in scored.keys() - {"gene"}:
            table = table.set_column(
                table.column_names.index(name), name, pa.array(scored[name], pa.float64()).take(rows)
            )
    merged: Meta = {"warnings": all_warnings(result.meta for result in results)}
    if drivers:
        merged["drivers"] = dict(sorted(drivers.items()))
    return Result(table, {**meta, "shard": None, **merged})
