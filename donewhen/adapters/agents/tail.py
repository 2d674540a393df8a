"""A growing JSONL file, read from where the last reading stopped."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_BOOKMARK_BYTES = 64


class Tail:
    def __init__(self, path: Path, passing_over: tuple[bytes, ...] = ()) -> None:
        """Lines that start in one of those ways are not even decoded."""
        self._path, self._passing_over = path, passing_over
        self._offset, self._bookmark = 0, b""

    def records(self) -> Iterator[dict[str, Any]]:
        """A half-written line is left for next time. A file that was rewritten is read again from the top."""
        try:
            file = self._path.open("rb")
        except OSError:  # the host makes it only once there is something to write
            return
        with file:
            file.seek(self._offset - len(self._bookmark))
            if file.read(len(self._bookmark)) != self._bookmark:
                self._offset, self._bookmark = file.seek(0), b""
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self._offset += len(line)
                self._bookmark = line[-_BOOKMARK_BYTES:]
                if not line.startswith(self._passing_over) and isinstance(record := _decode(line), dict):
                    yield record


def _decode(line: bytes) -> object:
    try:
        return json.loads(line.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
