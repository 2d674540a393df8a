"""The hosts whose conversations can be carried. A plain command has none."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from donewhen.adapters.agents.claude.sessions import projects_folder, transcripts_of
from donewhen.adapters.agents.codex.threads import CodexTranscripts
from donewhen.adapters.carry.transcripts import Transcripts

_LONGEST_SLUG = 200


class ClaudeTranscripts:
    """One JSONL file, and beside it a folder of the same name for subagents and long tool results."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env

    def files(self, conversation: str) -> dict[str, Path]:
        for transcript in transcripts_of(conversation, self._env):
            beside = (path for path in transcript.with_suffix("").rglob("*") if not path.is_symlink())
            paths = [transcript, *sorted(path for path in beside if path.is_file())]
            return {str(path.relative_to(transcript.parent)): path for path in paths}
        return {}

    def folder_for(self, conversation: str, directory: Path) -> Path:
        for transcript in transcripts_of(conversation, self._env):
            return transcript.parent
        return projects_folder(self._env) / re.sub("[^A-Za-z0-9]", "-", str(directory))[:_LONGEST_SLUG]


_HOSTS: dict[str, Callable[[Mapping[str, str]], Transcripts]] = {
    "claude": ClaudeTranscripts,
    "codex": CodexTranscripts,
}


def transcripts_for(agent: str, env: Mapping[str, str]) -> Transcripts | None:
    return _HOSTS[agent](env) if agent in _HOSTS else None
