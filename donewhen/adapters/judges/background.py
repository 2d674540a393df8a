"""A judge that calls an SDK, without ever holding up the driver."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Protocol, TypeVar

from donewhen.service.ports import PULSE_SECONDS, Answer, Question, Watch

T = TypeVar("T")


class Caller(Protocol):
    def ask(self, question: Question) -> Answer: ...


class BackgroundJudge:
    def __init__(self, load: Callable[[], Caller]) -> None:
        """`load` imports the SDK. That takes over a second, which the first turn hides."""
        self._caller = _in_background(load)

    def ask(self, question: Question, watch: Watch) -> Answer | None:
        if not _outlast(self._caller, watch):
            return None
        answer = _in_background(lambda: self._caller.result().ask(question))
        return answer.result() if _outlast(answer, watch) else None


def _outlast(work: Future[T], watch: Watch) -> bool:
    """Wait until the work is done. False if the watch said stop first."""
    while not wait([work], PULSE_SECONDS).done:
        if watch.should_stop():
            return False
    return True


def _in_background(work: Callable[[], T]) -> Future[T]:
    """Not an executor, whose threads would keep the program from exiting while an abandoned call hangs."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
