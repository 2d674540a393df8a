"""Codex's hook payloads in, and its hook replies out."""

import json
import re
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import psutil

from donewhen.adapters.agents.codex.rollout import NO_ROLLOUT
from donewhen.adapters.agents.codex.setup import codex_home
from donewhen.adapters.agents.codex.threads import heading_of
from donewhen.adapters.hooks.codex.hooks_file import SCRIPT
from donewhen.adapters.hooks.codex.transcript import CodexTranscript
from donewhen.adapters.hooks.host import Call, Kind, Output, Parent, Reply, Signal, time_in
from donewhen.adapters.loose_json import Json

# The terminal keeps "/" for its own commands, and may send a skill's name as a link.
_COMMAND = re.compile(r"\s*(?:[$/]donewhen|\[\$donewhen\]\([^)\n]*\))(?!\S)")
_WAKE = "[donewhen] Carry on."
_DEALT_WITH = (
    "[donewhen] The person's last message was a command for donewhen, which has answered it. "
    "If the goal is no longer Active, leave the work sound and end your turn. Otherwise carry on."
)
_STARTS: dict[str, Kind] = {"fork": "forked", "compact": "compacted"}
_EVENTS: dict[str, Kind] = {
    "SessionStart": "opened",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "tool_wanted",
    "PermissionRequest": "permission_unanswered",
    "Stop": "turn_ended",
    "Interrupt": "interrupted",
    "SessionEnd": "closed",
}
_QUEUE_SECONDS = 10


class Codex:
    name = "codex"
    mode_advice = "/permissions changes it"
    can_raise_mode = False

    def __init__(self, session: str, pid: int, env: Mapping[str, str]) -> None:
        self._session, self._pid, self._env = session, pid, env
        self.takes_prompts = _outlives_its_turn(pid)
        self._transcripts = lru_cache(1)(lambda path: CodexTranscript(Path(path), env))

    def hear(self, payload: bytes) -> Call:
        hook = Json.decode(payload)
        (kind, text), path = _meaning(hook), hook["transcript_path"].text
        if hook["agent_id"]:  # a subagent has no goal, but must stop with its parent's
            return Call(kind if kind == "tool_wanted" else "other")
        if not path:  # one of Codex's hidden helpers, or --ephemeral
            return Call("other", NO_ROLLOUT if kind == "command" else "")
        transcript = self.transcript(path)
        transcript.read()
        return Call(
            kind if transcript.asks_the_person or kind != "permission_unanswered" else "other",
            text,
            directory=hook["cwd"].text,
            transcript=path,
            mode="plan" if transcript.is_planning else "default",
            in_turn=transcript.turn_under_way == hook["turn_id"].text,
        )

    def answer(self, call: Call, payload: bytes, reply: Reply) -> Output:
        """Any key that the event does not know ends the turn."""
        if call.kind == "other" and call.text == NO_ROLLOUT:
            return Output(json.dumps(_stopping(NO_ROLLOUT)))
        fields: dict[str, Any] = {"systemMessage": reply.show} if reply.show else {}
        prompt, is_for_us = reply.prompt.strip(), call.kind in ("command", "notice")
        # Stopping a prompt in mid-turn would end the turn, and the terminal would send it again at Esc.
        if is_for_us and not prompt and call.in_turn:
            prompt = f"{_DEALT_WITH}\n\n{reply.show}" if call.kind == "command" else ""
        elif is_for_us and not prompt:
            fields = _stopping(reply.show or "There is nothing to carry on with.")
        if prompt:
            fields |= _telling(Json.decode(payload)["hook_event_name"].text, prompt)
        return Output(json.dumps(fields) if fields else "")

    def signal(self, signal: Signal) -> str:
        """No code of ours runs inside Codex, so nothing listens."""
        return ""

    def submit(self, prompt: str = _WAKE) -> None:
        if not (codex_home(self._env) / SCRIPT).exists():  # with no hook to stop it, it would reach the model
            return
        with suppress(psutil.Error, OSError, subprocess.TimeoutExpired):  # the session is seen to stay idle
            queue = [psutil.Process(self._pid).exe(), "queue", "--config=features.daemon_auto_start=false"]
            command = [*queue, f"--thread={self._session}", f"--message={prompt}"]
            subprocess.run(command, env=self._env, capture_output=True, timeout=_QUEUE_SECONDS, check=False)

    def transcript(self, path: str) -> CodexTranscript:
        return self._transcripts(path)

    def parent_of(self, transcript: str) -> Parent | None:
        heading = heading_of(Path(transcript))
        parent = heading["forked_from_id"].text
        return Parent(parent, time_in(heading["timestamp"].text)) if parent else None


def _outlives_its_turn(pid: int) -> bool:
    """`codex exec` does not."""
    with suppress(psutil.Error):
        return {"exec", "e"}.isdisjoint(psutil.Process(pid).cmdline())
    return False


def _meaning(hook: Json) -> tuple[Kind, str]:
    kind, prompt = _EVENTS.get(hook["hook_event_name"].text, "other"), hook["prompt"].text
    match kind:
        case "prompt" if command := _COMMAND.match(prompt):
            return "command", prompt[command.end() :]
        case "prompt":
            return "notice" if prompt == _WAKE else kind, prompt
        case "opened":
            return _STARTS.get(hook["source"].text, kind), ""
        case "permission_unanswered":
            return kind, f"Codex needs your permission to use {hook['tool_name'].text}"
    return kind, hook["last_assistant_message"].text


def _stopping(reason: str) -> dict[str, Any]:
    return {"continue": False, "stopReason": reason}


def _telling(event: str, prompt: str) -> dict[str, Any]:
    if event == "Stop":
        return {"decision": "block", "reason": prompt}
    refusal = {"permissionDecision": "deny", "permissionDecisionReason": prompt}
    words = refusal if event == "PreToolUse" else {"additionalContext": prompt}
    return {"hookSpecificOutput": {"hookEventName": event, **words}}
