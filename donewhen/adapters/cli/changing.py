"""Commands that change a goal without driving it: pause, clear, edit, take and fork."""

import click

from donewhen.adapters.cli.conditions import condition_from, file_option
from donewhen.adapters.cli.options import goal_to_change, json_option, optional_id, required_id
from donewhen.adapters.cli.screen import print_status, tell
from donewhen.adapters.wiring import App
from donewhen.domain import commands as c
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.domain.steps import RunTurn
from donewhen.service.goals import new_goal_id


@click.command()
@optional_id
@json_option
@click.pass_obj
def pause(app: App, goal_id: str | None, as_json: bool) -> None:
    """Pause a goal at once. A running turn may finish; no other starts.

    \b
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
    donewhen clear 3fa9
    """
    _stop(app, goal_to_change(app, goal_id), c.Clear(actor=app.actor), as_json)


def _stop(app: App, before: Goal, command: c.Pause | c.Clear, as_json: bool) -> None:
    goal = app.goals.send(before.id, command)
    print_status(goal, app.clock.now(), as_json)
    if goal.version == before.version:
        tell("It had stopped already, so nothing changed.")
    elif isinstance(goal.work, RunTurn):
        tell("The running turn may finish first. To cut it short, press Ctrl+C where it runs.")


@click.command()
@required_id
@click.argument("condition", required=False)
@file_option
@json_option
@click.pass_obj
def edit(app: App, goal_id: str, condition: str | None, file: str | None, as_json: bool) -> None:
    """Change a goal's condition. Its counters, checks and state stay.

    \b
    donewhen edit 3fa9 "the auth tests pass and lint is clean"
    """
    from donewhen.service.launch import refuse_secrets
    from donewhen.service.masking import Masker

    condition = condition_from(condition, file)
    if condition is None:
        raise Refused(f'Give the new condition: donewhen edit {goal_id} "CONDITION"')
    refuse_secrets(Masker(app.env), [condition])
    command = c.Edit(condition, app.settings().max_condition_chars, actor=app.actor)
    goal = app.goals.send(app.finder.named(goal_id).id, command)
    print_status(goal, app.clock.now(), as_json)
    if goal.crew.judge is None:
        tell("This goal has no judge: the agent reads the condition, but only the checks decide.")


@click.command()
@required_id
@json_option
@click.pass_obj
def take(app: App, goal_id: str, as_json: bool) -> None:
    """Take a goal from the session that owns it. Its driver stops, and the running turn with it.

    \b
    donewhen take 3fa9
    """
    print_status(take_goal(app, app.finder.named(goal_id)), app.clock.now(), as_json)


def take_goal(app: App, goal: Goal) -> Goal:
    return app.goals.take(goal.id, c.Take(app.new_owner(goal.owner.directory), actor=app.actor))


@click.command()
@required_id
@click.option(
    "--at", "version", type=int, metavar="VERSION", help="Fork from this version, as `log` shows it."
)
@json_option
@click.pass_obj
def fork(app: App, goal_id: str, version: int | None, as_json: bool) -> None:
    """Make a new Paused goal from this one, with its history and counters up to that point.

    The parent is untouched, and so are the files. A final goal is forked from its last open version.

    \b
    donewhen fork 3fa9 --at 12
    """
    parent = app.finder.named(goal_id)
    command = c.Fork(new_goal_id(), app.new_owner(parent.owner.directory), actor=app.actor)
    print_status(app.goals.fork(parent.id, command, version), app.clock.now(), as_json)
