"""A file for each session that has an open goal. With none, a hook ends before Python starts.

It is empty while the goal stands still, and then the end of a turn is no concern of ours either.
"""

from pathlib import Path
from typing import Literal

from donewhen.adapters.home import Home

State = Literal["", "driven", "forked"]


def sessions_folder(home: Home) -> Path:
    return home.data / "sessions"


class Marker:
    def __init__(self, path: Path) -> None:
        self._path = path

    def says(self, state: State) -> bool:
        return self._path.exists() and self._path.read_text() == state

    @property
    def time(self) -> float:
        return self._path.stat().st_mtime

    def put(self, state: State) -> None:
        self._path.touch(mode=0o600)
        self._path.write_text(state)

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)
