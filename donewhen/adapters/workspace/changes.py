"""What the judge is told about the files: which ones differ, then a fair share of each difference."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import accumulate

from donewhen.adapters.workspace.folder import printable
from donewhen.domain.values import Difference
from donewhen.service.ports import Changes

MAX_BYTES = 64 * 1024
MAX_LIST_BYTES = 12 * 1024
MAX_FILES_SHOWN = 100
NO_BASELINE = "[The files as they were when the goal was set are not on this machine: changes are unknown.]\n"
_OMITTED = "[… the rest of this file is omitted]\n"


def describe(changed: Mapping[str, Difference], details: Sequence[str]) -> Changes:
    """`details` are the diffs, or the contents, of up to `MAX_FILES_SHOWN` of the files."""
    if not changed:
        return Changes("", changed)
    kinds = Counter(difference.change for difference in changed.values())
    counts = ", ".join(f"{count:,} {change}" for change, count in sorted(kinds.items()))
    lines = [f"{difference.change} {printable(path)}\n" for path, difference in changed.items()]
    listed = sum(size <= MAX_LIST_BYTES for size in accumulate(len(line.encode()) for line in lines))
    summary = f"Files: {counts}\n{''.join(lines[:listed])}"
    if listed < len(lines):
        summary += f"[… and {len(lines) - listed:,} more]\n"
    if len(details) < len(changed):
        summary += f"[Only {len(details):,} of these {len(changed):,} are shown below.]\n"
    summary += "\n"
    return Changes(summary + "".join(_share(MAX_BYTES - len(summary.encode()), details)), changed)


def _share(budget: int, details: Sequence[str]) -> list[str]:
    """Each gets an equal part, and what the short ones leave goes to the long ones."""
    shares = list(details)
    shortest_first = sorted(range(len(details)), key=lambda index: len(details[index].encode()))
    for served, index in enumerate(shortest_first):
        shares[index] = _clip(details[index], budget // (len(details) - served))
        budget -= len(shares[index].encode())
    return shares


def _clip(text: str, limit: int) -> str:
    """Cuts between lines, because half a secret can no longer be masked."""
    data = text.encode()
    if len(data) <= limit:
        return text
    return data[: data.rfind(b"\n", 0, limit - len(_OMITTED.encode())) + 1].decode() + _OMITTED
