"""The index of all goals, behind `list` and behind finding a goal by its folder or a prefix of its id."""

from collections.abc import Sequence
from typing import Any

from donewhen.domain.goal import Status
from donewhen.projections.views.view import DAMAGED, Reader, Row, View, marks

OPEN_STATES = tuple(status.value for status in Status if status.is_open)


class Listing(View):
    SUFFIX = ".db"
    SCHEMA = (
        """CREATE TABLE goals (id TEXT PRIMARY KEY, version INTEGER, created REAL, status TEXT,
            directory TEXT, parent TEXT, parent_version INTEGER, folded_condition TEXT) WITHOUT ROWID""",
        # Each has every column that is filtered on with it: a scan is ten times slower if it reads the rows.
        "CREATE INDEX by_age ON goals (created, id, status, directory, folded_condition)",
        "CREATE INDEX by_status ON goals (status, created, id, directory)",
        "CREATE INDEX by_directory ON goals (directory, created, id, status)",
        "CREATE INDEX by_parent ON goals (parent) WHERE parent IS NOT NULL",
    )

    def _row(self, goal_id: str, reader: Reader) -> Row:
        goal = reader.peek(goal_id)
        if goal is None:  # listed first, so that the damage is reported rather than hidden
            return goal_id, DAMAGED, float("inf"), "", "", None, None, ""
        lineage = (goal.parent.id, goal.parent.version) if goal.parent else (None, None)
        facts = goal.version, goal.created_at, goal.status.value, goal.owner.directory
        return goal_id, *facts, *lineage, goal.terms.condition.casefold()

    def forks_of(self, goal_id: str) -> list[tuple[str, int]]:
        return list(self._select("id, parent_version", {"parent = ?": [goal_id]}, "ORDER BY created, id"))

    def find(
        self,
        *,
        prefix: str = "",
        states: Sequence[str] = (),
        directory: str | None = None,
        since: float | None = None,
        search: str = "",
        after: str | None = None,
        limit: int | None = None,
    ) -> list[str]:
        """Goal ids, newest first. With `after`, those that follow that goal."""
        filters: dict[str, Sequence[Any]] = {}
        if prefix:
            filters["id BETWEEN ? AND ?"] = (prefix, prefix + "~")
        if states:
            filters[f"status IN ({marks(states)})"] = states
        if directory is not None:
            filters["directory = ?"] = (directory,)
        if since is not None:
            filters["created >= ?"] = (since,)
        if search:
            filters["instr(folded_condition, ?)"] = (search.casefold(),)
        if after:
            filters["(created, id) < (SELECT created, id FROM goals WHERE id = ?)"] = (after,)
        order = f"ORDER BY created DESC, id DESC LIMIT {limit or -1:d}"
        return [goal_id for (goal_id,) in self._select("id", filters, order, "by_age" if search else None)]
