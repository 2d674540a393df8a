"""What people and agents wrote stays text: in JSON and in Markdown."""

import re

import msgspec

from donewhen.projections.words import CONTROLS, printable

# How the controls that JSON lets through start in UTF-8. Looking for these first is many times quicker.
_LEADING_BYTES = (b"\x7f", b"\xc2", b"\xe2")


def json_line(value: object) -> bytes:
    """Always UTF-8, and one line to any reader: JSON alone would let some control characters through."""
    data = msgspec.json.encode(value)
    if not any(byte in data for byte in _LEADING_BYTES):
        return data
    return CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", data.decode()).encode()


# Code is the only Markdown in which hosts make no link, mention or issue reference. Escapes do not stop them.
def code_span(text: str) -> str:
    """On one line. Not for a table's cell, where a bar would end it."""
    line = printable(text).replace("\n", " ").strip() or " "
    ticks = _fence_for(line, 1)
    return f"{ticks} {line} {ticks}" if "`" in line else f"`{line}`"


def code_block(text: str) -> str:
    """Indented to sit in a list item, so no line of it starts where a line of ours does."""
    plain = printable(text).strip("\n")
    fence = _fence_for(plain, 3)
    return "\n".join(f"  {line}".rstrip() for line in [f"{fence}text", *plain.split("\n"), fence])


def _fence_for(text: str, shortest: int) -> str:
    return "`" * max([shortest, *(len(run) + 1 for run in re.findall("`+", text))])
