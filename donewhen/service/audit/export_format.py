"""The lines of an export. docs/export-format.md describes them; add fields, and never rename one."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from donewhen.domain.errors import Refused
from donewhen.service.storage.packing import MAX_BLOB_BYTES

FORMAT = 1
MAX_HEADER_CHARS = 4096
MAX_EVENT_CHARS = 4 * 1024 * 1024
MAX_LINE_CHARS = 2 * MAX_BLOB_BYTES

GOAL_ID = re.compile(r"^[0-9a-z]{1,16}\Z")  # it becomes a file's name, and part of a key
GoalId = Annotated[str, Meta(pattern=GOAL_ID.pattern)]
Digest = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]


class Header(Struct, tag="donewhen_export"):
    format: int


class EventLine(Struct, tag="event"):
    """`body` is JSON in a string, as the hash covers its very bytes, which no JSON tool may then reformat."""

    goal: GoalId
    version: Annotated[int, Meta(ge=1, le=2**53)]
    event: str
    hash: Digest
    body: Annotated[str, Meta(max_length=MAX_EVENT_CHARS)]


class BlobLine(Struct, tag="blob", omit_defaults=True):
    """Never compressed, so a person can search it before sharing it, and it cannot swell."""

    goal: GoalId
    digest: Digest
    text: str | None = None
    base64: bytes = b""

    @classmethod
    def of(cls, goal_id: str, digest: str, data: bytes) -> "BlobLine":
        if len(data) * 7 < MAX_LINE_CHARS:  # a control character takes six, and the line must fit
            with suppress(UnicodeDecodeError):
                return cls(goal_id, digest, data.decode())
        return cls(goal_id, digest, base64=data)

    @property
    def data(self) -> bytes:
        return self.base64 if self.text is None else self.text.encode()


class End(Struct, tag="end"):
    goals: int
    events: int
    blobs: int


Line = Header | EventLine | BlobLine | End
_decode = msgspec.json.Decoder(Line).decode


def unusable(problem: str) -> Refused:
    return Refused(f"{problem} Nothing was imported.")


def read_lines(source: io.BufferedReader) -> Iterator[tuple[int, EventLine | BlobLine | End]]:
    """Each line after the header, with its number. The last is the `End`, or else the export is refused."""
    start = source.peek(4)[:4]
    if start.startswith(b"\x1f\x8b"):
        raise unusable("The file is compressed. Unpack it on the way in: gunzip -c FILE | donewhen import -.")
    text = io.TextIOWrapper(source, json.detect_encoding(start), errors="replace")
    try:
        yield from _lines_of(text)
    finally:
        text.detach()


def _lines_of(text: io.TextIOWrapper) -> Iterator[tuple[int, EventLine | BlobLine | End]]:
    _require_header(text.readline(MAX_HEADER_CHARS))
    ended = False
    for number, raw in enumerate(iter(partial(text.readline, MAX_LINE_CHARS), ""), 2):
        if raw.isspace():
            continue
        if ended or isinstance(line := _parsed(number, raw), Header):
            raise unusable(f"Line {number:,} belongs to no export, or to a second one. Import one at a time.")
        ended = isinstance(line, End)
        yield number, line
    if not ended:
        raise unusable("The export is cut short: its end line is missing.")


def _require_header(raw: str) -> None:
    if not raw:
        raise unusable("The file is empty.")
    try:
        header = _decode(raw)
    except (msgspec.DecodeError, RecursionError):
        header = None
    if not isinstance(header, Header) or header.format < 1:
        raise unusable("The file is not a donewhen export: its first line is not the header of one.")
    if header.format > FORMAT:
        raise unusable(
            f"The export has format {header.format}, and this donewhen reads {FORMAT}. Upgrade it."
        )


def _parsed(number: int, raw: str) -> Line:
    try:
        line: Line = _decode(raw)
    except (msgspec.DecodeError, RecursionError) as error:
        if len(raw) == MAX_LINE_CHARS:
            raise unusable(f"Line {number:,} is longer than {MAX_LINE_CHARS:,} characters.") from None
        if not raw.endswith("\n"):
            raise unusable(f"The export is cut short in line {number:,}.") from None
        raise unusable(f"Line {number:,} cannot be read: {str(error)[:200]}.") from None
    return line
