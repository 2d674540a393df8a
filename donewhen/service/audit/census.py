"""Every stream of a store, as long as it was at one moment. Writers can go on meanwhile."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from donewhen.projections.progress import Progress
from donewhen.service.audit.scratch import scratch_database
from donewhen.service.storage.log import PAGE, Log
from donewhen.service.storage.records import SESSION_PREFIX

MOST_GAPS = 100
_SCHEMA = """
CREATE TABLE streams (is_session INTEGER, id TEXT, version INTEGER, disorder INTEGER,
    PRIMARY KEY (is_session, id)) WITHOUT ROWID;
"""
_COUNT = """
INSERT INTO streams VALUES (?1, ?2, ?3, CASE WHEN ?3 != 1 THEN 1 END) ON CONFLICT (is_session, id) DO UPDATE
SET version = max(version, ?3), disorder = ifnull(disorder, CASE WHEN ?3 != version + 1 THEN version + 1 END)
"""


class Extent(NamedTuple):
    id: str
    version: int
    disorder: int | None = None  # the first version that the store's log has out of place


class Census(NamedTuple):
    database: sqlite3.Connection
    events: int
    gaps: list[range]  # positions in the store's log that hold nothing

    def goals(self) -> Iterator[Extent]:
        return self._streams(is_session=False)

    def sessions(self) -> Iterator[Extent]:
        return self._streams(is_session=True)

    def _streams(self, is_session: bool) -> Iterator[Extent]:
        query = "SELECT id, version, disorder FROM streams WHERE is_session = ? ORDER BY id"
        return map(Extent._make, self.database.execute(query, [is_session]))


@contextmanager
def take_census(log: Log, progress: Progress) -> Iterator[Census]:
    end, reached = log.end(), 0
    gaps: list[range] = []
    with scratch_database(_SCHEMA) as database:
        with progress("Reading the log", end) as advance:
            while page := [news for news in log.notifications(reached + 1, PAGE) if news.id <= end]:
                advance(page[-1].id - reached)
                for news in page:
                    if news.id != reached + 1 and len(gaps) < MOST_GAPS:
                        gaps.append(range(reached + 1, news.id))
                    reached = news.id
                streams = ((str(news.originator_id), news.originator_version) for news in page)
                database.executemany(_COUNT, ((id.startswith(SESSION_PREFIX), id, n) for id, n in streams))
        yield Census(database, end, gaps + [range(reached + 1, end + 1)] * (reached < end))
