"""The person's own session as the agent. The host runs the turns; this hands over prompts, and watches."""

import time
from collections.abc import Callable
from typing import Literal

from msgspec.structs import replace

from donewhen.adapters.hooks.host import Call, Signal
from donewhen.adapters.hooks.window import Window
from donewhen.domain.values import Failure, Item
from donewhen.service.ports import PULSE_SECONDS, TurnRequest, TurnResult, TurnWatch, Watch

FLUSH_SECONDS = 1.0  # the host writes its transcript up to a tenth of a second late
FLUSH_POLL_SECONDS = 0.005
QUEUE_SECONDS = 2.0  # for queued input to reach its hook
IDLE_PATIENCE_SECONDS = 10.0
SUBMITTED_PATIENCE_SECONDS = 60.0  # a host may look for prompts from outside only now and then

_TURN_ENDS = ("turn_ended", "turn_failed")
_CUT_SHORT = {
    "cap": "The host ended the run at its cap on continuations that use no tool.",
    "hook": "Another hook ended the turn.",
    "error": "The host ended the turn without calling its hooks.",
}


class SessionAgent:
    def __init__(
        self, window: Window, session: str, serve: Callable[[float], None], is_active: Callable[[], bool]
    ) -> None:
        """`serve` deals with the hooks that call within so many seconds."""
        self._window, self._session, self._serve, self._is_active = window, session, serve, is_active
        self.superseded = False  # the running turn goes on, but for another driver of this window
        self.aborting = False

    def remembers(self) -> bool:
        return self._window.remembers

    def take_turn(self, request: TurnRequest, watch: TurnWatch) -> TurnResult:
        window = self._window
        began = self._begin(request.prompt, watch)
        window.remembers |= began
        end = self._follow(request, watch) if began else None
        if end:
            self._await_flush(end)
        window.transcript.tell(watch)
        flushed = end is None or window.transcript.ends_with(end.text)
        result = replace(window.transcript.take(), conversation=self._session)
        window.prompt_unheard &= window.transcript.queued > 0
        if end is None:
            return result if result.failure else replace(result, ending="stopped")
        self._give_way()
        if end.kind == "turn_failed":
            return replace(result, failure=result.failure or Failure("transient", end.text))
        if request.usd_left is not None and result.spend.usd is None:
            unpriced = "The price of this session's model is not known, so --budget-usd cannot be enforced."
            return replace(result, failure=Failure("needs_fix", unpriced))
        last_words = () if flushed or not end.text else (Item("agent", end.text),)
        return replace(result, items=(*result.items, *last_words), failure=None, background=end.background)

    def _begin(self, prompt: str, watch: Watch) -> bool:
        """Returns once a turn that has the prompt, or the person's own words, is under way."""
        window, woken = self._window, False
        idle_since = time.monotonic()
        patience = SUBMITTED_PATIENCE_SECONDS if window.takes_prompts else IDLE_PATIENCE_SECONDS
        self._give_way()
        while self._is_active() and not self.superseded and not window.ending:
            if window.prompt_is_on_its_way:
                window.release()  # the host keeps the person's words back for as long as we continue
                window.in_turn = True
                return True
            if window.opening:
                if woken:
                    window.wake("")
                window.release(prompt)
                return True
            idle = 0.0 if window.in_turn else time.monotonic() - idle_since
            if not woken and (window.can_wake or idle > QUEUE_SECONDS):
                window.wake(prompt.partition("\n")[0])  # this much is shown, and its hook adds the rest
                woken = True
            if idle > patience and not window.can_wake:
                window.show("The session is idle, and could not be woken.")
                break
            self._serve(PULSE_SECONDS)
            if not window.opening and watch.should_stop():
                break
        window.wake("")
        return False

    def _give_way(self) -> None:
        """The host holds back queued input, a command to pause included, until a run ends. So end the run."""
        window = self._window
        if window.held != "turn_ended" or window.prompt_unheard or not window.transcript.queued:
            return
        window.release()
        deadline = time.monotonic() + QUEUE_SECONDS
        while self._is_active() and not (window.opening or window.ending) and time.monotonic() < deadline:
            self._serve(PULSE_SECONDS)
        if not window.opening:
            window.transcript.queued = 0

    def _follow(self, request: TurnRequest, watch: TurnWatch) -> Call | None:
        """The call that ends the turn, or None if it was stopped."""
        window = self._window
        window.transcript.cut_short = None
        try:
            while window.held not in _TURN_ENDS:
                window.transcript.tell(watch)
                if window.transcript.cut_short and not self._carry_on(request.prompt, watch):
                    return None
                if window.ending or self.superseded or (self.aborting and not window.in_turn):
                    return None
                if watch.should_stop() and not self.aborting and not (window.ending or self.superseded):
                    self.aborting = True
                    window.signal(Signal("abort"))
                if window.held in ("prompt", "notice"):
                    window.release()
                if window.held not in _TURN_ENDS:
                    self._serve(PULSE_SECONDS)
        finally:
            self.aborting = False
        assert window.opening is not None
        return window.opening.call

    def _carry_on(self, prompt: str, watch: Watch) -> bool:
        """The cap is on one run, so a session that can be woken simply starts another."""
        window = self._window
        why, window.transcript.cut_short, window.in_turn = window.transcript.cut_short, None, False
        if why == "cap" and window.can_wake:
            return self._begin(prompt, watch)
        if not window.transcript.failure:
            window.show(_CUT_SHORT[why or "hook"])
        return False

    def _await_flush(self, end: Call) -> None:
        transcript, deadline = self._window.transcript, time.monotonic() + FLUSH_SECONDS
        transcript.read()
        while not transcript.ends_with(end.text) and time.monotonic() < deadline:
            time.sleep(FLUSH_POLL_SECONDS)
            transcript.read()

    def await_background(self, watch: Watch) -> Literal["work_ended", "agent_woke"] | None:
        """The host begins a turn whenever background work ends."""
        window = self._window
        while window.held != "notice":
            if watch.should_stop():
                return None
            if window.held != "notice":
                self._serve(PULSE_SECONDS)
        return "agent_woke"

    def hold(self) -> None:
        """A turn that the host began unasked is already held, behind its hook."""

    def close(self) -> None:
        """The session is the person's."""
