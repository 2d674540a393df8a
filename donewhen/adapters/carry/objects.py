"""Git's objects as packs and listings, for whichever object folders a `Git` is pointed at."""

import math
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from donewhen.adapters.workspace.git import Git

Listing = dict[str, str]  # each path's "MODE ID"
SUBMODULE = "160000"

_LISTED = re.compile(r"(\d+) \w+ (\w+)\t([^\0]+)\0")
_CHANGED = re.compile(r":\d+ (\d+) \w+ (\w+) (\w)\0([^\0]+)\0")


class TooLarge(Exception):
    pass


class Pack(NamedTuple):
    data: bytes = b""
    missing: int = 0  # objects that were hashed, but never stored


def id_of(entry: str) -> str:
    return entry.partition(" ")[2]


def below(listing: Listing, folder: str) -> Listing:
    """`folder` is "" or ends in a slash."""
    return {path.removeprefix(folder): entry for path, entry in listing.items() if path.startswith(folder)}


class Objects(NamedTuple):
    git: Git

    def pack(self, wanted: Sequence[str], had: Sequence[str], room: float = math.inf) -> Pack:
        """What a reader with all of `had` lacks of `wanted`, as differences from `had` where that pays."""
        revisions = "".join([*(f"{name}\n" for name in wanted), *(f"^{name}\n" for name in had)])
        listed = self.git(
            *("rev-list", "--objects", "--missing=print", "--ignore-missing", "--stdin"),
            input=revisions.encode(),
        ).split(b"\n")[:-1]
        new = [line for line in listed if not line.startswith(b"?")]
        if not new:
            return Pack(missing=len(listed))
        names = [*(name.encode() for name in had), *(line.partition(b" ")[0] for line in new)]
        found = self._describe("%(objectname) %(objectsize:disk)", names)
        if sum(int(line.split()[1]) for line in found[len(had) :]) > room:
            raise TooLarge
        bases = [b"-" + line.split()[0] for line in found[: len(had)] if not line.endswith(b" missing")]
        return Pack(self._pack([*bases, *new]), len(listed) - len(new))

    def unpack(self, pack: bytes) -> None:
        if pack:
            self.git("unpack-objects", "-q", input=pack)

    def copy_to(self, other: "Objects", wanted: str, *narrowing: str) -> None:
        """Give `other` what it lacks of `wanted`. `narrowing` is further arguments of `git rev-list`."""
        names = self.git(
            "rev-list", "--objects", "--no-object-names", "--missing=allow-any", wanted, *narrowing
        )
        if lacking := other.missing(names.decode().split()):
            other.unpack(self._pack([name.encode() for name in lacking]))

    def missing(self, names: Iterable[str]) -> set[str]:
        found = self._describe("%(objectname)", [name.encode() for name in names])
        return {line.split()[0].decode() for line in found if line.endswith(b" missing")}

    def has(self, name: str) -> bool:
        return not self.missing([name])

    def listing(self, tree: str | None) -> Listing:
        listed = os.fsdecode(self.git("ls-tree", "-r", "-z", "--full-tree", tree)) if tree else ""
        return {path: f"{mode} {name}" for mode, name, path in _LISTED.findall(listed)}

    def changes(self, before: str, after: str) -> Listing:
        """A file that was removed has the entry ""."""
        changed = _CHANGED.findall(os.fsdecode(self.git("diff-tree", "-r", "-z", before, after)))
        return {path: "" if how == "D" else f"{mode} {name}" for mode, name, how, path in changed}

    def write_tree(self, listing: Listing) -> None:
        with self._index_of(listing) as git:
            git("write-tree", "--missing-ok")

    def write_files(self, listing: Listing, root: Path) -> None:
        """Git replaces a link that stands in a file's way, and never writes through it."""
        with self._index_of(listing) as git:
            git.with_only(GIT_WORK_TREE=str(root))("-C", str(root), "checkout-index", "--all", "--force")

    @contextmanager
    def _index_of(self, listing: Listing) -> Iterator[Git]:
        with TemporaryDirectory() as scratch:
            git = self.git.with_only(GIT_INDEX_FILE=f"{scratch}/index")
            lines = "".join(f"{entry}\t{path}\0" for path, entry in listing.items())
            git("update-index", "-z", "--index-info", input=os.fsencode(lines))
            yield git

    def _describe(self, form: str, names: Sequence[bytes]) -> list[bytes]:
        return self.git("cat-file", f"--batch-check={form}", input=b"\n".join(names)).splitlines()

    def _pack(self, lines: Sequence[bytes]) -> bytes:
        return self.git("pack-objects", "--stdout", "-q", input=b"\n".join(lines) + b"\n")
