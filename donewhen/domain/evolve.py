"""Folding events into a goal. Nothing here validates, so old logs always replay."""

from collections.abc import Iterable

from msgspec.structs import replace

from donewhen.domain import events as e
from donewhen.domain import lifecycle_effects, step_effects
from donewhen.domain.goal import Goal

_EFFECTS = lifecycle_effects.EFFECTS | step_effects.EFFECTS


def evolve(goal: Goal | None, event: e.Event) -> Goal:
    if goal is None:
        assert isinstance(event, e.GoalSet)
        return _new_goal(event)
    changes = _EFFECTS[type(event)](goal, event)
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
