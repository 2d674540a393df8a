"""The one write that all recorders share. `append.lua` describes what it stores."""

import os
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple
from uuid import UUID

import msgspec
from eventsourcing.persistence import DataError, IntegrityError, StoredEvent, Tracking

from donewhen.adapters.stores.redis.link import Link, Script
from donewhen.adapters.stores.redis.witness import Witness

_APPEND = Script("append.lua")
_encode = msgspec.json.Encoder().encode
_decode = msgspec.json.Decoder(list[tuple[str, bool, int, str]]).decode


class Listed(NamedTuple):
    """The log names each event, and leaves its state in its stream."""

    position: int
    stream: UUID | str
    version: int
    topic: str


class RedisDatastore:
    """One application's keys in a namespace. Its recorders share them."""

    def __init__(self, link: Link, application: str = "", before_append: Callable[[], None] = lambda: None):
        self.link, self._before_append = link, before_append
        self.prefix = link.address.key(f"{application.lower()}:" if application else "")
        self.log, self.tracking = self.prefix + b"log", self.prefix + b"tracking"
        self.witness = Witness(link, self.log)

    def append(
        self, streams: bytes, events: Sequence[StoredEvent], tracking: Tracking | None, logged: bool
    ) -> range:
        """Returns the events' positions in the log."""
        append, seen = os.urandom(8).hex().encode(), self.witness.newest
        keys, bodies, listed = [self.log, self.tracking], [], {}
        for event in events:
            stream, version, topic = event.originator_id, event.originator_version, event.topic
            if " " in topic:
                raise DataError(f"A topic cannot have a space: {topic!r}")
            keys.append(streams + str(stream).encode())
            bodies += [b"%d" % version, b"%s %s" % (topic.encode(), event.state)]
            listed[stream, version] = stream, isinstance(stream, UUID), version, topic
        if len(listed) < len(events):
            raise IntegrityError("Two of the events have the same version.")
        entry = _encode([*listed.values()]) if logged and events else b""
        tracked = (tracking.application_name, tracking.notification_id) if tracking else ()
        self._before_append()
        last = self.link.run(_APPEND, keys, (append, entry, *seen, *bodies, *tracked))
        if last == b"conflict":
            raise IntegrityError("Another writer came first.")
        if last == b"rewound":
            raise self.witness.rewound(seen)
        self.witness.saw(last, append)
        return range(last - len(events) + 1, last + 1)

    def listed_in(self, entries: list[Any]) -> list[Listed]:
        """The events in entries that were read from the log."""
        listed = []
        for entry_id, (_, append, _, entry) in entries:
            last, events = int(entry_id.partition(b"-")[0]), _decode(entry)
            self.witness.saw(last, append)
            listed += [
                Listed(position, UUID(stream) if is_uuid else stream, version, topic)
                for position, (stream, is_uuid, version, topic) in enumerate(events, last - len(events) + 1)
            ]
        return listed
