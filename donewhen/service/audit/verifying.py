"""Verifying a store, or one goal in it. Nothing is written, and nothing cached is trusted."""

from collections.abc import Callable, Iterator
from functools import partial

from eventsourcing.persistence import StoredEvent

from donewhen.domain.errors import Damaged
from donewhen.domain.goal import Goal
from donewhen.domain.values import Value
from donewhen.projections.progress import Progress, unseen
from donewhen.service.audit.census import Extent, take_census
from donewhen.service.audit.inspection import Flaw, inspect, linked
from donewhen.service.storage.log import PAGE, Log, no_such_goal
from donewhen.service.storage.records import Record, SessionPointed, Stream
from donewhen.service.storage.snapshots import differs_from


class Fault(Value, frozen=True):
    """`version` is the stream's first bad event. A fault of the store's log as a whole has no stream."""

    stream: str | None
    version: int | None
    problem: str

    def __str__(self) -> str:
        if self.stream is None:
            return self.problem
        return f"Event {self.version} of {self.stream} {self.problem}."


class Verifier:
    """Each method yields the faults that it finds. The counts are of what proved sound."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.goals = self.events = self.blobs = self.snapshots = self.forgotten = 0
        self.latest: Stream | None = None

    def store(self, progress: Progress = unseen) -> Iterator[Fault]:
        with take_census(self._log, progress) as census, progress("Verifying", census.events) as advance:
            for extents, check in (census.goals(), self._goal), (census.sessions(), self._session):
                for extent in extents:
                    yield from _faults(extent, check)
                    advance(extent.version)
            for gap in census.gaps:
                places = f"{gap[0]:,}" if len(gap) == 1 else f"{gap[0]:,} to {gap[-1]:,}"
                yield Fault(
                    None, None, f"Events were removed from the store: nothing is at position {places}."
                )

    def goal(self, goal_id: str) -> Iterator[Fault]:
        if not self._log.exists(goal_id):
            raise no_such_goal(goal_id)
        return _faults(Extent(goal_id, 0), self._goal)

    def _goal(self, goal_id: str) -> int:
        log = self._log
        taken = log.stored_snapshots(goal_id)  # before the events, so that none can be newer than they are
        snapshots = {snapshot.originator_version: snapshot for snapshot in taken}

        def compare(record: Record, goal: Goal) -> None:
            snapshot = snapshots.pop(goal.version, None)
            if snapshot and differs_from(snapshot, Stream(goal_id, goal.version, record.hash, goal)):
                raise Flaw(goal.version, "has a snapshot that differs from a replay")

        stream, blobs = inspect(stored_events(log, goal_id), partial(log.get_blob, goal_id), compare)
        goal = stream.goal
        if snapshots:
            raise Flaw(goal.version + 1, "is missing, though a snapshot was taken after it")
        if goal.forgotten and log.count_blobs(goal_id):
            raise Flaw(
                goal.version, f"forgets evidence that is still stored. Erase it: donewhen forget {goal_id}"
            )
        if goal.status.is_open and not self._is_held(goal):
            raise Flaw(goal.version, "leaves the goal open, but its session does not point to it")
        self.goals, self.events, self.latest = self.goals + 1, self.events + goal.version, stream
        self.blobs, self.snapshots = self.blobs + blobs, self.snapshots + len(taken)
        self.forgotten += goal.forgotten
        return goal.version

    def _is_held(self, goal: Goal) -> bool:
        """A session points to one goal, so this shows that none has two open ones."""
        try:
            if self._log.pointer(goal.owner.machine, goal.owner.session).goal_id == goal.id:
                return True
        except Damaged:
            return False
        return next(stored_events(self._log, goal.id, goal.version), None) is not None  # it has just moved on

    def _session(self, stream_id: str) -> int:
        version = 0
        for version, record in enumerate(linked(stored_events(self._log, stream_id)), 1):
            if not (isinstance(record.event, SessionPointed) and self._log.exists(record.event.goal)):
                raise Flaw(version, "points to a goal that is missing")
        return version


def _faults(extent: Extent, check: Callable[[str], int]) -> Iterator[Fault]:
    try:
        if (version := check(extent.id)) < extent.version:
            raise Flaw(version + 1, "is missing")
        if extent.disorder:
            raise Flaw(extent.disorder, "is out of place in the store's log")
    except Flaw as flaw:
        yield Fault(extent.id, flaw.version, flaw.problem)
    except Damaged as damage:
        yield Fault(None, None, str(damage))


def stored_events(log: Log, stream_id: str, after: int | None = None) -> Iterator[StoredEvent]:
    while True:
        with log.store.errors():
            page = log.recorder.select_events(stream_id, gt=after, limit=PAGE)
        yield from page
        if len(page) < PAGE:
            return
        after = page[-1].originator_version


def verified(log: Log, goal_id: str) -> Stream:
    """Raises `Damaged`."""
    verifier = Verifier(log)
    for fault in verifier.goal(goal_id):
        raise Damaged(f"The store is damaged. {fault}")
    assert verifier.latest
    return verifier.latest
