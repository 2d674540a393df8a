"""From a command line to a driven goal, and from its end to an exit code."""

from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from donewhen.adapters import crews, orders
from donewhen.adapters.carry.planning import Move, plan_move
from donewhen.adapters.cli.moving import asking
from donewhen.adapters.cli.progress import progress_for
from donewhen.adapters.cli.screen import tell
from donewhen.adapters.cli.signals import CTRL_C, StopRequest
from donewhen.adapters.rigging import rig_for
from donewhen.adapters.wiring import App
from donewhen.domain.goal import Goal, Status
from donewhen.domain.values import Crew, Owner, Policy
from donewhen.service import launch
from donewhen.service.driver import Rig
from donewhen.service.goals import require_undriven

if TYPE_CHECKING:
    from donewhen.adapters.carry.arrival import Arrival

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
    owner = app.new_owner(app.directory)
    command = orders.new_goal(
        app, condition, checks, protect, flags=flags, owner=owner, actor=app.actor, agent_args=agent_args
    )
    run = _Run(command.id, owner, command.crew, command.policy, conversation=None)
    return _drive(app, flags, run, lambda rig: launch.start(app.goals, command, rig))


def resume_goal(
    app: App, goal: Goal, move: Move, agent_args: tuple[str, ...] | None, flags: dict[str, Any]
) -> int:
    directory, arrival = plan_move(app, goal, move, app.actor, app.directory)
    owner = app.new_owner(directory) if move.take else replace(goal.owner, directory=directory)
    command = orders.resumption(app, goal, flags=flags, owner=owner, actor=app.actor, agent_args=agent_args)
    crew, policy = command.crew or goal.crew, command.policy or goal.policy
    if arrival:
        tell("\n".join(arrival.announcement(same_agent=crew.agent == goal.crew.agent)))
    if not move.take:
        require_undriven(goal, goal.fence)
    goal = orders.take_for(app, goal, owner, command, asking(move.yes))
    run = _Run(goal.id, owner, crew, policy, goal.conversation, arrival)
    return _drive(app, flags, run, lambda rig: launch.resume(app.goals, goal.id, command, rig))


class _Run(NamedTuple):
    goal_id: str
    owner: Owner
    crew: Crew
    policy: Policy
    conversation: str | None
    arrival: "Arrival | None" = None


def _drive(app: App, flags: dict[str, Any], run: _Run, go: Callable[[Rig], Goal]) -> int:
    settings = app.settings(flags, only={"output"})
    with StopRequest() as stop, closing(progress_for(settings.output, app.clock, stop)) as progress:
        for notice in crews.permission_notices(run.crew, run.policy, app.env):
            progress.notice(notice)
        if neighbour := orders.folder_notice(app, run.owner):
            progress.notice(neighbour)
        goal_id, owner, crew, _, conversation, arrival = run
        try:
            with rig_for(
                app, goal_id, owner, crew, progress, stop.is_set, conversation=conversation, arrival=arrival
            ) as rig:
                goal = go(rig)
        except launch.Interrupted:
            progress.notice("Interrupted before the first step. Nothing was changed.")
            return CTRL_C if stop.by_ctrl_c else EXIT_CODES[Status.PAUSED]
        progress.finish(goal)
    return CTRL_C if stop.by_ctrl_c and goal.status is Status.PAUSED else EXIT_CODES[goal.status]
