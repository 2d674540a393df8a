"""A store that lasts as long as the process, for tests."""

from threading import Lock

from eventsourcing.popo import POPOAggregateRecorder, POPOApplicationRecorder

from donewhen.adapters.stores.factory import Recorders
from donewhen.service.ports import Clock
from donewhen.service.store import Store


def open_memory(clock: Clock) -> Store:
    recorders = Recorders(POPOApplicationRecorder(), POPOAggregateRecorder())
    return Store("memory", recorders, MemoryBlobs(), MemoryLeases(clock))


class MemoryBlobs(dict[str, bytes]):
    def put(self, digest: str, data: bytes) -> None:
        self[digest] = data

    def close(self) -> None:
        pass


class MemoryLease:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self.held, self.last_alive = True, clock.now()

    def renew(self) -> bool:
        if self.held:
            self.last_alive = self._clock.now()
        return self.held

    def release(self) -> None:
        self.held = False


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
