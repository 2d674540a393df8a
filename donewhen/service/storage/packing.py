"""Unpacking zlib data that someone else may have written."""

import zlib

MAX_BLOB_BYTES = 256 * 1024 * 1024


def unpack(packed: bytes, most: int | None = None) -> bytes:
    """Raises `zlib.error`, also for a few bytes that would swell beyond `most`."""
    most, unpacker = MAX_BLOB_BYTES if most is None else most, zlib.decompressobj()
    data = unpacker.decompress(packed, most + 1)
    if len(data) > most:
        raise zlib.error(f"it unpacks to more than {most:,} bytes")
    if not unpacker.eof or unpacker.unused_data:
        raise zlib.error("it is cut short, or has bytes added")
    return data
