"""The one folder of ours that a host loads: the files that ship with donewhen, and where donewhen lives."""

import shlex
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from donewhen.adapters.atomic import replace_file
from donewhen.adapters.checkup import Finding
from donewhen.adapters.hooks import client
from donewhen.adapters.hooks.markers import sessions_folder
from donewhen.adapters.wiring import App
from donewhen.domain.errors import Refused
from donewhen.projections.hosts import WORDS

PATHS = "paths.sh"


class Files(NamedTuple):
    host: str
    shipped: Path
    folder: Callable[[App], Path]

    def is_installed(self, app: App) -> bool:
        return (self.folder(app) / PATHS).is_file()

    def install(self, app: App) -> bool:
        self._require_ours(app)
        files = self._out_of_date(app)
        for name, content in files.items():
            replace_whole(self.folder(app) / name, content)
        return bool(files)

    def uninstall(self, app: App) -> bool:
        self._require_ours(app)
        if not self.is_installed(app):
            return False
        shutil.rmtree(self.folder(app))
        with suppress(OSError):  # it holds other skills
            self.folder(app).parent.rmdir()
        return True

    def check(self, app: App) -> Finding:
        folder, words, fix = self.folder(app), WORDS[self.host], f"donewhen install {self.host}"
        if not self.is_installed(app):
            return Finding("note", f"not installed, so {words.title} has no {words.command}", fix)
        stale = self._out_of_date(app)
        if PATHS in stale:
            return Finding("problem", f"{folder} points at another Python or another DONEWHEN_HOME", fix)
        if stale:
            return Finding("problem", f"{folder} is from another version, or has been changed", fix)
        return Finding("ok", str(folder))

    def _out_of_date(self, app: App) -> dict[str, bytes]:
        """The files that are missing or differ, as they should be."""
        shipped = (path for path in sorted(self.shipped.rglob("*")) if path.is_file())
        files = {PATHS: self._paths(app)}
        files |= {str(path.relative_to(self.shipped)): path.read_bytes() for path in shipped}
        installed = {name: path.read_bytes() for name in files if (path := self.folder(app) / name).is_file()}
        return {name: content for name, content in files.items() if installed.get(name) != content}

    def _require_ours(self, app: App) -> None:
        folder = self.folder(app)
        if folder.exists() and any(folder.iterdir()) and not self.is_installed(app):
            raise Refused(f"{folder} was not put there by donewhen, so it is left alone. Move it away first.")

    def _paths(self, app: App) -> bytes:
        """Fixed now: the host may be started with another PATH, or from an editor with no variables."""
        home = shlex.quote(str(app.home.data))
        lines = [
            f"# Written by `donewhen install {self.host}`.",
            f"python={shlex.quote(sys.executable)}",
            f"client={shlex.quote(client.__file__)}",
            f"sessions={shlex.quote(str(sessions_folder(app.home)))}",
            f"export DONEWHEN_HOME={home}" if app.env.get("DONEWHEN_HOME") else "unset DONEWHEN_HOME",
        ]
        return "\n".join([*lines, ""]).encode(errors="surrogateescape")


def replace_whole(path: Path, content: bytes) -> None:
    """The host may be reading the file. A link to it, and who may read it, stay as they are."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    replace_file(path, content, path.stat().st_mode if path.exists() else 0o666)
