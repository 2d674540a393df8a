"""The embedded store's leases: a locked file for a process on this machine, and a row for a loan.

Each kind is taken first and the other looked at afterwards, so two who race cannot both win.
"""

import time
from pathlib import Path

from donewhen.adapters.stores.file_leases import FileLease, FileLeases
from donewhen.adapters.stores.sqlite_tables import Database

_LEND = """INSERT INTO loans VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE
    SET holder = ?2, alive = ?3, ends = ?4 WHERE holder = ?2 OR ends <= ?3"""
_EXTEND = "UPDATE loans SET alive = ?3, ends = ?4 WHERE name = ?1 AND holder = ?2 AND ends > ?3"
_END = "UPDATE loans SET ends = 0 WHERE name = ? AND holder = ?"


class SQLiteLeases:
    def __init__(self, folder: Path, database: Database) -> None:
        self._files, self._database = FileLeases(folder), database

    def acquire(self, goal_id: str) -> FileLease | None:
        lease = self._files.acquire(goal_id)
        if lease and self._loan_lapsed_at(goal_id) is None:
            lease.release()
            return None
        return lease

    def lapsed_at(self, goal_id: str) -> float | None:
        if (locked := self._files.lapsed_at(goal_id)) is None:
            return None
        lent = self._loan_lapsed_at(goal_id)
        return None if lent is None else max(locked, lent)

    def lend(self, name: str, holder: str, seconds: float) -> bool:
        if not self._hold(_LEND, name, holder, seconds):
            return False
        if self._files.lapsed_at(name) is None:
            self.end_loan(name, holder)
            return False
        return True

    def extend_loan(self, name: str, holder: str, seconds: float) -> bool:
        return self._hold(_EXTEND, name, holder, seconds)

    def end_loan(self, name: str, holder: str) -> None:
        self._database.change(_END, name, holder)

    def _hold(self, statement: str, name: str, holder: str, seconds: float) -> bool:
        now = time.time()
        return bool(self._database.change(statement, name, holder, now, now + seconds))

    def _loan_lapsed_at(self, name: str) -> float | None:
        rows = self._database.read("SELECT alive, ends FROM loans WHERE name = ?", name)
        alive, ends = rows[0] if rows else (0.0, 0.0)
        return None if ends > time.time() else alive
