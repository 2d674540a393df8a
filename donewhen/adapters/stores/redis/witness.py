"""Noticing a rewound log. A failover or a restore can drop the log's end, and reuse its positions."""

from typing import Any, NamedTuple

from donewhen.adapters.stores.redis.link import Command, Link
from donewhen.domain.errors import Rewound


class Sighting(NamedTuple):
    position: int = 0
    append: bytes = b""  # random, so it tells an event from whatever took its position later


class Witness:
    """Remembers the newest event that this process has written or read.

    Every read and append checks that it is still there. Once it is not, they all fail: what the process
    has cached is of another history, and an append on top of that would break a goal's chain for good.
    """

    def __init__(self, link: Link, log: bytes) -> None:
        self._link, self.log = link, log
        self.newest = Sighting()

    def saw(self, position: int, append: bytes) -> None:
        if position > self.newest.position:
            self.newest = Sighting(position, append)

    def read(self, *commands: Command) -> list[Any]:
        seen = self.newest
        *replies, found = self._link.read(*commands, self._look_up(seen))
        if not _matches(found, seen):
            raise self.rewound(seen)
        return replies

    def still_holds(self, seen: Sighting) -> bool:
        return _matches(self._link.read(self._look_up(seen))[0], seen)

    def rewound(self, seen: Sighting) -> Rewound:
        return Rewound(
            f"The log at {self._link.address} was rewound, as a failover or a restored backup can do: "
            f"event {seen.position:,}, which this machine had seen, is gone, and perhaps others before it. "
            "Goals are as they were at an earlier moment, and their files are untouched. "
            "See where they stand: donewhen list"
        )

    def _look_up(self, seen: Sighting) -> Command:
        return "XRANGE", self.log, seen.position, seen.position, "COUNT", 1


def _matches(entries: list[Any], seen: Sighting) -> bool:
    return not seen.position or bool(entries and entries[0][1][1] == seen.append)
