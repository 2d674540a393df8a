"""Leases as locked files. The kernel drops a lock when its holder dies, so a crash is known at once.

A child that the holder was just starting shares the lock until its exec. That errs on the safe side, unlike
a POSIX record lock, which is lost whenever any part of the process closes the file.
"""

import fcntl
import os
from pathlib import Path


class FileLease:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def renew(self) -> bool:
        os.utime(self._descriptor)
        return True

    def release(self) -> None:
        os.close(self._descriptor)


class FileLeases:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def acquire(self, goal_id: str) -> FileLease | None:
        descriptor = self._lock(goal_id, fcntl.LOCK_EX)
        return None if descriptor is None else FileLease(descriptor)

    def lapsed_at(self, goal_id: str) -> float | None:
        if not (self._folder / goal_id).exists():
            return 0.0
        # Shared, so that two who look at once do not take each other for the driver.
        descriptor = self._lock(goal_id, fcntl.LOCK_SH)
        if descriptor is None:
            return None
        try:
            return os.fstat(descriptor).st_mtime
        finally:
            os.close(descriptor)

    def _lock(self, goal_id: str, kind: int) -> int | None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        descriptor = os.open(self._folder / goal_id, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return None
        return descriptor
