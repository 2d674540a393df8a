"""Which blobs an event refers to. Verify, export, import and fork know a goal's blobs by this alone."""

from collections.abc import Iterable, Iterator

from donewhen.domain import events as e


def blob_digests(event: e.Event) -> list[str]:
    return [digest for digest in _fields(event) if digest is not None]


def blobs_of(events: Iterable[e.Event]) -> list[str]:
    return list(dict.fromkeys(digest for event in events for digest in blob_digests(event)))


def _fields(event: e.Event) -> Iterator[str | None]:
    match event:
        case e.GoalSet():
            yield event.baseline.protected
        case e.Judged():
            yield event.view
        case e.TurnEnded() | e.GuardsRan() | e.PersonSpoke() if event.evidence:
            yield from (event.evidence.digest, event.evidence.files)
