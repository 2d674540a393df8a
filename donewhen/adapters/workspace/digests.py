"""Digests of files, which are read again only when they may have changed."""

import hashlib
import math
import os
import stat
import time
from pathlib import Path
from typing import BinaryIO

# A second write within one tick of the file system's clock leaves the same times. The coarsest is FAT's.
_TICK_NS = 2_000_000_000


def digest_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def open_without_waiting(path: str) -> BinaryIO:
    """The file may have become a FIFO since it was listed."""
    return os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb")


class Digests:
    def __init__(self, *, read_up_to: float = math.inf) -> None:
        """A file of more than `read_up_to` bytes is known by its size and times alone."""
        self._read_up_to = read_up_to
        self._settled: dict[str, tuple[str, str]] = {}

    def of(self, path: str) -> str | None:
        """Covers the content and the exec bit, or where a link points. None if nothing is there."""
        try:
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode):
                return digest_of(b"link " + bytes(Path(path).readlink()))
        except OSError:
            return None
        if not stat.S_ISREG(status.st_mode):
            return stat.filemode(status.st_mode)[0]
        # Unlike mtime, ctime cannot be put back.
        signature = f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
        if (known := self._settled.get(path)) and known[0] == signature:
            return known[1]
        has_settled = time.time_ns() - status.st_ctime_ns > _TICK_NS
        content = _read(path) if status.st_size <= self._read_up_to else None
        digest = digest_of(f"{status.st_mode & stat.S_IXUSR} {content or signature}".encode())
        if has_settled:
            self._settled[path] = signature, digest
        return digest


def _read(path: str) -> str | None:
    content = hashlib.sha256()
    try:
        with open_without_waiting(path) as file:
            # Not hashlib.file_digest: clearing its 256 KB buffer takes longer than most files do.
            while chunk := file.read(64 * 1024):
                content.update(chunk)
    except OSError:
        return None
    return content.hexdigest()
