"""What each host is called, and what a person types for it. `adapters/hosts.py` says how each is run."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

_ACCEPT_EDITS = ("--permission-mode", "acceptEdits")
_WRITE = "workspace-write"


class Words(NamedTuple):
    title: str
    command: str  # what starts a goal command inside a session
    session_variable: str  # names the session to the agent's shell
    # Its arguments, widened to allow these refused calls in this permission mode.
    allowing: Callable[[Sequence[str], str | None, Iterable[str]], list[str]]


def _allowing_tools(args: Sequence[str], mode: str | None, refused: Iterable[str]) -> list[str]:
    accept = _ACCEPT_EDITS if mode in (None, "default", "plan") and "acceptEdits" not in args else ()
    names = (call.partition(":")[0] for call in refused)
    tools = dict.fromkeys(name for name in ("Bash", *names) if " " not in name)
    return [*args, *accept, "--allowedTools", *tools]


def _widening_the_sandbox(args: Sequence[str], mode: str | None, refused: Iterable[str]) -> list[str]:
    """Once the workspace can be written, only the person knows which other folder is meant."""
    if mode == "auto" or "--approve-for-me" in args or any(arg.endswith(_WRITE) for arg in args):
        return [*args, "--add-dir", "FOLDER"]
    widened = [arg.replace("read-only", _WRITE) for arg in args]
    return widened if widened != list(args) else [*args, "--sandbox", _WRITE]


WORDS = {
    "claude": Words("Claude Code", "/donewhen", "CLAUDE_CODE_SESSION_ID", _allowing_tools),
    "codex": Words("Codex", "$donewhen", "CODEX_SESSION_ID", _widening_the_sandbox),
}


def command_in(host: str) -> str:
    """A shared log may name a host that this version does not know."""
    return WORDS[host].command if host in WORDS else "/donewhen"
