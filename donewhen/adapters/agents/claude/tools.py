"""What a call to one of Claude Code's tools amounts to as evidence."""

import re
from collections.abc import Mapping

from donewhen.domain.values import Item, Origin, Value

TITLE_LENGTH = 500

_ESSENTIAL_INPUT = {
    "Agent": ("subagent_type",),
    "Bash": ("command",),
    "Edit": ("file_path",),
    "Glob": ("pattern", "path"),
    "Grep": ("pattern", "path", "glob"),
    "MultiEdit": ("file_path",),
    "NotebookEdit": ("notebook_path",),
    "PowerShell": ("command",),
    "Read": ("file_path",),
    "Skill": ("skill",),
    "WebFetch": ("url",),
    "WebSearch": ("query",),
    "Write": ("file_path",),
}
_EDITORS = {"Edit", "MultiEdit", "NotebookEdit", "Write"}
# These hand back what a model wrote. Were that a tool's word, an agent could prove anything by saying it.
_MOUTHPIECES = {
    *("Agent", "Task", "Workflow", "Skill", "SendMessage", "ListAgents", "ReportFindings"),
    *("TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "EnterPlanMode", "ExitPlanMode"),
    *("AskUserQuestion", "SendUserMessage", "StructuredOutput", "ScheduleWakeup", "CronCreate", "CronList"),
}
_LAST_WORD = re.compile(r"\S*\Z")


class Tool(Value, frozen=True):
    title: str
    origin: Origin = "tool"
    edits: bool = False

    def item(self, result: str, *, failed: bool = False) -> Item:
        text = f"Error: {result}" if failed else result
        return Item(self.origin, text, self.title, wrote_files=self.edits and not failed)


def describe(name: str, arguments: Mapping[str, str]) -> Tool:
    if name in _ESSENTIAL_INPUT or name in _MOUTHPIECES:
        parts = [arguments[key] for key in _ESSENTIAL_INPUT.get(name, ()) if key in arguments]
    else:
        parts = [f"{key}={value}" for key, value in arguments.items() if key != "description"]
    title = f"{name}: {' '.join(parts)}" if parts else name or "a tool"
    return Tool(bounded(title), "agent" if name in _MOUTHPIECES else "tool", name in _EDITORS)


def bounded(title: str) -> str:
    """Keeps both ends, since `|| true` comes last, and whole words, since half a secret cannot be masked."""
    if len(title) <= TITLE_LENGTH:
        return title
    half = TITLE_LENGTH // 2 - 1
    head = _LAST_WORD.sub("", title[:half])
    tail = _LAST_WORD.sub("", title[-half:][::-1])[::-1]
    return f"{head}…{tail}"
