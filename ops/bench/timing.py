"""Timing rivals fairly on a machine that is doing other things."""

import time
from collections.abc import Callable
from statistics import median


def median_ms(*rivals: Callable[[], object], rounds: int = 21) -> list[float]:
    """The rivals take turns, so that a busy moment slows them alike. A first round warms the caches."""
    times = [[_seconds(rival) for rival in rivals] for _ in range(rounds + 1)]
    return [median(column) * 1000 for column in zip(*times[1:], strict=True)]


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
