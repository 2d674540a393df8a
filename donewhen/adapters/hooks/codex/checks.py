"""What `donewhen doctor` looks at in Codex."""

import json
import shutil
import threading
from collections.abc import Iterator
from pathlib import Path
from subprocess import PIPE

from donewhen.adapters.checkup import Finding
from donewhen.adapters.hooks.codex import hooks_file, skill
from donewhen.adapters.loose_json import Json
from donewhen.adapters.processes import Processes
from donewhen.adapters.wiring import App
from donewhen.adapters.withholding import without_secrets
from donewhen.service.goals import new_goal_id

_TRUST = 'start codex, and at "Hooks need review" trust them. In an open session, type /hooks'
PATIENCE_SECONDS = 30


def hooks(app: App) -> Finding:
    """Codex skips untrusted hooks in silence, and only it knows which those are."""
    path = hooks_file.path_of(app)
    if not skill.is_installed(app):
        return Finding("note", "there are no hooks to trust yet")
    if not hooks_file.is_current(app):
        return Finding("problem", f"{path} lacks our hooks, or has old ones", "donewhen install codex")
    if not shutil.which("codex", path=app.env.get("PATH")):
        return Finding("note", "not known, as there is no codex to ask")
    answer = _ask_for_hooks(app)
    if not answer["result"]:
        why = answer["error"]["message"].text or "it gave no answer"
        return Finding("problem", f"Codex could not list its hooks: {why}", "run codex, to see what it says")
    return _judge(next(iter(answer["result"]["data"]), Json(None)), path)


def secrets(app: App) -> Finding:
    """No hook can change the environment of Codex's shell."""
    if exposed := ", ".join(sorted(dict(app.env.items() - without_secrets(app.env, 0).items()))):
        fix = f"set key and store in {app.home.config}, and start codex with none of these exported"
        return Finding("note", f"a Codex that you start here hands {exposed} to its agent", fix)
    return Finding("ok", "none of donewhen's is in the environment")


def _judge(listing: Json, path: Path) -> Finding:
    ours = [hook for hook in listing["hooks"] if hooks_file.SCRIPT in hook["command"].text]
    if len(ours) < hooks_file.COUNT:
        said = [*(error["message"] for error in listing["errors"]), *listing["warnings"]]
        why = (
            "; ".join(each.text for each in said)
            or "features.hooks is off, or only managed hooks are allowed"
        )
        fix = "see to that; `donewhen run` needs no hooks"
        return Finding("problem", f"Codex does not load our hooks from {path}: {why}", fix)
    if untrusted := sum(hook["trustStatus"].text not in ("trusted", "managed") for hook in ours):
        return Finding("problem", f"Codex skips {untrusted} of our {len(ours)} hooks as not trusted", _TRUST)
    if off := [hook["eventName"].text for hook in ours if not hook["enabled"]]:
        return Finding("problem", f"turned off in Codex: {', '.join(off)}", "type /hooks there")
    return Finding("ok", "Codex trusts our hooks")


def _ask_for_hooks(app: App) -> Json:
    with Processes(new_goal_id()) as processes:
        server = processes.spawn(
            ["codex", "app-server"], cwd=Path(app.directory), env=app.env, stdin=PIPE, stdout=PIPE
        )
        assert server.stdin
        assert server.stdout
        impatience = threading.Timer(PATIENCE_SECONDS, processes.kill, [server])
        impatience.start()
        try:
            server.stdin.write(b"".join(_requests(app.directory)))
            server.stdin.flush()  # and left open, since the server drops what it is doing when it closes
            return next((m for m in map(Json.decode, server.stdout) if m["id"].text == "list"), Json(None))
        finally:
            impatience.cancel()


def _requests(directory: str) -> Iterator[bytes]:
    us = {"name": "donewhen", "version": "1"}
    for request in (
        {"id": "hello", "method": "initialize", "params": {"clientInfo": us}},
        {"method": "initialized"},
        {"id": "list", "method": "hooks/list", "params": {"cwds": [directory]}},
    ):
        yield json.dumps(request).encode() + b"\n"
