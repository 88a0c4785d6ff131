"""Arrow arrays of strings, indexed by NumPy arrays.

Arrow's own conversions to and from Python import pandas if it is installed, which takes a fifth of the time of
`map-snps`. These go by the buffers.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def integers(values: np.ndarray, missing: np.ndarray) -> pa.Array:
    """`values` as int64, null where `missing`."""
    buffers = np.packbits(~missing, bitorder="little"), np.ascontiguousarray(values, np.int64)
    return pa.Array.from_buffers(pa.int64(), len(values), list(map(pa.py_buffer, buffers)))


def strings(texts: Iterable[str]) -> pa.Array:
    """`texts` as an Arrow array."""
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(encoded), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def as_numpy(values: pa.Array) -> np.ndarray:
    """Integers or booleans, none of them null."""
    if pa.types.is_boolean(values.type):
        return as_numpy(values.cast(pa.uint8())).view(bool)
    return np.frombuffer(values.buffers()[1], str(values.type), values.offset + len(values))[values.offset :]


def take(values: pa.Array, indices: np.ndarray) -> pa.Array:
    """`values[indices]`, null where an index is negative."""
    return values.take(integers(indices, indices < 0))


def factorize(values: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, list[str]]:
    """Each string's index among the distinct strings, and those. Null counts as the empty string."""
    values = pc.fill_null(values.cast(pa.string()), "")
    distinct = pc.unique(values)
    return np.asarray(pc.index_in(values, distinct)), distinct.to_pylist()
