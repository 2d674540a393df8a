"""How each event changes a goal. Nothing here validates, so old logs always replay."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from msgspec.structs import replace

from donewhen.domain import events as e
from donewhen.domain.goal import Goal, Status
from donewhen.domain.steps import AskJudge, RunGuards, RunTurn, Wait
from donewhen.domain.values import Evidence, Spend

JUDGE_DEADLINE_SECONDS = 900.0
GUARDS_SLACK_SECONDS = 300.0
ABANDONED_STEPS_KEPT = 16

Changes = dict[str, Any]
E = TypeVar("E", bound=e.Event)
_CHANGES: dict[type[e.Event], Callable[[Goal, Any], Changes]] = {}


def evolve(goal: Goal | None, event: e.Event) -> Goal:
    if goal is None:
        assert isinstance(event, e.GoalSet)
        return _new_goal(event)
    changes = _CHANGES[type(event)](goal, event)
    return replace(goal, version=goal.version + 1, updated_at=event.time, **changes)


def replay(events: Iterable[e.Event], goal: Goal | None = None) -> Goal:
    for event in events:
        goal = evolve(goal, event)
    assert goal is not None
    return goal


def _new_goal(event: e.GoalSet) -> Goal:
    return Goal(
        id=event.id,
        first_id=event.id,
        version=1,
        created_at=event.time,
        updated_at=event.time,
        ticking_since=event.time,
        terms=event.terms,
        limits=event.limits,
        allowance=event.limits,
        policy=event.policy,
        crew=event.crew,
        owner=event.owner,
        home=event.owner.place,
        parcel=event.baseline.parcel,
        ever_left_out=frozenset(event.baseline.parcel.left_out if event.baseline.parcel else ()),
        baseline=event.baseline,
        tree=event.baseline.tree,
    )


def _on(kind: type[E]) -> Callable[[Callable[[Goal, E], Changes]], Callable[[Goal, E], Changes]]:
    return lambda function: _CHANGES.setdefault(kind, function)


def _abandon(goal: Goal, *, spare_turn: bool = False) -> Changes:
    if goal.work is None or (spare_turn and isinstance(goal.work, RunTurn)):
        return {}
    return {"work": None, "abandoned": (*goal.abandoned, goal.work)[-ABANDONED_STEPS_KEPT:]}


def _stop_clock(goal: Goal, time: float) -> Changes:
    return {"seconds": goal.seconds_at(time), "ticking_since": None}


def _settled_in(mode: str | None) -> Changes:
    return {"mode": mode, "mode_to_restore": None, "plan_was_active": mode == "plan"}


def _leave(goal: Goal, status: Status, time: float) -> Changes:
    return {
        **_stop_clock(goal, time),
        **_abandon(goal, spare_turn=True),
        # A mode other than auto is the person's own choice, so there is nothing to restore.
        **({} if goal.mode == "auto" else _settled_in(goal.mode)),
        "status": status,
        "wait": None,
        "prompt_queued": False,
        "last_open_version": None if status.is_open else goal.version,
    }


def _time_runs_out(goal: Goal, now: float) -> float | None:
    return None if goal.limits.time is None else now + goal.limits.time - goal.seconds_at(now)


def _items_with(goal: Goal, evidence: Evidence | None) -> int:
    return goal.items + len(evidence.origins) if evidence else goal.items


@_on(e.Edited)
def _edited(goal: Goal, event: e.Edited) -> Changes:
    return {
        **_abandon(goal, spare_turn=True),
        "terms": replace(goal.terms, condition=event.condition),
        "revision": goal.revision + 1,
        "guards": None,
        "guidance": "",
        "idle_turns": 0,
        "told_to_stop": False,
        "stop_lifted": False,
    }


# One host's conversation and permission mode mean nothing to another.
_NEW_AGENT: Changes = {"conversation": None, "changed_agent": True, **_settled_in(None)}


@_on(e.Resumed)
def _resumed(goal: Goal, event: e.Resumed) -> Changes:
    return {
        **_abandon(goal),
        "status": Status.ACTIVE,
        "cause": None,
        "fence": goal.fence + 1,
        "limits": event.limits,
        "allowance": event.allowance,
        "policy": event.policy,
        "crew": event.crew,
        **({} if event.crew.agent == goal.crew.agent else _NEW_AGENT),
        "home": goal.owner.place,
        "arrival": event.arrival or goal.arrival,
        "used_before_run": goal.used_at(event.time),
        "ticking_since": event.time,
        "wait": None,
        "waiting_since": None,
        "guidance": "",
        "turn_refused": (),
        "idle_turns": 0,
        "failures": 0,
        "check_ins": 0,
        "told_to_stop": False,
        "stop_lifted": goal.stop_lifted or goal.told_to_stop,
    }


@_on(e.Taken)
def _taken(goal: Goal, event: e.Taken) -> Changes:
    return {**_abandon(goal), "owner": event.owner, "fence": goal.fence + 1}


@_on(e.Forked)
def _forked(goal: Goal, event: e.Forked) -> Changes:
    return {
        **_leave(goal, Status.PAUSED, goal.updated_at),
        **_settled_in((goal.mode == "auto" and goal.mode_to_restore) or goal.mode),
        "cause": "forked",
        "id": event.id,
        "parent": event.parent,
        "owner": event.owner,
        "home": goal.home if event.awaits_files else event.owner.place,
        "created_at": event.time,
        "fence": goal.fence + 1,
        "work": None,
        "abandoned": (),
        "conversation": None,
    }


@_on(e.TurnStarted)
def _turn_started(goal: Goal, event: e.TurnStarted) -> Changes:
    return {
        "work": RunTurn(
            goal.version + 1, _time_runs_out(goal, event.time), event.turn, event.why, event.retry
        ),
        "turn_why": event.why,
        "prompt_queued": False,
        "failures": goal.failures if event.retry else 0,
        "check_ins": goal.check_ins + (event.why == "check_in" and not event.retry),
    }


def _agent_spent(goal: Goal, spend: Spend) -> Changes:
    return {"agent_spend": goal.agent_spend + spend, "unpriced": goal.unpriced or spend.lacks_price}


def _judge_spent(goal: Goal, spend: Spend) -> Changes:
    return {"judge_spend": goal.judge_spend + spend, "unpriced": goal.unpriced or spend.lacks_price}


@_on(e.Spent)
def _spent(goal: Goal, event: e.Spent) -> Changes:
    turn = goal.running_turn
    return {
        **_agent_spent(goal, event.spend),
        "work": replace(turn, charged=turn.charged + event.spend),
    }


@_on(e.TurnEnded)
def _turn_ended(goal: Goal, event: e.TurnEnded) -> Changes:
    changes: Changes = {
        "work": None,
        **_agent_spent(goal, event.spend),
        "items": _items_with(goal, event.evidence),
        "conversation": event.conversation or goal.conversation,
    }
    if parcel := event.parcel:
        changes |= {"parcel": parcel, "ever_left_out": goal.ever_left_out.union(parcel.left_out)}
    if event.outcome not in ("finished", "cut"):
        return changes
    if event.spend.tokens is None:
        changes |= {"uncounted": True, "unpriced": goal.unpriced or event.spend.usd is None}
    changed = event.tree != goal.tree
    idle = not changed and not event.new_results
    # A turn that only finds there is still nothing to do does not break the wait around it.
    still_waiting = idle and goal.turn_why == "waited"
    return {
        **changes,
        "turns_used": goal.turns_used + 1,
        "changed_agent": False,
        "arrival": "",
        "tree": event.tree,
        "turn_changed_files": changed,
        "turn_refused": event.refused,
        "idle_turns": goal.idle_turns + 1 if idle else 0,
        "waiting_since": goal.waiting_since if still_waiting else None,
        "unjudged": True,
        "guards": None,
        "guidance": "",
        "failures": 0,
    }


@_on(e.GuardsStarted)
def _guards_started(goal: Goal, event: e.GuardsStarted) -> Changes:
    allowed = goal.policy.check_timeout * len(goal.terms.checks) + GUARDS_SLACK_SECONDS
    return {"work": RunGuards(goal.version + 1, event.time + allowed)}


@_on(e.GuardsRan)
def _guards_ran(goal: Goal, event: e.GuardsRan) -> Changes:
    return {
        "work": None,
        "guards": event.guards,
        "tree": event.tree,
        "items": _items_with(goal, event.evidence),
        "reason": event.guards.veto or goal.reason,
        "unjudged": goal.crew.judge is not None,
    }


@_on(e.JudgingSkipped)
def _judging_skipped(goal: Goal, event: e.JudgingSkipped) -> Changes:
    return {"unjudged": False, "skipped_judgings": goal.skipped_judgings + 1}


@_on(e.JudgingStarted)
def _judging_started(goal: Goal, event: e.JudgingStarted) -> Changes:
    return {"work": AskJudge(goal.version + 1, event.time + JUDGE_DEADLINE_SECONDS, event.wide)}


@_on(e.Judged)
def _judged(goal: Goal, event: e.Judged) -> Changes:
    changes = {"work": None, **_judge_spent(goal, event.spend)}
    if event.counts_as is None:
        return changes
    reason = event.objection or event.verdict.reason
    return {
        **changes,
        "reason": reason,
        "guidance": reason,
        "unjudged": False,
        "skipped_judgings": 0,
        "told_to_stop": event.counts_as == "told_to_stop",
        # Words that arrived during this judging have not been judged yet.
        "person_spoke": goal.prompt_queued,
    }


@_on(e.StepFailed)
def _step_failed(goal: Goal, event: e.StepFailed) -> Changes:
    return {
        **(_abandon(goal) if event.lost else {"work": None}),
        **_judge_spent(goal, event.judge_spend),
        "failed_step": event.step,
        "failures": goal.failures + (event.failure.kind == "transient"),
    }


@_on(e.StaleReport)
def _stale_report(goal: Goal, event: e.StaleReport) -> Changes:
    remaining = tuple(step for step in goal.abandoned if step.id != event.step_id)
    if event.step == "judge":
        return {"abandoned": remaining, **_judge_spent(goal, event.spend)}
    return {"abandoned": remaining, **_agent_spent(goal, event.spend)}


@_on(e.WaitStarted)
def _wait_started(goal: Goal, event: e.WaitStarted) -> Changes:
    return {
        **_stop_clock(goal, event.time),
        "wait": Wait(goal.version + 1, event.until, event.reason, event.note),
        "waiting_since": event.time if goal.waiting_since is None else goal.waiting_since,
        "idle_turns": 0 if event.reason == "verdict" else goal.idle_turns,
    }


@_on(e.WaitEnded)
def _wait_ended(goal: Goal, event: e.WaitEnded) -> Changes:
    changes: Changes = {"wait": None, "ticking_since": event.time if goal.status is Status.ACTIVE else None}
    if isinstance(goal.work, RunTurn):  # the turn stood at a permission prompt, and its clock with it
        deadline = _time_runs_out(goal, event.time)
        changes |= {"work": replace(goal.work, deadline=deadline), "waiting_since": None}
    return changes


@_on(e.PersonSpoke)
def _person_spoke(goal: Goal, event: e.PersonSpoke) -> Changes:
    return {
        "items": _items_with(goal, event.evidence),
        "person_spoke": True,
        "prompt_queued": isinstance(goal.work, RunGuards | AskJudge),
        "idle_turns": 0,
        "check_ins": 0,
        "waiting_since": goal.waiting_since if goal.wait and goal.work else None,
    }


@_on(e.HistoryMoved)
def _history_moved(goal: Goal, event: e.HistoryMoved) -> Changes:
    return {**_abandon(goal), "wait": None, "unjudged": False, "guards": None, "guidance": ""}


@_on(e.ModeSwitched)
def _mode_switched(goal: Goal, event: e.ModeSwitched) -> Changes:
    if event.why == "raised":
        return {"mode": event.mode, "mode_to_restore": goal.mode_to_restore or goal.mode}
    # While we hold auto mode, what counts for a restart is the mode that it replaced.
    if event.why == "seen" and goal.mode_to_restore:
        return {"mode": event.mode}
    return _settled_in(event.mode)


@_on(e.Paused)
def _paused(goal: Goal, event: e.Paused) -> Changes:
    until = event.time if event.last_alive is None else event.last_alive
    restart = event.cause in ("crash", "interrupted", "session_closed")
    return {
        **_leave(goal, Status.PAUSED, until),
        "cause": event.cause,
        "reason": event.reason or goal.reason,
        # The judge's deadline survives a restart. A person who pauses and resumes wants work now.
        "wait": goal.wait if restart and goal.wait and goal.wait.reason == "verdict" else None,
    }


@_on(e.TurnLimited)
def _turn_limited(goal: Goal, event: e.TurnLimited) -> Changes:
    return {**_leave(goal, Status.TURN_LIMITED, event.time), "cause": event.cause}


@_on(e.Achieved)
def _achieved(goal: Goal, event: e.Achieved) -> Changes:
    return {**_leave(goal, Status.ACHIEVED, event.time), "proof": event.proof, "reason": event.reason}


@_on(e.Failed)
def _failed(goal: Goal, event: e.Failed) -> Changes:
    return {**_leave(goal, Status.FAILED, event.time), "reason": event.reason}


@_on(e.Cleared)
def _cleared(goal: Goal, event: e.Cleared) -> Changes:
    left = _leave(goal, Status.CLEARED, event.time)
    return {**left, "cause": event.cause, "reason": event.reason or goal.reason}


@_on(e.Forgotten)
def _forgotten(goal: Goal, event: e.Forgotten) -> Changes:
    return {"forgotten": True}
