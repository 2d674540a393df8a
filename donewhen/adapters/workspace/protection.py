"""Digests of protected paths, read straight from the disk: git has no say in them."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from donewhen.adapters.workspace.clutter import CACHES, DEPENDENCIES, HISTORY
from donewhen.adapters.workspace.digests import Digests, digest_of
from donewhen.adapters.workspace.folder import Folder, printable
from donewhen.adapters.workspace.globs import Globs
from donewhen.domain.errors import WorkspaceError

MAX_PATHS_SEARCHED = 500_000
_ONLY_BY_NAME = CACHES | HISTORY


class Protection:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._digests = Digests()

    def digests(self, globs: Sequence[str]) -> dict[str, str]:
        paths = sorted(self._matches(Globs(globs))) if globs else []
        return {printable(path): digest for path in paths if (digest := self._digest(path))}

    def unmatched(self, globs: Sequence[str]) -> list[str]:
        return [glob for glob in globs if not any(self._matches(Globs([glob.removeprefix("!")])))]

    def _digest(self, path: str) -> str | None:
        """A link stands for where it points and for what is there."""
        absolute = self._folder.absolute(path)
        digest = self._digests.of(absolute)
        if digest and Path(absolute).is_symlink():
            return digest_of(f"{digest} {self._digests.of(os.path.realpath(absolute))}".encode())
        return digest

    def _matches(self, all_globs: Globs) -> Iterator[str]:
        """Follows links to folders, as the programs that read protected files do."""
        searched = 0
        # A folder, the globs that apply in it, and the real folders that lead to it.
        pending: list[tuple[str, Globs, tuple[str, ...]]] = [("", all_globs, (str(self._folder.root),))]
        while pending:
            folder, inherited, trail = pending.pop()
            entries = self._folder.entries(folder)
            if (searched := searched + len(entries)) > MAX_PATHS_SEARCHED:
                raise WorkspaceError(
                    f"The protected globs reach more than {MAX_PATHS_SEARCHED:,} paths. "
                    "Start each with its folder, as in tests/**/*.py."
                )
            for entry in entries:
                globs = inherited.naming(entry.name) if entry.name in _ONLY_BY_NAME else inherited
                if not globs:
                    continue
                path = folder + entry.name
                if not _leads_to_folder(entry):
                    if globs.match(path):
                        yield path
                    continue
                real = os.path.realpath(entry) if entry.is_symlink() else f"{trail[-1]}/{entry.name}"
                if real in self._folder.ours or not globs.may_match_in(path):
                    continue
                if entry.is_symlink() and globs.match(f"{path}/"):
                    yield path
                is_loop = any(f"{passed}/".startswith(real.rstrip("/") + "/") for passed in trail)
                # `*.test.js` means the project's tests, not those that `npm install` brings.
                if not is_loop and (entry.name not in DEPENDENCIES or globs.lead_to(path)):
                    pending.append((f"{path}/", globs, (*trail, real)))


def _leads_to_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself, for one
        return False
