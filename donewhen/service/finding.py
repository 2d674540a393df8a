"""Finding goals: by a prefix of the id, by directory, or by filter."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from donewhen.domain.errors import Damaged, Refused
from donewhen.domain.goal import Goal, Status
from donewhen.projections.listing import OPEN_STATES, Listing, Position
from donewhen.service.goals import ID_LENGTH, Goals
from donewhen.service.records import HASH_LENGTH, SESSION_PREFIX
from donewhen.service.store import store_errors

MOST_CHOICES = 10


class Finder:
    def __init__(self, goals: Goals, views: Path) -> None:
        self._goals, self._views = goals, views

    def find(self, **filters: Any) -> list[str]:
        """See `Listing.find`."""
        with store_errors(str(self._views)):
            try:
                return self._find(filters)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode not in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                    raise
                self._views.unlink(missing_ok=True)  # it holds nothing that the log does not
                return self._find(filters)

    def _find(self, filters: dict[str, Any]) -> list[str]:
        if not self._views.exists():
            self._views.touch(mode=0o600)
        with closing(Listing(self._views, self)) as listing:
            listing.catch_up()
            if filters.get("states"):  # a goal whose driver has died is not Active, whatever it last said
                for goal_id in listing.find(states=[Status.ACTIVE]):
                    self._goals.look(goal_id)
                listing.catch_up()
            return listing.find(**filters)

    def named(self, prefix: str) -> Goal:
        prefix = prefix.strip().lower()
        if not (prefix.isascii() and prefix.isalnum()):
            raise Refused(f"{prefix!r} is not a goal's id. See them all: donewhen list")
        found = [prefix] if len(prefix) == ID_LENGTH else self.find(prefix=prefix, limit=MOST_CHOICES)
        if len(found) > 1:
            raise self._choose(f"More than one goal's id starts with {prefix}.", found)
        return self._goals.look(found[0] if found else prefix)

    def latest_in(self, directory: str) -> Goal | None:
        found = self.find(directory=directory, limit=1)
        return self._goals.look(found[0]) if found else None

    def only_open_in(self, directory: str) -> Goal | None:
        """The goal that a command with no id may change."""
        found = self.find(directory=directory, states=OPEN_STATES, limit=MOST_CHOICES)
        if len(found) > 1:
            raise self._choose("Several goals are open in this folder.", found)
        return self._goals.look(found[0]) if found else self.latest_in(directory)

    def _choose(self, problem: str, goal_ids: list[str]) -> Refused:
        goals = map(self._goals.look, goal_ids)
        choices = [f"{goal.id}  {goal.status.label}  {goal.terms.condition[:60]!r}" for goal in goals]
        return Refused("\n".join([f"{problem} Name one:", *choices]))

    def touched_since(self, position: Position, limit: int) -> tuple[set[str], Position] | None:
        news = self._goals.log.notifications(position.number, limit)
        if position.number and (not news or news[0].state[:HASH_LENGTH] != position.seal):
            return None
        if not news:
            return set(), position
        streams = {
            str(notification.originator_id) for notification in news if notification.id > position.number
        }
        goal_ids = {stream for stream in streams if not stream.startswith(SESSION_PREFIX)}
        return goal_ids, Position(news[-1].id, news[-1].state[:HASH_LENGTH])

    def peek(self, goal_id: str) -> Goal | None:
        try:
            return self._goals.get(goal_id)
        except Damaged:
            return None
