"""A folder on this machine, with the repository around it and the private store of its snapshots."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from donewhen.adapters.carry.clone import Clone
from donewhen.adapters.carry.objects import Objects
from donewhen.adapters.carry.seal import Key
from donewhen.adapters.processes import Processes
from donewhen.adapters.workspace.folder import Folder
from donewhen.adapters.workspace.git import Git
from donewhen.adapters.workspace.index import STORE_UP_TO_BYTES, Index
from donewhen.adapters.workspace.private import make_private
from donewhen.service.storage.log import Log


class Machine(NamedTuple):
    """What carrying needs from the process that it runs in."""

    name: str
    log: Log
    data: Path
    snapshots: Path
    processes: Processes
    env: Mapping[str, str]
    key: Key | None


class Site:
    def __init__(self, machine: Machine, directory: Path, *, in_git: bool) -> None:
        """Unless `in_git`, the folder stands alone, whatever repository it may lie in."""
        self._private = machine.snapshots.resolve()
        git = Git.as_the_user(machine.processes, directory, machine.env)
        clone = Clone.around(git) if in_git else None
        self.root = clone.root if clone else directory.resolve()
        git = Git.as_the_user(machine.processes, self.root, machine.env)
        self.clone = clone._replace(git=git) if clone else None
        self.folder = Folder(self.root, self._private, machine.data)
        self._index = Index(self.folder, self._private, git, in_git=clone is not None)
        make_private(self._private)
        self._index.set_up()

    def snapshot(self) -> str:
        """Of the whole repository: an agent that works in one of its folders may change any other."""
        return self._index.write_tree()

    @cached_property
    def files(self) -> Objects:
        """The snapshots. They can also read what the repository holds, and the commits that have arrived."""
        shared = [self.clone.object_folder, self._arrived] if self.clone and self.clone.is_sha1 else []
        return Objects(self._index.git.with_only(GIT_ALTERNATE_OBJECT_DIRECTORIES=_listed(shared)))

    @cached_property
    def commits(self) -> Objects:
        """The repository as it would be with the commits that have arrived, which wait outside it."""
        assert self.clone
        return Objects(
            self.clone.git.with_only(
                GIT_DIR=str(self.clone.git_folder),
                GIT_OBJECT_DIRECTORY=str(self._arrived),
                GIT_ALTERNATE_OBJECT_DIRECTORIES=_listed([self.clone.object_folder]),
            )
        )

    def keep(self, tree: str) -> None:
        """Make the tree a snapshot like any other, which needs nothing from the repository."""
        self.files.copy_to(Objects(self._index.git), tree, f"--filter=blob:limit={STORE_UP_TO_BYTES + 1}")

    def admit(self, commit: str) -> None:
        """Copy a commit that has arrived into the repository."""
        assert self.clone
        self.commits.copy_to(self.clone.objects, commit, "--not", "--all")

    @cached_property
    def _arrived(self) -> Path:
        (folder := self._private / "commits").mkdir(exist_ok=True)
        return folder


def _listed(folders: list[Path]) -> str:
    return ":".join('"' + str(folder).replace("\\", "\\\\").replace('"', '\\"') + '"' for folder in folders)
