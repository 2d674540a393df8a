"""What the judge is shown: a bounded choice of the evidence, quoted so that none of it can pass for ours."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from itertools import islice
from math import log2
from typing import NamedTuple, get_args

from donewhen.domain.goal import Goal
from donewhen.domain.values import Origin
from donewhen.projections.evidence.ledger import Ledger
from donewhen.service.evidence.book import EvidenceBook, Exhibit
from donewhen.service.evidence.clues import Clues
from donewhen.service.evidence.excerpts import both_ends, excerpt

USUAL_BYTES = 24 * 1024
WIDE_BYTES = 256 * 1024
SEARCHED_PER_BYTE_SHOWN = 64  # bounds the search for older items, so that its cost stays flat
_FRAME_BYTES = 128  # an item's heading, and the mark for a gap before it
_SMALLEST_EXCERPT = 256
_QUOTE = "> "


class JudgeView(NamedTuple):
    text: str
    shown: dict[str, Origin]
    whole: bool  # nothing that counts was left out or cut


class _Group(NamedTuple):
    numbers: Iterable[int]  # most wanted first
    each: float  # the share of the view that an item is sure of
    together: float  # the share that the group may claim in that way, though it always gets one item


class _Slot(NamedTuple):
    exhibit: Exhibit
    call: str
    body: str
    size: int
    sure_of: int


def build_view(goal: Goal, book: EvidenceBook, *, wide: bool, budget: int) -> JudgeView:
    ledger, clues = book.ledger(goal), Clues(goal.terms.condition)
    since = 0 if wide else ledger.judged_through
    slots: dict[int, _Slot] = {}
    calls = _exhibits(goal, book, _newest(ledger, since, "t"), slots)
    groups = [
        _Group(reversed(ledger.person_items), 1 / 16, 1 / 6),
        _Group(_failed_checks_first(goal, ledger), 1 / 5 / max(len(ledger.check_items), 2), 1 / 4),
        # An edited test may be anywhere in the diff, so the view that confirms success has room for it all.
        _Group(filter(None, [ledger.workspace_item]), 0.3 if wide else 1 / 8, 0),
        _Group(islice(_newest(ledger, since, "at"), 3), 1 / 32 if wide else 1 / 16, 1 / 4),
        _Group(ledger.cited, 1 / 64 if wide else 1 / 32, 1 / 5),
        _Group(
            _most_telling(calls, clues, budget * SEARCHED_PER_BYTE_SHOWN), 1 / 64 if wide else 1 / 24, 1 / 4
        ),
        _Group(ledger.newest_first(since), 1 / 128 if wide else 1 / 48, 1),
    ]
    room = budget - _FRAME_BYTES
    for group in groups:
        floor, group_floor = 0, max(0, room - int(budget * group.together))
        for exhibit in _exhibits(goal, book, filter(ledger.counts, group.numbers), slots):
            slot = _slot(exhibit, int(budget * group.each))
            if room - slot.sure_of - _FRAME_BYTES < floor:
                break
            slots[exhibit.number] = slot
            room, floor = room - slot.sure_of - _FRAME_BYTES, group_floor
    sizes = _share_out(slots, room)
    uncut = all(sizes[number] == slot.size for number, slot in slots.items())
    return JudgeView(
        text="\n".join(_lay_out(slots, sizes, ledger.count, clues)),
        shown={slot.exhibit.name: slot.exhibit.item.origin for _, slot in sorted(slots.items())},
        whole=uncut and all(number in slots for number in ledger.newest_first()),
    )


def quote(text: str) -> str:
    """Every line is marked, whatever character ended the one before, so none can pose as a heading."""
    return _QUOTE + f"\n{_QUOTE}".join(text.splitlines())


def _exhibits(
    goal: Goal, book: EvidenceBook, numbers: Iterable[int], taken: Container[int]
) -> Iterator[Exhibit]:
    return (book.exhibit(number, goal.tree) for number in numbers if number not in taken)


def _newest(ledger: Ledger, since: int, letters: str) -> Iterator[int]:
    return (number for number in ledger.newest_first(since) if ledger.letter(number) in letters)


def _failed_checks_first(goal: Goal, ledger: Ledger) -> list[int]:
    results = zip(ledger.check_items, goal.guards.checks if goal.guards else (), strict=False)
    return [number for number, check in results if check.exit_code != 0] + ledger.check_items


def _most_telling(newest_first: Iterable[Exhibit], clues: Clues, search_bytes: int) -> Iterator[int]:
    """The calls that name the condition's rarest terms, in their own words or briefly in their result."""
    found: dict[str, tuple[int, list[bytes], float]] = {}
    for exhibit in newest_first:
        title, text = exhibit.item.title, exhibit.item.text
        if title not in found:  # an old success must never be fetched without the rerun that undid it
            terms = clues.terms_in(title) * 2 + clues.terms_in(text)
            found[title] = exhibit.number, terms, log2(2 + len(text) / 1024)
        if (search_bytes := search_bytes - max(len(text), 1024)) < 0:
            break
    spread = Counter(term for _, terms, _ in found.values() for term in set(terms))
    scores = {
        number: sum(1 / spread[term] for term in terms) / bulk for number, terms, bulk in found.values()
    }
    yield from sorted(filter(scores.get, scores), key=lambda number: -scores[number])


def _slot(exhibit: Exhibit, share: int) -> _Slot:
    item = exhibit.item
    # On one line, so that a call cannot pass off its own later lines as its result.
    call = f"{_QUOTE}[{' ⏎ '.join(item.title.splitlines())}]\n" if item.title else ""
    body = quote(item.text)
    size = len(call.encode()) + len(body.encode())
    return _Slot(exhibit, call, body, size, min(size, max(share, _SMALLEST_EXCERPT)))


def _share_out(slots: dict[int, _Slot], room: int) -> dict[int, int]:
    """Spare room goes evenly to the items that can use it."""
    sizes = {}
    neediest_last = sorted(slots.items(), key=lambda entry: entry[1].size - entry[1].sure_of)
    for left, (number, slot) in zip(range(len(slots), 0, -1), neediest_last, strict=True):
        extra = min(slot.size - slot.sure_of, room // left)
        sizes[number] = slot.sure_of + extra
        room -= extra
    return sizes


def _lay_out(slots: dict[int, _Slot], sizes: dict[int, int], count: int, clues: Clues) -> Iterator[str]:
    previous = 0
    for number, slot in sorted(slots.items()):
        yield from _gap(previous + 1, number - 1)
        yield _heading(slot.exhibit)
        size = sizes[number]
        call = both_ends(slot.call, max(size // 2, size - len(slot.body.encode())), _QUOTE)
        yield call + excerpt(slot.body, size - len(call.encode()), clues.places_in, _QUOTE)
        previous = number
    yield from _gap(previous + 1, count)


def _heading(exhibit: Exhibit) -> str:
    age = ", OUTDATED" if exhibit.outdated else ", before the checks wrote files" if exhibit.pre_check else ""
    return f"{exhibit.name} from {exhibit.item.origin}, turn {exhibit.turn}{age}"


def shown_in(prompt: str) -> dict[str, Origin]:
    """A stored view's items, by their headings. Nothing that is quoted can start a line."""
    return dict(re.findall(rf"^(E[0-9]+) from ({'|'.join(get_args(Origin))}), turn ", prompt, re.MULTILINE))


def _gap(first: int, last: int) -> Iterator[str]:
    if first <= last:
        yield f"[E{first} not shown]" if first == last else f"[E{first} to E{last} not shown]"
