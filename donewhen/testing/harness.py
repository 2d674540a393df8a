"""What the stateful machine can be aimed at, and the harness that aims it at any store."""

from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn, Protocol

from donewhen.adapters.stores.memory import open_memory
from donewhen.domain import commands as c
from donewhen.domain.events import Event
from donewhen.domain.goal import Goal, Status
from donewhen.service.finding import Finder
from donewhen.service.goals import Goals
from donewhen.service.ports import Clock
from donewhen.service.storage.log import Log
from donewhen.service.storage.store import Lease, Store


class Harness(Protocol):
    """Something that keeps goals. It starts empty, and takes its time from the clock that it was given."""

    def send(self, goal_id: str, command: c.Command) -> None:
        """Any command but fork and crash; a set names the new goal. Raises `Refused`."""

    def fork(self, goal_id: str, command: c.Fork, version: int) -> None: ...

    def kill_driver(self, goal_id: str) -> None:
        """The driver of this Active goal dies without a word."""

    def restart(self) -> None:
        """Forget whatever is cached. Drivers live on."""

    def goal(self, goal_id: str) -> Goal:
        """The goal as a person who looks at it now would see it."""

    def history(self, goal_id: str, after: int) -> Sequence[Event]:
        """The events after that version."""

    def listed(self, status: Status) -> Sequence[str]:
        """The ids of the goals in that state."""

    def close(self) -> None: ...


class StoreHarness:
    """The real service on a store. Drivers and people each have their own, as separate processes would."""

    def __init__(self, clock: Clock, open_store: Callable[[Path], Store] | None = None) -> None:
        """`open_store` is given an empty scratch folder. Without it, the store is in memory."""
        self._clock, self._scratch = clock, TemporaryDirectory(prefix="donewhen-")
        self._folder = Path(self._scratch.name)
        self._store = open_store(self._folder) if open_store else open_memory(clock)
        self._leases: dict[str, Lease] = {}
        self.restart()

    def restart(self) -> None:
        self._drivers, self._people = (Goals(Log(self._store), self._clock) for _ in range(2))

    def send(self, goal_id: str, command: c.Command) -> None:
        if isinstance(command, c.Report | c.Halt):
            goal = self._drivers.send(goal_id, command)
        elif isinstance(command, c.Take):
            goal = self._people.take(goal_id, command)
        elif isinstance(command, c.Resume) and goal_id not in self._leases:
            goal, self._leases[goal_id] = self._people.resume(goal_id, command, _nobody_holds_it)
        else:
            goal = self._as_its_next_driver(goal_id, command)
        if goal.status is not Status.ACTIVE:
            self.kill_driver(goal_id)

    def _as_its_next_driver(self, goal_id: str, command: c.Command) -> Goal:
        if goal_id not in self._leases and isinstance(command, c.Set | c.Prompt):
            self._leases[goal_id] = self._people.lease(goal_id) or _nobody_holds_it()
        return (
            self._people.set(command) if isinstance(command, c.Set) else self._people.send(goal_id, command)
        )

    def fork(self, goal_id: str, command: c.Fork, version: int) -> None:
        self._people.fork(goal_id, command, version)

    def kill_driver(self, goal_id: str) -> None:
        if lease := self._leases.pop(goal_id, None):
            lease.release()

    def goal(self, goal_id: str) -> Goal:
        return self._people.look(goal_id)

    def history(self, goal_id: str, after: int) -> list[Event]:
        return [record.event for record in self._people.log.records(goal_id, after)]

    def listed(self, status: Status) -> list[str]:
        return Finder(self._people, self._folder / "views.db").find(states=[status])

    def close(self) -> None:
        for goal_id in list(self._leases):
            self.kill_driver(goal_id)
        self._store.close()
        self._scratch.cleanup()


def _nobody_holds_it() -> NoReturn:
    raise AssertionError("The store says that a lease is held, though its holder has released it.")
