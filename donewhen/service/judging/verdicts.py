"""Reading a judge's reply. Anything doubtful is an error, never a verdict."""

import json
import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from donewhen.domain.values import Verdict

MAX_REPLY_CHARS = 64 * 1024

_OBJECT_START = re.compile(r'\{\s*+(?:"|\Z)')


class UnreadableReply(ValueError):
    pass


def parse_verdict(reply: str) -> Verdict:
    """One verdict object, bare or wrapped in a code fence or a sentence."""
    if not reply.strip():
        raise UnreadableReply("it was empty")
    if len(reply) > MAX_REPLY_CHARS:
        raise UnreadableReply(f"it was longer than {MAX_REPLY_CHARS:,} characters")
    found = [_validated(value) for value in _objects_in(reply) if "verdict" in value]
    if not found:
        raise UnreadableReply("it held no complete verdict")
    if any(other != found[0] for other in found):
        raise UnreadableReply("it held conflicting verdicts")
    # A second verdict may sit inside another object, or in the prose.
    if len(re.findall(r'(?<!\\)"verdict"\s*:', reply)) > len(found):
        raise UnreadableReply("it held conflicting verdicts")
    return found[0]


def _objects_in(reply: str) -> Iterator[dict[str, Any]]:
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats)
    position = 0
    while start := _OBJECT_START.search(reply, position):
        try:
            value, position = decoder.raw_decode(reply, start.start())
        except UnreadableReply:
            raise
        except (ValueError, RecursionError):
            # What is whole may be a quotation inside the broken object, or a draft that it was to replace.
            raise UnreadableReply("its JSON was cut off or malformed") from None
        yield value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise UnreadableReply("it gave a field twice")
    return value


def _validated(value: dict[str, Any]) -> Verdict:
    try:
        # By way of bytes, because JSON can spell half a character, which could not be stored.
        data = json.dumps({"criteria": [], **value}, ensure_ascii=False).encode(errors="replace")
        verdict = msgspec.json.decode(data, type=Verdict)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UnreadableReply(f"its verdict was malformed: {error}") from error
    seconds = verdict.wait_seconds
    return replace(verdict, wait_seconds=seconds if seconds is not None and seconds > 0 else None)
