"""The index of all goals: a local, disposable SQLite file that catches up from any store's log."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from donewhen.domain.goal import Goal, Status

_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS position (only INTEGER PRIMARY KEY, number INTEGER, seal BLOB);
CREATE TABLE IF NOT EXISTS goals (
    id TEXT PRIMARY KEY, created REAL, status TEXT, directory TEXT, folded_condition TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_age ON goals (created);
CREATE INDEX IF NOT EXISTS by_status ON goals (status, created);
CREATE INDEX IF NOT EXISTS by_directory ON goals (directory, created);
"""
_PAGE = 5000


class Position(NamedTuple):
    """A place in the log. The seal, that event's hash, shows when the log has been replaced or rewound."""

    number: int = 0
    seal: bytes = b""


class Source(Protocol):
    def touched_since(self, position: Position, limit: int) -> tuple[set[str], Position] | None:
        """The goals in the next events, and the new position. None if the log no longer has `position`."""

    def peek(self, goal_id: str) -> Goal | None:
        """None if the goal is damaged."""


class Listing:
    def __init__(self, path: Path, source: Source) -> None:
        self._source = source
        self._db = sqlite3.connect(path, timeout=60, isolation_level=None)
        self._db.execute("PRAGMA synchronous = NORMAL")
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def catch_up(self) -> None:
        while True:
            position = self._position()
            touched, reached = self._source.touched_since(position, _PAGE) or (None, Position())
            if reached == position:
                return
            rows = [_row(goal_id, self._source.peek(goal_id)) for goal_id in touched or ()]
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                if self._position() != position:  # another process got there first
                    continue
                if touched is None:
                    self._db.execute("DELETE FROM goals")
                self._db.executemany("INSERT OR REPLACE INTO goals VALUES (?, ?, ?, ?, ?)", rows)
                self._db.execute("INSERT OR REPLACE INTO position VALUES (1, ?, ?)", reached)

    def _position(self) -> Position:
        rows = self._db.execute("SELECT number, seal FROM position").fetchall()
        return Position(*rows[0]) if rows else Position()

    def find(
        self,
        *,
        prefix: str = "",
        states: Sequence[str] = (),
        directory: str | None = None,
        since: float | None = None,
        search: str = "",
        limit: int | None = None,
    ) -> list[str]:
        """Goal ids, newest first."""
        filters: dict[str, Sequence[Any]] = {}
        if prefix:
            filters["id BETWEEN ? AND ?"] = (prefix, prefix + "~")
        if states:
            filters[f"status IN ({', '.join('?' * len(states))})"] = states
        if directory is not None:
            filters["directory = ?"] = (directory,)
        if since is not None:
            filters["created >= ?"] = (since,)
        if search:
            filters["instr(folded_condition, ?)"] = (search.casefold(),)
        query = f"SELECT id FROM goals WHERE {' AND '.join(filters) or 1} ORDER BY created DESC LIMIT ?"
        values = [value for given in filters.values() for value in given]
        return [goal_id for (goal_id,) in self._db.execute(query, [*values, limit or -1])]


def _row(goal_id: str, goal: Goal | None) -> tuple[Any, ...]:
    if goal is None:  # listed first, so that the damage is reported rather than hidden
        return goal_id, float("inf"), "damaged", "", ""
    return goal_id, goal.created_at, goal.status.value, goal.owner.directory, goal.terms.condition.casefold()


OPEN_STATES = tuple(status.value for status in Status if status.is_open)
