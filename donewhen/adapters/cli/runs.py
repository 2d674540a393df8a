"""From a command line to a driven goal, and from its end to an exit code."""

from collections.abc import Callable
from contextlib import closing
from typing import Any, NamedTuple

from msgspec.structs import asdict

from donewhen.adapters import crews
from donewhen.adapters.cli.changing import take_goal
from donewhen.adapters.cli.progress import progress_for
from donewhen.adapters.cli.signals import StopRequest
from donewhen.adapters.wiring import App
from donewhen.domain import commands as c
from donewhen.domain.condition import require_condition, turns_named_in
from donewhen.domain.decide import decide
from donewhen.domain.errors import Refused
from donewhen.domain.evolve import replay
from donewhen.domain.goal import Goal, Status
from donewhen.domain.values import Crew, Limits, Owner, Policy, Terms
from donewhen.service import launch
from donewhen.service.driver import Rig
from donewhen.service.goals import new_goal_id
from donewhen.service.settings import LIMIT_SETTINGS, SETTINGS, Settings

CHECKS_ALONE = "every check passes"
CTRL_C = 130
EXIT_CODES = {
    Status.ACHIEVED: 0,
    Status.FAILED: 3,
    Status.TURN_LIMITED: 4,
    Status.PAUSED: 5,
    Status.ACTIVE: 5,  # under another driver, which took it from this one
    Status.CLEARED: 6,
}


def run_new_goal(
    app: App,
    condition: str | None,
    checks: tuple[str, ...],
    protect: tuple[str, ...],
    agent_args: tuple[str, ...],
    flags: dict[str, Any],
) -> int:
    if condition is None:
        if not checks:
            raise Refused(
                'Say when the job is done: donewhen run "CONDITION", or --check "COMMAND", or both.'
            )
        condition, flags = CHECKS_ALONE, {"judge": "none", **flags}
    if (turns := turns_named_in(condition)) is not None:
        flags = {"turns": turns, **flags}
    settings = app.settings(flags)
    require_condition(condition, settings.max_condition_chars)
    crew = crews.choose_crew(settings, agent_args, app.directory, app.env)
    command = c.Set(
        id=new_goal_id(),
        terms=Terms(condition, checks, protect),
        limits=settings.limits,
        crew=crew,
        owner=app.new_owner(app.directory),
        policy=settings.policy,
        mode=crews.starting_mode(crew, settings.policy),
        unmeasured=crews.unmeasured(crew),
        max_condition_chars=settings.max_condition_chars,
        actor=app.actor,
    )
    decide(None, command)
    run = _Run(command.id, command.owner, crew, settings.policy, conversation=None)
    return _drive(app, settings, run, lambda rig: launch.start(app.goals, command, rig))


def resume_goal(
    app: App, goal: Goal, take: bool, agent_args: tuple[str, ...] | None, flags: dict[str, Any]
) -> int:
    if not goal.status.is_open:
        decide(goal, c.Resume(actor=app.actor))  # its refusal says more than a missing agent would
    settings = app.settings({**_choices_of(goal, flags), **flags})
    if agent_args is None:
        agent_args = goal.crew.agent_args if settings.agent == goal.crew.agent else ()
    crew = crews.choose_crew(settings, agent_args, goal.owner.directory, app.env)
    # Only what the person types now is a grant: a variable or the config file never refills a limit.
    given = {allowance: flags[name] for name, allowance in LIMIT_SETTINGS.items() if name in flags}
    command = c.Resume(
        grant=Limits(**given),
        lift=tuple(allowance for allowance, amount in given.items() if amount is None),
        policy=settings.policy,
        crew=crew,
        mode=crews.starting_mode(crew, settings.policy),
        unmeasured=crews.unmeasured(crew),
        actor=app.actor,
    )
    if take:
        # Try it on the goal as the take would leave it, so that a refused resume takes nothing.
        owner = app.new_owner(goal.owner.directory)
        taken = replay(decide(goal, c.Take(owner, time=app.clock.now(), actor=app.actor)), goal)
        decide(taken, command)
        goal = take_goal(app, goal)
    run = _Run(goal.id, goal.owner, crew, settings.policy, goal.conversation)
    return _drive(app, settings, run, lambda rig: launch.resume(app.goals, goal.id, command, rig))


def _choices_of(goal: Goal, flags: dict[str, Any]) -> dict[str, Any]:
    """What was chosen for this goal stays. Settings with no flag belong to the machine, and are read anew."""
    crew = goal.crew
    choices = {
        name: value
        for name, value in asdict(goal.policy).items()
        if SETTINGS[name].metadata["flag"] is not None
    }
    choices |= {"agent": crew.agent, "judge": crew.judge or "none"}
    if flags.get("judge", crew.judge) == crew.judge:
        choices["judge_model"] = crew.judge_model
    return choices


class _Run(NamedTuple):
    goal_id: str
    owner: Owner
    crew: Crew
    policy: Policy
    conversation: str | None


def _drive(app: App, settings: Settings, run: _Run, go: Callable[[Rig], Goal]) -> int:
    with StopRequest() as stop, closing(progress_for(settings.output, app.clock, stop)) as progress:
        for notice in crews.permission_notices(run.crew, run.policy):
            progress.notice(notice)
        for other in app.finder.find(directory=run.owner.directory, states=[Status.ACTIVE]):
            if other != run.goal_id:
                progress.notice(
                    f"Goal {other[:8]} is Active in this folder too, so two agents will share its files. "
                    f"To stop it:\ndonewhen pause {other[:8]}"
                )
        try:
            with app.rig(run.goal_id, run.owner, run.crew, run.conversation, progress, stop.is_set) as rig:
                goal = go(rig)
        except launch.Interrupted:
            progress.notice("Interrupted before the first step. Nothing was changed.")
            return CTRL_C if stop.by_ctrl_c else EXIT_CODES[Status.PAUSED]
        progress.finish(goal)
    return CTRL_C if stop.by_ctrl_c and goal.status is Status.PAUSED else EXIT_CODES[goal.status]
