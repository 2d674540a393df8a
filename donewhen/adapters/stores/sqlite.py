"""The embedded store: one SQLite file that many processes can share, and a lock file per goal."""

import sqlite3
from contextlib import closing
from pathlib import Path
from threading import Lock

from eventsourcing.sqlite import SQLiteFactory

from donewhen.adapters.home import create_once
from donewhen.adapters.stores.file_leases import FileLeases
from donewhen.domain.errors import Damaged, StoreError
from donewhen.service.store import Store, store_errors

FORMAT = 1
LOCK_TIMEOUT_SECONDS = 30


def open_sqlite(folder: Path) -> Store:
    path = folder / "goals.db"
    with store_errors(str(path)):
        if not path.exists():
            create_once(path, _lay_out)
        if path.stat().st_size == 0:  # SQLite would take it for a new database
            raise _not_ours(path)
        connection = sqlite3.connect(
            path, LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
        )
        (stored_format,) = connection.execute("PRAGMA user_version").fetchone()
        if stored_format == 0:
            raise _not_ours(path)
        if stored_format > FORMAT:
            raise StoreError(
                f"The store at {path} has format {stored_format}, and this donewhen reads format {FORMAT}. "
                "Upgrade donewhen."
            )
        factory = _factory(path, create_tables=False)
        return Store(str(path), factory, SQLiteBlobs(connection), FileLeases(folder / "leases"))


def _not_ours(path: Path) -> Damaged:
    return Damaged(
        f"The store at {path} is damaged: it is empty, or not a donewhen store. It was left as it is. "
        "Restore it from a backup, or move it away to start afresh."
    )


def _factory(path: Path, *, create_tables: bool) -> SQLiteFactory:
    return SQLiteFactory(
        {
            "SQLITE_DBNAME": path.absolute().as_uri(),
            "SQLITE_LOCK_TIMEOUT": str(LOCK_TIMEOUT_SECONDS),
            "ORIGINATOR_ID_TYPE": "text",
            "CREATE_TABLE": str(create_tables),
        }
    )


def _lay_out(path: Path) -> None:
    with closing(_factory(path, create_tables=True)) as factory:
        factory.application_recorder()
        factory.aggregate_recorder(purpose="snapshots")
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute("CREATE TABLE blobs (digest TEXT PRIMARY KEY, data BLOB NOT NULL)")
        connection.execute(f"PRAGMA user_version = {FORMAT}")


class SQLiteBlobs:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._lock = connection, Lock()
        # No sync of its own: the append that names a blob comes later in the same log file, and syncs both.
        connection.execute("PRAGMA synchronous = NORMAL")

    def put(self, digest: str, data: bytes) -> None:
        with self._lock:
            self._connection.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", (digest, data))

    def get(self, digest: str) -> bytes | None:
        with self._lock:
            rows = self._connection.execute("SELECT data FROM blobs WHERE digest = ?", (digest,)).fetchall()
        return rows[0][0] if rows else None

    def close(self) -> None:
        self._connection.close()
