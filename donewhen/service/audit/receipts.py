"""Issuing a receipt, and holding one against the history later."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.projections.audit.receipt import FORMAT, Receipt, receipt_of
from donewhen.projections.audit.receipt_markdown import markdown_of
from donewhen.service.audit.verifying import Fault, verified
from donewhen.service.storage.log import Log

MAX_BYTES = 16 * 1024 * 1024
_SEAL = re.compile(
    r"^donewhen receipt (\d{1,9}): goal `(\w+)`, version (\d{1,18}), head `(\w+)`", re.MULTILINE | re.ASCII
)


class Claim(NamedTuple):
    """What a receipt in a file says. `content` is its JSON, or the whole text that holds its Markdown."""

    format: int
    id: str
    version: int
    head: str
    content: Any


class _Sealed(msgspec.Struct):
    receipt: int
    id: str
    version: int
    head: str


def issue_receipt(log: Log, goal_id: str) -> Receipt:
    """Only for a history that verifies."""
    stream = verified(log, goal_id)
    return receipt_at(log, stream.goal, stream.originator_version)


def receipt_at(log: Log, goal: Goal, version: int) -> Receipt:
    head = next(log.records(goal.id, after=version - 1)).hash.decode()
    events = (record.event for record in islice(log.records(goal.id), version))
    return receipt_of(events, head, log.fetcher(goal))


def claims_in(data: bytes) -> list[Claim]:
    """A JSON receipt, or any text with Markdown ones in it, such as a pull request's description."""
    if len(data) > MAX_BYTES:
        raise Refused("The file is too large to be a receipt.")
    text = data.decode(json.detect_encoding(data), errors="replace").replace("\r\n", "\n")
    claims = [
        Claim(int(form), goal_id, int(version), head, text)
        for form, goal_id, version, head in _SEAL.findall(text)
    ] or [_json_claim(text)]
    if not all(claim.id.isascii() and claim.id.isalnum() and claim.version > 0 for claim in claims):
        raise Refused("The receipt does not name a goal and one of its versions.")
    if unknown := [claim.format for claim in claims if not 1 <= claim.format <= FORMAT]:
        raise Refused(f"The receipt has format {unknown[0]}, which this donewhen cannot check. Upgrade it.")
    return claims


def _json_claim(text: str) -> Claim:
    try:
        sealed = msgspec.json.decode(text, type=_Sealed)
        return Claim(sealed.receipt, sealed.id, sealed.version, sealed.head, msgspec.json.decode(text))
    except (msgspec.DecodeError, RecursionError):
        raise Refused(
            'The file holds no receipt: neither the JSON of one, nor a line that starts "donewhen receipt".'
        ) from None


def can_compare(claim: Claim, goal: Goal) -> bool:
    """Whether the history still gives the very words of the receipt, and not only its head."""
    return claim.format == FORMAT and not (goal.forgotten and claim.version < goal.version)


def faults_of(claim: Claim, log: Log, goal: Goal) -> Iterator[Fault]:
    """`goal` has been verified."""
    if goal.version < claim.version:
        yield Fault(goal.id, goal.version + 1, f"is missing: the receipt is for version {claim.version}")
        return
    receipt = receipt_at(log, goal, claim.version)
    if receipt.head != claim.head:
        yield Fault(goal.id, claim.version, "is not the receipt's head: the history has been rewritten")
    elif can_compare(claim, goal) and not _says_the_same(claim.content, receipt):
        problem = "The receipt has been edited: its head is right, but it is not what that history gives."
        yield Fault(None, None, f"{problem} Compare it with: donewhen receipt {goal.short_id}")


def _says_the_same(content: Any, receipt: Receipt) -> bool:
    if isinstance(content, str):  # editors and web forms trim spaces
        return " ".join(markdown_of(receipt).split()) in " ".join(content.split())
    return bool(content == msgspec.json.decode(msgspec.json.encode(receipt)))
