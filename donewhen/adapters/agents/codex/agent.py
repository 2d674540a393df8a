"""Codex as the agent: one `codex exec` for each turn, all in one thread."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from donewhen.adapters.agents.codex.items import shell_title
from donewhen.adapters.agents.codex.rollout import NO_ROLLOUT, Rollout
from donewhen.adapters.agents.codex.setup import AUTO_MODE, chooses_sandbox
from donewhen.adapters.agents.codex.threads import rollout_of
from donewhen.adapters.home import find_home
from donewhen.adapters.loose_json import Json
from donewhen.adapters.model_errors import cannot_start, exited
from donewhen.adapters.processes import Processes
from donewhen.domain.values import Failure
from donewhen.service.ports import TurnRequest, TurnResult, TurnWatch, Watch

_HEADLESS = ("--json", "--skip-git-repo-check")


class CodexAgent:
    def __init__(
        self,
        processes: Processes,
        *,
        directory: Path,
        args: Sequence[str],
        session: str,
        conversation: str | None,
        env: Mapping[str, str],
    ) -> None:
        self._processes, self._directory, self._args, self._env = processes, directory, args, env
        self._earlier = conversation
        # Codex names its threads itself. The name is noted at once, so a crash in mid-turn cannot lose it.
        self._note = find_home(env).data / "codex-threads" / session
        self._thread = self._note.read_text() if self._note.exists() else None
        self._rollout: Rollout | None = None

    def remembers(self) -> bool:
        return bool(self._continuing())

    def take_turn(self, request: TurnRequest, watch: TurnWatch) -> TurnResult:
        if "--ephemeral" in self._args:
            return TurnResult(failure=Failure("needs_fix", NO_ROLLOUT))
        if not rollout_of(self._thread, self._env):
            self._thread = self._rollout = None
        if rollout := self._found_rollout():
            rollout.forget()
        follower = _Follower(self, watch)
        try:
            ran = self._processes.run(
                ["codex", "exec", *self._options(request.mode), *self._continuing(), "-"],
                cwd=self._directory,
                env={**self._env, "DONEWHEN_GOAL": request.goal_id},
                watch=follower,
                input=request.prompt.encode(errors="replace"),
                on_output=follower.hear,
                separate_stderr=True,
                kill_leftovers=True,
            )
        except OSError as error:
            return TurnResult(failure=cannot_start("codex", error))
        self.catch_up(watch)
        result = replace(self._rollout.take(), conversation=self._thread) if self._rollout else TurnResult()
        if ran.stopped:
            return replace(result, ending="stopped", failure=None)
        if ran.exit_code and not result.failure:
            return replace(result, failure=exited("codex", ran.exit_code, ran.errors, was_up=follower.was_up))
        return result

    def await_background(self, watch: Watch) -> Literal["work_ended"]:
        """Whatever a turn leaves running ends with it."""
        return "work_ended"

    def hold(self) -> None:
        """No process lives between turns, so none begins one unasked."""

    def close(self) -> None:
        """Nor is there any to end."""

    def began(self, thread: str) -> None:
        if thread != self._thread:
            self._thread, self._rollout = thread, None
            self._note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._note.write_text(thread)

    def catch_up(self, watch: TurnWatch) -> None:
        if rollout := self._found_rollout():
            rollout.read()
            rollout.tell(watch)

    def _found_rollout(self) -> Rollout | None:
        if self._rollout is None and (path := rollout_of(self._thread, self._env)):
            self._rollout = Rollout(path, self._env)
        return self._rollout

    def _options(self, mode: str | None) -> list[str]:
        auto = [AUTO_MODE] if mode == "auto" and not chooses_sandbox(self._args) else []
        # Codex refuses a flag that is given twice. Ours come last, to end any option that takes a list.
        return [*(arg for arg in self._args if arg not in _HEADLESS), *auto, *_HEADLESS]

    def _continuing(self) -> list[str]:
        """This session's own thread, or else a fork of an earlier owner's, or else a new one."""
        for verb, thread in (("resume", self._thread), ("fork", self._earlier)):
            if thread and rollout_of(thread, self._env):
                return [verb, thread]
        return []


class _Follower:
    """A watch that passes on the news, each time it is asked whether to stop."""

    def __init__(self, agent: CodexAgent, watch: TurnWatch) -> None:
        self._agent, self._watch = agent, watch
        self._unfinished = b""
        self.was_up = False

    def hear(self, chunk: bytes) -> None:
        *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
        for event in map(Json.decode, lines):
            match event["type"].text:
                case "thread.started":
                    self.was_up = True
                    self._agent.began(event["thread_id"].text)
                case "item.started" if command := event["item"]["command"].text:
                    self._agent.catch_up(self._watch)
                    with suppress(ValueError):
                        self._watch.doing(shell_title(shlex.split(command)))
                case "error" if event["message"].text.startswith("Reconnecting"):
                    self._watch.doing(event["message"].text)

    def should_stop(self) -> bool:
        self._agent.catch_up(self._watch)
        return self._watch.should_stop()
