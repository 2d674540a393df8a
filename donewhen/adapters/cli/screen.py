"""Writing to a terminal or a pipe. What people and agents wrote stays text: it never moves the cursor."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

import click
import msgspec

from donewhen.domain import events as e
from donewhen.domain.goal import Goal, Status
from donewhen.projections.advice import headline
from donewhen.projections.history import Line, Tone, describe
from donewhen.projections.status import setup_rows, status_of, status_rows
from donewhen.projections.words import limits_text

_COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_STYLES: dict[Tone, dict[str, Any]] = {
    "heading": {"bold": True},
    "good": {"fg": "green"},
    "bad": {"fg": "red"},
    "warning": {"fg": "yellow"},
    "quiet": {"dim": True},
    "plain": {},
}
_STATUS_TONES: dict[Status, Tone] = {Status.ACHIEVED: "good", Status.FAILED: "bad", Status.ACTIVE: "heading"}


def printable(text: str, indent: int = 0) -> str:
    """Later lines are indented, so that none can pass for a line of ours."""
    plain = _COLOUR_CODES.sub("", text).replace("\r\n", "\n")
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], plain).replace("\n", "\n" + " " * indent)


def styled(tone: Tone, text: str, indent: int = 4) -> str:
    text = printable(text, indent)
    return click.style(text, **_STYLES[tone]) if _STYLES[tone] and not os.environ.get("NO_COLOR") else text


def tone_of(goal: Goal) -> Tone:
    return _STATUS_TONES.get(goal.status, "warning")


def line_text(line: Line) -> str:
    return ("" if line.tone == "heading" else "  ") + styled(*line)


def rows_text(rows: Iterable[tuple[str, str]]) -> Iterator[str]:
    return (f"  {styled('quiet', name.ljust(10))} {printable(value, 13)}" for name, value in rows)


def story(event: e.Event, goal: Goal) -> Iterator[str]:
    yield from map(line_text, describe(event, goal))
    if isinstance(event, e.GoalSet):
        yield from rows_text([*setup_rows(goal), ("limits", limits_text(goal.limits))])


def summary(goal: Goal, rows: Iterable[tuple[str, str]]) -> str:
    return "\n".join([styled(tone_of(goal), headline(goal)), *rows_text(rows)])


def print_status(goal: Goal, now: float, as_json: bool) -> None:
    if as_json:
        print_json(status_of(goal, now))
    else:
        click.echo(summary(goal, status_rows(goal, now)))


def print_json(value: object) -> None:
    click.echo(msgspec.json.encode(value))


def tell(message: str) -> None:
    click.echo(printable(message, 2), err=True)


def complain(message: str) -> None:
    tell(f"donewhen: {message}")
