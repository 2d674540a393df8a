"""Snapshots save replaying a long goal. They are disposable: the events still say everything."""

from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from typing import Any

import msgspec
from eventsourcing.persistence import AggregateRecorder, EventStore, StoredEvent

from donewhen.domain.goal import Goal
from donewhen.service.storage.records import HASH_LENGTH, Stream, damaged, link

# Raise the number when `evolve` changes what it makes of old events. Other snapshots are then passed over.
SNAPSHOT_TOPIC = "snapshot.1." + sha256(" ".join(Goal.__struct_fields__).encode()).hexdigest()[:8]


class Snapshots(EventStore[str]):
    def __init__(self, events: EventStore[str], recorder: AggregateRecorder) -> None:
        super().__init__(events.mapper, recorder)
        self._events = events.recorder

    def save(self, stream: Stream) -> None:
        goal_id, version, body = stream.originator_id, stream.originator_version, msgspec.json.encode(stream)
        sealed = link(b"", goal_id, version, body) + body
        self.recorder.insert_events([StoredEvent(goal_id, version, SNAPSHOT_TOPIC, sealed)])

    def get(self, originator_id: str, **selection: Any) -> Iterator[Any]:
        """Passes over one that is damaged, or another release's."""
        for stored in self.recorder.select_events(originator_id, **selection):
            if stored.topic == SNAPSHOT_TOPIC and (stream := _opened(stored)):
                yield self._anchored(stream)

    def _anchored(self, stream: Stream) -> Stream:
        """Without this, a snapshot would hide the loss of the log's end, and appends would leave a gap."""
        goal_id, version = stream.originator_id, stream.originator_version
        anchor = self._events.select_events(goal_id, gt=version - 1, lte=version)
        if not (anchor and anchor[0].state.startswith(stream.hash)):
            raise damaged(goal_id, version, "is missing or altered")
        return stream


def differs_from(stored: StoredEvent, replayed: Stream) -> bool:
    """Another release's snapshot is never used, so it cannot mislead."""
    # Not compared as bytes: each process writes a set in an order of its own.
    return stored.topic == SNAPSHOT_TOPIC and _opened(stored) != replayed


def _opened(stored: StoredEvent) -> Stream | None:
    """None if it is damaged."""
    seal, body = stored.state[:HASH_LENGTH], stored.state[HASH_LENGTH:]
    if seal == link(b"", str(stored.originator_id), stored.originator_version, body):
        with suppress(msgspec.DecodeError, UnicodeError):
            return msgspec.json.decode(body, type=Stream)
    return None
