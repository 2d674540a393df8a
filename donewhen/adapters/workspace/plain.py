"""Snapshots without git: a digest of every file's digest. No content is stored and no process is started."""

import json
import os
import re
from pathlib import Path

from donewhen.adapters.atomic import replace_file
from donewhen.adapters.workspace.changes import MAX_BYTES, MAX_FILES_SHOWN, NO_BASELINE, describe
from donewhen.adapters.workspace.digests import Digests, digest_of, open_without_waiting
from donewhen.adapters.workspace.folder import Folder, printable
from donewhen.projections.evidence.files import differences_between
from donewhen.service.ports import Changes

PREFIX = "files-"
READ_UP_TO_BYTES = 4 * 1024 * 1024

Manifest = dict[str, str]


def is_plain(snapshot: str) -> bool:
    """A harness names its files as it likes, so a baseline may be neither this nor a tree."""
    return bool(re.fullmatch(PREFIX + "[0-9a-f]+", snapshot))


def manifest_path(private: Path, baseline: str) -> Path:
    return private / "manifests" / baseline


class PlainSnapshots:
    def __init__(self, folder: Folder, private: Path) -> None:
        self._folder = folder
        self._private = private
        self._digests = Digests(read_up_to=READ_UP_TO_BYTES)
        self._newest: dict[str, Manifest] = {}

    def snapshot(self) -> str:
        manifest = {
            path: digest
            for path in sorted(self._folder.files())
            if (digest := self._digests.of(self._folder.absolute(path)))
        }
        name = PREFIX + digest_of(json.dumps(manifest).encode())
        self._newest = {name: manifest}
        return name

    def baseline(self) -> str:
        name = self.snapshot()
        replace_file(manifest_path(self._private, name), json.dumps(self._newest[name]).encode())
        return name

    def changes(self, baseline: str, snapshot: str) -> Changes:
        try:
            before: Manifest = json.loads(manifest_path(self._private, baseline).read_bytes())
        except (FileNotFoundError, ValueError):
            return Changes(NO_BASELINE)
        if snapshot not in self._newest:
            snapshot = self.snapshot()
        changed = differences_between(before, self._newest[snapshot])
        shown = list(changed)[:MAX_FILES_SHOWN]
        return describe(changed, [f"=== {printable(path)} {self._as_it_is_now(path)}\n" for path in shown])

    def _as_it_is_now(self, path: str) -> str:
        absolute = self._folder.absolute(path)
        try:
            # Never read through a link: it may lead out of the workspace.
            if os.path.realpath(absolute) != absolute:
                return f"is a link to {printable(os.path.realpath(absolute))}"
            with open_without_waiting(absolute) as file:
                content = file.read(MAX_BYTES) or b""
        except PermissionError:
            return "cannot be read"
        except OSError:
            return "is gone"
        if b"\0" in content:
            return "is binary"
        # Indented, so that a file cannot pass its lines off as another file's.
        return "now reads:" + "".join(f"\n {line}" for line in content.decode(errors="replace").splitlines())
