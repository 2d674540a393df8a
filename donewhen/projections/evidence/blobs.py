"""What a goal's blobs hold. A projection that shows evidence is given a function that fetches one."""

from collections.abc import Callable
from typing import TypeVar

import msgspec

from donewhen.domain.errors import Damaged
from donewhen.domain.values import Evidence, Item
from donewhen.projections.evidence.files import FileList

Fetch = Callable[[str], bytes]
T = TypeVar("T")


def items_in(evidence: Evidence, fetch: Fetch) -> tuple[Item, ...]:
    items = _decoded(evidence.digest, fetch, tuple[Item, ...])
    if "".join(item.origin[0] for item in items) != evidence.origins:
        raise _unreadable(evidence.digest)
    return items


def files_in(digest: str, fetch: Fetch) -> FileList:
    return _decoded(digest, fetch, FileList)


def text_in(digest: str, fetch: Fetch) -> str:
    return fetch(digest).decode(errors="replace")


def _decoded(digest: str, fetch: Fetch, kind: type[T]) -> T:
    try:
        return msgspec.json.decode(fetch(digest), type=kind)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise _unreadable(digest) from None


def _unreadable(digest: str) -> Damaged:
    return Damaged(f"The store is damaged: evidence {digest[:12]} is not what its event describes.")
