"""The person's own repository. Whatever changes it goes through `_change`, which runs no hook."""

import os
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from donewhen.adapters.carry.objects import Objects
from donewhen.adapters.carry.parcels import Head
from donewhen.adapters.workspace.git import Git, GitFailed, split

# A hook may be a file of the work itself, which nobody here has looked at yet.
_NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
# As a setting, and not an option, it also holds inside submodules.
_STATUS = (
    *("-c", "status.showUntrackedFiles=all", "--no-optional-locks"),
    *("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none"),
)
_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "BISECT_LOG", "rebase-apply", "rebase-merge")


class Clone(NamedTuple):
    git: Git
    root: Path
    git_folder: Path
    object_folder: Path
    is_sha1: bool  # as snapshots are, which can then share its objects
    is_sparse: bool

    @classmethod
    def around(cls, git: Git) -> Self | None:
        asked = ("--show-toplevel", "--git-dir", "--git-path", "objects", "--show-object-format")
        try:
            answers = git("rev-parse", "--path-format=absolute", *asked)
        except GitFailed:
            return None
        root, git_folder, objects, algorithm = os.fsdecode(answers).splitlines()
        sparse = git("config", "--type=bool", "--default=false", "core.sparseCheckout") == b"true\n"
        return cls(git, Path(root), Path(git_folder), Path(objects), algorithm == "sha1", sparse)

    @property
    def objects(self) -> Objects:
        return Objects(self.git)

    def head(self) -> Head:
        try:
            commit, branch = self._ask("rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--").split()[:2]
        except GitFailed:
            return Head(None, self._ask("symbolic-ref", "HEAD"))
        return Head(commit, None if branch == "HEAD" else branch)

    def tip_of(self, branch: str) -> str | None:
        listed = self._ask("for-each-ref", "--format=%(refname) %(objectname)", branch)
        return dict(line.split() for line in listed.splitlines()).get(branch)

    def is_on_a_branch(self, commit: str) -> bool:
        return bool(self._ask("for-each-ref", "--count=1", "--contains", commit))

    def checked_out_branches(self) -> set[str]:
        lines = self._ask("worktree", "list", "--porcelain").splitlines()
        return {line.removeprefix("branch ") for line in lines if line.startswith("branch ")}

    def status(self) -> dict[str, str]:
        """The two letters of `git status --short` for each path that has them, whatever the config hides."""
        return {line[3:]: line[:2] for line in split(self.git(*_STATUS))}

    def unwatched(self) -> set[str]:
        """The paths that `git status` passes over, as they are marked assume-unchanged or skip-worktree."""
        return {line[2:] for line in split(self.git("ls-files", "-z", "-v")) if not line.startswith("H ")}

    def deleted(self) -> tuple[bytes, ...]:
        return tuple(os.fsencode(path) for path, letters in self.status().items() if "D" in letters)

    def is_mid_operation(self) -> bool:
        return any((self.git_folder / name).exists() for name in _UNDER_WAY)

    def move_to(self, head: Head) -> None:
        """Overwrites tracked files, and whatever stands in their way: the caller has seen that it may."""
        if head.commit:
            self._change("read-tree", "--reset", "-u", "--no-recurse-submodules", head.commit)
            self._change("update-ref", "-m", "donewhen", "--no-deref", head.branch or "HEAD", head.commit)
        if head.branch:
            self._change("symbolic-ref", "-m", "donewhen", "HEAD", head.branch)

    def add_worktree(self, folder: Path, commit: str, branch: str | None) -> None:
        """`branch` is new: it gets a number if its name is in use."""
        names = (f"{branch}-{number}" if number > 1 else str(branch) for number in count(1))
        free = (name for name in names if not self.tip_of(f"refs/heads/{name}"))
        self._change(
            "worktree", "add", *(("-b", next(free)) if branch else ("--detach",)), str(folder), commit
        )

    def remove_worktree(self, folder: Path) -> None:
        self._change("worktree", "remove", "--force", str(folder))

    def _ask(self, *args: str) -> str:
        return self.git(*args).decode(errors="replace").strip()

    def _change(self, *args: str) -> None:
        self.git(*_NO_HOOKS, "-C", str(self.root), *args)
