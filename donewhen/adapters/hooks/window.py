"""The host's window as the driver knows it: whether a turn runs, and by what means one could be started.

A waiting hook is an *opening*: the agent stands still behind it, and its reply can carry a prompt.
A *listener* is our code inside the host. It can show text at any time, stop a turn and perhaps start one.
"""

import time
from typing import Literal

from donewhen.adapters.hooks.host import Call, Host, Reply, Signal, Transcript
from donewhen.adapters.hooks.switchboard import Line
from donewhen.projections.hosts import command_in
from donewhen.projections.words import printable

Ending = Literal["interrupted", "session_closed", "crash"]

_CAN_SHOW = ("command", "prompt", "notice", "turn_ended", "interrupted", "opened", "forked")


class Window:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.takes_prompts = host.takes_prompts
        self.directory = ""
        self.mode: str | None = None
        self.transcript: Transcript = host.transcript("")
        self.transcript_path = ""
        self.opening: Line | None = None
        self.in_turn = False
        self.remembers = True  # the conversation holds the goal's story so far
        self.prompt_unheard = False  # the person typed over a turn, and the host is holding their words
        self.ending: Ending | None = None
        self._listener: Line | None = None
        self._owes_answer = False
        self._released_at = 0.0
        self._woke_with = ""
        self._indicator = ""
        self._unshown: list[str] = []

    def note(self, call: Call) -> None:
        self.directory, self.mode = call.directory or self.directory, call.mode or self.mode
        if call.transcript and call.transcript != self.transcript_path:
            self.transcript_path, self.transcript = call.transcript, self._host.transcript(call.transcript)

    def listen(self, line: Line) -> None:
        if self._listener:
            self._listener.answer(Reply())
        self._listener, self._owes_answer, self._indicator = line, line.call.kind == "command", ""
        if self._owes_answer and not self.opening:
            self.in_turn = line.call.in_turn

    @property
    def can_wake(self) -> bool:
        return bool(self._listener and self._listener.is_open and self._listener.call.can_wake)

    @property
    def held(self) -> str | None:
        """The kind of call that is the opening."""
        return self.opening.call.kind if self.opening else None

    @property
    def prompt_is_on_its_way(self) -> bool:
        """The person's words will join the running turn, or start the next."""
        return self.prompt_unheard and self.in_turn and self.held in (None, "turn_ended")

    def fall_idle(self, since: float) -> None:
        """If we have set the agent going since then, the news is stale."""
        if self.in_turn and not self.opening and since > self._released_at:
            self.in_turn, self.transcript.cut_short = False, self.transcript.cut_short or "error"

    def hold(self, line: Line) -> None:
        self.release()
        self.opening, self.in_turn = line, line.call.kind != "turn_failed"

    def release(self, prompt: str = "") -> None:
        """With no prompt, the host carries on as if we were not there."""
        if line := self.opening:
            self.opening, self._released_at = None, time.time()
            self.in_turn = bool(prompt) or line.call.kind in ("prompt", "notice")
            self.answer(line, prompt)

    def notice_hang_up(self) -> None:
        """Esc kills a waiting hook. One that waits in the background after an error blocks nobody."""
        if self.opening and not self.opening.is_open:
            if self.held != "turn_failed":
                self.ending = self.ending or "interrupted"
            self.opening, self.in_turn = None, False

    def wake(self, prompt: str) -> None:
        """An empty prompt calls off one that has not started its turn yet."""
        self.flush()
        self._woke_with = prompt.strip() or self._woke_with
        self.signal(Signal("wake", prompt))
        if prompt and self.takes_prompts:
            self._host.submit()

    def call_attention(self) -> None:
        """No hook is left to carry what there is to show, so have the session ask how its goal stands."""
        if self._unshown and self.takes_prompts and not (self.in_turn or self.ending):
            self._host.submit(f"{command_in(self._host.name)} status")

    def is_our_own(self, prompt: str) -> bool:
        return bool(self._woke_with) and prompt.strip() == self._woke_with

    def signal(self, signal: Signal) -> None:
        if self._listener:
            self._listener.signal(signal)

    def indicate(self, text: str) -> None:
        if self.can_wake and text != self._indicator:  # a headless host has nowhere to show it
            self._indicator = text
            self.signal(Signal("indicate", text))

    def show(self, text: str) -> None:
        self._unshown.append(printable(text))

    def answer(self, line: Line, prompt: str = "") -> None:
        if self._owes_answer or line.call.kind not in ("turn_ended", "command"):
            self._tell_listener()
        line.answer(Reply(self._take_unshown() if line.call.kind in _CAN_SHOW else "", prompt))

    def answer_only(self, line: Line, text: str) -> None:
        """No text leaves the call to the host, and so keeps back what else there is to show."""
        if text:
            self.show(text)
        line.answer(Reply(self._take_unshown() if text else ""))

    def flush(self) -> None:
        """What is to be shown waits for the reply to a turn's end, which puts it in its place on screen."""
        if self._owes_answer or self.held != "turn_ended":
            self._tell_listener()

    def _tell_listener(self) -> None:
        if self._unshown and self.can_wake:
            text, answers = self._take_unshown(), self._owes_answer and not self.in_turn
            if self._owes_answer:  # in mid-turn, the host would keep an answer back until its next step
                self.signal(Signal("answer", text if answers else ""))
            if not answers:
                self.signal(Signal("show", text))
            self._owes_answer = False

    def _take_unshown(self) -> str:
        text, self._unshown = "\n".join(self._unshown), []
        return text
