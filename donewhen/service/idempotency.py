"""A command that may be sent twice, or only for one version, and still takes effect at most once.

Its key is a small stream that points to the goal, as a session's does. It is written in the command's own
append, so no crash can leave one without the other.
"""

from collections.abc import Callable, Sequence
from hashlib import sha256

from donewhen.domain.commands import SYSTEM
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.service.goals import Goals
from donewhen.service.storage.records import Change, Pointer, Record, SessionPointed

_KEYS = "request"  # in the place of a machine's name


class KeyReused(Refused):
    pass


class Outdated(Refused):
    pass


class Once(Goals):
    """For one request, whose content is `request`. `version` is the one that the goal must still have."""

    def __init__(self, goals: Goals, key: str | None, request: bytes, version: int | None) -> None:
        super().__init__(goals.log, goals.clock)
        self._key = key and sha256(key.encode()).hexdigest()[:32]
        self._request, self._version = sha256(request).hexdigest()[:32], version
        self.took_effect = False

    def do(self, action: Callable[[], Goal]) -> tuple[Goal, int]:
        """The goal as it is now, and its fencing number as this request first left it."""
        if not (earlier := self._earlier()):
            try:
                goal = action()
            except Refused:  # perhaps only because this request's twin has just been carried out
                if not (earlier := self._earlier()):
                    raise
            else:
                return goal, goal.fence
        return self.look(earlier.goal), earlier.fence

    def require_version(self, version: int) -> None:
        if self._version not in (None, version):
            raise Outdated(f"The goal is at version {version}, not {self._version}. Read it again first.")

    def _earlier(self) -> SessionPointed | None:
        record = self.log.pointer(_KEYS, self._key).newest if self._key else None
        if record is None:
            return None
        assert isinstance(record.event, SessionPointed)
        if record.event.request != self._request:
            raise KeyReused("This idempotency key was used for another request. Give each request its own.")
        return record.event

    def _append(self, changes: list[Change], also: Sequence[Record] = ()) -> bool:
        records, stream = changes[-1]
        if records[-1].event.actor == str(SYSTEM):  # a crash, noticed on the way
            return super()._append(changes, also)
        if self._earlier():
            raise Refused("This request has been carried out already.")
        if before := stream.originator_version - len(records):
            self.require_version(before)
        if self._key:
            kept = SessionPointed(stream.goal.id, self._request, stream.goal.fence, time=self.clock.now())
            also = [*also, *Pointer(_KEYS, self._key).moved(kept)]
        self.took_effect = super()._append(changes, also)
        return self.took_effect
