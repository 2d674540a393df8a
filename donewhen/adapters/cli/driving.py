"""Commands that drive a goal: run and resume. What they need is imported only once one of them runs."""

from typing import Any

import click

from donewhen.adapters.cli.conditions import condition_from, file_option
from donewhen.adapters.cli.options import (
    PassesArgumentsOn,
    goal_to_change,
    optional_id,
    parse_flags,
    setting_options,
    worktree_option,
)
from donewhen.adapters.wiring import App

_json_output = click.option("--json", "as_json", is_flag=True, help="The same as --output json.")


@click.command(cls=PassesArgumentsOn, short_help="Set a goal in this folder, and drive it to its end.")
@click.argument("condition", required=False)
@file_option
@click.option(
    "--check",
    "checks",
    multiple=True,
    metavar="COMMAND",
    help="A shell command that must exit 0. Repeatable.",
)
@click.option(
    "--protect",
    multiple=True,
    metavar="GLOB",
    help="Paths that must not change, as in .gitignore. Repeatable.",
)
@setting_options
@_json_output
@click.pass_obj
def run(
    app: App,
    /,
    condition: str | None,
    file: str | None,
    checks: tuple[str, ...],
    protect: tuple[str, ...],
    agent_args: tuple[str, ...] | None,
    **options: Any,
) -> int:
    """Set a goal in this folder, and drive it until it is no longer Active.

    With checks alone, the condition may be left out, and no judge is used. The default limit is 50 turns.

    Exit codes: 0 Achieved, 1 a failure of donewhen or its store, 2 refused, 3 Failed, 4 TurnLimited,
    5 Paused, 6 Cleared, 130 Ctrl+C.

    \b
    Examples:
      donewhen run "the tests pass" --check "make test" --auto-permissions
      donewhen run --file goal.md --budget-usd 5 -- --permission-mode acceptEdits
      donewhen run --check "make test" --protect "tests/**" --agent "./my-agent.sh"
    """
    from donewhen.adapters.cli.runs import run_new_goal

    return run_new_goal(
        app, condition_from(condition, file), checks, protect, agent_args or (), _flags(options)
    )


@click.command(cls=PassesArgumentsOn)
@optional_id
@click.option("--take", is_flag=True, help="First take the goal from the session that owns or drives it.")
@click.option("--yes", is_flag=True, help="Confirm checks and an agent command that came from elsewhere.")
@worktree_option
@click.option("--keep-files", is_flag=True, help="Go on with this folder's files, and not the carried ones.")
@setting_options
@_json_output
@click.pass_obj
def resume(app: App, /, goal_id: str | None, agent_args: tuple[str, ...] | None, **options: Any) -> int:
    """Drive a Paused or TurnLimited goal again.

    A limit given here is granted on top of what is left. A TurnLimited goal with none given gets its last
    allowance again. Other options, and arguments after --, replace the goal's. Exit codes are as for run.

    \b
    Examples:
      donewhen resume
      donewhen resume 3fa9 --turns 10 --judge-model claude-sonnet-5-5
      donewhen resume 3fa9 --take --worktree ../from-the-laptop
    """
    from donewhen.adapters.carry.planning import Move
    from donewhen.adapters.cli.runs import resume_goal

    move = Move(*map(options.pop, Move._fields))
    flags = _flags(options)
    return resume_goal(app, goal_to_change(app, goal_id), move, agent_args, flags)


def _flags(options: dict[str, Any]) -> dict[str, Any]:
    if options.pop("as_json"):
        options["output"] = "json"
    return parse_flags(options)
