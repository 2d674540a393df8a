"""Allowances are counters: what is left, what has run out, and what a resume adds."""

from math import inf
from typing import Any, get_args

from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal, Status, next_step
from donewhen.domain.values import NO_SPEND, Allowance, Limits, Spend

ALLOWANCES: tuple[Allowance, ...] = get_args(Allowance)
OPTIONS: dict[Allowance, str] = {
    "turns": "--turns",
    "tokens": "--tokens",
    "time": "--time",
    "usd": "--budget-usd",
}
_UNCOUNTED = (
    "This agent does not report its spend, so {} could not be enforced. Limit it with --turns or --time."
)
_UNPRICED = (
    "This agent or its judge does not report its spend in dollars, so --budget-usd could not be enforced. "
    "Give --budget-usd none, and limit it with --tokens, --turns or --time."
)


def amounts(limits: Limits) -> dict[Allowance, Any]:
    return {name: amount for name in ALLOWANCES if (amount := getattr(limits, name)) is not None}


def used_up(limits: Limits, used: Limits) -> list[Allowance]:
    return [name for name, cap in amounts(limits).items() if (getattr(used, name) or 0) >= cap]


def exhausted(goal: Goal, now: float, unrecorded: Spend = NO_SPEND) -> Allowance | None:
    return next(iter(used_up(goal.limits, goal.used_at(now, unrecorded))), None)


def limit_reached(goal: Goal, now: float, turn_spend: Spend) -> Allowance | None:
    """The hard limit, if any, that stops the running turn once it has spent this much."""
    turn = goal.running_turn
    if turn.deadline is not None and now >= turn.deadline and goal.wait is None:
        return "time"
    return exhausted(goal, now, turn_spend.beyond(turn.charged))


def must_stop(goal: Goal, fence: int, step_id: int, now: float, turn_spend: Spend = NO_SPEND) -> bool:
    """Whether the holder of this fence gives that step up. A pause or a clear lets a turn finish."""
    if goal.fence != fence:
        return True
    if goal.awaits_turn(step_id):
        return limit_reached(goal, now, turn_spend) is not None
    return getattr(next_step(goal), "id", None) != step_id


def require_usable(limits: Limits, unmeasured: tuple[Allowance, ...]) -> None:
    for name, amount in amounts(limits).items():
        if not 0 < amount < inf:
            raise Refused(f"{OPTIONS[name]} must be more than zero.")
        if name in unmeasured:
            raise Refused(_UNCOUNTED.format(OPTIONS[name]) if "tokens" in unmeasured else _UNPRICED)


def extend(goal: Goal, grant: Limits, lift: tuple[Allowance, ...], now: float) -> tuple[Limits, Limits]:
    """The caps after a person's resume, and the grants that the next bare resume would repeat."""
    used = goal.used_at(now)
    caps, allowance, granted = amounts(goal.limits), amounts(goal.allowance), amounts(grant)
    if goal.status is Status.TURN_LIMITED and not granted and not lift:
        # The host can stop a turn a hair short of the cap, so the recorded cause counts too.
        spent = {*used_up(goal.limits, used), goal.cause}
        granted = {name: amount for name, amount in allowance.items() if name in spent}
    for name, amount in granted.items():
        caps[name] = max(caps.get(name, 0), getattr(used, name) or 0) + amount
        allowance[name] = amount
    limits = _without(caps, lift)
    if goal.status is Status.TURN_LIMITED and (short := used_up(limits, used)):
        raise Refused(f"The {short[0]} allowance is still used up. Add {OPTIONS[short[0]]} to grant more.")
    return limits, _without(allowance, lift)


def _without(given: dict[Allowance, Any], lift: tuple[Allowance, ...]) -> Limits:
    return Limits(*(None if name in lift else given.get(name) for name in ALLOWANCES))
