"""Events as they are stored: a hash that covers the event before, then the event as JSON."""

from collections.abc import Iterable
from functools import reduce
from hashlib import sha256
from operator import or_
from typing import Any, NamedTuple

import msgspec
from eventsourcing.persistence import JSONTranscoder, Mapper, StoredEvent

from donewhen.domain.errors import Damaged
from donewhen.domain.events import Event, name_of
from donewhen.domain.evolve import evolve, replay
from donewhen.domain.goal import Goal
from donewhen.domain.values import Value

HASH_LENGTH = 64
SESSION_PREFIX = "session:"


class SessionPointed(Event, frozen=True, tag="session_pointed"):
    """The only event in a session's own stream, or in an idempotency key's, which uses all the fields."""

    goal: str
    request: str = ""  # a digest
    fence: int = 0


class Record(Value, frozen=True):
    originator_id: str
    originator_version: int
    event: Event
    state: bytes

    @property
    def hash(self) -> bytes:
        return self.state[:HASH_LENGTH]


class Stream(Value, frozen=True):
    """A goal and the hash of its newest event. This is also what a snapshot holds."""

    originator_id: str
    originator_version: int
    hash: bytes
    goal: Goal


class Change(NamedTuple):
    """Records to append, and the stream as they leave it."""

    records: list[Record]
    stream: Stream


class Pointer(NamedTuple):
    """A session's own stream. It moves in the same append as its goal: one open goal, even in a race."""

    machine: str
    session: str
    newest: Record | None = None

    @property
    def goal_id(self) -> str | None:
        event = self.newest.event if self.newest else None
        return event.goal if isinstance(event, SessionPointed) else None

    def moved(self, event: Event) -> list[Record]:
        version, head = (self.newest.originator_version, self.newest.hash) if self.newest else (0, b"")
        return chain(session_stream(self.machine, self.session), version, head, [event])


def session_stream(machine: str, session: str) -> str:
    return f"{SESSION_PREFIX}{machine}:{session}"


_encode = msgspec.json.Encoder().encode
_decode_event = msgspec.json.Decoder(reduce(or_, Event.__subclasses__())).decode


def link(previous: bytes, stream_id: str, version: int, body: bytes) -> bytes:
    return sha256(b"%s %s %d %s" % (previous, stream_id.encode(), version, body)).hexdigest().encode()


def chain(stream_id: str, version: int, previous: bytes, events: list[Event]) -> list[Record]:
    """The records that put these events after the given version."""
    records = []
    for number, event in enumerate(events, version + 1):
        body = _encode(event)
        previous = link(previous, stream_id, number, body)
        records.append(Record(stream_id, number, event, previous + body))
    return records


def require_linked(previous: bytes, record: Record) -> bytes:
    """The record's hash, once it is shown to follow `previous`."""
    expected = link(previous, record.originator_id, record.originator_version, record.state[HASH_LENGTH:])
    if not record.state.startswith(expected):
        raise damaged(record.originator_id, record.originator_version, "does not match its hash")
    return expected


def fold(stream: Stream | None, records: Iterable[Record | Stream]) -> Stream | None:
    """Replay, checking each link of the hash chain on the way. A snapshot may come first."""
    last: Record | Stream | None = stream
    goal, head = (stream.goal, stream.hash) if stream else (None, b"")
    for last in records:
        if isinstance(last, Stream):
            goal, head = last.goal, last.hash
        else:
            head = require_linked(head, last)
            goal = evolve(goal, last.event)
    return Stream(last.originator_id, last.originator_version, head, goal) if last and goal else None


def begin(goal_id: str, events: list[Event]) -> Change:
    records = chain(goal_id, 0, b"", events)
    return Change(records, Stream(goal_id, len(records), records[-1].hash, replay(events)))


def extend(stream: Stream, events: list[Event]) -> Change:
    records = chain(stream.originator_id, stream.originator_version, stream.hash, events)
    last = records[-1] if records else stream
    goal = replay(events, stream.goal)
    return Change(records, Stream(last.originator_id, last.originator_version, last.hash, goal))


def damaged(stream_id: object, version: int, how: str) -> Damaged:
    return Damaged(
        f"The store is damaged: event {version} of {stream_id} {how}. "
        "It was left as it is. Restore it from a backup."
    )


class EventMapper(Mapper[str]):
    def __init__(self) -> None:
        super().__init__(JSONTranscoder())

    def to_stored_event(self, domain_event: Any) -> StoredEvent:
        record: Record = domain_event
        return StoredEvent(
            record.originator_id, record.originator_version, name_of(record.event), record.state
        )

    def to_domain_event(self, stored_event: StoredEvent) -> Record:
        stream_id, version = stored_event.originator_id, stored_event.originator_version
        state = stored_event.state
        try:
            return Record(str(stream_id), version, _decode_event(state[HASH_LENGTH:]), state)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise damaged(stream_id, version, f"cannot be read ({error})") from error
