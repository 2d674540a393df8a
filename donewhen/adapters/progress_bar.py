"""A progress bar on stderr, for work that turns out to be long."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from donewhen.projections.progress import Advance

QUIET_SECONDS = 0.5


@contextmanager
def bar(label: str, steps: int) -> Iterator[Advance]:
    shown_from, done = time.monotonic() + QUIET_SECONDS, 0
    update: Advance | None = None

    def advance(more: int) -> None:
        nonlocal update, done
        done += more
        if update:
            update(more)
        elif time.monotonic() >= shown_from:
            import click

            shown = click.progressbar(length=steps, label=label, file=sys.stderr)
            update = stack.enter_context(shown).update
            update(done)

    with ExitStack() as stack:
        yield advance if sys.stderr.isatty() else lambda steps: None
        if update:
            update(steps - done)
