"""Which blobs an event refers to. Verify, export, import and fork know a goal's blobs by this alone."""

from collections.abc import Iterable, Iterator

from donewhen.domain import events as e
from donewhen.domain.values import Parcel


def blob_digests(event: e.Event) -> list[str]:
    return [digest for digest in _fields(event) if digest is not None]


def blobs_of(events: Iterable[e.Event]) -> list[str]:
    return list(dict.fromkeys(digest for event in events for digest in blob_digests(event)))


def parcel_of(event: e.Event) -> Parcel | None:
    if isinstance(event, e.GoalSet):
        return event.baseline.parcel
    return event.parcel if isinstance(event, e.TurnEnded) else None


def _fields(event: e.Event) -> Iterator[str | None]:
    if parcel := parcel_of(event):
        yield from (parcel.label, *parcel.cargo)
    match event:
        case e.GoalSet():
            yield event.baseline.protected
        case e.Judged():
            yield event.view
        case e.TurnEnded() | e.GuardsRan() | e.PersonSpoke() if event.evidence:
            yield from (event.evidence.digest, event.evidence.files)
