"""A table that is too large to hold, as a map can be."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

BATCH_ROWS = 2**17
# The columns of a map whose values repeat from row to row.
REPEATING = ["pathway", "gene", "chrom", "gene_id", "status", "gene_chrom", "gene_start", "gene_end", "annotations"]
# Those whose values rise by small steps within a gene.
_RISING = ("pos", "bim_row")
_NATIVE = (pa.null(), pa.bool_(), pa.int32(), pa.int64(), pa.float32(), pa.float64(), pa.string())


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


def _is_native(kind: pa.DataType) -> bool:
    """Whether a column reads back with this type from Parquet's own schema."""
    return _is_native(kind.value_type) if pa.types.is_list(kind) else kind in _NATIVE


def write_parquet(table: pa.Table | Batches, metadata: dict[bytes, str], file: BinaryIO) -> None:
    """Write either kind of table. Looking for repeats where a map has none would double the time."""
    lazy, schema = isinstance(table, Batches), table.schema.with_metadata(metadata)
    rising = [field.name for field in schema if lazy and field.name in _RISING and pa.types.is_integer(field.type)]
    # Arrow's schema holds a second copy of the metadata, which is the one that Arrow shows wherever there is one.
    native = all(map(_is_native, schema.types))
    with pq.ParquetWriter(
        file,
        schema,
        use_dictionary=not lazy or REPEATING,
        column_encoding=dict.fromkeys(rising, "DELTA_BINARY_PACKED") or None,
        compression="zstd",
        store_schema=not native,
    ) as writer:
        for part in table.to_batches(2 * BATCH_ROWS) if lazy else [table]:
            writer.write(part)
        if native:
            writer.add_key_value_metadata(metadata)
