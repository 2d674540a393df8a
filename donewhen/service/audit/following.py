"""Reading a goal's timeline: to its end, for as long as it grows, or up to a time."""

from collections.abc import Iterator
from itertools import takewhile
from math import floor

from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal, Status
from donewhen.projections.timeline import Entry, Timeline
from donewhen.projections.words import moment
from donewhen.service.goals import Goals
from donewhen.service.ports import PULSE_SECONDS
from donewhen.service.storage.log import Log


def timeline_of(
    goals: Goals, goal: Goal, *, follow: bool = False, with_evidence: bool = False
) -> Iterator[Entry]:
    timeline = Timeline(goal, goals.log.fetcher(goal), with_evidence=with_evidence)
    while True:
        more_to_come = follow and _is_driven(goals, goal.id)
        for record in goals.log.records(goal.id, after=timeline.version):
            yield timeline.add(record.event, record.hash.decode())
        if not more_to_come:
            return
        goals.clock.sleep(PULSE_SECONDS)


def version_at(log: Log, goal: Goal, time: float) -> int:
    """The log shows whole seconds, so a time takes in all of its second."""
    past = takewhile(lambda record: record.event.time < floor(time) + 1, log.records(goal.id))
    if version := sum(1 for _ in past):
        return version
    raise Refused(f"Goal {goal.short_id} had not been set by then. It dates from {moment(goal.created_at)}.")


def _is_driven(goals: Goals, goal_id: str) -> bool:
    """A pause or a clear lets the running turn finish, and that turn belongs to the story."""
    goal = goals.look(goal_id)
    return goal.status is Status.ACTIVE or (goal.work is not None and goals.has_driver(goal_id))
