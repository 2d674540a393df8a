"""A store is an `eventsourcing` persistence module plus two small ports: blobs and leases."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from sqlite3 import Error as SQLiteError
from typing import Any, NamedTuple, NoReturn, Protocol

from eventsourcing.persistence import (
    AggregateRecorder,
    ApplicationRecorder,
    InfrastructureFactory,
    PersistenceError,
)

from donewhen.domain.errors import StoreError

FORMAT = 1


class Blobs(Protocol):
    """Each goal has its own, so that forgetting one goal can neither harm another nor miss a stray."""

    def put(self, goal_id: str, digest: str, data: bytes) -> None:
        """Replaces what is there. Must be durable no later than the next append to the log."""

    def get(self, goal_id: str, digest: str) -> bytes | None: ...

    def count(self, goal_id: str) -> int: ...

    def erase(self, goal_id: str) -> None: ...


class Lease(Protocol):
    def renew(self) -> bool:
        """Give a sign of life. False means that the lease is lost."""

    def release(self) -> None: ...


class Leases(Protocol):
    def acquire(self, goal_id: str) -> Lease | None:
        """None if it is held. Never blocks."""

    def lapsed_at(self, goal_id: str) -> float | None:
        """The last holder's last sign of life (0 if unknown), or None while the lease is held."""

    def lend(self, name: str, holder: str, seconds: float) -> bool:
        """Hold a lease for so long, whichever process dies. False if another holder has it."""

    def extend_loan(self, name: str, holder: str, seconds: float) -> bool:
        """False if the loan has run out."""

    def end_loan(self, name: str, holder: str) -> None: ...


class Recorders(InfrastructureFactory[Any]):
    """Hands a store's two recorders to `eventsourcing`. Every log that is opened on it shares them."""

    def __init__(
        self,
        events: ApplicationRecorder,
        snapshots: AggregateRecorder,
        on_close: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__({})
        self._events, self._snapshots, self._on_close = events, snapshots, on_close

    def application_recorder(self) -> ApplicationRecorder:
        return self._events

    def aggregate_recorder(self, purpose: str = "events") -> AggregateRecorder:
        return self._snapshots if purpose == "snapshots" else self._events

    def tracking_recorder(self, tracking_recorder_class: object = None) -> NoReturn:
        raise NotImplementedError("Views keep their own position, beside their data.")

    def process_recorder(self) -> NoReturn:
        self.tracking_recorder()

    def close(self) -> None:
        self._on_close()


class Store(NamedTuple):
    name: str  # where it is, for messages
    factory: InfrastructureFactory[Any]
    blobs: Blobs
    leases: Leases
    # Within it, this thread is told `Unavailable` at once, instead of waiting for an outage to end.
    hurried: Callable[[], AbstractContextManager[None]] = nullcontext

    def errors(self) -> AbstractContextManager[None]:
        return store_errors(self.name)

    def close(self) -> None:
        self.factory.close()


def refuse_newer(name: object, stored_format: int) -> None:
    if stored_format > FORMAT:
        raise StoreError(
            f"The store at {name} has format {stored_format}, and this donewhen reads format {FORMAT}. "
            "Upgrade donewhen."
        )


def store_errors(name: str) -> AbstractContextManager[None]:
    """Turn a database's error into one that says which store failed."""
    return _Errors(name)


class _Errors(NamedTuple):
    name: str

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error and isinstance(error, PersistenceError | SQLiteError | OSError):
            raise StoreError(
                f"The store at {self.name} cannot be used: {error}. It was left as it is. "
                "Check its disk and permissions or, if it is damaged, restore it from a backup."
            ) from error
