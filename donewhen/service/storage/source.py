"""The log as the views follow it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from eventsourcing.persistence import Notification

from donewhen.domain.errors import Damaged, Refused
from donewhen.domain.events import Event
from donewhen.domain.goal import Goal
from donewhen.projections.views.view import Page, Position
from donewhen.service.storage.log import Log
from donewhen.service.storage.records import HASH_LENGTH, SESSION_PREFIX, fold, require_linked


class LogSource(NamedTuple):
    """A history that lies whole `at_hand` is not fetched again, which would cost a round trip a goal."""

    log: Log
    at_hand: Mapping[str, Sequence[Notification]] = {}

    def page_after(self, position: Position, limit: int) -> Page | None:
        news = self.log.notifications(position.number, limit)
        if position.number and (not news or news[0].state[:HASH_LENGTH] != position.seal):
            return None
        streams: dict[str, list[Notification]] = {}
        for new in news:
            if new.id > position.number and not (name := str(new.originator_id)).startswith(SESSION_PREFIX):
                streams.setdefault(name, []).append(new)
        versions = {goal_id: events[-1].originator_version for goal_id, events in streams.items()}
        whole = {goal_id: events for goal_id, events in streams.items() if len(events) == versions[goal_id]}
        reached = Position(news[-1].id, news[-1].state[:HASH_LENGTH]) if news else position
        return Page(versions, reached, LogSource(self.log, whole))

    def end(self) -> int:
        return self.log.end()

    def events(self, goal_id: str) -> Iterator[Event]:
        if goal_id not in self.at_hand:
            yield from (record.event for record in self.log.records(goal_id))  # which checks the chain
            return
        head = b""
        for record in self._at_hand(goal_id):
            head = require_linked(head, record)
            yield record.event

    def peek(self, goal_id: str) -> Goal | None:
        try:
            return (fold(None, self._at_hand(goal_id)) or self.log.load(goal_id)).goal
        except (Damaged, Refused):  # the log names a goal whose events are gone
            return None

    def _at_hand(self, goal_id: str) -> list[Any]:
        return [self.log.mapper.to_domain_event(stored) for stored in self.at_hand.get(goal_id, ())]
