"""Turning signals into a request to stop, which the driver honours at its next pulse."""

import signal
from typing import Any, Self

CTRL_C = 130  # the exit code
# Ctrl+Z too: it would suspend the driver alone, and leave its agent working with no limit enforced.
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGTSTP)


class StopRequest:
    def __init__(self) -> None:
        self.by_ctrl_c = False
        self._requested = False
        self._earlier: dict[signal.Signals, Any] = {}

    def __enter__(self) -> Self:
        for number in _SIGNALS:
            under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
            if not under_nohup:
                self._earlier[number] = signal.signal(number, self._on_signal)
        return self

    def __exit__(self, *exception: object) -> None:
        for number, handler in self._earlier.items():
            signal.signal(number, handler)

    def set(self) -> None:
        self._requested = True

    def is_set(self) -> bool:
        return self._requested

    should_stop = is_set  # which makes it a `Watch`

    def _on_signal(self, number: int, frame: object) -> None:
        self.by_ctrl_c |= number == signal.SIGINT
        self.set()
