"""The commands that need no agent. Each takes any unique prefix of a goal's id, and returns at once."""

import os
from collections.abc import Callable
from contextlib import closing

from donewhen.adapters import orders
from donewhen.adapters.carry.planning import fork_here
from donewhen.adapters.wiring import App
from donewhen.api.values import Result
from donewhen.domain import commands as c
from donewhen.domain.goal import Goal
from donewhen.domain.values import HARNESS, Owner
from donewhen.projections.audit.receipt_markdown import markdown_of
from donewhen.service.audit.receipts import issue_receipt


def actor_for(app: App, owner: Owner) -> c.Actor:
    """A program speaks for this machine's harnesses, unless an agent started it."""
    actor = app.actor
    return app.person(owner.session) if actor.role == "person" and owner.host == HARNESS else actor


def _with_goal(goal_id: str, action: Callable[[App, Goal], Goal]) -> Result:
    with closing(App(os.environ)) as app:
        return Result.of(action(app, app.finder.named(goal_id)), app.clock.now())


def status(goal_id: str) -> Result:
    """The goal as it is now."""
    return _with_goal(goal_id, lambda app, goal: goal)


def pause(goal_id: str) -> Result:
    """Pause it at once, from any thread or process. A running turn may finish; no other starts."""
    return _with_goal(goal_id, lambda app, goal: app.goals.send(goal.id, c.Pause(actor=app.actor)))


def clear(goal_id: str) -> Result:
    """End it for good. Its history stays."""
    return _with_goal(goal_id, lambda app, goal: app.goals.send(goal.id, c.Clear(actor=app.actor)))


def edit(goal_id: str, condition: str) -> Result:
    """Change its condition. Its counters, checks and state stay."""

    def revise(app: App, goal: Goal) -> Goal:
        return app.goals.send(goal.id, orders.edit(app, condition, actor_for(app, goal.owner)))

    return _with_goal(goal_id, revise)


def fork(goal_id: str, at: int | None = None) -> Result:
    """A new Paused goal with its history up to that version, ready for `resume`."""

    def branch(app: App, goal: Goal) -> Goal:
        return app.goals.fork(goal.id, fork_here(app, goal, HARNESS), at)

    return _with_goal(goal_id, branch)


def receipt(goal_id: str) -> str:
    """Its outcome and the proof, as Markdown for a pull request."""
    with closing(App(os.environ)) as app:
        return markdown_of(issue_receipt(app.goals.log, app.finder.named(goal_id).id))
