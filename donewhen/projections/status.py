"""One goal at a glance, for scripts and for people."""

import shlex
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from donewhen.domain.goal import Goal, Status
from donewhen.domain.limits import ALLOWANCES, amounts
from donewhen.domain.steps import RunTurn
from donewhen.domain.values import NO_SPEND, Allowance, Limits, Spend
from donewhen.projections.advice import WAITS, what_next
from donewhen.projections.words import duration, limits_text, used_of


def status_of(goal: Goal, now: float) -> dict[str, Any]:
    used, this_run = _used(goal, now), _this_run(goal, now)
    wait = goal.wait if goal.status is Status.ACTIVE else None
    return {
        "id": goal.id,
        "version": goal.version,
        "condition": goal.terms.condition,
        "status": goal.status.value,
        "activity": goal.activity,
        "cause": goal.cause,
        "turns_used": goal.turns_used,
        "max_turns": goal.limits.turns,
        "time_used_seconds": round(goal.seconds_at(now), 3),
        "tokens": {"agent": _agent_tokens(goal), "judge": _judge_tokens(goal)},
        "usd": None if used.usd is None or goal.unpriced else round(used.usd, 6),
        "this_run": {
            "turns": this_run.turns,
            "seconds": round(this_run.time or 0.0, 3),
            "tokens": this_run.tokens,
        },
        "reason": goal.reason or None,
        "proof": goal.proof,
        "judge_model": goal.crew.judge_model,
        "owner_session_id": goal.owner.session,
        "plan_was_active": goal.plan_was_active,
        "parent": goal.parent,
        "revision": goal.revision,
        "checks": goal.terms.checks,
        "protect": goal.terms.protect,
        "max_tokens": goal.limits.tokens,
        "max_seconds": goal.limits.time,
        "max_usd": goal.limits.usd,
        "waiting": wait and {"for": wait.reason, "until": wait.deadline, "note": wait.note},
        "agent": goal.crew.agent,
        "judge": goal.crew.judge,
        "directory": goal.owner.directory,
        "machine": goal.owner.machine,
        "created_at": goal.created_at,
        "updated_at": goal.updated_at,
        "next": what_next(goal),
    }


def _agent_tokens(goal: Goal) -> int | None:
    return None if goal.uncounted else goal.agent_spend.tokens


def _judge_tokens(goal: Goal) -> int | None:
    never_charged = goal.judge_spend.tokens is None and goal.crew.judge is not None
    return 0 if never_charged else goal.judge_spend.tokens


def _used(goal: Goal, now: float, unrecorded: Spend = NO_SPEND) -> Limits:
    """The judge's dollars alone would pass for the whole cost, so without the agent's there is no figure."""
    used = goal.used_at(now, unrecorded)
    return replace(used, usd=None) if (goal.agent_spend + unrecorded).usd is None else used


def _this_run(goal: Goal, now: float) -> Limits:
    before = amounts(goal.used_before_run)
    return Limits(**{name: total - before.get(name, 0) for name, total in amounts(_used(goal, now)).items()})


def usage(goal: Goal, now: float, unrecorded: Spend = NO_SPEND) -> dict[Allowance, str]:
    """Each allowance that has a figure or a limit, in words."""
    used, limited = amounts(_used(goal, now, unrecorded)), amounts(goal.limits)
    shown = (name for name in ALLOWANCES if name in used or name in limited)
    partial = {"tokens": goal.uncounted and goal.agent_spend.tokens, "usd": goal.unpriced}
    return {
        name: ("at least " if partial.get(name) else "") + used_of(name, used.get(name, 0), goal.limits)
        for name in shown
    }


def usage_text(goal: Goal, now: float) -> str:
    return ", ".join(usage(goal, now).values())


def setup_rows(goal: Goal) -> Iterator[tuple[str, str]]:
    crew = goal.crew
    yield "condition", goal.terms.condition
    yield from (("check", check) for check in goal.terms.checks)
    yield from (("protect", glob) for glob in goal.terms.protect)
    yield "agent", f"{crew.agent} {shlex.join(crew.agent_args)}".rstrip()
    yield "judge", f"{crew.judge_model} ({crew.judge})" if crew.judge else "none: the checks decide"
    yield "folder", goal.owner.directory


def outcome_rows(goal: Goal, now: float) -> Iterator[tuple[str, str]]:
    if goal.wait and goal.status is Status.ACTIVE and goal.wait.note != goal.reason:
        yield "waiting", goal.wait.note
    if goal.reason:
        yield "reason", goal.reason
    yield "used", usage_text(goal, now)
    if goal.judge_spend.tokens:
        agent = "unknown" if _agent_tokens(goal) is None else f"{goal.agent_spend.tokens:,}"
        yield "tokens", f"agent {agent}, judge {goal.judge_spend.tokens:,}"
    if goal.used_before_run.turns is not None:
        run = _this_run(goal, now)
        yield (
            "this run",
            limits_text(
                replace(run, tokens=run.tokens or None, usd=None if goal.unpriced else run.usd or None)
            ),
        )
    if goal.status.is_open and goal.mode == "plan":
        yield "note", "Plan mode is on, so the agent cannot change files until a person approves its plan."
    yield "next", what_next(goal)


def status_rows(goal: Goal, now: float) -> Iterator[tuple[str, str]]:
    yield from setup_rows(goal)
    if goal.parent:
        yield "forked", f"from {goal.parent.id[:8]} at version {goal.parent.version}"
    yield from outcome_rows(goal, now)


def indicator(goal: Goal, now: float) -> str:
    """In one short line, for a status bar."""
    elapsed = duration(int(goal.seconds_at(now)))
    return " · ".join([_state(goal, now), elapsed, _turns(goal)])


def _turns(goal: Goal) -> str:
    if not isinstance(goal.work, RunTurn):
        return used_of("turns", goal.turns_used, goal.limits)
    return f"turn {goal.work.number}" + (f" of {goal.limits.turns}" if goal.limits.turns else "")


def _state(goal: Goal, now: float) -> str:
    if goal.activity is None:
        return f"{goal.status.label} ({goal.cause})" if goal.cause else goal.status.label
    if wait := goal.wait:
        timed = wait.reason not in ("background", "permission")
        left = f", {duration(max(0, int(wait.deadline - now)))} left" if timed else ""
        return f"Active, waiting {WAITS[wait.reason]}{left}"
    return f"Active, {goal.activity}"
