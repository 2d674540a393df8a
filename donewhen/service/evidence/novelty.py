"""Whether a turn learned anything: the tool results in it that the goal has not seen before."""

import re
from collections.abc import Sequence
from hashlib import blake2b

from donewhen.domain.values import Item
from donewhen.projections.evidence.ledger import Ledger

MOST_RECORDED = 64

_LABELLED = rb"""[\w"']{0,12}+[:= ]++[\d.]++"""
# Each starts with a digit or a literal, which `re` scans for quickly.
_TIMINGS = [
    re.compile(
        rb"[0-9](?<![\d.][0-9])\d*+(?:"
        rb"(?:[.,]\d++)?+ ?(?:(?:[num]|\xc2\xb5)?s|m|h|secs?|(?:milli)?seconds?|mins?|minutes?)(?![a-z])"
        rb"|:\d\d:\d\d(?:[.,]\d++)?|:\d\d\.\d++"  # 09:30:05.123, 00:01.234
        rb")"
    ),
    re.compile(rb"ime(?<=[Tt]ime)" + _LABELLED),
    re.compile(rb"ook(?<=[Tt]ook)" + _LABELLED),
    re.compile(rb"lapsed" + _LABELLED),
    re.compile(rb"uration(?<=[Dd]uration)" + _LABELLED),
]
_PADDING = b" =\n"  # its width follows the timings

_READS_STATUS = re.compile(
    r"(?:\S*python\S* -m |uvx |uv run |\S*/)?donewhen(?: +--json)?(?: +(?:status|log|list)\b.*| +[|>2].*)?"
)
_DOES_NOTHING = re.compile(r"(?:cd|sleep) .*|true|")


def new_results(items: Sequence[Item], ledger: Ledger, short_id: str) -> tuple[str, ...]:
    fresh: dict[str, None] = {}
    for item in filter(_is_result, reversed(items)):
        if (mark := _fingerprint(item, short_id)) and not ledger.has_seen(mark):
            fresh[mark] = None
        if len(fresh) == MOST_RECORDED:
            break
    return tuple(reversed(fresh))


def _is_result(item: Item) -> bool:
    """A plain command's output, which has a title, stands for a tool result."""
    is_call = item.origin == "tool" or (item.origin == "agent" and bool(item.title))
    return is_call and not _only_reads_status(item.title)


def _only_reads_status(title: str) -> bool:
    commands = (part.strip() for part in re.split(r"&&|\|\||[;\n]", re.sub(r"\A\w+: ", "", title)))
    working = [command for command in commands if not _DOES_NOTHING.fullmatch(command)]
    return bool(working) and all(map(_READS_STATUS.fullmatch, working))


def _fingerprint(item: Item, short_id: str) -> str | None:
    text = item.text
    if short_id in text:  # the goal's own status differs on every turn
        name = re.escape(short_id)
        text = re.sub(rf'Goal {name} is .*(?:\n  .*)*|\{{"id":"{name}.*', "", text)
        if not text.strip():
            return None
    data = text.encode()
    for timing in _TIMINGS:
        data = timing.sub(b"", data)
    return blake2b(item.title.encode() + b"\0" + data.translate(None, _PADDING), digest_size=6).hexdigest()
