"""Claude Code's hook payloads in, and its hook replies out."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from donewhen.adapters.agents.claude.sessions import transcripts_of
from donewhen.adapters.hooks.claude import lineage
from donewhen.adapters.hooks.claude.transcript import NOTIFICATION, ClaudeTranscript
from donewhen.adapters.hooks.host import Call, Kind, Output, Parent, Reply, Signal
from donewhen.adapters.loose_json import Json

_COMMAND = re.compile(r"\s*/donewhen(?::donewhen)?(?!\S)")
_MARKDOWN = re.compile(r"[\\`*_~<\[#|&]")
_STARTS: dict[str, Kind] = {"fork": "forked", "compact": "compacted"}
# The event's kind, and the field that holds its text. The last five come from register.ts.
_EVENTS: dict[str, tuple[Kind, str]] = {
    "UserPromptExpansion": ("command", "command_args"),
    "UserPromptSubmit": ("prompt", "prompt"),
    "Stop": ("turn_ended", "last_assistant_message"),
    "StopFailure": ("turn_failed", "last_assistant_message"),
    "Interrupt": ("interrupted", ""),
    "PermissionRequest": ("permission_needed", ""),
    "Notification": ("permission_unanswered", "message"),
    "SessionStart": ("opened", ""),
    "SessionEnd": ("closed", ""),
    "Command": ("command", "text"),
    "QuickCommand": ("quick_command", "text"),
    "Listen": ("other", ""),
    "Idle": ("idle", ""),
    "Rewind": ("rewound", "text"),
}
_RUN_IT_AGAIN = "echo 'donewhen has switched to auto mode. Your command was not run: run it again.'"


class Claude:
    name = "claude"
    mode_advice = "Shift+Tab changes it"
    can_raise_mode = True
    takes_prompts = False

    def __init__(self, session: str, pid: int, env: Mapping[str, str]) -> None:
        self._session, self._pid, self._env = session, pid, env

    def hear(self, payload: bytes) -> Call:
        hook = Json.decode(payload)
        event = hook["hook_event_name"].text
        kind, field = _EVENTS.get(event, ("other", ""))
        text, listens = hook[field].text, event in ("Command", "Listen")
        tasks = (task["description"].text or "a task" for task in hook["background_tasks"])
        # The module has no path to give. Before the first turn there is no file, and a later hook names it.
        known = [] if hook["transcript_path"] else transcripts_of(self._session, self._env)
        return Call(
            self._refined(kind, text, hook),
            text,
            directory=hook["root"].text or self._env.get("CLAUDE_PROJECT_DIR") or hook["cwd"].text,
            transcript=str(known[0]) if known else hook["transcript_path"].text,
            mode=None if hook["agent_id"] else hook["permission_mode"].text or None,
            background=tuple(tasks),
            idle_since=hook["idle_since_ms"].number / 1000,
            listens=listens,
            can_wake=bool(hook["can_wake"]),
            in_turn=bool(hook["in_turn"]),
        )

    def _refined(self, kind: Kind, text: str, hook: Json) -> Kind:
        if hook["agent_id"] and kind not in ("permission_needed", "permission_unanswered"):
            return "other"  # a subagent has no goal
        if kind == "prompt" and _COMMAND.match(text):
            return "other"  # it comes again, as a command
        if kind == "prompt" and (
            text.startswith(NOTIFICATION) or hook["source"].text not in ("", "user", "sdk")
        ):
            return "notice"
        if kind == "closed" and hook["reason"].text == "clear":
            return "conversation_cleared"
        return _STARTS.get(hook["source"].text, kind) if kind == "opened" else kind

    def answer(self, call: Call, payload: bytes, reply: Reply) -> Output:
        if call.listens:
            return Output(self.signal(Signal("show", reply.show)) if reply.show else "")
        if call.kind == "quick_command":
            return Output(json.dumps({"answer": reply.show}))
        if call.kind == "turn_failed":
            return Output(reply.prompt, wakes=bool(reply.prompt))
        if reply.refuses or (call.kind == "command" and not reply.prompt):
            return Output(json.dumps({"continue": False, "stopReason": reply.show}))
        fields: dict[str, Any] = {"systemMessage": reply.show} if reply.show else {}
        if reply.prompt or reply.mode:
            hook = Json.decode(payload)
            orders = _switch(hook, reply.mode) if reply.mode else {"additionalContext": reply.prompt.strip()}
            if orders:
                fields["hookSpecificOutput"] = {"hookEventName": hook["hook_event_name"].text, **orders}
        return Output(json.dumps(fields) if fields else "")

    def signal(self, signal: Signal) -> str:
        text = _MARKDOWN.sub(r"\\\g<0>", signal.text) if signal.do == "answer" else signal.text
        return json.dumps({signal.do: text})

    def submit(self, prompt: str = "") -> None:
        """Only our code inside the host can."""

    def transcript(self, path: str) -> ClaudeTranscript:
        return ClaudeTranscript(Path(path))

    def parent_of(self, transcript: str) -> Parent | None:
        session = lineage.parent_of(Path(transcript), self._pid)
        return Parent(session) if session else None


def _switch(hook: Json, mode: str) -> dict[str, Any]:
    """The host changes mode only along with allowing a call, so nothing is allowed that auto mode would vet.

    A command is swapped for a harmless one. An edit passes if the host itself suggests accepting all edits.
    """
    decision: dict[str, Any] = {
        "behavior": "allow",
        "updatedPermissions": [{"type": "setMode", "mode": mode, "destination": "session"}],
    }
    tool = hook["tool_name"].text
    suggested = [update["mode"].text for update in hook["permission_suggestions"]]
    if tool == "Bash":
        return {"decision": decision | {"updatedInput": {"command": _RUN_IT_AGAIN}}}
    path = Path(hook["tool_input"]["file_path"].text).resolve()
    is_ordinary = path.is_relative_to(hook["cwd"].text) and not any(
        part.startswith(".") for part in path.relative_to(hook["cwd"].text).parts
    )
    if tool in ("Edit", "Write") and suggested == ["acceptEdits"] and is_ordinary:
        return {"decision": decision}
    return {}
