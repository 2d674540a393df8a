"""Where Codex keeps its conversations. It calls one a thread, and a file that records it a rollout.

A fork starts a new thread, and going back to an earlier prompt a new rollout of the same one, named
`THREAD_ID`. Either holds only what is new, and points into the rollout that it grew from.
"""

import glob
from collections.abc import Mapping
from pathlib import Path

from donewhen.adapters.agents.codex.setup import codex_home
from donewhen.adapters.agents.tail import Tail
from donewhen.adapters.loose_json import Json


def rollout_of(thread: str | None, env: Mapping[str, str]) -> Path | None:
    """The one that it goes on in."""
    return _newest(f"*-{glob.escape(thread)}*", env) if thread else None


def heading_of(rollout: Path) -> Json:
    """What the first record says about the thread."""
    return Json(next(Tail(rollout).records(), None))["payload"]


def is_revert(rollout: Path) -> bool:
    return "_" in rollout.name


def last_kept_by(rollout: Path, env: Mapping[str, str]) -> Json:
    """The last record that it keeps of the rollout that it grew from."""
    base, end = _base_of(rollout, env), heading_of(rollout)["history_base"]["end_ordinal_exclusive"].number
    records = map(Json, Tail(base).records() if base else ())
    return next((record for record in records if record["ordinal"].number == end - 1), Json(None))


class CodexTranscripts:
    """A conversation is the whole line of rollouts."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env

    def files(self, conversation: str) -> dict[str, Path]:
        line: list[Path] = []
        rollout = rollout_of(conversation, self._env)
        while rollout and rollout not in line:
            line.append(rollout)
            rollout = _base_of(rollout, self._env)
        return {str(rollout.relative_to(_sessions(self._env))): rollout for rollout in line}

    def folder_for(self, conversation: str, directory: Path) -> Path:
        return _sessions(self._env)


def _base_of(rollout: Path, env: Mapping[str, str]) -> Path | None:
    name = heading_of(rollout)["history_base"]["thread_id"].text
    return _newest(f"*[-_]{glob.escape(name)}", env) if name else None


def _newest(name: str, env: Mapping[str, str]) -> Path | None:
    return max(_sessions(env).glob(f"*/*/*/rollout-{name}.jsonl"), default=None)


def _sessions(env: Mapping[str, str]) -> Path:
    return codex_home(env) / "sessions"
