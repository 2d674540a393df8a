"""Which conversation a new Claude Code process should carry on."""

import glob
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

BULKY = (b'{"type":"api-',)  # how its copies of its requests start: most of a transcript, and of no use here


def session_args(session: str, earlier: str | None, env: Mapping[str, str]) -> list[str]:
    """This session's own conversation, or else a fork of an earlier owner's, or else a new one."""
    if has_conversation(session, env):
        return ["--resume", session]
    # A host that was killed at once leaves a file with no messages. It can neither resume nor reuse that.
    for hollow in transcripts_of(session, env):
        hollow.replace(hollow.with_suffix(".unused"))
    fork = ["--resume", earlier, "--fork-session"] if earlier and has_conversation(earlier, env) else []
    return [*fork, "--session-id", session]


def has_conversation(session: str | None, env: Mapping[str, str]) -> bool:
    for path in transcripts_of(session, env) if session else ():
        with suppress(OSError), path.open("rb") as transcript:
            if any(b'"type":"user"' in line for line in transcript):
                return True
    return False


def transcripts_of(session: str, env: Mapping[str, str]) -> list[Path]:
    """In any project's folder, because the host resumes from any."""
    return list(projects_folder(env).glob(f"*/{glob.escape(session)}.jsonl"))


def projects_folder(env: Mapping[str, str]) -> Path:
    return config_folder(env) / "projects"


def config_folder(env: Mapping[str, str]) -> Path:
    return Path(env.get("CLAUDE_CONFIG_DIR") or Path(env.get("HOME") or Path.home()) / ".claude")
