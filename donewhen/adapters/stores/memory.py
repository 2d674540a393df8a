"""A store that lasts as long as the process, for tests and for scoring a judge."""

from math import inf
from threading import Lock

from eventsourcing.popo import POPOAggregateRecorder, POPOApplicationRecorder

from donewhen.service.ports import Clock
from donewhen.service.storage.store import Recorders, Store


def open_memory(clock: Clock) -> Store:
    recorders = Recorders(POPOApplicationRecorder(), POPOAggregateRecorder())
    return Store("memory", recorders, MemoryBlobs(), MemoryLeases(clock))


class MemoryBlobs:
    def __init__(self) -> None:
        self._goals: dict[str, dict[str, bytes]] = {}

    def put(self, goal_id: str, digest: str, data: bytes) -> None:
        self._goals.setdefault(goal_id, {})[digest] = data

    def get(self, goal_id: str, digest: str) -> bytes | None:
        return self._goals.get(goal_id, {}).get(digest)

    def count(self, goal_id: str) -> int:
        return len(self._goals.get(goal_id, ()))

    def erase(self, goal_id: str) -> None:
        self._goals.pop(goal_id, None)


class MemoryLease:
    def __init__(self, clock: Clock, holder: str | None = None, seconds: float = inf) -> None:
        self._clock, self.holder, self.seconds = clock, holder, seconds
        self._released, self.last_alive = False, clock.now()

    @property
    def held(self) -> bool:
        return not self._released and self._clock.now() < self.last_alive + self.seconds

    def renew(self) -> bool:
        if self.held:
            self.last_alive = self._clock.now()
        return self.held

    def release(self) -> None:
        self._released = True


class MemoryLeases:
    def __init__(self, clock: Clock) -> None:
        self._clock, self._lock = clock, Lock()
        self._latest: dict[str, MemoryLease] = {}

    def acquire(self, goal_id: str) -> MemoryLease | None:
        with self._lock:
            if self.lapsed_at(goal_id) is None:
                return None
            lease = self._latest[goal_id] = MemoryLease(self._clock)
            return lease

    def lapsed_at(self, goal_id: str) -> float | None:
        lease = self._latest.get(goal_id)
        if lease is None:
            return 0.0
        return None if lease.held else lease.last_alive

    def lend(self, name: str, holder: str, seconds: float) -> bool:
        with self._lock:
            if self.lapsed_at(name) is not None:
                self._latest[name] = MemoryLease(self._clock, holder, seconds)
            return self.extend_loan(name, holder, seconds)

    def extend_loan(self, name: str, holder: str, seconds: float) -> bool:
        lease = self._latest.get(name)
        if not (lease and lease.holder == holder and lease.renew()):
            return False
        lease.seconds = seconds
        return True

    def end_loan(self, name: str, holder: str) -> None:
        if (lease := self._latest.get(name)) and lease.holder == holder:
            lease.release()
