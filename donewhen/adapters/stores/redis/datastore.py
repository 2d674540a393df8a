"""The one write that all recorders share. `append.lua` describes what it stores."""

import os
from collections.abc import Callable, Sequence
from uuid import UUID

from eventsourcing.persistence import DataError, IntegrityError, StoredEvent, Tracking

from donewhen.adapters.stores.redis.link import Link, Script, Word
from donewhen.adapters.stores.redis.witness import Witness

_APPEND = Script("append.lua")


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
        keys = [self.log, self.tracking]
        words: list[Word] = [append, *seen]
        words += (tracking.application_name, tracking.notification_id) if tracking else ("", "")
        for event in events:
            stream, version, topic = event.originator_id, event.originator_version, event.topic
            if " " in topic:
                raise DataError(f"A topic cannot have a space: {topic!r}")
            entry = f"{version} {topic} {'uuid' if isinstance(stream, UUID) else 'str'} {stream}"
            keys.append(streams + str(stream).encode())
            words += version, b"%s %s" % (topic.encode(), event.state), entry if logged else ""
        if len(set(zip(keys[2:], words[5::3], strict=True))) < len(events):
            raise IntegrityError("Two of the events have the same version.")
        self._before_append()
        first = self.link.run(_APPEND, keys, words)
        if first == b"conflict":
            raise IntegrityError("Another writer came first.")
        if first == b"rewound":
            raise self.witness.rewound(seen)
        if logged and events:
            self.witness.saw(first + len(events) - 1, append)
        return range(first, first + len(events))
