"""What is kept of a child process's output."""

import re

from donewhen.adapters.processes.pipes import Sink
from donewhen.service.ports import MAX_ITEM_BYTES

# A longer run with no space or quote in it is data rather than a secret, and may be cut anywhere.
_FIRST_WORD = re.compile(rb"""[^\s"']{0,8192}+(?=[\s"'])|""")


class KeptOutput:
    """The start and the end of a stream of any length, within `MAX_ITEM_BYTES`."""

    _END_BYTES = MAX_ITEM_BYTES // 2 - 64  # leaves room to mark the omission

    def __init__(self, listener: Sink | None = None) -> None:
        self._listener = listener
        self._kept = bytearray()
        self._total = 0

    def add(self, chunk: bytes) -> None:
        self._total += len(chunk)
        self._kept += chunk
        if len(self._kept) > 4 * MAX_ITEM_BYTES:
            del self._kept[MAX_ITEM_BYTES:-MAX_ITEM_BYTES]
        if self._listener:
            self._listener(chunk)

    def text(self) -> str:
        text = self._kept.decode(errors="replace")
        valid = text.encode()  # measured again, as a bad byte has become three
        if len(valid) <= MAX_ITEM_BYTES:
            return text
        # A word that is cut in two might be a secret, and half a secret can no longer be masked.
        head = _FIRST_WORD.sub(b"", valid[: self._END_BYTES][::-1], count=1)[::-1]
        tail = _FIRST_WORD.sub(b"", valid[-self._END_BYTES :], count=1)
        mark = f"\n[… middle of {self._total:,} bytes omitted …]\n"
        return head.decode(errors="ignore") + mark + tail.decode(errors="ignore")
