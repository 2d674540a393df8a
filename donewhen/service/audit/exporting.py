"""Goals as JSON lines. The same histories give the same bytes, whichever store they are in."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import NamedTuple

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

MOST_BYTES_IN_MEMORY = 1024 * 1024

Write = Callable[[bytes], object]


class Exported(NamedTuple):
    totals: End
    left_out: dict[str, str]  # how each of these goals is damaged


def export_store(log: Log, write: Write, progress: Progress = unseen) -> Exported:
    """Every goal that can be read, as it was when the export began. It only reads."""
    with take_census(log, progress) as census, progress("Exporting", census.events) as advance:
        return _export(log, census.goals(), write, advance)


def export_goals(goals: Goals, goal_ids: Iterable[str], write: Write) -> Exported:
    extents = [Extent(goal_id, _settled_version(goals, goal_id)) for goal_id in sorted(set(goal_ids))]
    return _export(goals.log, extents, write, lambda events: None)


def _settled_version(goals: Goals, goal_id: str) -> int:
    """A driver's death here is recorded first, or each side would record it, and they would diverge."""
    goal = goals.get(goal_id)
    with goals.log.store.errors():
        died_here = goal.status is Status.ACTIVE and goals.log.store.leases.lapsed_at(goal_id)
    return (goals.look(goal_id) if died_here else goal).version


def _export(log: Log, extents: Iterable[Extent], write: Write, advance: Advance) -> Exported:
    totals, left_out = End(0, 0, 0), {}
    write(json_line(Header(FORMAT)) + b"\n")
    for extent in extents:
        try:
            totals.blobs += _write_whole(_lines(log, extent), write)
            totals.goals += 1
            totals.events += extent.version
        except Damaged as damage:
            left_out[extent.id] = str(damage)
        advance(extent.version)
    write(json_line(totals) + b"\n")
    return Exported(totals, left_out)


def _write_whole(lines: Iterable[EventLine | BlobLine], write: Write) -> int:
    """All or none, as an import refuses a file with half a goal in it. Returns the number of blobs."""
    blobs = 0
    with SpooledTemporaryFile(MOST_BYTES_IN_MEMORY) as draft:
        for line in lines:
            draft.write(json_line(line) + b"\n")
            blobs += isinstance(line, BlobLine)
        draft.seek(0)
        for encoded in draft:
            write(encoded)
    return blobs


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
