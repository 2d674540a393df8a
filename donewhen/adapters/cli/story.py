"""The log command: a goal's timeline, as a story or as JSON lines."""

from collections.abc import Iterator
from itertools import chain

import click

from donewhen.adapters.cli.screen import line_text, paragraph, print_json, story, styled, tell
from donewhen.adapters.wiring import App
from donewhen.domain import events as e
from donewhen.domain.goal import Goal
from donewhen.projections.history import Line
from donewhen.projections.timeline import Entry, entry_data
from donewhen.projections.words import duration, moment, spend_text
from donewhen.service.audit.following import timeline_of

MOST_FILES = 8


def print_log(app: App, goal: Goal, *, follow: bool, evidence: bool, as_json: bool) -> None:
    if evidence and goal.forgotten:
        tell("The evidence of this goal was forgotten, so it cannot be shown.")
    forks: dict[int, list[str]] = {}
    for fork_id, version in app.finder.forks_of(goal.id):
        forks.setdefault(version, []).append(fork_id)
    if goal.parent and not as_json:
        parent = goal.parent
        click.echo(
            styled("quiet", f"Up to version {parent.version}, this is the history of {parent.id[:8]}.")
        )
    day = ""
    for entry in timeline_of(app.goals, goal, follow=follow, with_evidence=evidence):
        forked = forks.get(entry.goal.version, [])
        if as_json:
            print_json(entry_data(entry, goal.id) | ({"forks": forked} if forked else {}))
            continue
        date, time = moment(entry.event.time).split()
        if date != day:
            click.echo(styled("quiet", day := date))
        margin = f"{entry.goal.version:>4} {time} "
        branches = (line_text(Line("warning", f"goal {fork[:8]} was forked from here")) for fork in forked)
        for text in chain(_texts(entry, len(margin)), branches):
            click.echo(styled("quiet", margin) + text.replace("\n", "\n" + " " * len(margin)))
            margin = " " * len(margin)


def _texts(entry: Entry, margin: int) -> Iterator[str]:
    event = entry.event
    if entry.shown:
        yield f"  {styled('quiet', paragraph(entry.shown, 2, margin))}"
    if isinstance(event, e.TurnEnded) and event.outcome == "finished" and entry.cost:
        used = ", ".join(filter(None, [duration(entry.cost.seconds), spend_text(entry.cost.spend)]))
        changed = (
            "" if entry.files else "; files changed" if entry.goal.turn_changed_files else "; no file changed"
        )
        yield line_text(Line("quiet", f"turn ended: {used}{changed}"), margin)
    else:
        yield from story(event, entry.goal, margin)
    yield from (line_text(line, margin) for line in _details(entry))


def _details(entry: Entry) -> Iterator[Line]:
    event = entry.event
    if isinstance(event, e.TurnEnded):
        yield from (Line("bad", f"refused permission: {call}") for call in event.refused)
    if isinstance(event, e.Judged) and (spend := spend_text(event.spend)):
        yield Line("quiet", f"  {event.model or 'the judge'}: {spend}")
    by = "a check " if isinstance(event, e.GuardsRan) else ""
    for file in entry.files[:MOST_FILES]:
        notes = f" ({', '.join(file.notes)})" if file.notes else ""
        yield Line("warning" if notes else "plain", f"{by}{file.change} {file.path}{notes}")
    if more := len(entry.files[MOST_FILES:]):
        yield Line("quiet", f"and {more:,} more")
