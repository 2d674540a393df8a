"""Writing to a terminal or a pipe. What people and agents wrote stays text: it never moves the cursor."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from donewhen.domain import events as e
from donewhen.domain.goal import Goal, Status
from donewhen.projections.advice import headline
from donewhen.projections.history import Line, Tone, describe
from donewhen.projections.inert import json_line
from donewhen.projections.status import setup_rows
from donewhen.projections.words import limits_text, printable

_COMMAND = re.compile(r"(?:^|: )donewhen \w|^-- ")
_NARROWEST_COLUMN = 20
_STYLES: dict[Tone, dict[str, Any]] = {
    "heading": {"bold": True},
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "warning": {"fg": "yellow"},
    "quiet": {"dim": True},
    "plain": {},
}
_STATUS_TONES: dict[Status, Tone] = {Status.ACHIEVED: "good", Status.FAILED: "bad", Status.ACTIVE: "heading"}


def columns() -> int | None:
    """None in a pipe, where lines are left whole."""
    return (os.get_terminal_size().columns or None) if sys.stdout.isatty() else None


def paragraph(text: str, indent: int, margin: int = 0) -> str:
    """Later lines are indented, so that none can pass for a line of ours. The caller adds the `margin`."""
    lines = printable(text).split("\n")
    if width := columns():
        room = max(width - margin - indent, _NARROWEST_COLUMN)
        lines = [part for line in lines for part in _wrapped(line, room)]
    return ("\n" + " " * indent).join(lines)


def _wrapped(line: str, room: int) -> list[str]:
    if len(line) <= room or _COMMAND.search(line):  # a command stays in one piece, to be copied
        return [line]
    import textwrap

    return textwrap.wrap(line, room, break_long_words=False, break_on_hyphens=False)


def styled(tone: Tone, text: str) -> str:
    return click.style(text, **_STYLES[tone]) if _STYLES[tone] and not os.environ.get("NO_COLOR") else text


def tone_of(goal: Goal) -> Tone:
    return _STATUS_TONES.get(goal.status, "warning")


def line_text(line: Line, margin: int = 0) -> str:
    return ("" if line.tone == "heading" else "  ") + styled(line.tone, paragraph(line.text, 4, margin))


def rows_text(rows: Iterable[tuple[str, str]], margin: int = 0) -> Iterator[str]:
    return (f"  {styled('quiet', name.ljust(10))} {paragraph(value, 13, margin)}" for name, value in rows)


def story(event: e.Event, goal: Goal, margin: int = 0) -> Iterator[str]:
    yield from (line_text(line, margin) for line in describe(event, goal))
    if isinstance(event, e.GoalSet):
        yield from rows_text([*setup_rows(goal), ("limits", limits_text(goal.limits))], margin)


def summary(goal: Goal, rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join([styled(tone_of(goal), paragraph(headline(goal), 2)), *rows_text(rows)])


def print_json(value: object) -> None:
    click.echo(json_line(value))


def discard_output() -> None:
    """Once a write has failed, so would the one that Python makes as it exits."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nowhere, stream.fileno())


def tell(message: str) -> None:
    click.echo(paragraph(message, 2), err=True)


def complain(message: str) -> None:
    tell(f"donewhen: {message}")
