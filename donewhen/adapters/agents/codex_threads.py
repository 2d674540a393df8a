"""Where Codex keeps its conversations. It calls one a thread, and the file that records it a rollout."""

import glob
from collections.abc import Mapping
from pathlib import Path

from donewhen.adapters.agents.claude_stream import Json
from donewhen.adapters.agents.codex_setup import codex_home
from donewhen.adapters.tail import Tail


def rollout_of(thread: str | None, env: Mapping[str, str]) -> Path | None:
    found = _sessions(env).glob(f"*/*/*/rollout-*-{glob.escape(thread)}.jsonl") if thread else ()
    return max(found, default=None)


def heading_of(rollout: Path) -> Json:
    """What the first record says about the thread."""
    return Json(next(Tail(rollout).records(), None))["payload"]


class CodexTranscripts:
    """A fork's rollout only points into its parent's, so a conversation is the whole line of them."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env

    def files(self, conversation: str) -> dict[str, Path]:
        line: list[Path] = []
        while (rollout := rollout_of(conversation, self._env)) and rollout not in line:
            line.append(rollout)
            conversation = heading_of(rollout)["history_base"]["thread_id"].text
        return {str(rollout.relative_to(_sessions(self._env))): rollout for rollout in line}

    def folder_for(self, conversation: str, directory: Path) -> Path:
        return _sessions(self._env)


def _sessions(env: Mapping[str, str]) -> Path:
    return codex_home(env) / "sessions"
