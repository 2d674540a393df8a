"""The view behind `stats`. It reads whole histories, so it is kept apart from the index that `list` needs."""

from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from donewhen.domain.errors import Damaged
from donewhen.projections.tally import Tally, tally_of
from donewhen.projections.view import DAMAGED, Row, View

_decode = msgspec.json.Decoder(Tally).decode


class Tallies(View):
    SUFFIX = ".tallies.db"
    SCHEMA = (
        f"""CREATE TABLE goals (id TEXT PRIMARY KEY, version INTEGER, created REAL, directory TEXT,
            tally BLOB /* {" ".join(Tally.__struct_fields__)} */) WITHOUT ROWID""",
    )

    def _row(self, goal_id: str) -> Row:
        try:
            tally = tally_of(self._source.events(goal_id))
        except Damaged:
            return goal_id, DAMAGED, None, None, None
        return goal_id, tally.version, tally.created_at, tally.directory, msgspec.json.encode(tally)

    def find(
        self, *, since: float | None = None, until: float | None = None, directory: str | None = None
    ) -> Iterator[Tally]:
        given = {"created >= ?": since, "created < ?": until, "directory = ?": directory}
        filters: dict[str, Sequence[Any]] = {
            test: [value] for test, value in given.items() if value is not None
        }
        return (_decode(tally) for (tally,) in self._select("tally", {"version > ?": [DAMAGED], **filters}))
