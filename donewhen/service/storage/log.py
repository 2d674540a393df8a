"""The event log: an `eventsourcing` application whose aggregates are goals and sessions."""

import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from typing import Any

from eventsourcing.application import AggregateNotFoundError, Application, LRUCache
from eventsourcing.persistence import InfrastructureFactory, IntegrityError, Notification, StoredEvent
from eventsourcing.utils import Environment, EnvType

from donewhen.domain.errors import Damaged, Refused, StoreError
from donewhen.domain.goal import Goal
from donewhen.service.storage.packing import unpack
from donewhen.service.storage.records import (
    Change,
    EventMapper,
    Pointer,
    Record,
    Stream,
    fold,
    require_linked,
    session_stream,
)
from donewhen.service.storage.snapshots import Snapshots
from donewhen.service.storage.store import Store

SNAPSHOT_EVERY = 200
CACHED_GOALS = 2000
PAGE = 5000


def no_such_goal(goal_id: str) -> Refused:
    return Refused(f"There is no goal {goal_id}. See them all: donewhen list")


class Log(Application[str]):
    def __init__(self, store: Store) -> None:
        self.store = store
        self._latest: LRUCache[str, Stream] = LRUCache(CACHED_GOALS)
        with store.errors():
            super().__init__()
            self._snapshots = self.snapshots = self.construct_snapshot_store()
            self._repository = self.construct_repository()

    def construct_env(self, name: str, env: EnvType | None = None) -> Environment:
        return Environment(name)  # the library's variables in the user's shell are not meant for us

    def construct_factory(self, env: Environment) -> InfrastructureFactory[Any]:
        return self.store.factory

    def construct_mapper(self) -> EventMapper:
        return EventMapper()

    def construct_snapshot_store(self) -> Snapshots:
        return Snapshots(self.events, self.factory.aggregate_recorder(purpose="snapshots"))

    def close(self) -> None:
        """The store may be shared, so it is closed by whoever opened it."""

    def remembered(self, goal_id: str) -> Stream | None:
        """The goal as this process last saw it, which may be out of date."""
        try:
            return self._latest.get(goal_id)
        except KeyError:
            return None

    def load(self, goal_id: str) -> Stream:
        known = self.remembered(goal_id)
        if known is None:
            stream = self.load_at(goal_id, None)
        else:
            stream = fold(known, self._page(goal_id, known.originator_version, None)) or known
        self._latest.put(goal_id, stream)
        return stream

    def load_at(self, goal_id: str, version: int | None) -> Stream:
        projector: Any = fold
        try:
            with self.store.errors():
                stream: Any = self.repository.get(goal_id, version=version, projector_func=projector)
        except AggregateNotFoundError:
            raise no_such_goal(goal_id) from None
        assert isinstance(stream, Stream)
        return stream

    def records(self, goal_id: str, after: int = 0) -> Iterator[Record]:
        """A goal's events in order, a page at a time. A read from the start checks the whole chain."""
        head = b"" if after == 0 else None
        while True:
            page = self._page(goal_id, after, PAGE)
            for record in page:
                head = record.hash if head is None else require_linked(head, record)
                yield record
            if len(page) < PAGE:
                return
            after = page[-1].originator_version

    def _page(self, stream_id: str, after: int, limit: int | None) -> list[Any]:
        with self.store.errors():
            return list(self.events.get(stream_id, gt=after, limit=limit))

    def notifications(self, start: int, limit: int) -> Sequence[Notification]:
        with self.store.errors():
            return self.recorder.select_notifications(start, limit)

    def append(self, changes: list[Change], also: Sequence[Record] = ()) -> bool:
        """Store everything or, if another writer came first, nothing."""
        records = [*(record for change in changes for record in change.records), *also]
        with self.store.errors():
            try:
                self.recorder.insert_events(list(map(self.mapper.to_stored_event, records)))
            except IntegrityError:
                return False
        for added, stream in changes:
            self._latest.put(stream.originator_id, stream)
            if stream.originator_version % SNAPSHOT_EVERY < len(added):
                with suppress(StoreError), self.store.errors():  # the events are safe, and say everything
                    self._snapshots.save(stream)
        return True

    def exists(self, goal_id: str) -> bool:
        with self.store.errors():  # not decoded, as a damaged goal exists too
            return bool(self.recorder.select_events(goal_id, limit=1))

    def verify(self, goal_id: str) -> None:
        """Check the whole chain, which a load from a snapshot does not."""
        for _ in self.records(goal_id):
            pass

    def pointer(self, machine: str, session: str) -> Pointer:
        with self.store.errors():
            newest: list[Any] = list(self.events.get(session_stream(machine, session), desc=True, limit=2))
        if newest:
            require_linked(newest[1].hash if newest[1:] else b"", newest[0])
        return Pointer(machine, session, *newest[:1])

    def end(self) -> int:
        """The position of the store's newest event."""
        with self.store.errors():
            return self.recorder.max_notification_id() or 0

    def stored_snapshots(self, goal_id: str) -> Sequence[StoredEvent]:
        with self.store.errors():
            return self._snapshots.recorder.select_events(goal_id)

    def put_blob(self, goal_id: str, data: bytes) -> str:
        digest = sha256(data).hexdigest()
        with self.store.errors():
            self.store.blobs.put(goal_id, digest, zlib.compress(data, 1))
        return digest

    def get_blob(self, goal_id: str, digest: str) -> bytes:
        with self.store.errors():
            packed = self.store.blobs.get(goal_id, digest)
        with suppress(zlib.error):
            data = unpack(packed or b"")
            if sha256(data).hexdigest() == digest:
                return data
        raise Damaged(f"The store is damaged: evidence {digest[:12]} is missing or altered.")

    def fetcher(self, goal: Goal) -> Callable[[str], bytes] | None:
        """Reads the goal's blobs, unless they have been forgotten."""
        return None if goal.forgotten else partial(self.get_blob, goal.id)

    def copy_blobs(self, source_id: str, target_id: str, digests: Iterable[str]) -> None:
        """As they are: one that is missing or altered is reported when it is read."""
        with self.store.errors():
            for digest in digests:
                if (packed := self.store.blobs.get(source_id, digest)) is not None:
                    self.store.blobs.put(target_id, digest, packed)

    def count_blobs(self, goal_id: str) -> int:
        with self.store.errors():
            return self.store.blobs.count(goal_id)

    def erase_blobs(self, goal_id: str) -> int:
        """How many there were."""
        count = self.count_blobs(goal_id)
        with self.store.errors():
            self.store.blobs.erase(goal_id)
        return count
