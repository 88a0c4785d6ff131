"""A table that is too large to hold, as a map can be."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import pyarrow as pa

BATCH_ROWS = 2**17


@dataclass(frozen=True)
class Batches:
    """Stands in for the table of a `Result` that is only written, or read from first row to last.

    `make` gives the rows. `shorter` gives fewer rows that say the same.
    """

    schema: pa.Schema
    num_rows: int
    make: Callable[[], Iterable[pa.RecordBatch]]
    shorter: Callable[[], Iterable[pa.RecordBatch]] | None = None

    @property
    def column_names(self) -> list[str]:
        """As in an Arrow table."""
        return self.schema.names

    def to_batches(self, max_chunksize: int = BATCH_ROWS) -> Iterable[pa.RecordBatch]:
        """As in an Arrow table, but one at a time."""
        for batch in self.make():
            yield from (batch.slice(start, max_chunksize) for start in range(0, len(batch), max_chunksize))
