"""Large entries of a file's metadata, stored compressed.

From format 3, the key `NAME:zstd` holds the JSON of the entry `NAME`, as a Zstandard frame in base64. The mark is on
the key because a value's own keys can be the names of a user's pathways, which may be any text.
"""

import base64
import json

import pyarrow as pa

from gwaspath.model.result import FORMAT_VERSION, Meta

MARK = ":zstd"
# Smaller entries stay readable. With the built-in sets, `coverage` and `descriptions` are twice this.
PLAIN_BYTES = 250_000
# A damaged entry must not fill the memory as it is unpacked. Larger ones are stored plain.
MOST_BYTES = 500_000_000
_FIRST_FORMAT = 3
# `drivers` repeats genes from one pathway to another: zlib's window is too short for that, and leaves three times more.
_LEVEL = 9
_BLOCK_BYTES = 2**20


def to_json(value: object) -> str:
    """Strict JSON, with no spaces and only ASCII."""
    return json.dumps(value, allow_nan=False, separators=(",", ":"))


def _is_packable(meta: Meta) -> bool:
    return bool(meta.get("format", FORMAT_VERSION) >= _FIRST_FORMAT)


def packed_meta(meta: Meta) -> Meta:
    """`meta` as it is stored. A result of an earlier format keeps that format."""
    if not _is_packable(meta):
        return meta
    stored = {}
    for key, value in meta.items():
        text = to_json(value).encode()
        # A key that has the mark already gets another, so that it too reads back as it was.
        if PLAIN_BYTES < len(text) <= MOST_BYTES or key.endswith(MARK):
            stored[key + MARK] = base64.b64encode(pa.Codec("zstd", _LEVEL).compress(text, asbytes=True)).decode()
        else:
            stored[key] = value
    return stored


def unpacked_meta(stored: Meta) -> Meta:
    """The inverse of `packed_meta`. A damaged entry is a ValueError."""
    if not _is_packable(stored):
        return stored
    return {
        key.removesuffix(MARK): _entry(key, value) if key.endswith(MARK) else value for key, value in stored.items()
    }


def _entry(key: str, value: str) -> object:
    text = bytearray()
    try:
        with pa.CompressedInputStream(pa.BufferReader(base64.b64decode(value, validate=True)), "zstd") as stream:
            while block := stream.read(_BLOCK_BYTES):
                text += block
                if len(text) > MOST_BYTES:
                    raise ValueError(f"it unpacks to more than {MOST_BYTES:,} bytes")
        return json.loads(text)
    except (OSError, ValueError, TypeError, pa.ArrowException) as error:
        raise ValueError(f"its metadata is damaged ({key}: {error})") from error
