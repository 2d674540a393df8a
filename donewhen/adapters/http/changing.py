"""The operations that change a goal."""

from collections.abc import Callable
from typing import Any

from msgspec import UNSET
from msgspec.structs import asdict, replace

from donewhen.adapters import orders
from donewhen.adapters.http import replies
from donewhen.adapters.http import requests as r
from donewhen.adapters.http.callers import actor_of, folder_of, in_session
from donewhen.adapters.http.driving import driving, require_driven_here
from donewhen.adapters.http.operations import Call, Operations
from donewhen.adapters.http.problems import Driven, Invalid, Leased
from donewhen.domain import commands as c
from donewhen.domain.decide import decide
from donewhen.domain.errors import Refused
from donewhen.domain.evolve import replay
from donewhen.domain.goal import Goal, Status
from donewhen.domain.values import HARNESS, Baseline
from donewhen.service.goals import new_goal_id
from donewhen.service.idempotency import Once
from donewhen.service.launch import refuse_secrets
from donewhen.service.ports import UNSEEN

operation = Operations()


def _flags(call: Call, options: r.Options) -> dict[str, Any]:
    """The judge and its model are the server's to choose."""
    flags = {name: value for name, value in asdict(options).items() if value is not UNSET}
    if "judge" in flags:
        flags["judge"] = call.replica.app.settings(only={"judge"}).judge if flags["judge"] else "none"
    return flags


def _next(call: Call, goal: Goal, fence: int) -> replies.Next:
    with driving(call.replica, goal.id, fence) as drive:
        reply = drive.next(goal)
    call.tag(reply.goal["version"])
    return reply


def _once(call: Call, change: Callable[[Once, Goal], Goal]) -> tuple[Goal, int]:
    once, goal_id = call.once(), call.goal_id

    def action() -> Goal:
        goal = once.look(goal_id)
        once.require_version(goal.version)
        return change(once, goal)

    return once.do(action)


def _send(call: Call, command: c.Command) -> tuple[Goal, int]:
    return _once(call, lambda once, goal: once.send(goal.id, command))


def _send_as_driver(call: Call, once: Once, goal: Goal, command: c.Command) -> Goal:
    """A command that would make the goal Active gets the lease first."""
    replica = call.replica
    after = replay(decide(goal, replace(command, time=replica.now())), goal)
    if after.fence != goal.fence and after.status is Status.ACTIVE:
        if goal.work is None:  # its last harness has nothing to finish
            replica.loan(goal.id, goal.fence).release()
        if not replica.loan(goal.id, after.fence).take():
            raise Leased(f"The last driver of goal {goal.short_id} is still finishing its turn. Try again.")
    return once.send(goal.id, command)


@operation("POST", "/v1/goals", status=201, once=True)
def set_goal(call: Call, body: r.NewGoal) -> replies.Next:
    """Set a goal, and become its driver. The session's open goal, if it has one, is cleared."""
    replica, once = call.replica, call.once()

    def action() -> Goal:
        owner, actor = in_session(body, folder_of(body.project))
        terms, flags = (body.condition, body.checks, body.protect), _flags(call, body.options)
        try:
            command = orders.new_goal(
                replica.app, *terms, flags=flags, owner=owner, actor=actor, mode=body.mode
            )
            refuse_secrets(replica.masker, [body.condition or "", *body.checks, *body.protect])
        except Refused as refusal:
            raise Invalid(str(refusal)) from None
        replica.loan(command.id, 1).take()
        return once.set(replace(command, baseline=Baseline(body.tree or UNSEEN)))

    goal, fence = once.do(action)
    call.headers["Location"] = f"/v1/goals/{goal.id}"
    return _next(call, goal, fence)


@operation("POST", "/v1/goals/{id}/reports")
def report_step(call: Call, body: r.AnyReport) -> replies.Next:
    """Report a step, and get the next. It renews the lease, and waits for the judge. A repeat is harmless."""
    with driving(call.replica, call.goal_id, body.fence) as drive:
        reply = drive.hear(body)
    call.tag(reply.goal["version"])
    return reply


@operation("PUT", "/v1/goals/{id}/lease")
def renew_lease(call: Call, body: r.Heartbeat) -> replies.Renewed:
    """Give a sign of life during a step, at least once in each `lease_seconds`."""
    with driving(call.replica, call.goal_id, body.fence) as drive:
        return drive.beat(body)


