"""What `donewhen doctor` looks at in Claude Code."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from donewhen.adapters.agents.claude.sessions import config_folder
from donewhen.adapters.checkup import Finding, Level
from donewhen.adapters.hooks.claude import plugin
from donewhen.adapters.loose_json import Json
from donewhen.adapters.wiring import App

MANAGED_FOLDERS = (Path("/etc/claude-code"), Path("/Library/Application Support/ClaudeCode"))


def hooks(app: App) -> Finding:
    level: Level = "problem" if plugin.is_installed(app) else "note"
    managed = list(_managed_settings())
    for path in managed:
        for name in ("disableAllHooks", "allowManagedHooksOnly"):
            if _read(path)[name]:
                fix = "ask whoever manages this machine; `donewhen run` needs no hooks"
                return Finding(level, f"{name} is on in {path}", fix)
    project = Path(app.directory) / ".claude"
    nearest_first = project / "settings.local.json", project / "settings.json", _own_settings(app)
    deciding = next(
        (path for path in nearest_first if _read(path)["disableAllHooks"].value is not None), None
    )
    if deciding and _read(deciding)["disableAllHooks"]:
        return Finding(level, f"disableAllHooks is on in {deciding}", "remove that setting")
    if not _is_trusted(app):
        fix = "start claude here, and accept its question about trust"
        return Finding("note", "an interactive session runs none until this folder is trusted", fix)
    return Finding("ok", "no setting turns them off here")


def _own_settings(app: App) -> Path:
    return config_folder(app.env) / "settings.json"


def _managed_settings() -> Iterator[Path]:
    for folder in MANAGED_FOLDERS:
        yield folder / "managed-settings.json"
        yield from sorted(folder.glob("managed-settings.d/*.json"))


def _is_trusted(app: App) -> bool:
    config = config_folder(app.env)
    projects = _read((config if app.env.get("CLAUDE_CONFIG_DIR") else config.parent) / ".claude.json")[
        "projects"
    ]
    here = Path(app.directory)
    return any(projects[str(folder)]["hasTrustDialogAccepted"] for folder in (here, *here.parents))


def _read(path: Path) -> Json:
    with suppress(OSError, ValueError):
        return Json(json.loads(path.read_bytes()))
    return Json(None)
