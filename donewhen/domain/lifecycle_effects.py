"""How a goal changes with its state, its owner, and what the person does."""

from msgspec.structs import replace

from donewhen.domain import events as e
from donewhen.domain.effects import Changes, Effects, abandon, items_with, stop_clock
from donewhen.domain.goal import Goal, Status
from donewhen.domain.steps import AskJudge, RunGuards

EFFECTS = Effects()


def _settled_in(mode: str | None) -> Changes:
    return {"mode": mode, "mode_to_restore": None, "plan_was_active": mode == "plan"}


def _leave(goal: Goal, status: Status, time: float) -> Changes:
    return {
        **stop_clock(goal, time),
        **abandon(goal, spare_turn=True),
        # A mode other than auto is the person's own choice, so there is nothing to restore.
        **({} if goal.mode == "auto" else _settled_in(goal.mode)),
        "status": status,
        "wait": None,
        "prompt_queued": False,
        "last_open_version": None if status.is_open else goal.version,
    }


@EFFECTS.of(e.Edited)
def _edited(goal: Goal, event: e.Edited) -> Changes:
    return {
        **abandon(goal, spare_turn=True),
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


@EFFECTS.of(e.Resumed)
def _resumed(goal: Goal, event: e.Resumed) -> Changes:
    return {
        **abandon(goal),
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


@EFFECTS.of(e.Taken)
def _taken(goal: Goal, event: e.Taken) -> Changes:
    return {**abandon(goal), "owner": event.owner, "fence": goal.fence + 1}


@EFFECTS.of(e.Forked)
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


@EFFECTS.of(e.PersonSpoke)
def _person_spoke(goal: Goal, event: e.PersonSpoke) -> Changes:
    return {
        "items": items_with(goal, event.evidence),
        "person_spoke": True,
        "prompt_queued": isinstance(goal.work, RunGuards | AskJudge),
        "idle_turns": 0,
        "check_ins": 0,
        "waiting_since": goal.waiting_since if goal.wait and goal.work else None,
    }


@EFFECTS.of(e.HistoryMoved)
def _history_moved(goal: Goal, event: e.HistoryMoved) -> Changes:
    return {**abandon(goal), "wait": None, "unjudged": False, "guards": None, "guidance": ""}


@EFFECTS.of(e.ModeSwitched)
def _mode_switched(goal: Goal, event: e.ModeSwitched) -> Changes:
    if event.why == "raised":
        return {"mode": event.mode, "mode_to_restore": goal.mode_to_restore or goal.mode}
    # While we hold auto mode, what counts for a restart is the mode that it replaced.
    if event.why == "seen" and goal.mode_to_restore:
        return {"mode": event.mode}
    return _settled_in(event.mode)


@EFFECTS.of(e.Paused)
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


@EFFECTS.of(e.TurnLimited)
def _turn_limited(goal: Goal, event: e.TurnLimited) -> Changes:
    return {**_leave(goal, Status.TURN_LIMITED, event.time), "cause": event.cause}


@EFFECTS.of(e.Achieved)
def _achieved(goal: Goal, event: e.Achieved) -> Changes:
    return {**_leave(goal, Status.ACHIEVED, event.time), "proof": event.proof, "reason": event.reason}


@EFFECTS.of(e.Failed)
def _failed(goal: Goal, event: e.Failed) -> Changes:
    return {**_leave(goal, Status.FAILED, event.time), "reason": event.reason}


@EFFECTS.of(e.Cleared)
def _cleared(goal: Goal, event: e.Cleared) -> Changes:
    left = _leave(goal, Status.CLEARED, event.time)
    return {**left, "cause": event.cause, "reason": event.reason or goal.reason}


@EFFECTS.of(e.Forgotten)
def _forgotten(goal: Goal, event: e.Forgotten) -> Changes:
    return {"forgotten": True}