@operation("DELETE", "/v1/goals/{id}/lease")
def release_lease(call: Call, query: r.Release) -> replies.GoalStatus:
    """Let go at once. A goal that is still Active is then Paused as a crash."""
    call.replica.loan(call.goal_id, query.fence).release()
    return call.status(call.goal)


@operation("POST", "/v1/goals/{id}/session-events", once=True)
def report_session_event(call: Call, body: r.SessionEvent) -> replies.Next:
    """Report what happened in the goal's session, and get the step that follows."""
    match body:
        case r.Interrupted(fence) | r.Closed(fence):
            cause: Any = body.__struct_config__.tag
            require_driven_here(call.goal, fence)
            goal, _ = _send(call, c.Halt(fence, cause))
            call.replica.loan(goal.id, fence).release()
        case r.Prompted():
            goal, fence = _once(call, lambda once, goal: _prompt(call, once, goal, body))
        case r.Rewound():
            goal, fence = _send(call, c.Rewind(body.kept_items, actor=actor_of(body)))
        case r.ModeSeen():
            goal, fence = _send(call, c.SeeMode(body.mode, actor=actor_of(body)))
        case r.NewConversation():
            goal, fence = _send(call, c.Clear("new_session", actor=actor_of(body)))
    return _next(call, goal, fence)


def _prompt(call: Call, once: Once, goal: Goal, prompt: r.Prompted) -> Goal:
    command = c.Prompt(actor=actor_of(prompt))
    if decide(goal, command) and prompt.text:  # nothing is stored for a prompt that nothing will record
        with call.replica.book(goal.id) as book:
            command = replace(command, evidence=book.store_prompt(prompt.text))
    return _send_as_driver(call, once, goal, command)


@operation("POST", "/v1/goals/{id}/resume", once=True)
def resume_goal(call: Call, body: r.Resumption) -> replies.Next:
    """Become the driver of a Paused or TurnLimited goal of this session."""

    def change(once: Once, goal: Goal) -> Goal:
        owner, flags, actor = replace(goal.owner, host=HARNESS), _flags(call, body.options), actor_of(body)
        command = orders.resumption(
            call.replica.app, goal, flags=flags, owner=owner, actor=actor, mode=body.mode
        )
        goal = _send_as_driver(call, once, goal, command)
        if not once.took_effect:
            raise Driven(f"Goal {goal.short_id} is already Active under another driver.")
        return goal

    return _next(call, *_once(call, change))


@operation("POST", "/v1/goals/{id}/pause", once=True)
def pause_goal(call: Call, body: r.Asked) -> replies.GoalStatus:
    """Pause a goal at once. A running turn may finish; no other starts."""
    return call.status(_send(call, c.Pause(actor=actor_of(body)))[0])


@operation("POST", "/v1/goals/{id}/clear", once=True)
def clear_goal(call: Call, body: r.Asked) -> replies.GoalStatus:
    """End a goal for good. Its history stays."""
    return call.status(_send(call, c.Clear(actor=actor_of(body)))[0])


@operation("POST", "/v1/goals/{id}/edit", once=True)
def edit_goal(call: Call, body: r.Revision) -> replies.GoalStatus:
    """Change the condition of this session's goal. Its counters, checks and state stay."""
    return call.status(_send(call, orders.edit(call.replica.app, body.condition, actor_of(body)))[0])


@operation("POST", "/v1/goals/{id}/take", once=True)
def take_goal(call: Call, body: r.Asked) -> replies.GoalStatus:
    """Take a goal for this session, or for a new one. Its driver is told to stop."""

    def change(once: Once, goal: Goal) -> Goal:
        owner, actor = in_session(body, goal.owner.directory)
        return once.take(goal.id, c.Take(owner, actor=actor))

    return call.status(_once(call, change)[0])


@operation("POST", "/v1/goals/{id}/fork", status=201, once=True)
def fork_goal(call: Call, body: r.Forking) -> replies.GoalStatus:
    """Make a new Paused goal from this one, for this session or a new one."""

    def change(once: Once, parent: Goal) -> Goal:
        owner, actor = in_session(body, parent.owner.directory)
        return once.fork(parent.id, c.Fork(new_goal_id(), owner, actor=actor), body.at)

    child, _ = _once(call, change)
    call.headers["Location"] = f"/v1/goals/{child.id}"
    return call.status(child)
