"""What the two tables of effects share. An effect names the fields of a goal that one event changes."""

from collections.abc import Callable
from typing import Any, TypeVar

from donewhen.domain.events import Event
from donewhen.domain.goal import Goal
from donewhen.domain.steps import RunTurn
from donewhen.domain.values import Evidence

ABANDONED_STEPS_KEPT = 16

Changes = dict[str, Any]
E = TypeVar("E", bound=Event)
Effect = Callable[[Goal, E], Changes]


class Effects(dict[type[Event], Effect[Any]]):
    def of(self, kind: type[E]) -> Callable[[Effect[E]], Effect[E]]:
        return lambda effect: self.setdefault(kind, effect)


def abandon(goal: Goal, *, spare_turn: bool = False) -> Changes:
    if goal.work is None or (spare_turn and isinstance(goal.work, RunTurn)):
        return {}
    return {"work": None, "abandoned": (*goal.abandoned, goal.work)[-ABANDONED_STEPS_KEPT:]}


def stop_clock(goal: Goal, time: float) -> Changes:
    return {"seconds": goal.seconds_at(time), "ticking_since": None}


def items_with(goal: Goal, evidence: Evidence | None) -> int:
    return goal.items + len(evidence.origins) if evidence else goal.items
