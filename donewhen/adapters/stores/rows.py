"""An event as a store reads it."""

from collections.abc import Callable
from operator import attrgetter
from typing import cast
from uuid import UUID

from eventsourcing.persistence import StoredEvent
from msgspec import Struct

_fields = attrgetter("originator_id", "originator_version", "topic", "state")


class _Row(Struct, gc=False, eq=False):
    originator_id: UUID | str
    originator_version: int
    topic: str
    state: bytes

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Row | StoredEvent) and _fields(self) == _fields(other)


# Stands in for `StoredEvent`, a frozen dataclass, which takes as long to build as to read.
stored_event = cast("Callable[[UUID | str, int, str, bytes], StoredEvent]", _Row)
