"""Showing a run as it happens: plain lines, or JSON lines. `live.py` adds a status line on a terminal."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from donewhen.adapters.cli.screen import (
    discard_output,
    line_text,
    paragraph,
    print_json,
    rows_text,
    story,
    styled,
    summary,
)
from donewhen.adapters.cli.signals import StopRequest
from donewhen.domain import events as e
from donewhen.domain.goal import Goal, Status
from donewhen.domain.steps import RunTurn
from donewhen.domain.values import Item, Spend
from donewhen.projections.advice import resume_allowing
from donewhen.projections.history import Line, Tone, entry_of
from donewhen.projections.hosts import WORDS
from donewhen.projections.status import outcome_rows, setup_rows, status_of
from donewhen.service.ports import Clock

AGENT_LINES = 6
CHECK_LINES = 6
LINE_CHARS = 300
_STOPS = (e.Paused, e.TurnLimited, e.Achieved, e.Failed, e.Cleared)


class Lines:
    """Progress as plain lines. With `json`, they go to stderr, and the final status to stdout."""

    def __init__(self, clock: Clock, stop: StopRequest, *, json: bool = False) -> None:
        self._clock, self._stop, self._json = clock, stop, json
        self._goal: Goal | None = None
        self._check_outputs: list[str] = []
        self._told_how_to_allow = False

    def event(self, event: e.Event, goal: Goal) -> None:
        self._goal = goal
        turn_goes_on = isinstance(goal.work, RunTurn) and goal.cause == "user"
        if isinstance(event, _STOPS) and not turn_goes_on:
            return  # `finish` says it in full
        lines = list(story(event, goal))
        if isinstance(event, e.Resumed):
            lines += rows_text(setup_rows(goal))
        if isinstance(event, e.GuardsStarted):
            self._check_outputs.clear()
        if isinstance(event, e.GuardsRan):
            lines = list(self._with_outputs(lines, event))
        for text in lines:
            self._write(text)
        if isinstance(event, _STOPS):
            self._line("quiet", "letting the running turn finish; Ctrl+C cuts it short")

    def _with_outputs(self, lines: list[str], event: e.GuardsRan) -> Iterator[str]:
        for line, check, output in zip(lines, event.guards.checks, self._check_outputs, strict=False):
            yield line
            if check.exit_code != 0 and output.strip():
                yield "    " + styled("quiet", paragraph(_last_lines(output, CHECK_LINES), 4))
        yield from lines[min(len(event.guards.checks), len(self._check_outputs)) :]

    def doing(self, what: str) -> None:
        goal = self._goal
        if goal and isinstance(goal.work, RunTurn) and goal.crew.agent in WORDS:
            first, more, _ = what.strip().partition("\n")
            self._line("quiet", _last_lines(first, 1) + (" …" if more else ""))
        else:
            self._passing(what)

    def _passing(self, what: str) -> None:
        """A plain command's output gets its line when it ends, and a check when it has a result."""
        if self._goal is None:  # a slow first check should not look like a hang
            self._write(paragraph(f"Starting: {what}", 2))

    def saw(self, item: Item) -> None:
        if item.origin == "check":
            self._check_outputs.append(item.text)
        elif item.origin == "agent" and item.text.strip():
            self._line("plain", f"agent: {_last_lines(item.text, AGENT_LINES)}")

    def refused(self, call: str) -> None:
        self._line("bad", f"refused permission: {_last_lines(' '.join(call.split()), 1)}")
        if not self._told_how_to_allow and self._goal:
            self._told_how_to_allow = True
            self._line("warning", f"to allow it, press Ctrl+C, then:\n{resume_allowing(self._goal, [call])}")

    def spent(self, so_far: Spend) -> None:
        pass

    def notice(self, text: str) -> None:
        self._write(styled("warning", paragraph(f"Note: {text}", 2)))

    def finish(self, goal: Goal) -> None:
        self.close()
        now = self._clock.now()
        if goal.status is Status.ACTIVE:
            self.notice("Another driver has the goal now, so this one has stopped.")
        self._write("\n" + summary(goal, outcome_rows(goal, now)))
        if self._json:
            self._write_json(status_of(goal, now))

    def close(self) -> None:
        pass

    def _line(self, tone: Tone, text: str) -> None:
        self._write(line_text(Line(tone, text)))

    def _write(self, text: str) -> None:
        with self._stopping_if_nobody_reads():
            click.echo(text, err=self._json)

    def _write_json(self, value: dict[str, Any]) -> None:
        with self._stopping_if_nobody_reads():
            print_json(value)

    @contextmanager
    def _stopping_if_nobody_reads(self) -> Iterator[None]:
        """A closed pipe or terminal interrupts the goal in good order, rather than crashing its driver."""
        try:
            yield
        except OSError:
            self._stop.set()
            discard_output()


class JsonLines(Lines):
    def event(self, event: e.Event, goal: Goal) -> None:
        entry, status = entry_of(event, goal.id, goal.version), status_of(goal, event.time)
        self._write_json({"type": "goal_updated", "event": entry, "status": status})

    def doing(self, what: str) -> None:
        self._write_json({"type": "activity", "text": what})

    def saw(self, item: Item) -> None:
        kind = "check_output" if item.origin == "check" else "agent_message"
        self._write_json({"type": kind, "title": item.title or None, "text": item.text})

    def refused(self, call: str) -> None:
        self._write_json({"type": "permission_refused", "text": call})

    def notice(self, text: str) -> None:
        self._write_json({"type": "notice", "text": text})

    def finish(self, goal: Goal) -> None:
        self._write_json({"type": "result", "status": status_of(goal, self._clock.now())})


def progress_for(output: str, clock: Clock, stop: StopRequest) -> Lines:
    if output == "jsonl":
        return JsonLines(clock, stop)
    if output == "text" and sys.stdout.isatty() and os.environ.get("TERM") != "dumb":
        from donewhen.adapters.cli.live import LiveLines

        return LiveLines(clock, stop)
    return Lines(clock, stop, json=output == "json")


def _last_lines(text: str, count: int) -> str:
    lines = [line for line in text.strip().split("\n") if line.strip()]
    kept = [line if len(line) <= LINE_CHARS else line[:LINE_CHARS] + "…" for line in lines[-count:]]
    return "\n".join(["…", *kept] if len(lines) > count else kept)
