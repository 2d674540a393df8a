"""Setting a goal, or resuming one, with the caller's own code as its agent."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from msgspec.structs import replace

from donewhen.adapters import orders
from donewhen.adapters.carry.planning import Move, plan_move
from donewhen.adapters.rigging import rig_for
from donewhen.adapters.wiring import App
from donewhen.api.commands import actor_for
from donewhen.api.relay import Relay
from donewhen.api.steps import OnEvent, Steps
from donewhen.api.values import Agent, Result
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.domain.values import HARNESS
from donewhen.service import launch
from donewhen.service.ports import Observer
from donewhen.service.settings import LIMIT_SETTINGS, SETTINGS, parse_setting


class Options(TypedDict, total=False):
    """The settings of the same names. Text such as "90m" or "2m" works too. A limit of None is no limit."""

    turns: int | None
    tokens: int | str | None
    time: float | str | None
    budget_usd: float | None
    judge: str
    judge_model: str
    stall_after: int
    check_timeout: float | str
    retries: int
    retry_seconds: float
    checkin_minutes: float
    on_fatal_error: Literal["pause", "clear"]
    wait_on_limit: bool
    trust_agent: bool
    auto_permissions: bool
    mode: str
    on_event: OnEvent


class Setup(Options, total=False):
    checks: Sequence[str]
    protect: Sequence[str]
    directory: str | os.PathLike[str]
    session: str


def run(condition: str | None, agent: Agent, **setup: Unpack[Setup]) -> Result:
    """Set a goal, and call `agent` for each turn until the goal is no longer Active."""
    return start(condition, **setup).drive(agent)


async def run_async(condition: str | None, agent: Agent, **setup: Unpack[Setup]) -> Result:
    """As `run`, for an agent that is async or not. Cancelling it pauses the goal."""
    return await start(condition, **setup).drive_async(agent)


def start(condition: str | None, **setup: Unpack[Setup]) -> Steps:
    """A new goal, which is set once the steps are entered. With no condition, the checks alone decide."""
    flags = _flags(setup, Setup)
    checks, protect = (
        _several(setup.get("checks", ()), "checks"),
        _several(setup.get("protect", ()), "protect"),
    )
    directory = Path(setup.get("directory", ".")).resolve()
    if not directory.is_dir():
        raise Refused(f"{directory} is not a folder.")

    def drive(app: App, relay: Relay, observer: Observer) -> Goal:
        owner = replace(app.new_owner(str(directory)), host=HARNESS)
        owner = replace(owner, session=setup.get("session", owner.session))
        actor, mode = actor_for(app, owner), setup.get("mode")
        command = orders.new_goal(
            app, condition, checks, protect, flags=flags, owner=owner, actor=actor, mode=mode
        )
        with rig_for(
            app, command.id, owner, command.crew, observer, relay.leaving.is_set, agent=relay
        ) as rig:
            return launch.start(app.goals, command, rig)

    return Steps(drive, setup.get("on_event"))


def resume(goal_id: str, *, take: bool = False, yes: bool = False, **options: Unpack[Options]) -> Steps:
    """A Paused or TurnLimited goal again. Limits are granted on top. One that is not yours needs `take`.

    Checks that came from elsewhere need `yes`. Another machine's work goes into the clone around this folder.
    """
    flags = _flags(options, Options)

    def drive(app: App, relay: Relay, observer: Observer) -> Goal:
        goal = app.finder.named(goal_id)
        actor = actor_for(app, goal.owner)
        directory, arrival = plan_move(app, goal, Move(take), actor, app.directory)
        owner = replace(app.new_owner(directory), host=HARNESS) if take else goal.owner
        actor, driver = actor_for(app, owner), replace(owner, host=HARNESS)
        command = orders.resumption(
            app, goal, flags=flags, owner=driver, actor=actor, mode=options.get("mode")
        )
        goal = orders.take_for(app, goal, owner, command, lambda request: yes)
        if arrival:
            observer.notice("\n".join(arrival.announcement(same_agent=False)))
        crew, leaving = command.crew or goal.crew, relay.leaving.is_set
        with rig_for(app, goal.id, owner, crew, observer, leaving, agent=relay, arrival=arrival) as rig:
            return launch.resume(app.goals, goal.id, command, rig)

    return Steps(drive, options.get("on_event"))


def _flags(given: Mapping[str, Any], allowed: type) -> dict[str, Any]:
    if unknown := given.keys() - allowed.__annotations__.keys():  # a misspelt limit would be a runaway
        choices = ", ".join(allowed.__annotations__)
        raise TypeError(f"There is no option {min(unknown)!r}. Choose from: {choices}.")
    return {
        name: parse_setting(name, str(value), name)
        for name, value in given.items()
        if name in SETTINGS and (value is not None or name in LIMIT_SETTINGS)
    }


def _several(texts: Sequence[str], name: str) -> tuple[str, ...]:
    if isinstance(texts, str):  # each of its letters would be one
        raise TypeError(f"{name} takes a list: {name}=[{texts!r}]")
    return tuple(texts)
