"""The driver runs on a thread of its own. This is its agent: it passes each turn to the caller's code."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from typing import Any, Literal

from donewhen.api.values import Reply, Turn, spend_of
from donewhen.domain.values import NO_SPEND, Item, Limits, Spend
from donewhen.service.ports import PULSE_SECONDS, TurnRequest, TurnResult, TurnWatch, Watch
from donewhen.service.stepping import measured

STOPPED = Reply(stopped=True)


def promise() -> Future[Any]:
    """Running from the start, so that cancelling a task that awaits it does not cancel it."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()
    return future


class PendingTurn:
    """One turn, between the driver's thread and the caller's."""

    def __init__(self, request: TurnRequest, watch: TurnWatch) -> None:
        self._watch, self._lock = watch, threading.RLock()
        self.spend = NO_SPEND
        self.reply: Future[Reply] = promise()
        self.stop: Future[None] = promise()
        self.following: Future[PendingTurn | None] = promise()
        facts = request.goal_id, request.number, request.prompt, request.usd_left, request.mode
        self.turn = Turn(*facts, self.stop.done, self._spent)

    def _spent(self, tokens: int | None = None, usd: float | None = None) -> None:
        """It looks at once, so that a limit is known before the agent makes its next call."""
        with self._lock:
            self.spend = spend_of(tokens, usd)
            self.look()

    def look(self) -> None:
        with self._lock:
            if not self.stop.done():
                self._watch.spent(self.spend)
                if self._watch.should_stop():
                    self.end()

    def end(self) -> None:
        with self._lock:
            if not self.stop.done():
                self.stop.set_result(None)


class Relay:
    def __init__(self, limits: Callable[[], Limits]) -> None:
        self._limits = limits
        self.offer: Future[PendingTurn | None] = promise()  # the next turn, or None once the driver is done
        self.leaving = threading.Event()  # no further step may start
        self.left: Future[None] = promise()  # no further reply will come
        self._remembers = False
        self._background: Callable[[], Sequence[str]] = tuple

    def remembers(self) -> bool:
        return self._remembers

    def take_turn(self, request: TurnRequest, watch: TurnWatch) -> TurnResult:
        pending = PendingTurn(request, watch)
        offer, self.offer = self.offer, pending.following
        offer.set_result(pending)
        endings: list[Future[Any]] = [pending.reply, self.left]
        try:
            while not wait(endings, PULSE_SECONDS, "FIRST_COMPLETED").done:
                pending.look()
        finally:
            pending.end()
        reply = pending.reply.result() if pending.reply.done() else STOPPED
        self._remembers, self._background = reply.conversation is not None, reply.background or tuple
        return measured(_result_of(reply, pending.spend, tuple(self._background())), self._limits())

    def await_background(self, watch: Watch) -> Literal["work_ended"] | None:
        while self._background():
            if watch.should_stop():
                return None
            time.sleep(PULSE_SECONDS)
        return "work_ended"

    def hold(self) -> None:
        pass

    def close(self) -> None:
        pass


def _result_of(reply: Reply, so_far: Spend, background: tuple[str, ...]) -> TurnResult:
    items = [Item("tool", tool.result, tool.call, tool.wrote_files) for tool in reply.tools]
    if reply.text:  # with a title and no tool, it stands for a tool's result, as a plain command's does
        items.append(Item("agent", reply.text, "" if reply.tools else "reply"))
    return TurnResult(
        items=tuple(items),
        spend=so_far + spend_of(reply.tokens, reply.usd).beyond(so_far),
        ending="stopped" if reply.stopped else "finished",
        failure=reply.failure,
        background=background,
        refused=tuple(reply.refused),
        conversation=reply.conversation,
        mode=reply.mode,
    )
