"""Finding goals: by a prefix of the id, by directory, or by filter."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any, TypeVar

from donewhen.domain.errors import Damaged, Refused
from donewhen.domain.goal import Goal, Status
from donewhen.projections.progress import Progress, unseen
from donewhen.projections.views.listing import OPEN_STATES, Listing
from donewhen.projections.views.view import View
from donewhen.service.goals import ID_LENGTH, Goals
from donewhen.service.storage.source import LogSource
from donewhen.service.storage.store import store_errors

MOST_CHOICES = 10
_DELETED_MEANWHILE = (sqlite3.SQLITE_READONLY_DBMOVED, sqlite3.SQLITE_IOERR_FSTAT)
V = TypeVar("V", bound=View)
T = TypeVar("T")


class Finder:
    """The views are kept beside the path `views`."""

    def __init__(self, goals: Goals, views: Path, progress: Progress = unseen) -> None:
        self._goals, self._views, self._progress = goals, views, progress

    def ask(self, kind: type[V], question: Callable[[V], T]) -> T:
        """Put a question to a view, once it has caught up."""
        path = self._views.with_suffix(kind.SUFFIX)
        with store_errors(str(path)):
            try:
                return self._ask(kind, path, question)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                    self.discard(kind)
                elif error.sqlite_errorcode not in _DELETED_MEANWHILE:
                    raise
                return self._ask(kind, path, question)

    def _ask(self, kind: type[V], path: Path, question: Callable[[V], T]) -> T:
        if not path.exists():
            path.touch(mode=0o600)
        with closing(kind(path, LogSource(self._goals.log))) as view:
            view.catch_up(self._progress)
            return question(view)

    def discard(self, kind: type[View]) -> None:
        """A view holds nothing that the log does not."""
        self._views.with_suffix(kind.SUFFIX).unlink(missing_ok=True)

    def find(self, *, states: Sequence[str] = (), **filters: Any) -> list[str]:
        """See `Listing.find`. The state "open" stands for all that are."""
        states = [*states, *(OPEN_STATES if "open" in states else ())]

        def question(listing: Listing) -> list[str]:
            # A goal whose driver has died is Paused, whatever it last said.
            if (Status.ACTIVE in states) != (Status.PAUSED in states):
                for goal_id in filterfalse(self._goals.has_driver, listing.find(states=[Status.ACTIVE])):
                    with suppress(Damaged):  # whoever shows that goal reports it
                        self._goals.look(goal_id)
                listing.catch_up()
            return listing.find(states=states, **filters)

        return self.ask(Listing, question)

    def forks_of(self, goal_id: str) -> list[tuple[str, int]]:
        """Each fork's id, and the version that it was made from."""
        return self.ask(Listing, lambda listing: listing.forks_of(goal_id))

    def id_of(self, prefix: str) -> str:
        """It reads no goal, so it also names a damaged one. What matches none comes back as it is."""
        prefix = prefix.strip().lower()
        if not (prefix.isascii() and prefix.isalnum()):
            raise Refused(f"{prefix!r} is not a goal's id. See them all: donewhen list")
        found = [prefix] if len(prefix) == ID_LENGTH else self.find(prefix=prefix, limit=MOST_CHOICES)
        if len(found) > 1:
            raise self._choose(f"More than one goal's id starts with {prefix}.", found)
        return found[0] if found else prefix

    def named(self, prefix: str) -> Goal:
        return self._goals.look(self.id_of(prefix))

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
        goals = list(map(self._goals.look, goal_ids))
        distinct = len({goal.short_id for goal in goals}) == len(goals)
        choices = [
            f"{goal.short_id if distinct else goal.id}  {goal.status.label:11}  {goal.terms.condition[:50]!r}"
            for goal in goals
        ]
        return Refused("\n".join([f"{problem} Name one:", *choices]))
