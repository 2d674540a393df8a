"""The library's recorders, on Redis."""

from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple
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

from donewhen.adapters.stores.redis.datastore import RedisDatastore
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
                StoredEvent(originator_id, int(version), topic.decode(), state)
                for member in members
                for version, _, _, topic, state in [member.split(b" ", 4)]
            ]
        except ValueError as error:
            raise Damaged(
                f"The store is damaged: {key.decode()} has a member that is no event. It was left as it is."
            ) from error


class _Entry(NamedTuple):
    """The log names each event, and leaves its state in its stream."""

    position: int
    append: bytes
    stream: UUID | str
    version: int
    topic: str


def _entry(entry_id: bytes, fields: list[bytes]) -> _Entry:
    version, topic, id_type, stream = fields[3].decode().split(" ", 3)
    position = int(entry_id.partition(b"-")[0])
    return _Entry(position, fields[1], UUID(stream) if id_type == "uuid" else stream, int(version), topic)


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
        first, count = (start or 0) + (not inclusive_of_start), PAGE if topics else limit
        found: list[Notification] = []
        while len(found) < limit:
            span = ("XRANGE", self.datastore.log, first, "+" if stop is None else stop, "COUNT", count)
            entries = [_entry(*entry) for entry in self.datastore.witness.read(span)[0]]
            found += self._notifications(entries, topics)
            if len(entries) < count:
                break
            first = entries[-1].position + 1
        return found[:limit]

    def wait_for_notifications(self, gt: int, topics: Sequence[str]) -> tuple[list[Notification], int]:
        """The next ones, if any come soon, and the position that was reached."""
        wait = ("XREAD", "COUNT", PAGE, "BLOCK", BLOCK_MILLISECONDS, "STREAMS", self.datastore.log, gt)
        (news,) = self.datastore.witness.read(wait)
        entries = [_entry(*entry) for entry in news[0][1]] if news else []
        return self._notifications(entries, topics), entries[-1].position if entries else gt

    def _notifications(self, entries: list[_Entry], topics: Sequence[str]) -> list[Notification]:
        if not entries:
            return []
        self.datastore.witness.saw(*entries[-1][:2])
        wanted = [entry for entry in entries if not topics or entry.topic in topics]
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
            for position, _, stream, version, topic in wanted
        ]

    def max_notification_id(self) -> int | None:
        return self.datastore.witness.read(("XLEN", self.datastore.log))[0] or None

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> "RedisSubscription":
        return RedisSubscription(self, gt, topics)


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
