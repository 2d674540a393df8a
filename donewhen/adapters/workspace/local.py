"""The `Workspace` port, for a folder on this machine."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from donewhen.adapters.processes import Processes
from donewhen.adapters.workspace.checkout import checkout_of
from donewhen.adapters.workspace.checks import missing_program, run_check
from donewhen.adapters.workspace.folder import Folder
from donewhen.adapters.workspace.git import Git
from donewhen.adapters.workspace.plain import PlainSnapshots
from donewhen.adapters.workspace.private import make_private
from donewhen.adapters.workspace.protection import Protection
from donewhen.adapters.workspace.trees import GitSnapshots, is_tree
from donewhen.domain.errors import WorkspaceError
from donewhen.domain.values import Checkout
from donewhen.service.ports import Changes, CheckRun, Watch


class LocalWorkspace:
    def __init__(
        self, directory: Path, *, private: Path, exclude: Path, processes: Processes, env: Mapping[str, str]
    ) -> None:
        """`private` holds the snapshots of all goals. Neither it nor `exclude` ever counts as work."""
        self._directory = directory
        self._private = private.resolve()
        self._processes = processes
        self._env = env
        folder = Folder(directory, private, exclude)
        self._git = Git.as_the_user(processes, folder.root, env)
        self._in_git = GitSnapshots(folder, self._private, self._git)
        self._plain = PlainSnapshots(folder, self._private)
        self._protection = Protection(folder)

    def snapshot(self) -> str:
        with self._explained():
            return self._snapshots.snapshot()

    def baseline(self) -> str:
        with self._explained():
            return self._snapshots.baseline()

    def checkout(self) -> Checkout | None:
        with self._explained():
            return checkout_of(self._git) if self._snapshots is self._in_git else None

    def changes(self, baseline: str, snapshot: str) -> Changes:
        if baseline == snapshot:
            return Changes("", {})
        # The baseline decides how to compare: since then, a repository may have come or gone.
        with self._explained():
            make_private(self._private)
            return (self._in_git if is_tree(baseline) else self._plain).changes(baseline, snapshot)

    def protected(self, globs: Sequence[str]) -> dict[str, str]:
        with self._explained():
            return self._protection.digests(globs)

    def unmatched(self, globs: Sequence[str]) -> list[str]:
        with self._explained():
            return self._protection.unmatched(globs)

    def run_check(self, command: str, timeout: float, watch: Watch) -> CheckRun | None:
        with self._explained():
            return run_check(
                command, timeout, watch, processes=self._processes, directory=self._directory, env=self._env
            )

    def missing_program(self, command: str, run: CheckRun) -> str | None:
        return missing_program(command, run, self._directory)

    @cached_property
    def _snapshots(self) -> GitSnapshots | PlainSnapshots:
        """Chosen once, so that `git init` alone does not look like a change to every file."""
        make_private(self._private)
        return self._in_git if self._git.follows_directory() else self._plain

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise WorkspaceError(f"Cannot use the workspace {self._directory}: {error}") from error
