"""Small independent checks that donewhen can work here. `cli/doctor.py` lists them."""

import os
import shutil
from collections.abc import Callable
from typing import Literal, NamedTuple

from donewhen.adapters import crews
from donewhen.adapters.hooks.client import FAULTS
from donewhen.adapters.hooks.markers import sessions_folder
from donewhen.adapters.processes import Processes
from donewhen.adapters.wiring import App
from donewhen.domain.errors import DonewhenError
from donewhen.projections.hosts import WORDS
from donewhen.projections.words import moment
from donewhen.service.goals import new_goal_id
from donewhen.service.ports import Question, Unwatched

Level = Literal["ok", "note", "problem"]

SHORTEST_SOUND_KEY = 16

_SMALLEST_QUESTION = Question(
    "This is a test of the connection.",
    'Reply with {"ok": true}.',
    {
        "type": "object",
        "properties": {"ok": {"type": "boolean"}},
        "required": ["ok"],
        "additionalProperties": False,
    },
)


class Finding(NamedTuple):
    level: Level
    text: str
    fix: str = ""


Check = Callable[[App], Finding]


def carry_out(check: Check, app: App) -> Finding:
    """Our errors name their own fix."""
    try:
        return check(app)
    except (DonewhenError, OSError) as error:
        return Finding("problem", str(error))


def settings(app: App) -> Finding:
    app.settings()
    if not (path := app.home.config).exists():
        return Finding("ok", "the defaults")
    written = App({"DONEWHEN_HOME": str(path.parent)})
    if path.stat().st_mode & 0o044 and (written.passphrase or (written.shared and written.shared.passwords)):
        return Finding("note", f"{path} holds a secret, and other users may read it", f"chmod 600 {path}")
    return Finding("ok", str(path))


def store(app: App) -> Finding:
    app.finder.find(limit=1)
    if not os.access(app.home.data, os.W_OK):
        return Finding("problem", f"{app.home.data} cannot be written", "allow that, or set DONEWHEN_HOME")
    if app.shared is None:
        return Finding("ok", str(app.home.data))
    from donewhen.adapters.stores.redis.review import review

    summary, doubts, takes_writes = review(app.shared)
    if not doubts:
        return Finding("ok", summary)
    text = "\n".join([summary, *(f"but {doubt}" for doubt in doubts)])
    return Finding("note" if takes_writes else "problem", text, "; ".join(doubts.values()))


def key(app: App) -> Finding:
    if app.shared is None:
        return Finding("ok", "none is needed, as the store is not shared")
    fix = f"set key in {app.home.config} to the same long, random passphrase on each machine"
    if not app.passphrase:
        return Finding("note", "none, so files and conversations stay on this machine", fix)
    if len(app.passphrase) < SHORTEST_SOUND_KEY:
        return Finding("note", "it is short, and whoever can read the store can try guesses offline", fix)
    return Finding("ok", "files and conversations are carried, encrypted")


def judge(app: App) -> Finding:
    crew = crews.judge_for_run(app.settings(only={"agent", "judge", "judge_model"}), app.env)
    with Processes(new_goal_id()) as processes:
        asked = crews.make_judge(crew, processes, app.env)
        answer = asked.ask(_SMALLEST_QUESTION, Unwatched()) if asked else None
    if answer is None:
        return Finding("note", "none, so every goal needs a --check")
    name = f"{crew.judge_model} ({crew.judge})"
    if answer.failure:
        fix = "see to that, or choose another with DONEWHEN_JUDGE and DONEWHEN_JUDGE_MODEL"
        return Finding("problem", f"{name} gave no answer: {answer.failure.message}", fix)
    return Finding("ok", f"{name} answers")


def command(host: str, app: App) -> Finding:
    if path := shutil.which(host, path=app.env.get("PATH")):
        return Finding("ok", path)
    fix = f'install {WORDS[host].title}, or run goals with --agent "COMMAND"'
    return Finding("note", f"{host} is not on PATH", fix)


def faults(app: App) -> Finding:
    log = sessions_folder(app.home) / FAULTS
    if not log.exists() or not log.stat().st_size:
        return Finding("ok", "none inside a session")
    return Finding("note", f"the last was at {moment(log.stat().st_mtime)}", f"read {log}, then delete it")
