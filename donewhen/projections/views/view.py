"""A view across goals: a local, disposable SQLite file with a row for each, which follows any store's log.

Rows and position change in one transaction, so a kill at any moment leaves a view that is merely behind.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Protocol

from donewhen.domain.events import Event
from donewhen.domain.goal import Goal
from donewhen.projections.progress import Progress, unseen

DAMAGED = 0  # the version in the row of a goal that cannot be read
PAGE = 5000
_SHARED_SCHEMA = (
    "CREATE TABLE position (only INTEGER PRIMARY KEY, number INTEGER, seal BLOB)",
    f"CREATE INDEX damage ON goals (id) WHERE version = {DAMAGED}",
)

Row = tuple[Any, ...]


class Position(NamedTuple):
    """A place in the log. The seal, that event's hash, shows when the log has been replaced or rewound."""

    number: int = 0
    seal: bytes = b""


class Reader(Protocol):
    def peek(self, goal_id: str) -> Goal | None:
        """None if the goal is damaged."""

    def events(self, goal_id: str) -> Iterable[Event]:
        """Raises `Damaged`."""


class Page(NamedTuple):
    versions: dict[str, int]  # that its events bring each goal to
    reached: Position
    reader: Reader  # it gives each of those goals at that version, or a later one


class Source(Reader, Protocol):
    def page_after(self, position: Position, limit: int) -> Page | None:
        """None if the log no longer has `position`."""

    def end(self) -> int: ...


class View:
    SUFFIX: ClassVar[str]  # of its file
    # Makes a table `goals` that starts with the columns id and version. A change to it rebuilds the view.
    SCHEMA: ClassVar[tuple[str, ...]]

    def __init__(self, path: Path, source: Source) -> None:
        self._source = source
        # No write-ahead log: processes that turn it on at the same moment fail instead of taking turns.
        self._db = sqlite3.connect(path, timeout=60, isolation_level=None)

    def close(self) -> None:
        self._db.close()

    def _row(self, goal_id: str, reader: Reader) -> Row:
        raise NotImplementedError

    def catch_up(self, progress: Progress = unseen) -> None:
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._lay_out()
        self._follow_the_log(progress)
        for goal_id in self.damaged():  # restoring a backup mends a goal without adding to the log
            if (row := self._row(goal_id, self._source))[1] != DAMAGED:
                with self._writing():
                    if self._version(goal_id) == DAMAGED:
                        self._put([row])

    def damaged(self) -> list[str]:
        return [goal_id for (goal_id,) in self._db.execute(f"SELECT id FROM goals WHERE version = {DAMAGED}")]

    def _lay_out(self) -> None:
        schema = (*self.SCHEMA, *_SHARED_SCHEMA)
        layout = zlib.crc32(" ".join(schema).encode()) >> 1
        if self._layout() == layout:
            return
        with self._writing():
            if self._layout() != layout:
                drops = ("DROP TABLE IF EXISTS goals", "DROP TABLE IF EXISTS position")
                for statement in (*drops, *schema, f"PRAGMA user_version = {layout}"):
                    self._db.execute(statement)

    def _follow_the_log(self, progress: Progress) -> None:
        with ExitStack() as stack:
            advance = None
            while True:
                position = self._position()
                page = self._source.page_after(position, PAGE)
                reached = page.reached if page else Position()
                if reached == position:
                    return
                self._update(self._rows_in(page) if page else None, position, reached)
                if advance:
                    advance(reached.number - position.number)
                elif (left := self._source.end() - reached.number) > PAGE:
                    advance = stack.enter_context(progress("Indexing goals", left))

    def _rows_in(self, page: Page) -> list[Row]:
        # A row is made from the whole goal, so it may have run ahead of the position.
        behind = (goal_id for goal_id, version in page.versions.items() if self._version(goal_id) < version)
        return [self._row(goal_id, page.reader) for goal_id in behind]

    def _update(self, rows: list[Row] | None, position: Position, reached: Position) -> None:
        """With no rows, the view starts afresh."""
        with self._writing():
            if self._position() != position:  # another process got there first
                return
            if rows is None:
                self._db.execute("DELETE FROM goals")
            self._put(rows or [])
            self._db.execute("INSERT OR REPLACE INTO position VALUES (1, ?, ?)", reached)

    def _put(self, rows: list[Row]) -> None:
        if rows:
            self._db.executemany(f"INSERT OR REPLACE INTO goals VALUES ({marks(rows[0])})", rows)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def _layout(self) -> int:
        return int(self._db.execute("PRAGMA user_version").fetchall()[0][0])

    def _position(self) -> Position:
        rows = self._db.execute("SELECT number, seal FROM position").fetchall()
        return Position(*rows[0]) if rows else Position()

    def _version(self, goal_id: str) -> int:
        rows = self._db.execute("SELECT version FROM goals WHERE id = ?", [goal_id]).fetchall()
        return int(rows[0][0]) if rows else -1

    def _select(
        self, columns: str, filters: Mapping[str, Iterable[Any]], rest: str = "", index: str | None = None
    ) -> Iterator[Row]:
        """`filters` maps each condition to its values."""
        table = f"goals INDEXED BY {index}" if index else "goals"
        values = [_as_utf8(value) for given in filters.values() for value in given]
        return self._db.execute(
            f"SELECT {columns} FROM {table} WHERE {' AND '.join(filters) or 1} {rest}", values
        )


def marks(values: Iterable[object]) -> str:
    return ", ".join("?" for _ in values)


def _as_utf8(value: object) -> object:
    """A folder's name or an argument can hold bytes that SQLite refuses. No goal has them."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value
