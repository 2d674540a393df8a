"""The library's recorders, on Redis."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from eventsourcing.persistence import (
    AggregateRecorder,
    ApplicationRecorder,
    Notification,
    ProcessRecorder,
    StoredEvent,
    Subscription,
    Tracking,
    TrackingRecorder,
)

from donewhen.adapters.stores.redis.datastore import Listed, RedisDatastore
from donewhen.adapters.stores.rows import stored_event
from donewhen.domain.errors import Damaged

PAGE = 1000
BLOCK_MILLISECONDS = 200  # so long, at most, does a subscription take to stop


class RedisAggregateRecorder(AggregateRecorder):
    def __init__(self, datastore: RedisDatastore, purpose: str = "events") -> None:
        self.datastore = datastore
        self._streams = datastore.prefix + f"{purpose}:".encode()

    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> Sequence[int] | None:
        self.datastore.append(self._streams, stored_events, None, logged=False)
        return None

    def select_events(
        self,
        originator_id: UUID | str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> list[StoredEvent]:
        low, high = "-inf" if gt is None else f"({gt}", "+inf" if lte is None else lte
        span = (high, low, "BYSCORE", "REV") if desc else (low, high, "BYSCORE")
        key, witness = self._streams + str(originator_id).encode(), self.datastore.witness
        (members,) = witness.read(("ZRANGE", key, *span, "LIMIT", 0, -1 if limit is None else limit))
        try:
            if members:
                _, position, append, _ = members[0 if desc else -1].split(b" ", 3)
                witness.saw(int(position), append)
            return [
                stored_event(originator_id, int(version), topic.decode(), state)
                for member in members
                for version, _, _, topic, state in [member.split(b" ", 4)]
            ]
        except ValueError as error:
            raise Damaged(
                f"The store is damaged: {key.decode()} has a member that is no event. It was left as it is."
            ) from error


class RedisApplicationRecorder(RedisAggregateRecorder, ApplicationRecorder):
    def insert_events(self, stored_events: Sequence[StoredEvent], **kwargs: Any) -> list[int]:
        return list(self.datastore.append(self._streams, stored_events, kwargs.get("tracking"), logged=True))

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> list[Notification]:
        first, last = (start or 0) + (not inclusive_of_start), math.inf if stop is None else stop
        found: list[Listed] = []
        while len(found) < limit and first <= last:
            if not (listed := self._listed(first, PAGE if topics else min(limit - len(found), PAGE))):
                break
            found += (event for event in _on(topics, listed) if first <= event.position <= last)
            first = listed[-1].position + 1
        return self._notifications(found[:limit])

    def _listed(self, first: int, count: int) -> list[Listed]:
        """By position and not by number of entries, as one entry of an import lists hundreds of events."""
        log, beyond = self.datastore.log, first + count - 1
        # The later entry is read first, so that an append in between cannot leave a gap.
        last, rest = self.datastore.witness.read(
            ("XRANGE", log, beyond, "+", "COUNT", 1), ("XRANGE", log, first, max(beyond - 1, 0))
        )
        return self.datastore.listed_in([*rest, *last])

    def wait_for_notifications(self, gt: int, topics: Sequence[str]) -> tuple[list[Notification], int]:
        """The next ones, if any come soon, and the position that was reached."""
        wait = ("XREAD", "COUNT", PAGE, "BLOCK", BLOCK_MILLISECONDS, "STREAMS", self.datastore.log, gt)
        (news,) = self.datastore.witness.read(wait)
        listed = self.datastore.listed_in(news[0][1] if news else [])
        wanted = [event for event in _on(topics, listed) if event.position > gt]
        return self._notifications(wanted), listed[-1].position if listed else gt

    def _notifications(self, wanted: list[Listed]) -> list[Notification]:
        versions: dict[UUID | str, list[int]] = {}
        for entry in wanted:
            versions.setdefault(entry.stream, []).append(entry.version)
        streams = self.datastore.witness.read(
            *(
                ("ZRANGE", self._streams + str(stream).encode(), min(needed), max(needed), "BYSCORE")
                for stream, needed in versions.items()
            )
        )
        states = {
            (stream, words[0]): words[-1]
            for stream, members in zip(versions, streams, strict=True)
            for words in (member.split(b" ", 4) for member in members)
        }
        # An event that was deleted from its stream has no state, which its reader reports as damage.
        return [
            Notification(stream, version, topic, states.get((stream, b"%d" % version), b""), position)
            for position, stream, version, topic in wanted
        ]

    def max_notification_id(self) -> int | None:
        (newest,) = self.datastore.witness.read(("XREVRANGE", self.datastore.log, "+", "-", "COUNT", 1))
        return self.datastore.listed_in(newest)[-1].position if newest else None

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> "RedisSubscription":
        return RedisSubscription(self, gt, topics)


def _on(topics: Sequence[str], listed: list[Listed]) -> list[Listed]:
    return [event for event in listed if event.topic in topics] if topics else listed


class RedisSubscription(Subscription[RedisApplicationRecorder]):
    def __init__(self, recorder: RedisApplicationRecorder, gt: int | None, topics: Sequence[str]) -> None:
        super().__init__(recorder, gt, topics)
        self._ready: deque[Notification] = deque()

    def __next__(self) -> Notification:
        while not self._has_been_stopped:
            if self._ready:
                return self._ready.popleft()
            news, self._last_notification_id = self._recorder.wait_for_notifications(
                self._last_notification_id or 0, self._topics
            )
            self._ready += news
        raise StopIteration


class RedisTrackingRecorder(TrackingRecorder):
    def __init__(self, datastore: RedisDatastore) -> None:
        self.datastore = datastore

    def insert_tracking(self, tracking: Tracking) -> None:
        self.datastore.append(b"", [], tracking, logged=False)

    def max_tracking_id(self, application_name: str) -> int | None:
        (tracked,) = self.datastore.link.read(("HGET", self.datastore.tracking, application_name))
        return int(tracked.split()[0]) if tracked else None


class RedisProcessRecorder(RedisApplicationRecorder, RedisTrackingRecorder, ProcessRecorder):
    pass
