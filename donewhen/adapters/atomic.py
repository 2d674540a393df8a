"""Writing a file aside and moving it into place, so that no reader ever sees half of it."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def replace_file(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Not synced: a power cut may undo it."""
    with _draft_of(path, mode) as draft:
        draft.write_bytes(content)
        draft.replace(path)


def create_once(path: Path, fill: Callable[[Path], object]) -> None:
    """A private file, synced. Where processes race to make it, they all get the first one's."""
    with _draft_of(path, 0o600) as draft:
        fill(draft)
        _sync(draft)
        with suppress(FileExistsError):
            path.hardlink_to(draft)
        _sync(path.parent)


@contextmanager
def _draft_of(path: Path, mode: int) -> Iterator[Path]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.new")
    draft.touch(mode=mode)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
