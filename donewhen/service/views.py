"""What the judge is shown: a bounded choice of the evidence, quoted so that none of it can pass for ours."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from donewhen.domain.goal import Goal
from donewhen.domain.values import Origin
from donewhen.projections.ledger import Ledger
from donewhen.service.evidence import EvidenceBook, Exhibit
from donewhen.service.excerpts import both_ends

USUAL_BYTES = 24 * 1024
WIDE_BYTES = 256 * 1024
_FRAME_BYTES = 128  # an item's heading, and the mark for a gap before it
_SMALLEST_EXCERPT = 256


class View(NamedTuple):
    text: str
    shown: dict[str, Origin]
    whole: bool  # nothing that counts was left out or cut


class _Group(NamedTuple):
    numbers: Iterable[int]  # most wanted first
    each: float  # the share of the view that an item is sure of
    together: float  # the share that the group may claim in that way


class _Slot(NamedTuple):
    exhibit: Exhibit
    quoted: str
    size: int
    sure_of: int


def build_view(goal: Goal, book: EvidenceBook, *, wide: bool, budget: int) -> View:
    ledger = book.ledger()
    slots: dict[int, _Slot] = {}
    room = budget - _FRAME_BYTES
    for group in _groups(ledger, wide):
        floor = max(0, room - int(budget * group.together))
        for number in group.numbers:
            if number in slots or not ledger.counts(number):
                continue
            slot = _slot(book.exhibit(number, goal.tree), int(budget * group.each))
            if room - slot.sure_of - _FRAME_BYTES < floor:
                break
            slots[number] = slot
            room -= slot.sure_of + _FRAME_BYTES
    sizes = _share_out(slots, room)
    uncut = all(sizes[number] == slot.size for number, slot in slots.items())
    return View(
        text="\n".join(_lay_out(slots, sizes, ledger.count)),
        shown={slot.exhibit.name: slot.exhibit.item.origin for slot in slots.values()},
        whole=uncut and all(number in slots for number in ledger.newest_first()),
    )


def _groups(ledger: Ledger, wide: bool) -> list[_Group]:
    since = 0 if wide else ledger.judged_through
    return [
        _Group(reversed(ledger.person_items), 1 / 16, 1 / 6),
        _Group(ledger.check_items, 1 / 5 / max(len(ledger.check_items), 2), 1 / 3),
        _Group(filter(None, [ledger.workspace_item]), 1 / 8, 1 / 4),
        _Group(islice(ledger.newest_first(since), 4), 1 / 16, 1 / 3),
        _Group(ledger.cited, 1 / 32, 1 / 5),
        _Group(ledger.newest_first(since), 1 / 128 if wide else 1 / 48, 1),
    ]


def quote(text: str) -> str:
    """Every line is marked, whatever character ended the one before, so none can pose as a heading."""
    return "> " + "\n> ".join(text.splitlines())


def _slot(exhibit: Exhibit, share: int) -> _Slot:
    item = exhibit.item
    quoted = quote(f"[{item.title}]\n{item.text}" if item.title else item.text)
    size = len(quoted.encode())
    return _Slot(exhibit, quoted, size, min(size, max(share, _SMALLEST_EXCERPT)))


def _share_out(slots: dict[int, _Slot], room: int) -> dict[int, int]:
    """Spare room goes evenly to the items that can use it."""
    sizes = {}
    neediest_last = sorted(slots.items(), key=lambda entry: entry[1].size - entry[1].sure_of)
    for left, (number, slot) in zip(range(len(slots), 0, -1), neediest_last, strict=True):
        extra = min(slot.size - slot.sure_of, room // left)
        sizes[number] = slot.sure_of + extra
        room -= extra
    return sizes


def _lay_out(slots: dict[int, _Slot], sizes: dict[int, int], count: int) -> Iterator[str]:
    previous = 0
    for number, slot in sorted(slots.items()):
        yield from _gap(previous + 1, number - 1)
        exhibit = slot.exhibit
        outdated = ", OUTDATED" if exhibit.outdated else ""
        yield f"{exhibit.name} from {exhibit.item.origin}, turn {exhibit.turn}{outdated}"
        yield both_ends(slot.quoted, sizes[number], tail_prefix="> ")
        previous = number
    yield from _gap(previous + 1, count)


def _gap(first: int, last: int) -> Iterator[str]:
    if first <= last:
        yield f"[E{first} not shown]" if first == last else f"[E{first} to E{last} not shown]"
