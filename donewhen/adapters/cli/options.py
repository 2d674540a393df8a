"""Arguments and options that several commands share."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, TypeVar

import click

from donewhen.adapters.cli.completion import goal_ids, setting_values
from donewhen.adapters.wiring import App
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.service.amounts import parse_duration
from donewhen.service.settings import SETTINGS, option_name, parse_setting

F = TypeVar("F", bound=Callable[..., Any])

NO_GOAL_HERE = 'There is no goal in this folder. Set one: donewhen run "CONDITION". See all: donewhen list'

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
optional_id = click.argument("goal_id", metavar="[ID]", required=False, shell_complete=goal_ids)
required_id = click.argument("goal_id", metavar="ID", shell_complete=goal_ids)
since_option = click.option(
    "--since", metavar="WHEN", help="Only goals set in the last 2h or 7d, or since 2027-01-31."
)
here_option = click.option("--here", is_flag=True, help="Only goals of this folder.")
judge_option = click.option(
    "--judge", metavar="JUDGE", shell_complete=setting_values, help="The judge to ask. Default: as for run."
)
judge_model_option = click.option("--judge-model", metavar="MODEL", help="Its model. Default: as for run.")
worktree_option = click.option(
    "--worktree",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Put the goal's recorded files into this new folder, as a git worktree, and work there.",
)


def goal_to_read(app: App, goal_id: str | None) -> Goal | None:
    if goal_id is not None:
        return app.finder.named(goal_id)
    return app.own_goal or app.finder.latest_in(app.directory)


def existing_goal(app: App, goal_id: str | None) -> Goal:
    if goal := goal_to_read(app, goal_id):
        return goal
    raise Refused(NO_GOAL_HERE)


def moment_of(option: str, text: str, now: float) -> float:
    """A date or a time of day in this time zone, or so long ago."""
    with suppress(ValueError, OverflowError):
        return datetime.fromisoformat(text).timestamp()
    if not text.strip().isdigit():  # 7 would mean seconds, and so would 2027
        with suppress(ValueError):
            return now - parse_duration(text)
    raise Refused(f"{option} cannot be {text!r}: give a time such as 7d, or a date such as 2027-01-31.")


def version_of(app: App, goal: Goal, at: str | None) -> int | None:
    """What `--at` means: a bare number is a version, and anything else a time."""
    if at is None:
        return None
    if re.fullmatch(r"\s*-?[0-9]{1,18}\s*", at):
        return int(at)
    from donewhen.service.audit.following import version_at

    return version_at(app.goals.log, goal, moment_of("--at", at, app.clock.now()))


def goal_to_change(app: App, goal_id: str | None) -> Goal:
    if goal_id is not None:
        return app.finder.named(goal_id)
    if goal := app.own_goal or app.finder.only_open_in(app.directory):
        return goal
    raise Refused(NO_GOAL_HERE)


def setting_options(command: F) -> F:
    for name, setting in reversed(SETTINGS.items()):
        flag, purpose = setting.metadata["flag"], setting.metadata["purpose"]
        if flag == "":
            switch = f"{option_name(name)}/{option_name('no_' + name)}"
            command = click.option(switch, name, default=None, help=purpose)(command)
        elif flag is not None:
            option = click.option(
                option_name(name), name, metavar=flag, help=purpose, shell_complete=setting_values
            )
            command = option(command)
    return command


def parse_flags(options: dict[str, Any]) -> dict[str, Any]:
    """The settings that were given on the command line."""
    given = {name: value for name, value in options.items() if value is not None}
    return {name: parse_setting(name, str(value), option_name(name)) for name, value in given.items()}


class TakesText(click.Command):
    """A condition may be a list, whose "- " would pass for an option. The space that is added is stripped."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [" " + arg if re.match(r"-+\s", arg) else arg for arg in args])


class PassesArgumentsOn(TakesText):
    """What follows `--` is the agent's. It arrives as `agent_args`, which is None if there was no `--`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:cut])
        ctx.params["agent_args"] = tuple(args[cut + 1 :]) if cut < len(args) else None
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- AGENT_ARGUMENTS]"]
