"""The embedded store: one SQLite file that many processes can share, and a lock file per goal."""

import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Lock

from donewhen.adapters.atomic import create_once
from donewhen.adapters.stores.sqlite_leases import SQLiteLeases
from donewhen.adapters.stores.sqlite_tables import SCHEMA, BlobTable, Database, EventTable, StreamTable
from donewhen.domain.errors import Damaged
from donewhen.service.storage.store import FORMAT, Recorders, Store, refuse_newer, store_errors


def open_sqlite(folder: Path) -> Store:
    path, lock = folder / "goals.db", Lock()
    with store_errors(str(path)), ExitStack() as opened:
        _create_if_new(path)
        synced = opened.enter_context(closing(Database(path, lock, synced=True)))
        _require_format(path, synced.read("PRAGMA user_version")[0][0])
        # Blobs and snapshots need no sync of their own: the next append syncs the journal that they share.
        unsynced = opened.enter_context(closing(Database(path, lock, synced=False)))
        recorders = Recorders(
            EventTable(synced), StreamTable(unsynced, "stored_snapshots"), opened.pop_all().close
        )
        return Store(str(path), recorders, BlobTable(unsynced), SQLiteLeases(folder / "leases", unsynced))


def _create_if_new(path: Path) -> None:
    journal = path.with_name(f"{path.name}-wal")
    has_journal = journal.exists()  # looked at first, as another process may be making both right now
    if not path.exists():
        if has_journal:  # SQLite would replay it into the new file
            raise _damaged(path, f"it is missing, but {journal.name} is still there")
        create_once(path, _lay_out)
    if path.stat().st_size == 0:  # SQLite would take it for a new database
        raise _damaged(path, "it is empty")


def _lay_out(path: Path) -> None:
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            f"BEGIN; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT; PRAGMA journal_mode = WAL;"
        )


def _require_format(path: Path, stored_format: int) -> None:
    if stored_format < 1:
        raise _damaged(path, "it is not a donewhen store")
    refuse_newer(path, stored_format)


def _damaged(path: Path, how: str) -> Damaged:
    return Damaged(
        f"The store at {path} is damaged: {how}. It was left as it is. "
        f"Restore it from a backup, or move {path.name}* away to start afresh."
    )
