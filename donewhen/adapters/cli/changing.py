"""Commands that change a goal without driving it: pause, clear, edit, take and fork."""

from pathlib import Path

import click

from donewhen.adapters.cli.conditions import condition_from, file_option
from donewhen.adapters.cli.options import (
    TakesText,
    goal_to_change,
    json_option,
    optional_id,
    required_id,
    version_of,
    worktree_option,
)
from donewhen.adapters.cli.screen import print_json, summary, tell
from donewhen.adapters.wiring import App
from donewhen.domain import commands as c
from donewhen.domain.condition import turns_named_in
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal, Status
from donewhen.domain.steps import RunTurn
from donewhen.projections.status import outcome_rows, status_of


@click.command()
@optional_id
@json_option
@click.pass_obj
def pause(app: App, goal_id: str | None, as_json: bool) -> None:
    """Pause a goal at once. A running turn may finish; no other starts.

    \b
    Examples:
      donewhen pause
    """
    _stop(app, goal_to_change(app, goal_id), c.Pause(actor=app.actor), as_json)


@click.command()
@optional_id
@json_option
@click.pass_obj
def clear(app: App, goal_id: str | None, as_json: bool) -> None:
    """End a goal for good. Its history stays.

    Also: stop, off, reset, none, cancel.

    \b
    Examples:
      donewhen clear 3fa9
    """
    _stop(app, goal_to_change(app, goal_id), c.Clear(actor=app.actor), as_json)


def _stop(app: App, before: Goal, command: c.Pause | c.Clear, as_json: bool) -> None:
    goal = app.goals.send(before.id, command)
    if goal.version == before.version:
        tell("It had stopped already, so nothing changed.")
    elif before.status is Status.ACTIVE and isinstance(goal.work, RunTurn):
        tell("The running turn may finish first. To cut it short, press Ctrl+C where it runs.")
    _show(app, goal, as_json)


def _show(app: App, goal: Goal, as_json: bool) -> None:
    now = app.clock.now()
    if as_json:
        print_json(status_of(goal, now))
    else:
        click.echo(summary(goal, [("condition", goal.terms.condition), *outcome_rows(goal, now)]))


@click.command(cls=TakesText)
@optional_id
@click.argument("condition", required=False)
@file_option
@json_option
@click.pass_obj
def edit(app: App, goal_id: str | None, condition: str | None, file: str | None, as_json: bool) -> None:
    """Change a goal's condition. Its counters, checks and state stay.

    \b
    Examples:
      donewhen edit "the auth tests pass and lint is clean"
      donewhen edit 3fa9 --file goal.md
    """
    from donewhen.adapters import orders

    if goal_id and condition is None and not (goal_id.isascii() and goal_id.isalnum()):
        goal_id, condition = None, goal_id
    condition = condition_from(condition, file)
    if condition is None:
        raise Refused(f'Give the new condition: donewhen edit {goal_id or "[ID]"} "CONDITION"')
    command = orders.edit(app, condition, app.actor)
    before = goal_to_change(app, goal_id)
    goal = app.goals.send(before.id, command)
    changed = goal.revision > before.revision
    tell(
        f"The condition is now at revision {goal.revision}." if changed else "That was its condition already."
    )
    if turns_named_in(condition) not in (None, goal.limits.turns):
        tell("An edit leaves the turn limit as it was. Only resume --turns changes it.")
    if goal.crew.judge is None:
        tell("This goal has no judge: the agent reads the condition, but only the checks decide.")
    _show(app, goal, as_json)


@click.command()
@required_id
@json_option
@click.pass_obj
def take(app: App, goal_id: str, as_json: bool) -> None:
    """Take a goal from the session that owns it. Its driver stops, and the running turn with it.

    \b
    Examples:
      donewhen take 3fa9
    """
    from donewhen.adapters.carry.planning import directory_for

    goal = app.finder.named(goal_id)
    owner = app.new_owner(directory_for(app, goal, app.directory))
    goal = app.goals.take(goal.id, c.Take(owner, actor=app.actor))
    tell("The goal is yours now, and no earlier session can move it on.")
    _show(app, goal, as_json)


@click.command(short_help="Make a new Paused goal from any point of another.")
@required_id
@click.option("--at", metavar="WHEN", help="Fork from this version, as `log` shows it, or from this time.")
@worktree_option
@json_option
@click.pass_obj
def fork(app: App, goal_id: str, at: str | None, worktree: Path | None, as_json: bool) -> None:
    """Make a new Paused goal from this one, with its history and counters up to that point.

    The parent is untouched, and so are the files. A final goal is forked from its last open version.

    \b
    Examples:
      donewhen fork 3fa9 --at 12
      donewhen fork 3fa9 --at 12 --worktree ../second-try
    """
    from donewhen.adapters.cli.moving import fork_goal

    parent = app.finder.named(goal_id)
    child = fork_goal(app, parent, version_of(app, parent, at), worktree)
    assert child.parent
    if worktree:
        files = f"Its files are in {child.owner.directory}."
    else:
        files = "Resuming it brings its files." if child.awaits_files else "The files stay as they are now."
    tell(f"Forked from {parent.short_id} at version {child.parent.version}. {files}")
    _show(app, child, as_json)
