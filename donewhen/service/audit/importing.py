"""Adding an export to a store. A history only ever grows, so doing it twice changes nothing."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from donewhen.domain import commands as c
from donewhen.domain.errors import Refused, StoreError
from donewhen.domain.goal import Status
from donewhen.projections.evidence.digests import blob_digests
from donewhen.projections.progress import Progress, unseen
from donewhen.service.audit.export_format import unusable
from donewhen.service.audit.inspection import linked
from donewhen.service.audit.staging import Staged, StagedGoal, stage
from donewhen.service.goals import Goals
from donewhen.service.storage.records import Change, Pointer, Record, SessionPointed, Stream, fold

EVENTS_PER_APPEND = 500  # or more: a goal is never split, or a reader could act on half of it


@dataclass
class Imported:
    new: int = 0
    extended: int = 0
    unchanged: int = 0
    events: int = 0
    were_active: list[str] = field(default_factory=list)  # they have no driver here
    forgotten_elsewhere: list[str] = field(default_factory=list)  # their evidence is still here


def import_goals(
    goals: Goals, source: io.BufferedReader, actor: c.Actor, progress: Progress = unseen
) -> Imported:
    if actor.role == "agent":
        raise Refused("An agent may not import goals: an import can add to its own goal's history.")
    with stage(source, progress) as staged:
        importer = _Importer(goals, staged, actor)
        with progress("Comparing", staged.totals.events) as advance:
            for incoming in staged.goals():
                importer.require_room_for(incoming)
                advance(incoming.version)
        with progress("Importing", staged.totals.events) as advance:
            for incoming in staged.goals():
                importer.add(incoming)
                advance(incoming.version)
            importer.flush()
        return importer.imported


class _Pending(NamedTuple):
    changes: list[Change]
    pointers: dict[tuple[str, str], Pointer]
    pointings: list[Record]


class _Importer:
    def __init__(self, goals: Goals, staged: Staged, actor: c.Actor) -> None:
        self._goals, self._log, self._staged, self._actor = goals, goals.log, staged, actor
        self._pending, self._pending_events = _Pending([], {}, []), 0
        self.imported = Imported()

    def require_room_for(self, incoming: StagedGoal) -> None:
        here = self._common_ground(incoming)
        if here and here.originator_version >= incoming.version:
            return
        if here and self._goals.has_driver(incoming.id):
            raise unusable(f"Goal {incoming.id} is being driven here. Pause it first.")
        if incoming.is_open and (rival := self._rival(incoming, self._pointer(incoming))):
            raise unusable(
                f"Goal {incoming.id} is open, and here its session has another open goal, {rival}. "
                "Clear one of them first."
            )

    def _common_ground(self, incoming: StagedGoal) -> Stream | None:
        """The goal as it is here, if it is. One of the two histories must be the start of the other."""
        if not self._log.exists(incoming.id):
            return None
        here = self._log.load(incoming.id)
        for record in self._log.records(incoming.id):
            version = record.originator_version
            if version <= incoming.version and record.hash != self._staged.hash_at(incoming.id, version):
                raise unusable(
                    f"Goal {incoming.id} has diverged: from version {version} on, the export and this store "
                    "tell different stories. To keep both, fork it at its source, and export the fork."
                )
        return here

    def _pointer(self, incoming: StagedGoal) -> Pointer:
        key = incoming.machine, incoming.session
        return self._pending.pointers.get(key) or self._log.pointer(*key)

    def _rival(self, incoming: StagedGoal, pointer: Pointer) -> str | None:
        """The other goal, if any, that its session will have open once the import is done."""
        other = pointer.goal_id
        if other is None or other == incoming.id:
            return None
        coming = self._staged.goal(other)
        goal = self._goals.get(other) if not coming or self._log.exists(other) else None
        if coming and (goal is None or coming.version > goal.version):
            is_open, session = coming.is_open, (coming.machine, coming.session)
        else:
            assert goal
            is_open, session = goal.status.is_open, (goal.owner.machine, goal.owner.session)
        return other if is_open and session == (incoming.machine, incoming.session) else None

    def add(self, incoming: StagedGoal) -> None:
        here = self._common_ground(incoming)
        records = list(linked(self._staged.events(incoming.id)))
        news = records[here.originator_version if here else 0 :]
        stream = fold(here, news)
        assert stream
        if not stream.goal.forgotten:  # those of old events too, which puts back any that went missing
            for digest in dict.fromkeys(
                digest for record in records for digest in blob_digests(record.event)
            ):
                self._log.put_blob(incoming.id, self._staged.blob(incoming.id, digest))
        self._count(here, stream)
        if news:
            self._pending.changes.append(Change(news, stream))
            self._pending.pointings.extend(self._point_at(incoming))
            self._pending_events += len(news)
        if self._pending_events >= EVENTS_PER_APPEND:
            self.flush()

    def _point_at(self, incoming: StagedGoal) -> Iterator[Record]:
        """Sessions are not exported. Each is pointed at its open goal or, if it has none, its latest."""
        pointer = self._pointer(incoming)
        if self._rival(incoming, pointer):
            if incoming.is_open:
                raise _overtaken()
        elif pointer.goal_id != incoming.id and (incoming.is_open or _is_older(pointer, incoming)):
            event = SessionPointed(incoming.id, time=incoming.updated_at, actor=str(self._actor))
            (record,) = pointer.moved(event)
            self._pending.pointers[incoming.machine, incoming.session] = pointer._replace(newest=record)
            yield record

    def _count(self, here: Stream | None, stream: Stream) -> None:
        imported, goal = self.imported, stream.goal
        added = goal.version - (here.originator_version if here else 0)
        imported.events += added
        imported.new += here is None
        imported.extended += bool(here and added)
        imported.unchanged += not added
        if added and goal.status is Status.ACTIVE:
            imported.were_active.append(goal.id)
        if goal.forgotten and self._log.count_blobs(goal.id):  # a file from elsewhere erases nothing
            imported.forgotten_elsewhere.append(goal.id)

    def flush(self) -> None:
        changes, _, pointings = self._pending
        if changes and not self._log.append(changes, also=pointings):
            raise _overtaken()
        self._pending, self._pending_events = _Pending([], {}, []), 0


def _is_older(pointer: Pointer, incoming: StagedGoal) -> bool:
    return pointer.newest is None or pointer.newest.event.time <= incoming.updated_at


def _overtaken() -> StoreError:
    return StoreError(
        "Another writer changed a goal during the import. Each imported goal is whole. Run it again."
    )
