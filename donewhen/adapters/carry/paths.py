"""Paths that another machine wrote, kept inside the folder that they are meant for."""

import os
from collections.abc import Iterator
from pathlib import Path

from donewhen.adapters.carry.parcels import damaged
from donewhen.adapters.workspace.folder import printable

MOST_NAMED = 10


def require_relative(path: str) -> None:
    if "\0" in path or not {"", ".", "..", ".git"}.isdisjoint(path.lower().split("/")):
        raise damaged(f"the path {printable(path)} leads out of its folder")


def is_behind_a_link(root: Path, path: str) -> bool:
    parent = (root / path).parent
    return os.path.realpath(parent) != str(parent)


def parents_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def named(paths: list[str]) -> str:
    more = f" and {len(paths) - MOST_NAMED:,} more" if len(paths) > MOST_NAMED else ""
    return ", ".join(map(printable, paths[:MOST_NAMED])) + more
