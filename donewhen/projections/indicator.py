"""A goal in one short line, for a status bar."""

from donewhen.domain.goal import Goal
from donewhen.domain.steps import RunTurn
from donewhen.projections.advice import WAITS
from donewhen.projections.words import duration, used_of


def indicator(goal: Goal, now: float) -> str:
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
