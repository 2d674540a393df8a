"""Runs git, and asks it which files count. The user's repository is only ever read."""

import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import fsdecode, fsencode
from pathlib import Path
from subprocess import PIPE
from typing import Self

from donewhen.adapters.processes import Child, Processes
from donewhen.adapters.workspace.clutter import CACHES
from donewhen.domain.errors import WorkspaceError

TIMEOUT_SECONDS = 600
# Other GIT_ variables, such as those that a hook inherits, would point git at some other repository.
_HARMLESS = ("GIT_CEILING_DIRECTORIES", "GIT_CONFIG_", "GIT_DISCOVERY_", "GIT_EXEC_PATH")
_LIST = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", *(f"-x{name}" for name in CACHES))


class GitFailed(WorkspaceError):
    pass


class Git:
    def __init__(self, processes: Processes, directory: Path, env: Mapping[str, str]) -> None:
        self._processes = processes
        self._directory = directory
        self._env = env

    @classmethod
    def as_the_user(cls, processes: Processes, directory: Path, env: Mapping[str, str]) -> Self:
        kept = {name: env[name] for name in env if name.startswith(_HARMLESS) or not name.startswith("GIT_")}
        return cls(processes, directory, kept)

    def with_only(self, **settings: str) -> Self:
        """A git that knows nothing of the user's configuration, and so of no filter, hook or diff tool."""
        env = {name: value for name, value in self._env.items() if not name.startswith("GIT_CONFIG_")}
        env |= {"GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": "/dev/null"}
        return type(self)(self._processes, self._directory, env | settings)

    def follows_directory(self) -> bool:
        """Whether git is installed, and the directory is in a repository that does not ignore it."""
        if not any((folder / ".git").exists() for folder in (self._directory, *self._directory.parents)):
            return False
        try:
            inside, _, prefix = self("rev-parse", "--is-inside-work-tree", "--show-prefix").partition(b"\n")
        except (GitFailed, OSError):
            return False
        if inside != b"true" or not prefix.strip():
            return inside == b"true"
        with self.started("check-ignore", "--quiet", "--no-index", ".") as ignored:
            return ignored.wait(TIMEOUT_SECONDS) == 1

    def files(self, under: str = "") -> set[str]:
        """Tracked and unignored paths, whether or not they exist. A nested repository is one path."""
        paths = split(self("-C", under, *_LIST))
        paths.discard("./")  # how a submodule that is not checked out lists itself
        return {under + path for path in paths} if under else paths

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """By the rules alone, those of nested repositories included. It does not read the index."""
        with self.started("check-ignore", "--no-index", "-z", "--stdin") as child:
            found = output_of(child, join(f"./{path}" for path in paths), also_fine=1)
        return {path.removeprefix("./") for path in split(found)}

    def __call__(self, *args: str, input: bytes = b"") -> bytes:
        with self.started(*args) as child:
            return output_of(child, input)

    @contextmanager
    def started(self, *args: str) -> Iterator[Child]:
        argv = ["git", "-c", "core.fsmonitor=", *args]
        with self._processes.spawn(
            argv, cwd=self._directory, env=self._env, stdin=PIPE, stdout=PIPE, stderr=PIPE
        ) as child:
            try:
                yield child
            except subprocess.TimeoutExpired:
                raise WorkspaceError(f"git spent over {TIMEOUT_SECONDS} s in {self._directory}.") from None
            finally:
                child.kill()


def output_of(child: Child, input: bytes = b"", also_fine: int = 0) -> bytes:
    output, errors = child.communicate(input, TIMEOUT_SECONDS)
    if child.returncode not in (0, also_fine):
        raise GitFailed(f"git could not read the workspace: {errors.decode(errors='replace').strip()}")
    return output


def split(paths: bytes) -> set[str]:
    return set(fsdecode(paths).split("\0")[:-1])


def join(paths: Iterable[str]) -> bytes:
    return fsencode("".join(f"{path}\0" for path in sorted(paths)))
