"""The tables of the embedded store.

The recorders keep the library's layout, but not its connection pool, which prepares every statement anew
and costs more than the rest of a command put together.
"""

import sqlite3
from collections.abc import Sequence
from itertools import starmap
from pathlib import Path
from threading import Lock
from typing import Any, NoReturn
from uuid import UUID

from eventsourcing.persistence import (
    AggregateRecorder,
    ApplicationRecorder,
    IntegrityError,
    Notification,
    StoredEvent,
)

from donewhen.adapters.stores.rows import stored_event
from donewhen.domain.errors import StoreError

LOCK_TIMEOUT_SECONDS = 30
ERASED_AT_ONCE = 32
_BLANK = "UPDATE blobs SET goal = NULL, digest = NULL, data = x''"
_HIGHEST = 2**63 - 1
_COLUMNS = (
    "originator_id, originator_version, topic, CAST(ifnull(state, '') AS BLOB)"  # whatever was put there
)
_STREAMS = """(originator_id TEXT, originator_version INTEGER, topic TEXT, state BLOB,
    PRIMARY KEY (originator_id, originator_version))"""
SCHEMA = f"""
CREATE TABLE stored_events {_STREAMS};
CREATE TABLE stored_snapshots {_STREAMS};
CREATE TABLE loans (name TEXT PRIMARY KEY, holder TEXT, alive REAL, ends REAL) WITHOUT ROWID;
CREATE TABLE blobs (goal TEXT, digest TEXT, data BLOB NOT NULL, PRIMARY KEY (goal, digest));
"""


class Database:
    """One connection. Those to one file share a lock: left to SQLite, a writer would sleep and try again."""

    def __init__(self, path: Path, lock: Lock, *, synced: bool) -> None:
        self._connection = sqlite3.connect(
            path, LOCK_TIMEOUT_SECONDS, isolation_level="IMMEDIATE", check_same_thread=False
        )
        self._lock = lock
        try:
            self.read(f"PRAGMA synchronous = {'FULL' if synced else 'NORMAL'}")
        except BaseException:
            self.close()
            raise

    def read(self, statement: str, *values: object) -> list[Any]:
        with self._lock:
            return self._connection.execute(statement, values).fetchall()

    def write(self, statement: str, rows: Sequence[Sequence[object]]) -> list[int]:
        """All of the rows or none. Returns their ids."""
        with self._lock, self._connection as connection:
            return [connection.execute(statement, row).lastrowid or 0 for row in rows]

    def change(self, statement: str, *values: object) -> int:
        """Returns the number of rows changed."""
        with self._lock, self._connection as connection:
            return connection.execute(statement, values).rowcount

    def close(self) -> None:
        with self._lock:
            self._connection.close()


class StreamTable(AggregateRecorder):
    def __init__(self, database: Database, table: str) -> None:
        self._database = database
        self._insert = f"INSERT INTO {table} VALUES (?, ?, ?, ?)"
        self._select = (
            f"SELECT {_COLUMNS} FROM {table} "
            "WHERE originator_id = ? AND originator_version > ? AND originator_version <= ? "
            "ORDER BY originator_version"
        )

    def insert_events(self, stored_events: Sequence[StoredEvent], **_: Any) -> list[int]:
        rows = [(str(s.originator_id), s.originator_version, s.topic, s.state) for s in stored_events]
        try:
            return self._database.write(self._insert, rows)
        except sqlite3.IntegrityError as error:
            raise IntegrityError(error) from error

    def select_events(
        self,
        originator_id: UUID | str,
        *,
        gt: int | None = None,
        lte: int | None = None,
        desc: bool = False,
        limit: int | None = None,
    ) -> list[StoredEvent]:
        rows = self._database.read(
            f"{self._select} {'DESC' if desc else 'ASC'} LIMIT ?",
            str(originator_id),
            -1 if gt is None else gt,
            _HIGHEST if lte is None else lte,
            _HIGHEST if limit is None else limit,
        )
        return list(starmap(stored_event, rows))


class EventTable(StreamTable, ApplicationRecorder):
    def __init__(self, database: Database) -> None:
        super().__init__(database, "stored_events")

    def select_notifications(
        self,
        start: int | None,
        limit: int,
        stop: int | None = None,
        topics: Sequence[str] = (),
        *,
        inclusive_of_start: bool = True,
    ) -> list[Notification]:
        on_topic = f"AND topic IN ({', '.join('?' * len(topics))})" if topics else ""
        rows = self._database.read(
            f"SELECT {_COLUMNS}, rowid FROM stored_events "
            f"WHERE rowid BETWEEN ? AND ? {on_topic} ORDER BY rowid LIMIT ?",
            (start or 0) + (not inclusive_of_start),
            _HIGHEST if stop is None else stop,
            *topics,
            limit,
        )
        return [Notification(*row) for row in rows]

    def max_notification_id(self) -> int | None:
        newest: int | None = self._database.read("SELECT max(rowid) FROM stored_events")[0][0]
        return newest

    def subscribe(self, gt: int | None = None, topics: Sequence[str] = ()) -> NoReturn:
        raise NotImplementedError("SQLite cannot tell one process of another's write.")


class BlobTable:
    """Rows are only appended or blanked, which `secure_delete` does with zeros.

    To delete or grow one would make SQLite move its neighbours, and leave copies of them that nothing erases.
    """

    def __init__(self, database: Database) -> None:
        self._database = database
        database.read("PRAGMA secure_delete = ON")

    def put(self, goal_id: str, digest: str, data: bytes) -> None:
        while not self._database.change(
            "INSERT OR IGNORE INTO blobs VALUES (?, ?, ?)", goal_id, digest, data
        ):
            if self.get(goal_id, digest) == data:
                return
            self._database.change(f"{_BLANK} WHERE goal = ? AND digest = ?", goal_id, digest)

    def get(self, goal_id: str, digest: str) -> bytes | None:
        query = "SELECT CAST(data AS BLOB) FROM blobs WHERE goal = ? AND digest = ?"
        rows = self._database.read(query, goal_id, digest)
        return rows[0][0] if rows else None

    def count(self, goal_id: str) -> int:
        return int(self._database.read("SELECT count(*) FROM blobs WHERE goal = ?", goal_id)[0][0])

    def erase(self, goal_id: str) -> None:
        """A few rows at a time, so that other writers get their turn."""
        some = f"{_BLANK} WHERE rowid IN (SELECT rowid FROM blobs WHERE goal = ? LIMIT {ERASED_AT_ONCE})"
        while self._database.change(some, goal_id):
            pass
        ((busy, _, _),) = self._database.read("PRAGMA wal_checkpoint(TRUNCATE)")
        if busy:
            raise StoreError(
                "Another process is reading the store, so its journal still has a copy. Try again."
            )
