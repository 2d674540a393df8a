"""The index of all goals: a local, disposable SQLite file that catches up from any store's log."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from donewhen.domain.goal import Goal, Status

# No write-ahead log: processes that turn it on at the same moment fail instead of waiting for each other.
_SCHEMA = """
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS position (only INTEGER PRIMARY KEY, number INTEGER, seal BLOB);
CREATE TABLE IF NOT EXISTS goals (
    id TEXT PRIMARY KEY, created REAL, status TEXT, directory TEXT, folded_condition TEXT
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_age ON goals (created);
CREATE INDEX IF NOT EXISTS by_status ON goals (status, created);
CREATE INDEX IF NOT EXISTS by_directory ON goals (directory, created);
"""
_PUT = "INSERT OR REPLACE INTO goals VALUES (?, ?, ?, ?, ?)"
_FORGET_DAMAGE = "DELETE FROM goals WHERE id = ? AND status = ?"
_DAMAGED = "damaged"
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

    def close(self) -> None:
        self._db.close()

    def catch_up(self) -> None:
        self._db.executescript(_SCHEMA)
        self._follow_the_log()
        self._look_again_at_damage()

    def _follow_the_log(self) -> None:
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
                self._db.executemany(_PUT, rows)
                self._db.execute("INSERT OR REPLACE INTO position VALUES (1, ?, ?)", reached)

    def _look_again_at_damage(self) -> None:
        """Restoring a backup mends a goal without adding to the log."""
        for goal_id in self.find(states=[_DAMAGED]):
            if goal := self._source.peek(goal_id):
                with self._db:
                    self._db.execute("BEGIN IMMEDIATE")
                    if self._db.execute(_FORGET_DAMAGE, (goal_id, _DAMAGED)).rowcount:
                        self._db.execute(_PUT, _row(goal_id, goal))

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
        values = [_as_utf8(value) for given in filters.values() for value in given]
        return [goal_id for (goal_id,) in self._db.execute(query, [*values, limit or -1])]


def _as_utf8(value: object) -> object:
    """A folder's name or an argument can hold bytes that SQLite refuses. No goal has them."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def _row(goal_id: str, goal: Goal | None) -> tuple[Any, ...]:
    if goal is None:  # listed first, so that the damage is reported rather than hidden
        return goal_id, float("inf"), _DAMAGED, "", ""
    return goal_id, goal.created_at, goal.status.value, goal.owner.directory, goal.terms.condition.casefold()


OPEN_STATES = tuple(status.value for status in Status if status.is_open)
