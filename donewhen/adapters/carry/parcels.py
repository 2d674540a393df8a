"""What a parcel holds, and how it is stored.

A parcel is a small label, which says what all the parcels so far add up to, and the cargo that this one
adds. A chain runs from a parcel that was packed anew, and needs nothing from any earlier one.
"""

import zlib
from collections.abc import Iterator, Sequence
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta

from donewhen.adapters.carry.seal import Key, WrongKey
from donewhen.domain.errors import Damaged
from donewhen.domain.values import Parcel, Value
from donewhen.service.storage.log import Log

BLOB_BYTES = 4 * 1024 * 1024  # a shared store answers nobody else while it takes one

ObjectId = Annotated[str, Meta(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?\Z")]
Entry = Annotated[str, Meta(pattern=r"^([0-7]{6} [0-9a-f]{40})?\Z")]  # "MODE ID", or "" for no file
T = TypeVar("T")


class Head(Value, frozen=True):
    commit: ObjectId | None = None  # None before the first commit
    branch: Annotated[str, Meta(pattern=r"^refs/heads/")] | None = None


class Work(Value, frozen=True):
    turn: int
    tree: ObjectId  # the files of the whole repository
    head: Head
    deleted: tuple[bytes, ...] | None = None  # for a sparse checkout, which lacks more files than it deleted


class Mark(Value, frozen=True):
    """How much of a file has been sent, and a digest by which to notice that it has been rewritten."""

    size: int
    ends: bytes


class Talk(Value, frozen=True):
    conversation: str
    marks: dict[bytes, Mark]


class Label(Value, frozen=True):
    work: Work | None = None
    talk: Talk | None = None
    outlined: ObjectId | None = None
    # The events say the same, but anyone who can write to the store could rearrange those.
    previous: str | None = None
    cargo: tuple[str, ...] = ()


class Piece(Value, frozen=True):
    """A file of a conversation, from `start` on."""

    name: bytes
    start: int
    data: bytes


class Outline(Value, frozen=True):
    """A tree without its content: how it differs from the one before or, if `anew`, from the base commit."""

    tree: ObjectId
    changes: dict[bytes, Entry]
    anew: bool = False


class Cargo(Value, frozen=True, omit_defaults=True):
    commits: bytes = b""  # git packs
    files: bytes = b""
    pieces: tuple[Piece, ...] = ()
    outlines: tuple[Outline, ...] = ()
    manifest: bytes = b""  # the baseline of a folder outside git


def chain_of(parcels: Sequence[Parcel]) -> list[Parcel]:
    return list(parcels[max((at for at, parcel in enumerate(parcels) if parcel.anew), default=0) :])


class ParcelStore:
    """One goal's parcels, among the blobs of the log. A parcel with no salt is not encrypted."""

    def __init__(self, log: Log, goal_id: str, first_id: str, key: Key | None) -> None:
        """A fork has copies of its parent's parcels, so they are sealed for the `first_id`."""
        self._log, self._goal_id, self._first_id, self._key = log, goal_id, first_id, key

    def put(self, content: Label | Cargo, salt: str | None) -> tuple[tuple[str, ...], int]:
        """The digests of its blobs, and their size."""
        data = zlib.compress(msgspec.msgpack.encode(content), 3)
        if salt is not None:
            assert self._key
            data = self._key.seal(data, salt, self._context(type(content)))
        step = len(data) if isinstance(content, Label) else BLOB_BYTES
        blobs = (data[at : at + step] for at in range(0, len(data), step))
        return tuple(self._log.put_blob(self._goal_id, blob) for blob in blobs), len(data)

    def label(self, parcel: Parcel) -> Label:
        """Raises `WrongKey`."""
        label = self._get(Label, [parcel.label], parcel.salt)
        if parcel.salt is None and (label.work or label.talk):  # anyone could have put it in the store
            raise damaged("it holds work that is not encrypted")
        return label

    def unwrap(self, chain: Sequence[Parcel]) -> Iterator[tuple[Label, Cargo]]:
        previous = None
        for parcel in chain:
            label = self.label(parcel)
            if (label.previous, label.cargo) != (previous, parcel.cargo):
                raise damaged("a parcel is missing or out of place")
            previous = parcel.label
            yield label, self._get(Cargo, parcel.cargo, parcel.salt) if parcel.cargo else Cargo()

    def _get(self, kind: type[T], digests: Sequence[str], salt: str | None) -> T:
        data = b"".join(self._log.get_blob(self._goal_id, digest) for digest in digests)
        if salt is not None:
            if self._key is None:
                raise WrongKey
            data = self._key.open(data, salt, self._context(kind))
        try:
            return msgspec.msgpack.decode(zlib.decompress(data), type=kind)
        except (zlib.error, msgspec.DecodeError) as error:
            raise damaged(f"a parcel cannot be read ({error})") from error

    def _context(self, kind: type) -> str:
        return f"{self._first_id} {'label' if kind is Label else 'cargo'}"


def damaged(how: str) -> Damaged:
    return Damaged(f"What was carried for this goal is damaged: {how}. Nothing was restored.")
