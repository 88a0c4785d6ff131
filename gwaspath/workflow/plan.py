"""What a whole run is asked to do, in a form that can be compared with an earlier run or sent to a node."""

import dataclasses
import hashlib
import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gwaspath import __version__, defaults
from gwaspath.errors import InputError
from gwaspath.inputs.cohort import Cohort
from gwaspath.io.fingerprint import fingerprint, is_sampled
from gwaspath.io.genotypes.fileset import find_filesets
from gwaspath.result import COHORT_FILES, MAP_FILES


def digest(*values: object) -> str:
    """A short name for JSON-compatible values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:16]


def stamp(path: Path) -> str:
    """Text that changes when the file does, or its extension, which can decide how it is read."""
    content = fingerprint(path) + "".join(path.suffixes)
    if not path.is_file():
        return secrets.token_hex()  # a pipe's content is never known to be the same
    # A sampled fingerprint could miss a small edit, which the modification time does not.
    return f"{content} {path.stat().st_mtime_ns}" if is_sampled(path) else content


@dataclass(frozen=True)
class Plan:
    """A cohort, a folder, and the keywords of each stage. `skip` holds any of spca, hiscom and set-test."""

    cohort: Cohort
    out_dir: Path
    map_snps: Mapping[str, Any]
    spca: Mapping[str, Any] = field(default_factory=dict)
    hiscom: Mapping[str, Any] = field(default_factory=dict)
    set_test: Mapping[str, Any] = field(default_factory=dict)
    skip: Sequence[str] = ()
    seed: int = defaults.DEFAULT_SEED
    shards: int = 1

    def __post_init__(self) -> None:
        object.__setattr__(self, "out_dir", Path(self.out_dir))
        if not set(self.skip) < set(defaults.RUN_STAGES):
            raise InputError(f"--skip takes one or two of {', '.join(defaults.RUN_STAGES)}")

    def _map_files(self) -> dict[str, list[Path]]:
        given = {name: self.map_snps[name] for name in MAP_FILES if self.map_snps.get(name) is not None}
        return {
            name: [Path(value)] if isinstance(value, str | Path) else [Path(path) for path in value]
            for name, value in given.items()
        }

    def inputs(self) -> list[Path]:
        """Every file that the run reads."""
        return [*self.cohort.files(), *(path for paths in self._map_files().values() for path in paths)]

    def keys(self) -> dict[str, str]:
        """For map-snps and each test, a digest of all that its result depends on.

        Files count by content. Threads, memory and shards change no result, so they do not count.
        """
        filesets = find_filesets(self.cohort.prefixes)
        files = {name: [stamp(path) for path in paths] for name, paths in self._map_files().items()}
        mapping = digest(__version__, {**self.map_snps, **files}, sorted(stamp(each.bim) for each in filesets))
        tables = {name: list(map(stamp, self.cohort.paths(name))) for name in COHORT_FILES}
        genotypes = sorted((stamp(each.bed), stamp(each.bim), stamp(each.fam)) for each in filesets)
        study = digest(
            mapping, {**dataclasses.asdict(self.cohort), **tables, "bfile": genotypes, "pfile": None}, self.seed
        )
        tests = {"spca": self.spca, "hiscom": self.hiscom, "set-test": self.set_test}
        return {"map-snps": mapping} | {
            name: digest(study, name, dict(keywords)) for name, keywords in tests.items() if name not in self.skip
        }

    def to_json(self) -> str:
        """The plan as text."""
        return json.dumps(dataclasses.asdict(self), indent=1, default=lambda path: {"path": str(path)})

    @classmethod
    def from_json(cls, text: str) -> "Plan":
        """The inverse of `to_json`."""
        fields = json.loads(text, object_hook=lambda item: Path(item["path"]) if "path" in item else item)
        return cls(**{**fields, "cohort": Cohort(**fields["cohort"])})
