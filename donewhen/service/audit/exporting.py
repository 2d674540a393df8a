"""Goals as JSON lines. The same histories give the same bytes, whichever store they are in."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from donewhen.domain.errors import Damaged
from donewhen.domain.events import name_of
from donewhen.domain.goal import Status
from donewhen.projections.evidence.digests import blob_digests
from donewhen.projections.inert import json_line
from donewhen.projections.progress import Advance, Progress, unseen
from donewhen.service.audit.census import Extent, take_census
from donewhen.service.audit.export_format import FORMAT, BlobLine, End, EventLine, Header
from donewhen.service.goals import Goals
from donewhen.service.storage.log import Log
from donewhen.service.storage.records import HASH_LENGTH

Write = Callable[[bytes], object]


def export_store(log: Log, write: Write, progress: Progress = unseen) -> End:
    """Every goal as it was when the export began. It only reads."""
    with take_census(log, progress) as census, progress("Exporting", census.events) as advance:
        return _export(log, census.goals(), write, advance)


def export_goals(goals: Goals, goal_ids: Iterable[str], write: Write) -> End:
    extents = [Extent(goal_id, _settled_version(goals, goal_id)) for goal_id in sorted(set(goal_ids))]
    return _export(goals.log, extents, write, lambda events: None)


def _settled_version(goals: Goals, goal_id: str) -> int:
    """A driver's death here is recorded first, or each side would record it, and they would diverge."""
    goal = goals.get(goal_id)
    with goals.log.store.errors():
        died_here = goal.status is Status.ACTIVE and goals.log.store.leases.lapsed_at(goal_id)
    return (goals.look(goal_id) if died_here else goal).version


def _export(log: Log, extents: Iterable[Extent], write: Write, advance: Advance) -> End:
    end = End(0, 0, 0)
    write(json_line(Header(FORMAT)) + b"\n")
    for extent in extents:
        for line in _lines(log, extent):
            write(json_line(line) + b"\n")
            end.blobs += isinstance(line, BlobLine)
        end.goals += 1
        end.events += extent.version
        advance(extent.version)
    write(json_line(end) + b"\n")
    return end


def _lines(log: Log, extent: Extent) -> Iterator[EventLine | BlobLine]:
    goal_id, version = extent.id, 0
    with_blobs, written = not log.load_at(goal_id, extent.version).goal.forgotten, set()
    for record in islice(log.records(goal_id), extent.version):
        for digest in blob_digests(record.event) if with_blobs else ():
            if digest not in written:
                written.add(digest)
                yield BlobLine.of(goal_id, digest, log.get_blob(goal_id, digest))
        version, body = record.originator_version, record.state[HASH_LENGTH:].decode()
        yield EventLine(goal_id, version, name_of(record.event), record.hash.decode(), body)
    if version < extent.version:
        raise Damaged(f"The store is damaged: event {version + 1} of {goal_id} is missing.")
