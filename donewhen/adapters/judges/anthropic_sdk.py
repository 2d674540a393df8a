"""The Anthropic SDK as the judge, on any of its providers, without ever holding up the driver."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from donewhen.service.ports import PULSE_SECONDS, Answer, Question, Watch

if TYPE_CHECKING:
    from donewhen.adapters.judges.anthropic_caller import Caller

Provider = Literal["anthropic", "bedrock", "vertex", "foundry"]
T = TypeVar("T")


class AnthropicJudge:
    """The SDK finds its credentials in the environment, unless `client_options` gives them."""

    def __init__(
        self,
        provider: Provider,
        model: str,
        fallback_model: str | None = None,
        *,
        client_options: Mapping[str, Any] | None = None,
    ) -> None:
        def load() -> "Caller":
            # Importing the SDK takes over a second, which the first turn hides.
            from donewhen.adapters.judges.anthropic_caller import Caller

            return Caller(provider, model, fallback_model, client_options or {})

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
