"""Writing a file aside and moving it into place, so that no reader ever sees half of it."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path


def create_once(path: Path, fill: Callable[[Path], object]) -> None:
    """A private file, built aside and linked into place, so that racing processes all see one whole file."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.new")
    draft.touch(mode=0o600)
    try:
        fill(draft)
        _sync(draft)
        with suppress(FileExistsError):
            path.hardlink_to(draft)
        _sync(path.parent)
    finally:
        draft.unlink()


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
