"""The workspace as a place on disk. Paths inside it are relative strings, which are cheap in bulk."""

import os
from pathlib import Path

from donewhen.adapters.workspace.clutter import CACHES, DEPENDENCIES, HISTORY
from donewhen.domain.errors import WorkspaceError

MAX_FILES_OUTSIDE_GIT = 20_000
_SKIPPED = CACHES | DEPENDENCIES | HISTORY


class Folder:
    def __init__(self, directory: Path, *ours: Path) -> None:
        """`ours` are donewhen's own folders, which never count as work."""
        self.root = directory.resolve()
        self.ours = frozenset(str(folder.resolve()) for folder in ours)
        self._prefix = str(self.root).rstrip("/") + "/"
        self._ours_inside = tuple(
            folder.removeprefix(self._prefix) + "/" for folder in self.ours if folder.startswith(self._prefix)
        )
        if str(self.root) in self.ours:
            raise WorkspaceError(
                f"{self.root} is where donewhen keeps its own data. Work in another folder, "
                "or point DONEWHEN_HOME elsewhere."
            )

    def absolute(self, path: str) -> str:
        return self._prefix + path

    def is_work(self, path: str) -> bool:
        return CACHES.isdisjoint(path.split("/")) and not f"{path}/".startswith(self._ours_inside)

    def entries(self, folder: str) -> list[os.DirEntry[str]]:
        """`folder` is "" or ends in a slash. Only the root has to be readable."""
        try:
            return list(os.scandir(self._prefix + folder))
        except OSError:
            if folder:
                return []
            raise

    def files(self, under: str = "") -> list[str]:
        """The files and links that count as work where there is no git to ask."""
        files, folders = [], [under]
        for folder in folders:  # grows as it is read
            for entry in self.entries(folder):
                if entry.name in _SKIPPED or entry.path in self.ours:
                    continue
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{entry.name}/")
                elif entry.is_symlink() or entry.is_file():
                    files.append(folder + entry.name)
            if max(len(files), len(folders)) > MAX_FILES_OUTSIDE_GIT:
                raise WorkspaceError(
                    f"{self.absolute(under)} holds more than {MAX_FILES_OUTSIDE_GIT:,} files or folders, "
                    "too many to follow without git. Work in the project's own folder, "
                    "or run `git init` and list the bulk in .gitignore."
                )
        return files


def printable(path: str) -> str:
    """One line of valid Unicode, whatever bytes the name is made of."""
    return path if path.isprintable() else repr(path)
