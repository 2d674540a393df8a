"""Tests wait for a condition, never for a length of time."""

import time
from collections.abc import Callable
from typing import TypeVar

import psutil

T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], timeout: float = 20, every: float = 0.005) -> T:
    """Returns the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"{condition} was still false after {timeout} s")
        time.sleep(every)
    return value


def is_running(pid: int) -> bool:
    """A zombie has ended: in a container, nothing may ever reap it."""
    try:
        return psutil.Process(pid).status() not in (psutil.STATUS_ZOMBIE, psutil.STATUS_DEAD)
    except psutil.NoSuchProcess:
        return False
