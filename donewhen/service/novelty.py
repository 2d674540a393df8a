"""Whether a turn learned anything: the tool results in it that the goal has not seen before."""

import re
from collections.abc import Sequence
from hashlib import blake2b

from donewhen.domain.values import Item
from donewhen.projections.ledger import Ledger

COMPARED_CHARS = 4096
MOST_RECORDED = 64

_TIMINGS = re.compile(
    r"(?<![\d.])\d+(?:"
    r"(?:[.,]\d+)?\s?(?:[nuµm]?s|m|h|secs?|seconds?|milliseconds?|mins?|minutes?)(?![a-z])"  # 1.5s, 12 ms
    r"|:\d\d:\d\d(?:[.,]\d+)?"  # 09:30:05.123
    r")"
)
_READS_STATUS = re.compile(r"(?:\w+: )?(?:\S*/)?donewhen(?: +(?:status|log|list)\b[^;&\n]*| +--json)? *")


def new_results(items: Sequence[Item], ledger: Ledger, short_id: str) -> tuple[str, ...]:
    fingerprints = (_fingerprint(item, short_id) for item in items if _is_result(item))
    fresh = dict.fromkeys(mark for mark in fingerprints if mark and not ledger.has_seen(mark))
    return tuple(fresh)[-MOST_RECORDED:]


def _is_result(item: Item) -> bool:
    """A plain command's output, which has a title, stands for a tool result."""
    is_call = item.origin == "tool" or (item.origin == "agent" and bool(item.title))
    return is_call and not _READS_STATUS.fullmatch(item.title)


def _fingerprint(item: Item, short_id: str) -> str | None:
    text = item.text
    if len(text) > 2 * COMPARED_CHARS:
        # Whole lines, so that a timing which gains a digit does not move the cut.
        text = "\n".join(text[:COMPARED_CHARS].split("\n")[:20] + text[-COMPARED_CHARS:].split("\n")[-20:])
    if item.origin == "agent":
        text = "".join(paragraph for paragraph in text.split("\n\n") if not _is_status(paragraph, short_id))
        if not text.strip():
            return None
    return blake2b(f"{item.title}\0{_TIMINGS.sub('', text)}".encode(), digest_size=6).hexdigest()


def _is_status(paragraph: str, short_id: str) -> bool:
    return paragraph.lstrip().startswith((f"Goal {short_id} is ", f'{{"id":"{short_id}'))
