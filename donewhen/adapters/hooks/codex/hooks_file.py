"""Our entries in Codex's hooks.json, a file that is the person's.

Codex trusts an entry by its place and its exact content. So ours go last, stay where they are, and hold
nothing that an upgrade would change.
"""

import json
import shlex
from pathlib import Path
from typing import Any

from donewhen.adapters.agents.codex.setup import codex_home
from donewhen.adapters.hooks.codex import skill
from donewhen.adapters.hooks.installing import replace_whole
from donewhen.adapters.loose_json import Json
from donewhen.adapters.wiring import App
from donewhen.domain.errors import Refused

SCRIPT = "skills/donewhen/hook.sh"
# A session keeps its hooks after an uninstall, and sh would exit 2 on the missing file.
_RUN = """exec sh -c '[ ! -r "$0" ] || . "$0"'"""
_WAITS: dict[str, Any] = {"timeout": 90000}
_BRIEF: dict[str, Any] = {"timeout": 3}  # the most that Codex allows there
_WHOLE_PROMPT: dict[str, Any] = {"additionalContextLimit": 0}  # or Codex would cut a long one short
# The event, its matcher, which sessions it concerns, and its options.
_HOOKS: tuple[tuple[str, str | None, str, dict[str, Any]], ...] = (
    ("SessionStart", "startup|resume|compact", "goal", _WHOLE_PROMPT),
    ("SessionStart", "fork", "always", {}),
    ("UserPromptSubmit", None, "goal", _WAITS | _WHOLE_PROMPT),
    ("PreToolUse", None, "driver", {}),
    ("PermissionRequest", None, "driver", {}),
    ("Stop", None, "driven", _WAITS | {"statusMessage": "donewhen is checking the work"}),
    ("Interrupt", None, "driver", _BRIEF),
    ("SessionEnd", None, "driver", _BRIEF),
)
COUNT = len(_HOOKS)

Groups = dict[str, list[Any]]


def path_of(app: App) -> Path:
    return codex_home(app.env) / "hooks.json"


def install(app: App) -> bool:
    before = _read(app)
    changed = skill.install(app)
    return _write(app, before, _ours(app)) or changed


def uninstall(app: App) -> bool:
    before = _read(app)
    removed = skill.uninstall(app)
    return _write(app, before, {}) or removed


def is_current(app: App) -> bool:
    document = _read(app)
    return _with(document, _ours(app)) == document


def _ours(app: App) -> Groups:
    groups: Groups = {}
    script = shlex.quote(str((codex_home(app.env) / SCRIPT).absolute()))
    for event, matcher, concerns, options in _HOOKS:
        hook = {"type": "command", "command": f"{_RUN} {script} {concerns}", **options}
        groups.setdefault(event, []).append(({"matcher": matcher} if matcher else {}) | {"hooks": [hook]})
    return groups


def _with(document: dict[str, Any], ours: Groups) -> dict[str, Any]:
    """The same, with these in the place of our old entries."""
    before: Groups = document.get("hooks", {})
    hooks = {event: _placed(before.get(event, []), ours.get(event, [])) for event in before | ours}
    kept = {event: groups for event, groups in hooks.items() if groups or before.get(event) == []}
    return document if kept == before else document | {"hooks": kept}


def _placed(groups: list[Any], ours: list[Any]) -> list[Any]:
    unplaced, placed = iter(ours), []
    for group in groups:
        hooks = list(Json(group)["hooks"])
        theirs = [hook.value for hook in hooks if SCRIPT not in hook["command"].text]
        if len(theirs) == len(hooks):
            placed.append(group)
        elif theirs:
            placed.append(group | {"hooks": theirs})
        elif successor := next(unplaced, None):
            placed.append(successor)
    return [*placed, *unplaced]


def _read(app: App) -> dict[str, Any]:
    path = path_of(app)
    try:
        document = json.loads((path.read_bytes() if path.exists() else b"").strip() or b"{}")
    except (ValueError, RecursionError) as error:
        raise Refused(f"{path} is not JSON, so it is left alone. Mend it first: {error}") from None
    hooks = document.get("hooks", {}) if isinstance(document, dict) else None
    if not (isinstance(hooks, dict) and all(isinstance(groups, list) for groups in hooks.values())):
        raise Refused(f'{path} is left alone. Mend it first: "hooks" must give a list for each event.')
    return dict(document)


def _write(app: App, before: dict[str, Any], ours: Groups) -> bool:
    path, after = path_of(app), _with(before, ours)
    if after == before:
        return False
    if after == {"hooks": {}} and not path.is_symlink():
        path.unlink()
    else:
        text = json.dumps(after, indent=2, ensure_ascii=False) + "\n"
        replace_whole(path, text.encode(errors="backslashreplace"))
    return True
