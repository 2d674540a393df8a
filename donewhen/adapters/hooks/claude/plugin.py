"""Putting the plugin where Claude Code loads it. That is one folder, and no setting is touched."""

import shlex
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from donewhen.adapters.agents.claude_sessions import config_folder
from donewhen.adapters.hooks import client
from donewhen.adapters.hooks.markers import sessions_folder
from donewhen.adapters.wiring import App
from donewhen.domain.errors import Refused

PATHS = "paths.sh"
_SHIPPED = Path(__file__).with_name("plugin_files")


def folder(app: App) -> Path:
    return config_folder(app.env) / "skills" / "donewhen"


def is_installed(app: App) -> bool:
    return (folder(app) / PATHS).is_file()


def out_of_date(app: App) -> dict[str, bytes]:
    """The files that are missing or differ, as they should be."""
    shipped = (path for path in sorted(_SHIPPED.rglob("*")) if path.is_file())
    files = {PATHS: _paths(app)} | {str(path.relative_to(_SHIPPED)): path.read_bytes() for path in shipped}
    installed = {name: path.read_bytes() for name in files if (path := folder(app) / name).is_file()}
    return {name: content for name, content in files.items() if installed.get(name) != content}


def install(app: App) -> bool:
    _require_ours(app)
    files = out_of_date(app)
    for name, content in files.items():
        path = folder(app) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(path.name + ".new")  # a hook may be reading the file
        draft.write_bytes(content)
        draft.replace(path)
    return bool(files)


def uninstall(app: App) -> bool:
    _require_ours(app)
    if not is_installed(app):
        return False
    shutil.rmtree(folder(app))
    with suppress(OSError):  # it holds other skills
        folder(app).parent.rmdir()
    return True


def _require_ours(app: App) -> None:
    if folder(app).exists() and any(folder(app).iterdir()) and not is_installed(app):
        raise Refused(
            f"{folder(app)} was not put there by donewhen, so it is left alone. Move it away first."
        )


def _paths(app: App) -> bytes:
    """Fixed now, because the host may be started with another PATH, or from an editor with no variables."""
    home = shlex.quote(str(app.home.data))
    lines = [
        "# Written by `donewhen install claude`.",
        f"python={shlex.quote(sys.executable)}",
        f"client={shlex.quote(client.__file__)}",
        f"sessions={shlex.quote(str(sessions_folder(app.home)))}",
        f"export DONEWHEN_HOME={home}" if app.env.get("DONEWHEN_HOME") else "unset DONEWHEN_HOME",
    ]
    return "\n".join([*lines, ""]).encode(errors="surrogateescape")
