"""Which session a fork came from. No hook says."""

import re
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import psutil

from donewhen.adapters.agents.claude.sessions import BULKY
from donewhen.adapters.agents.tail import Tail
from donewhen.adapters.loose_json import Json


def parent_of(transcript: Path, host_pid: int) -> str | None:
    return _named_in(transcript) or _named_at_start(transcript, host_pid)


def _named_in(transcript: Path) -> str | None:
    """The newest inherited record counts: older ones may name the parent's own parent."""
    parent = None
    for record in map(Json, Tail(transcript, BULKY).records()):
        parent = record["forkedFrom"]["sessionId"].text or record["requestSessionId"].text or parent
    return parent


def _named_at_start(transcript: Path, host_pid: int) -> str | None:
    """With --fork-session there is no transcript until the first turn, but the host's arguments tell."""
    args: list[str] = []
    with suppress(psutil.Error):
        args = [word for arg in psutil.Process(host_pid).cmdline() for word in arg.split("=", 1)]
    for option, value in pairwise(args):
        if option in ("--resume", "-r") and re.fullmatch(r"[0-9a-f-]{36}", value):
            return value
    if {"--continue", "-c"}.isdisjoint(args):
        return None
    others = (path for path in transcript.parent.glob("*.jsonl") if path != transcript)
    newest = max(others, key=lambda path: path.stat().st_mtime, default=None)
    return newest.stem if newest else None
