"""Room on disk for what grows with a store, so that memory does not."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from donewhen.domain.errors import StoreError

_SETTINGS = "PRAGMA temp_store = FILE; PRAGMA journal_mode = OFF; PRAGMA cache_size = -1000;"


@contextmanager
def scratch_database(schema: str) -> Iterator[sqlite3.Connection]:
    """SQLite unlinks the file as it opens it, so not even a kill leaves evidence behind."""
    try:
        with closing(sqlite3.connect("")) as database:
            database.executescript(_SETTINGS + schema)
            yield database
    except sqlite3.OperationalError as error:
        raise StoreError(
            f"A temporary file cannot be used: {error}. Point TMPDIR at a disk with room."
        ) from error
