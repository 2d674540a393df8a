"""Making long text fit. Every cut is marked, and falls between lines or words where it can."""

from collections.abc import Callable, Iterable, Iterator

_MARK_BYTES = 48
_LINE_BYTES = 160  # how far a cut moves to reach the end of a line

Span = tuple[int, int]


def both_ends(text: str, max_bytes: int, tail_prefix: str = "") -> str:
    """The text or, if it is too long, its start and end around a mark that says what is missing."""
    return excerpt(text, max_bytes, lambda _: (), tail_prefix)


def excerpt(text: str, max_bytes: int, places_in: Callable[[bytes], Iterable[int]], prefix: str = "") -> str:
    """Both ends and, in up to half of the room, the lines at the places that are found, best first.

    `prefix` goes before what is left of a line that has lost its start.
    """
    if len(text) * 4 <= max_bytes:
        return text
    data = text.encode()
    if len(data) <= max_bytes:
        return text
    room = max(max_bytes - _MARK_BYTES, 0)
    surely_kept = _ends(data, room // 2)
    passages: list[Span] = []
    spare = room // 2
    for place in places_in(data):
        start, end = _passage(data, place, following=min(room // 16, 240))
        cost = end - start + _MARK_BYTES
        if cost <= spare and not any(first <= place < last for first, last in surely_kept + passages):
            passages.append((start, end))
            spare, room = spare - cost, room - cost
    return "\n".join(_pieces(data, sorted(_ends(data, room) + passages), prefix))


def _ends(data: bytes, room: int) -> list[Span]:
    """Commands sum up at the end, so the end gets the larger share."""
    head = room // 3
    tail = room - head
    return [
        (0, _cut_before(data, head, min(head // 2, _LINE_BYTES))),
        (_cut_after(data, len(data) - tail, min(tail // 2, _LINE_BYTES)), len(data)),
    ]


def _passage(data: bytes, place: int, following: int) -> Span:
    """The line at this place, and the whole lines in the `following` bytes, which often explain it."""
    earliest, latest = max(place - _LINE_BYTES, 0), min(place + _LINE_BYTES, len(data))
    start = data.rfind(b"\n", earliest, place) + 1 or _cut_after(data, earliest, (place - earliest) // 2)
    if (end := data.find(b"\n", place, latest)) < 0:
        return start, _cut_before(data, latest, (latest - place) // 2)
    return start, data.rfind(b"\n", end, end + following + 1)


# A cut inside a word could turn "10 failed" into "0 failed".
def _cut_before(data: bytes, limit: int, reach: int) -> int:
    breaks = (data.rfind(gap, limit - reach, limit + 1) for gap in (b"\n", b" "))
    return next((found for found in breaks if found >= 0), limit)


def _cut_after(data: bytes, limit: int, reach: int) -> int:
    breaks = (data.find(gap, limit - 1, limit + reach) for gap in (b"\n", b" ") if limit)
    return next((found + 1 for found in breaks if found >= 0), limit)


def _pieces(data: bytes, spans: list[Span], prefix: str) -> Iterator[str]:
    merged = spans[:1]
    for start, end in spans[1:]:
        if start <= merged[-1][1] + 1:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    shown_to = 0
    for start, end in merged:
        if start > shown_to:
            yield f"[… {start - shown_to:,} bytes omitted …]"
        if piece := data[start:end].decode(errors="ignore"):
            yield piece if start == 0 or data[start - 1] == ord("\n") else prefix + piece
        shown_to = end
