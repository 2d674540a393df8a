"""Commands for working inside a host: install, uninstall and statusline."""

import json
import sys
from typing import TYPE_CHECKING

import click

from donewhen.adapters.cli.options import goal_to_read, json_option
from donewhen.adapters.cli.screen import print_json
from donewhen.adapters.hooks.markers import sessions_folder
from donewhen.adapters.wiring import App
from donewhen.domain.commands import Halt
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal, Status
from donewhen.projections.advice import headline
from donewhen.projections.hosts import WORDS, command_in
from donewhen.projections.status import indicator, status_of

if TYPE_CHECKING:
    from donewhen.adapters.hooks.hosts import Integration

_host = click.argument("host", type=click.Choice(list(WORDS)), metavar="HOST")


@click.command()
@_host
@click.pass_obj
def install(app: App, host: str) -> None:
    """Add /donewhen to Claude Code, or $donewhen to Codex.

    For Codex this adds entries to its hooks.json, which it will ask you to trust. No other setting changes.
    Run it again after upgrading or moving donewhen, or changing DONEWHEN_HOME.

    \b
    Examples:
      donewhen install claude
      donewhen install codex
    """
    integration = _integration(host)
    if integration.install(app):
        click.echo(f"Installed in {integration.files.folder(app)}")
        click.echo(f"{integration.before_use}, and type: {command_in(host)} CONDITION")
    else:
        click.echo(f"Already installed, and up to date, in {integration.files.folder(app)}")


@click.command()
@_host
@click.pass_obj
def uninstall(app: App, host: str) -> None:
    """Remove donewhen from a host. Goals and their history stay; those at work there are paused.

    \b
    Examples:
      donewhen uninstall claude
    """
    integration = _integration(host)
    removed = integration.uninstall(app)
    click.echo(f"Removed {integration.files.folder(app)}" if removed else "It was not installed.")
    if sessions_folder(app.home).exists():  # with no hooks, a goal could never hear of its turn's end
        for goal in map(app.goals.get, app.finder.find(states=[Status.ACTIVE])):
            if (goal.owner.host, goal.owner.machine) == (host, app.machine):
                click.echo(
                    headline(app.goals.send(goal.id, Halt(goal.fence, "interrupted", actor=app.actor)))
                )


def _integration(host: str) -> "Integration":
    from donewhen.adapters.hooks.hosts import HOSTS

    return HOSTS[host]


@click.command(short_help="Print an open goal in one line, for a status line.")
@json_option
@click.pass_obj
def statusline(app: App, as_json: bool) -> None:
    """Print an open goal's state, time and turns in one line, or nothing.

    The goal is that of the session whose JSON is on stdin, as Claude Code gives it to a status line command.
    With no such input, it is this folder's latest.

    \b
    Examples:
      donewhen statusline
    """
    goal, now = _goal_for_status_line(app), app.clock.now()
    goal = goal if goal and goal.status.is_open else None
    if as_json:
        print_json(goal and status_of(goal, now))
    elif goal:
        click.echo(f"goal: {indicator(goal, now)}")


def _goal_for_status_line(app: App) -> Goal | None:
    given = b"" if sys.stdin.isatty() else sys.stdin.buffer.read().strip()
    if not given:
        return goal_to_read(app, None)
    try:
        session = str(json.loads(given)["session_id"])
    except (ValueError, LookupError, TypeError):
        raise Refused('Standard input is not JSON with a "session_id".') from None
    return app.goals.of_session(app.machine, session)
