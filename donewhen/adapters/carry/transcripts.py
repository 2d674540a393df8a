"""A conversation as files that mostly grow at the end, so that a turn sends only what they have gained."""

import os
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path
from typing import BinaryIO, Protocol

from donewhen.adapters.atomic import replace_file
from donewhen.adapters.carry.objects import TooLarge
from donewhen.adapters.carry.parcels import Mark, Piece, Talk, damaged
from donewhen.adapters.carry.paths import require_relative

_END_BYTES = 16 * 1024


class Transcripts(Protocol):
    """Where one host keeps its conversations. This is all that carrying knows of a host."""

    def files(self, conversation: str) -> Mapping[str, Path]:
        """The conversation's files, each under a relative name that means the same on any machine."""

    def folder_for(self, conversation: str, directory: Path) -> Path:
        """Where those names belong, for the host to continue the conversation in `directory`."""


def gained(host: Transcripts, conversation: str, sent: Talk | None, room: float) -> tuple[Talk, list[Piece]]:
    before = sent.marks if sent and sent.conversation == conversation else {}
    marks, pieces = {}, []
    for text_name, path in host.files(conversation).items():
        name = os.fsencode(text_name)
        with path.open("rb") as file:
            known = before.get(name)
            start = known.size if known and known == _mark(file, known.size) else 0
            if (room := room - (os.fstat(file.fileno()).st_size - start)) < 0:
                raise TooLarge
            file.seek(start)
            data = file.read()
            if path.suffix == ".jsonl":  # the host may be in the middle of a line
                data = data[: data.rfind(b"\n") + 1]
            marks[name] = _mark(file, start + len(data))
        if marks[name] != known:
            pieces.append(Piece(name, start, data))
    return Talk(conversation, marks), pieces


def _mark(file: BinaryIO, size: int) -> Mark:
    """Whatever adds or drops a byte before `size` shifts the end, so the middle need not be read again."""
    length = min(size, _END_BYTES)
    ends = os.pread(file.fileno(), length, 0) + os.pread(file.fileno(), length, size - length)
    return Mark(size, sha256(ends).digest()[:16])


def assemble(talk: Talk, pieces: Iterable[Piece]) -> dict[str, bytes]:
    files = {name: bytearray() for name in talk.marks}
    for piece in pieces:
        if piece.name in files:
            files[piece.name][piece.start :] = piece.data
    for name, mark in talk.marks.items():
        require_relative(os.fsdecode(name))
        if len(files[name]) != mark.size:
            raise damaged("the conversation is incomplete")
    return {os.fsdecode(name): bytes(data) for name, data in files.items()}


def install(host: Transcripts, conversation: str, files: Mapping[str, bytes], directory: Path) -> None:
    """A copy that is here already is kept if it goes further, and set aside if it went another way."""
    here = host.files(conversation)
    for name, data in files.items():
        path = here.get(name) or host.folder_for(conversation, directory) / name
        if path.exists():
            old = path.read_bytes()
            if old.startswith(data):
                continue
            if not data.startswith(old):
                path.replace(path.with_name(f"{path.name}.{os.urandom(4).hex()}.replaced"))
        replace_file(path, data)
