"""How long work says how far it has come."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

Advance = Callable[[int], None]
Progress = Callable[[str, int], AbstractContextManager[Advance]]  # given a label, and the steps in all


@contextmanager
def unseen(label: str, steps: int) -> Iterator[Advance]:
    yield lambda steps: None
