"""Which files a goal has changed, and which of those a reviewer should read first."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from posixpath import normpath

from donewhen.domain.values import Change, Difference, Value

MOST_LISTED = 2000
CONTENT_CHARS = 16

_TEST_PATH = re.compile(
    r"(?i:(?:^|/)(?:_*tests?_*|specs?|e2e|testdata|fixtures|__snapshots__|__mocks__)/"
    r"|(?:^|[/_.-])(?:tests?|conftest)[_.-][^/]*$|[_.-]spec\.\w+$)|[a-z](?:Tests?|Spec)\.\w+$"
)
_JAVASCRIPT = ("package.json", "jest.config.*", "vitest.config.*")
# What decides these programs' results, though no command line names it.
_READ_BY = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
    "pytest": ("conftest.py", "*/conftest.py", "pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"),
    "tox": ("tox.ini", "pyproject.toml"),
    "ruff": ("ruff.toml", ".ruff.toml", "pyproject.toml"),
    "mypy": ("mypy.ini", "pyproject.toml", "setup.cfg"),
    "eslint": ("eslint.config.*", ".eslintrc*"),
    "tsc": ("tsconfig*.json",),
    "cargo": ("Cargo.toml",),
    **dict.fromkeys(["npm", "yarn", "pnpm", "bun", "jest", "vitest"], _JAVASCRIPT),
}


class FileList(Value, frozen=True):
    """The files that differ from when the goal was set. `more` did not fit."""

    paths: dict[str, Difference]
    more: int = 0


class FileChange(Value, frozen=True):
    path: str
    change: Change
    is_test: bool
    named_by_check: bool

    @property
    def notes(self) -> list[str]:
        return ["test"] * self.is_test + ["named by a check"] * self.named_by_check


def differences_between(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, Difference]:
    """Each maps a path to the digest of its content."""
    return {
        path: Difference(
            "added" if path not in before else "changed" if path in after else "removed", after.get(path, "")
        )
        for path in sorted(before.keys() | after.keys())
        if before.get(path) != after.get(path)
    }


def listed_files(differences: Mapping[str, Difference], clean: Callable[[str], str]) -> FileList:
    """Bulk is nearly always new files, which must not crowd an edited test off the list."""
    kept = sorted(differences.items(), key=lambda entry: entry[1].change == "added")[:MOST_LISTED]
    paths = {clean(path): Difference(each.change, each.content[-CONTENT_CHARS:]) for path, each in kept}
    return FileList(paths, len(differences) - len(kept))


def file_changes(changes: Mapping[str, Change], checks: Sequence[str]) -> tuple[FileChange, ...]:
    """Those that could have made a check pass unfairly come first."""
    named = [name for check in checks for name in _names_in(check)]
    found = (
        FileChange(path, change, bool(_TEST_PATH.search(path)), any(_covers(name, path) for name in named))
        for path, change in changes.items()
    )
    return tuple(sorted(found, key=lambda file: (not file.notes, file.path)))


def changes_between(before: FileList, after: FileList) -> dict[str, Change]:
    """A path that is in only one of the lists is as it was at first, unless the other had no room for it."""
    changes: dict[str, Change] = {}
    for path in before.paths.keys() | after.paths.keys():
        old, new = before.paths.get(path), after.paths.get(path)
        if old == new or (old is None and before.more) or (new is None and after.more):
            continue
        changes[path] = "added" if not _exists(old, new) else "changed" if _exists(new, old) else "removed"
    return changes


def _exists(state: Difference | None, other: Difference | None) -> bool:
    return state.change != "removed" if state else other is not None and other.change != "added"


def _names_in(check: str) -> Iterator[str]:
    for single, double, bare in re.findall(r"""'([^']*)'|"([^"]*)"|([^\s'";|&<>()=]+)""", check):
        for word in {single or double or bare, *(single or double).split()}:
            yield from _READ_BY.get(word.rpartition("/")[2], ())
            if (path := normpath(word.partition("::")[0])).strip("./*"):  # "." would name every file
                yield path


def _covers(name: str, path: str) -> bool:
    return path == name or path.startswith(f"{name}/") or ("*" in name and fnmatchcase(path, name))
