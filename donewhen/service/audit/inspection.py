"""All that can be checked of one history, wherever it is kept: its chain, its legality and its blobs."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from eventsourcing.persistence import StoredEvent

from donewhen.domain import events as e
from donewhen.domain.errors import Damaged
from donewhen.domain.goal import Goal
from donewhen.domain.values import Evidence
from donewhen.projections.audit.legality import Illegal, Proofs, legal_moments
from donewhen.projections.evidence.blobs import Fetch, files_in, items_in
from donewhen.projections.evidence.digests import blob_digests
from donewhen.service.storage.records import EventMapper, Record, Stream, require_linked

_MAPPER = EventMapper()


class Flaw(Exception):
    """`problem` completes the sentence "Event N …"."""

    def __init__(self, version: int, problem: str) -> None:
        self.version, self.problem = version, problem


def linked(stored_events: Iterable[StoredEvent]) -> Iterator[Record]:
    head = b""
    for version, stored in enumerate(stored_events, 1):
        if stored.originator_version != version:
            raise Flaw(version, "is missing")
        try:
            record = _MAPPER.to_domain_event(stored)
        except Damaged:
            raise Flaw(version, "cannot be read") from None
        try:
            head = require_linked(head, record)
        except Damaged:
            raise Flaw(version, "does not match its hash") from None
        if stored.topic != e.name_of(record.event):
            raise Flaw(version, "is filed under the wrong type")
        yield record


def inspect(
    stored_events: Iterable[StoredEvent], fetch: Fetch, each: Callable[[Record, Goal], None]
) -> tuple[Stream, int]:
    """The goal, and how many references to blobs were followed. Raises the first `Flaw`; so may `each`."""
    record = goal = blob_flaw = None
    blobs, proofs = 0, Proofs()

    def events() -> Iterator[e.Event]:
        nonlocal record
        for record in linked(stored_events):
            yield record.event

    try:
        for moment in legal_moments(events()):
            assert record
            goal = moment.after
            proofs.follow(moment)
            each(record, goal)
            blobs += len(digests := blob_digests(record.event))
            if digests and not blob_flaw:
                blob_flaw = _blob_flaw(record, digests, fetch)
    except Illegal as illegal:
        assert record
        raise Flaw(record.originator_version, f"is not legal: {illegal}") from None
    if not (record and goal):
        raise Flaw(1, "is missing")
    if goal.id != record.originator_id:
        raise Flaw(goal.parent.version + 1 if goal.parent else 1, "names another goal")
    if blob_flaw and not goal.forgotten:  # only the end of a history says whether its blobs should be there
        raise blob_flaw
    return Stream(goal.id, goal.version, record.hash, goal), 0 if goal.forgotten else blobs


def _blob_flaw(record: Record, digests: list[str], fetch: Fetch) -> Flaw | None:
    """Each must be there, and what is read as items or as a list of files must be one."""
    evidence: Evidence | None = getattr(record.event, "evidence", None)
    read = lru_cache(1)(fetch)
    for digest in digests:
        try:
            read(digest)
            if evidence and digest == evidence.digest:
                items_in(evidence, read)
            if evidence and digest == evidence.files:
                files_in(digest, read)
        except Damaged:
            return Flaw(record.originator_version, f"has evidence that is missing or altered ({digest[:12]})")
    return None
