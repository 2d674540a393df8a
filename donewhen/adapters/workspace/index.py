"""A private git index that mirrors one directory, shared by all the goals that work there.

It borrows no objects from the user's repository. So nothing there is touched, and no rebase, gc or
`rm -rf .git` can take a snapshot away.
"""

import fcntl
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from donewhen.adapters.workspace.digests import digest_of
from donewhen.adapters.workspace.folder import Folder
from donewhen.adapters.workspace.git import Git, GitFailed, join, output_of, split

STORE_UP_TO_BYTES = 16 * 1024 * 1024  # a larger file is hashed, but not copied

_SCAFFOLD = {
    "HEAD": "ref: refs/heads/none\n",
    "config": "[core]\ncompression = 1\nquotePath = false\nprotectNTFS = false\n[index]\nversion = 4\n",
    # Outranks .gitattributes: bytes are stored as they are, and no text can hide from the diff.
    "info/attributes": "* -text -ident -filter !eol !diff !working-tree-encoding\n",
}
# Options of `git update-index`.
_REMOVE, _STORE, _HASH = "--force-remove", "--add", "--info-only"


class Index:
    def __init__(self, folder: Folder, private: Path, users_git: Git, *, in_git: bool = True) -> None:
        """Unless `in_git`, the folder stands alone, whatever repository it may lie in."""
        self._folder = folder
        self._users_git, self._in_git = users_git, in_git
        self._objects = private / "objects"
        self._home = private / "indexes" / digest_of(os.fsencode(folder.root))
        self._file = self._home / "index"
        self.git = users_git.with_only(
            GIT_DIR=str(self._home),
            GIT_WORK_TREE=str(folder.root),
            GIT_OBJECT_DIRECTORY=str(self._objects),
            GIT_LITERAL_PATHSPECS="1",
        )
        # What the index held when its checksum was last seen.
        self._checksum: bytes | None = None
        self._paths: set[str] = set()
        self._tree = ""

    def set_up(self) -> None:
        for folder in (self._objects, self._home / "refs", self._home / "info"):
            folder.mkdir(parents=True, exist_ok=True)
        with self._alone():
            for name, content in _SCAFFOLD.items():
                if not (path := self._home / name).exists() or path.read_text() != content:
                    path.write_text(content)

    def write_tree(self) -> str:
        self.set_up()
        with self._alone():
            (self._home / "index.lock").unlink(missing_ok=True)  # left by a git that was killed
            for _ in range(2):
                with suppress(GitFailed):  # most likely, a file changed while git was reading it
                    return self._write_tree()
            self._file.unlink(missing_ok=True)  # or the index is damaged, and it is only a cache
            return self._write_tree()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        with (self._home / "turn").open("a") as turn:
            fcntl.flock(turn, fcntl.LOCK_EX)
            yield

    def _write_tree(self) -> str:
        if self._checksum != self._read_checksum():
            self._paths, self._tree = split(self.git("ls-files", "-z")), ""
        self._checksum = None  # until this has succeeded
        # The two slow parts, looking at every file and reading every folder, run side by side.
        with self.git.started("diff-files", "--name-only", "-z") as comparing:
            listed = self._list()
            touched = split(output_of(comparing))
        for action, paths in self._plan(listed, touched).items():
            if paths:
                self.git("update-index", "--add", "--replace", action, "-z", "--stdin", input=join(paths))
                self._tree = ""
                if action == _REMOVE:
                    self._paths -= paths
                else:
                    self._paths |= paths
        self._tree = self._tree or self.git("write-tree", "--missing-ok").decode().strip()
        self._checksum = self._read_checksum()
        return self._tree

    def _list(self, under: str = "") -> set[str]:
        if self._in_git:
            with suppress(GitFailed):  # the repository is gone or broken, but the files are still work
                return self._users_git.files(under)
        files, rules = set(self._folder.files(under)), self._users_git
        if not rules.follows_directory():
            rules = self.git.with_only(GIT_LITERAL_PATHSPECS="0")
        return files - rules.ignored(files)

    def _plan(self, listed: set[str], touched: set[str]) -> dict[str, set[str]]:
        """What to do with each path for the index to match the disk."""
        plan: dict[str, set[str]] = {_REMOVE: set(), _STORE: set(), _HASH: set()}
        real_path = cache(os.path.realpath)
        unsure = list((listed - self._paths) | (listed & touched))
        for path in unsure:  # grows as it is read
            absolute = self._folder.absolute(path).rstrip("/")
            parent = absolute.rpartition("/")[0]
            is_work = self._folder.is_work(path) and real_path(parent) == parent
            action = _action_for(absolute) if is_work else None
            if action:
                plan[action].add(path)
                continue
            listed.discard(path)
            if is_work and os.path.lexists(f"{absolute}/.git"):
                # Git would record only a nested repository's commit, and miss the work in it.
                nested = self._list(path.rstrip("/") + "/")
                listed |= nested
                unsure += (nested - self._paths) | (nested & touched)
        plan[_REMOVE] = self._paths - listed
        return plan

    def _read_checksum(self) -> bytes:
        with suppress(OSError), self._file.open("rb") as file:
            file.seek(-20, os.SEEK_END)
            return file.read()
        return b""


def _action_for(path: str) -> str | None:
    """None for what git cannot hold: a folder, a FIFO, a file that is gone or unreadable."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    if stat.S_ISLNK(status.st_mode) or (stat.S_ISREG(status.st_mode) and os.access(path, os.R_OK)):
        return _STORE if status.st_size <= STORE_UP_TO_BYTES else _HASH
    return None
