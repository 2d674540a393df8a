"""Keeps track of whose turn a Claude Code process is running, and lets none run that nobody follows.

When background work ends, the host begins a turn by itself. Left alone, that turn would change files under
our checks and spend money that no limit sees. So this part runs on the reader's thread, and needs no caller.
"""

import re
import threading
import time
import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import Literal

from donewhen.adapters import model_errors
from donewhen.adapters.agents.claude import stream
from donewhen.adapters.agents.claude.process import GRACE_SECONDS, ClaudeProcess, control_line, user_line
from donewhen.adapters.model_errors import ModelError
from donewhen.adapters.processes import Processes
from donewhen.domain.values import Failure, Value
from donewhen.service.ports import PULSE_SECONDS, Watch

_WAKE_SECONDS = 0.5  # how long after its work has ended the host may take to begin a turn about it
_HOST_SYNTAX = re.compile(r"\A\s*/|@")


class Over(Value, frozen=True):
    """Follows the last event of a turn that somebody asked for or adopted."""

    turn: str
    failure: Failure | None = None
    out_of_budget: bool = False
    background: tuple[str, ...] = ()


Inbox = SimpleQueue[stream.Event | Over]


class Host:
    def __init__(
        self, processes: Processes, args: Sequence[str], cwd: Path, env: Mapping[str, str], inbox: Inbox
    ) -> None:
        self._inbox = inbox
        self._changed = threading.Condition()
        # listening: for an unasked turn. prompted: ours has yet to start. following: the next end is ours.
        self._state: Literal["away", "listening", "prompted", "following"] = "away"
        self._turn = ""
        self._up = self._running = self._tracks_prompts = self._owes_turn = False
        self._background: tuple[str, ...] = ()
        self._error: ModelError | None = None
        self._exit: Failure | None = None
        with self._changed:
            self._process = ClaudeProcess(processes, args, cwd, env, self._on_event, self._on_exit)
        # Without this, interrupting a turn would also kill every subagent that works in the background.
        self._process.send(control_line("initialize", "initialize", perTaskStopAffordance=True))
        self._process.send(control_line(stream.OPENING_USAGE, "get_usage", skip_behaviors=True))

    @property
    def alive(self) -> bool:
        return self._exit is None

    def prompt(self, text: str) -> str:
        """Returns the name that the turn's `Over` will carry."""
        with self._changed:
            self._state, self._turn = "prompted", str(uuid.uuid4())
            # Verbatim only when it matters, as the host then also leaves out its skills and reminders.
            self._process.send(user_line(text, verbatim=bool(_HOST_SYNTAX.search(text)), uuid=self._turn))
            if self._exit:
                self._finish(self._exit)
            return self._turn

    def listen(self, watch: Watch) -> str | None:
        """Wait for an unasked turn and name it. None: the work ended without one, or the watch said stop."""
        with self._changed:
            self._state, self._turn = "listening", str(uuid.uuid4())
        patience = time.monotonic() + _WAKE_SECONDS
        while True:
            stop = watch.should_stop()  # outside the lock, since it may be slow
            with self._changed:
                if self._state != "listening":
                    return self._turn
                if self._background:
                    patience = time.monotonic() + _WAKE_SECONDS
                ended = not self._background and (not self._owes_turn or time.monotonic() > patience)
                if stop or ended or self._exit:
                    self._state = "away"
                    return None
                self._changed.wait(PULSE_SECONDS)

    def hold(self) -> None:
        """Return once no turn is running."""
        with self._changed:
            self.interrupt()
            self._state = "away"
            if self._changed.wait_for(lambda: not self._running, GRACE_SECONDS):
                return
        self.kill()

    def interrupt(self) -> None:
        with self._changed:
            if self._state in ("prompted", "following"):
                self._process.send(control_line("stop", "interrupt", cancel_queued=True))

    def set_mode(self, mode: str) -> None:
        self._process.send(control_line(stream.SET_MODE, "set_permission_mode", mode=mode))

    def ask_for_total(self) -> None:
        self._process.send(control_line(stream.USAGE, "get_usage", skip_behaviors=True, detached=True))

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self._process.close()

    def _on_event(self, event: stream.Event) -> None:
        self._inbox.put(event)
        with self._changed:
            match event:
                case stream.Total(opening=True):
                    self._up = True
                case stream.Errored(error):
                    self._error = error
                case stream.PromptMoved():
                    self._on_prompt_moved(event)
                case stream.Background(tasks):
                    self._owes_turn |= len(tasks) < len(self._background)
                    self._background = tasks
                    self._changed.notify_all()
                case stream.Began():
                    self._on_began()
                case stream.Ended():
                    self._on_ended(event)

    def _on_prompt_moved(self, prompt: stream.PromptMoved) -> None:
        self._tracks_prompts = True
        if self._state != "prompted" or prompt.id != self._turn:
            return
        # A prompt that arrives during an unasked turn may be folded into it, and then shares its end.
        if prompt.state == "started" or (prompt.state == "cancelled" and self._running):
            self._state = "following"
        elif prompt.state == "cancelled":
            self._finish(Failure("transient", "Claude Code dropped the prompt"))

    def _on_began(self) -> None:
        self._running, self._owes_turn, self._error = True, False, None
        if self._state == "listening":
            self._state = "following"
            self._changed.notify_all()
        elif self._state == "away":
            self._process.send(control_line("hold", "interrupt"))

    def _on_ended(self, ended: stream.Ended) -> None:
        self._running = False
        self._changed.notify_all()
        presumed_ours = self._state == "prompted" and not (self._tracks_prompts or ended.unasked)
        if self._state == "following" or (presumed_ours and self._up):
            failure = (self._error or ended.error).failure() if ended.error else None
            self._finish(failure, ended.out_of_budget)

    def _on_exit(self, code: int, stderr: str) -> None:
        with self._changed:
            self._exit = model_errors.exited("claude", code, stderr, was_up=self._up)
            self._running, self._background = False, ()
            if self._state in ("prompted", "following"):
                self._finish(self._exit)
            self._changed.notify_all()

    def _finish(self, failure: Failure | None, out_of_budget: bool = False) -> None:
        self._state = "away"
        self._inbox.put(Over(self._turn, failure, out_of_budget, self._background))
