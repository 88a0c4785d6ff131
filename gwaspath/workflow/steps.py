"""Steps that write files into a folder, with a record of what each was made from."""

import json
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gwaspath.io.atomic import atomic_outputs
from gwaspath.io.fingerprint import fingerprint

log = logging.getLogger(__name__)

RECORDS = ".gwaspath"


@dataclass(frozen=True)
class Step:
    """`write` makes `outputs`, at the paths it is given. `key` is a digest of all that they depend on."""

    name: str
    folder: Path
    outputs: Sequence[str]
    key: str
    write: Callable[[list[Path]], None]

    @property
    def _record(self) -> Path:
        return self.folder / RECORDS / f"{self.name}.json"

    def _state(self, paths: Sequence[Path]) -> bytes:
        return json.dumps({"key": self.key, "outputs": [fingerprint(path) for path in paths]}).encode()

    def is_fresh(self) -> bool:
        """Whether the outputs are there, unedited, and made from the present inputs and options."""
        paths = [self.folder / name for name in self.outputs]
        present = all(path.is_file() for path in (*paths, self._record))
        return present and self._record.read_bytes() == self._state(paths)

    def update(self) -> None:
        """Make the outputs, unless they are fresh."""
        if self.is_fresh():
            log.info("%s: up to date", self.name)
            return
        log.info("%s: making %s", self.name, ", ".join(self.outputs))
        paths = [self.folder / name for name in self.outputs]
        for path in paths:
            path.parent.mkdir(exist_ok=True)
        with atomic_outputs() as stage:
            staged = [stage(path) for path in paths]
            self.write(staged)
            self._record.parent.mkdir(exist_ok=True)
            stage(self._record).write_bytes(self._state(staged))
