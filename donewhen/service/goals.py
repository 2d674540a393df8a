"""The service that every surface shares: load a goal, decide, append."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain.decide import decide
from donewhen.domain.draft import stamp
from donewhen.domain.errors import Refused, StoreError
from donewhen.domain.events import Forked
from donewhen.domain.goal import Goal, Status, next_step
from donewhen.domain.steps import Step
from donewhen.service.ports import PULSE_SECONDS, Clock
from donewhen.service.storage.log import Log
from donewhen.service.storage.records import Change, Pointer, Record, SessionPointed, Stream, begin, extend
from donewhen.service.storage.store import Lease

ID_LENGTH = 16
C = TypeVar("C", bound=c.Command)


def new_goal_id() -> str:
    return os.urandom(ID_LENGTH // 2).hex()


class Goals:
    def __init__(self, log: Log, clock: Clock) -> None:
        self.log = log
        self.clock = clock

    def get(self, goal_id: str) -> Goal:
        return self.log.load(goal_id).goal

    def at(self, goal_id: str, version: int) -> Goal:
        """With today's id, which a fork's first versions lack, and forgotten if it is so today."""
        newest = self.get(goal_id)
        if not 1 <= version <= newest.version:
            raise Refused(f"Goal {newest.short_id} has versions 1 to {newest.version}, and no {version}.")
        return replace(self.log.load_at(goal_id, version).goal, id=goal_id, forgotten=newest.forgotten)

    def look(self, goal_id: str) -> Goal:
        """The goal as it truly is: one whose driver has died is first recorded as Paused."""
        goal = self.get(goal_id)
        if goal.status is not Status.ACTIVE:
            return goal
        with self.log.store.errors():
            last_alive = self.log.store.leases.lapsed_at(goal_id)
        if last_alive is None:
            return goal
        return self.send(goal_id, c.Crash(goal.fence, last_alive, actor=c.SYSTEM))

    def of_session(self, machine: str, session: str) -> Goal | None:
        """The session's latest goal, unless another session has taken it."""
        held = self._held(self.log.pointer(machine, session))
        return held.goal if held else None

    def _held(self, pointer: Pointer) -> Stream | None:
        if pointer.goal_id is None:
            return None
        self.look(pointer.goal_id)
        stream = self.log.load(pointer.goal_id)
        owner = stream.goal.owner
        return stream if (owner.machine, owner.session) == (pointer.machine, pointer.session) else None

    def advance(self, goal_id: str, fence: int, step_id: int, result: c.Report) -> Step:
        """Report a step and get the next one. Reporting it again changes nothing."""
        return next_step(self.send(goal_id, replace(result, fence=fence, step_id=step_id)), fence)

    def send(self, goal_id: str, command: c.Command) -> Goal:
        """Any command but set, take and fork, which also move a session's pointer."""
        # A remembered goal saves a read. Only an append proves that it was current.
        stream, current = self.log.remembered(goal_id), False
        while True:
            if stream is not None:
                try:
                    events = decide(stream.goal, self._timed(command))
                except Refused:
                    if current:
                        raise
                    events = []
                if events:
                    change = extend(stream, events)
                    if self._append([change]):
                        return change.stream.goal
                elif current:
                    return stream.goal
            stream, current = self.log.load(goal_id), True

    def set(self, command: c.Set) -> Goal:
        """The session's open goal, if it has one, is cleared in the same append. Hold the lease first."""

        def change(held: Stream | None) -> list[Change]:
            self._require_unused(command.id)
            timed = self._timed(command)
            begun = begin(command.id, decide(None, timed))
            return [extend(held, decide(held.goal, timed)), begun] if held else [begun]

        return self._append_with_pointer(command, change)

    def take(self, goal_id: str, command: c.Take) -> Goal:
        self.look(goal_id)

        def change(held: Stream | None) -> list[Change]:
            stream = self.log.load(goal_id)
            events = decide(stream.goal, self._timed(command))
            if held and held.goal.id != goal_id:
                _require_closed(held.goal)
            return [extend(stream, events)]

        return self._append_with_pointer(command, change)

    def fork(self, goal_id: str, command: c.Fork, version: int | None = None) -> Goal:
        """The child's stream starts with a copy of the parent's, so it stands alone from then on."""
        from donewhen.projections.evidence.digests import blobs_of

        parent = self.look(goal_id) if version is None else self.at(goal_id, version)
        (forked,) = decide(parent, self._timed(command))
        assert isinstance(forked, Forked)
        inherited = [record.event for record in islice(self.log.records(goal_id), forked.parent.version)]

        def change(held: Stream | None) -> list[Change]:
            self._require_unused(command.id)
            if held:
                _require_closed(held.goal)
            self.log.copy_blobs(goal_id, command.id, blobs_of(inherited))
            return [begin(command.id, [*inherited, forked])]

        return self._append_with_pointer(command, change)

    def _require_unused(self, goal_id: str) -> None:
        if self.log.exists(goal_id):
            raise id_in_use(goal_id)

    def _append_with_pointer(
        self, command: c.Set | c.Take | c.Fork, change: Callable[[Stream | None], list[Change]]
    ) -> Goal:
        """Append the changes, and point the owner's session at the goal that the last one is about."""
        while True:
            pointer = self.log.pointer(command.owner.machine, command.owner.session)
            changes = change(self._held(pointer))
            goal = changes[-1].stream.goal
            if not changes[-1].records:
                return goal
            pointed = stamp(SessionPointed(goal.id), self._timed(command))
            if self._append(changes, also=pointer.moved(pointed)):
                return goal

    def lease(self, goal_id: str) -> Lease | None:
        with self.log.store.errors():
            return self.log.store.leases.acquire(goal_id)

    def has_driver(self, goal_id: str) -> bool:
        with self.log.store.errors():
            return self.log.store.leases.lapsed_at(goal_id) is None

    def release(self, lease: Lease) -> None:
        """A lease that cannot be given back lapses by itself, so that is no reason to fail a run."""
        with suppress(StoreError), self.log.store.errors():
            lease.release()

    def resume(
        self,
        goal_id: str,
        command: c.Resume | c.Prompt,
        on_wait: Callable[[], None],
        prepare: Callable[[Goal], str] = lambda goal: "",
    ) -> tuple[Goal, Lease]:
        """Become the goal's driver. A driver that is still finishing its turn is waited for.

        `prepare` runs under the lease, before the goal is Active. It may refuse, and returns the `arrival`.
        """
        fence = self.get(goal_id).fence
        self.log.verify(goal_id)  # the driver would find the damage too, but only after spending a turn
        while True:
            goal = self.look(goal_id)
            decide(goal, self._timed(command))  # a refusal should not have to wait for the lease
            require_undriven(goal, fence)
            if lease := self.lease(goal_id):
                break
            on_wait()
            self.clock.sleep(PULSE_SECONDS)
        try:
            require_undriven(goal := self.get(goal_id), fence)
            return self.send(goal_id, replace(command, arrival=prepare(goal))), lease
        except BaseException:
            self.release(lease)
            raise

    def _append(self, changes: list[Change], also: Sequence[Record] = ()) -> bool:
        return self.log.append(changes, also)

    def _timed(self, command: C) -> C:
        return replace(command, time=self.clock.now())


def id_in_use(goal_id: str) -> Refused:
    return Refused(f"There is already a goal {goal_id}. A new goal needs a new id.")


def require_undriven(goal: Goal, fence: int) -> None:
    if goal.status is Status.ACTIVE:
        raise Refused(
            f"Goal {goal.short_id} is already Active under another driver. "
            f"Watch it: donewhen log {goal.short_id} --follow"
        )
    if goal.fence != fence:
        raise Refused(f"Someone else has just resumed or taken goal {goal.short_id}.")


def _require_closed(held: Goal) -> None:
    if held.status.is_open:
        raise Refused(
            f"This session already has an open goal, {held.short_id}. "
            f"Clear it first: donewhen clear {held.short_id}"
        )
