"""An export, read to its end and verified in a temporary file before the store hears of it."""

import io
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from hashlib import sha256
from typing import NamedTuple

from eventsourcing.persistence import StoredEvent

from donewhen.domain.errors import Damaged
from donewhen.projections.progress import Progress
from donewhen.service.audit.export_format import BlobLine, End, EventLine, read_lines, unusable
from donewhen.service.audit.inspection import Flaw, inspect
from donewhen.service.audit.scratch import scratch_database
from donewhen.service.audit.vetting import vet
from donewhen.service.storage.packing import MAX_BLOB_BYTES
from donewhen.service.storage.records import HASH_LENGTH

_SCHEMA = """
CREATE TABLE events (goal TEXT, version INTEGER, topic TEXT, state BLOB, PRIMARY KEY (goal, version));
CREATE TABLE blobs (goal TEXT, digest TEXT, data BLOB, PRIMARY KEY (goal, digest));
CREATE TABLE goals (id TEXT PRIMARY KEY, version INTEGER, is_open INTEGER, machine TEXT, session TEXT,
    updated_at REAL);
CREATE UNIQUE INDEX one_open_goal ON goals (machine, session) WHERE is_open;
"""
_TOTALS = "SELECT count(DISTINCT goal), count(*), (SELECT count(*) FROM blobs) FROM events"


class StagedGoal(NamedTuple):
    id: str
    version: int
    is_open: bool
    machine: str
    session: str
    updated_at: float


class Staged(NamedTuple):
    database: sqlite3.Connection
    totals: End

    def goals(self) -> Iterator[StagedGoal]:
        """Final goals first, as each may free a session for an open one."""
        return map(
            StagedGoal._make, self.database.execute("SELECT * FROM goals ORDER BY is_open, updated_at, id")
        )

    def goal(self, goal_id: str) -> StagedGoal | None:
        row = self.database.execute("SELECT * FROM goals WHERE id = ?", [goal_id]).fetchone()
        return StagedGoal._make(row) if row else None

    def events(self, goal_id: str) -> Iterator[StoredEvent]:
        rows = self.database.execute("SELECT * FROM events WHERE goal = ? ORDER BY version", [goal_id])
        return (StoredEvent(*row) for row in rows)

    def hash_at(self, goal_id: str, version: int) -> bytes:
        query = "SELECT state FROM events WHERE goal = ? AND version = ?"
        return bytes(self.database.execute(query, [goal_id, version]).fetchone()[0][:HASH_LENGTH])

    def blob(self, goal_id: str, digest: str) -> bytes:
        query = "SELECT data FROM blobs WHERE goal = ? AND digest = ?"
        if row := self.database.execute(query, [goal_id, digest]).fetchone():
            return bytes(row[0])
        raise Damaged("It is not in the export.")


@contextmanager
def stage(source: io.BufferedReader, progress: Progress) -> Iterator[Staged]:
    with scratch_database(_SCHEMA) as database:
        staged = Staged(database, _read(source, database))
        with progress("Verifying", staged.totals.events) as advance:
            for (goal_id,) in database.execute("SELECT DISTINCT goal FROM events"):
                advance(_admit(staged, goal_id).version)
        yield staged


def _read(source: io.BufferedReader, database: sqlite3.Connection) -> End:
    end = None
    for number, line in read_lines(source):
        try:
            match line:
                case EventLine(goal, version, topic, hash, body):
                    row = (goal, version, topic, (hash + body).encode())
                    database.execute("INSERT INTO events VALUES (?, ?, ?, ?)", row)
                case BlobLine(goal, digest, data=data):
                    if len(data) > MAX_BLOB_BYTES or sha256(data).hexdigest() != digest:
                        raise unusable(f"The evidence in line {number:,} does not match its digest.")
                    database.execute("INSERT INTO blobs VALUES (?, ?, ?)", (goal, digest, data))
                case End():
                    end = line
        except sqlite3.IntegrityError:
            raise unusable(f"Line {number:,} repeats an earlier one.") from None
    found = End(*database.execute(_TOTALS).fetchone())
    if found != end:
        raise unusable(
            f"Lines were removed or added: the export has {found.goals:,} goals, {found.events:,} events and "
            f"{found.blobs:,} blobs, and its end line counts otherwise."
        )
    return found


def _admit(staged: Staged, goal_id: str) -> StagedGoal:
    try:
        goal = inspect(staged.events(goal_id), partial(staged.blob, goal_id), vet)[0].goal
    except Flaw as flaw:
        raise unusable(f"In the export, event {flaw.version} of {goal_id} {flaw.problem}.") from None
    owner = goal.owner
    incoming = StagedGoal(
        goal_id, goal.version, goal.status.is_open, owner.machine, owner.session, goal.updated_at
    )
    try:
        staged.database.execute("INSERT INTO goals VALUES (?, ?, ?, ?, ?, ?)", incoming)
    except sqlite3.IntegrityError:
        raise unusable(f"In the export, the session of goal {goal_id} has a second open goal.") from None
    return incoming
