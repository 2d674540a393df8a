"""Snapshots in git: the id of the tree of all tracked and untracked, unignored files."""

import os
import re
from pathlib import Path

from donewhen.adapters.workspace.changes import MAX_FILES_SHOWN, NO_BASELINE, describe
from donewhen.adapters.workspace.folder import Folder
from donewhen.adapters.workspace.git import Git
from donewhen.adapters.workspace.index import Index
from donewhen.domain.values import Change, Difference
from donewhen.service.ports import Changes

_TREE_ID = re.compile(r"[0-9a-f]{40}")
_RAW_CHANGE = re.compile(r":\d+ \d+ (?P<old>\w+) (?P<new>\w+) (?P<status>\w)\0(?P<path>[^\0]+)\0")
_CHANGES: dict[str, Change] = {"A": "added", "D": "removed"}
# Git calls a file above the threshold binary, which bounds the time and memory that a diff takes.
_PATCH = ("-c", "core.bigFileThreshold=2m", "diff-tree", "--patch", "--no-ext-diff", "--no-textconv")


def is_tree(snapshot: str) -> bool:
    return bool(_TREE_ID.fullmatch(snapshot))


class GitSnapshots:
    def __init__(self, folder: Folder, private: Path, git: Git) -> None:
        self._index = Index(folder, private, git)

    def snapshot(self) -> str:
        return self._index.write_tree()

    def baseline(self) -> str:
        return self.snapshot()

    def changes(self, baseline: str, snapshot: str) -> Changes:
        self._index.set_up()
        missing = self._missing([baseline, snapshot])
        if baseline in missing:
            return Changes(NO_BASELINE)
        return self._compare(baseline, self.snapshot() if snapshot in missing else snapshot)

    def _compare(self, before: str, after: str) -> Changes:
        git = self._index.git
        files = list(_RAW_CHANGE.finditer(os.fsdecode(git("diff-tree", "-r", "-z", before, after))))
        first = files[:MAX_FILES_SHOWN]
        too_large = self._missing(
            [blob for file in first for blob in file.group("old", "new") if int(blob, 16)]
        )
        shown = [file["path"] for file in first if too_large.isdisjoint(file.group("old", "new"))]
        patch = git(*_PATCH, before, after, "--", *shown).decode(errors="replace") if shown else ""
        diffs = re.split(r"(?m)^(?=diff --git )", patch)[1:]
        changed = {
            file["path"]: Difference(_CHANGES.get(file["status"], "changed"), file["new"]) for file in files
        }
        return describe(changed, diffs[:MAX_FILES_SHOWN])

    def _missing(self, objects: list[str]) -> set[str]:
        found = self._index.git("cat-file", "--batch-check", input="\n".join(objects).encode())
        return set(re.findall(r"(\S+) missing", found.decode()))
