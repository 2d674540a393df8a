"""The files that a goal has recorded, and the parcels in which its work was carried."""

from collections.abc import Iterable
from typing import NamedTuple

from donewhen.domain import events as e
from donewhen.domain.values import Parcel, Part
from donewhen.projections.evidence.digests import parcel_of


class Trail(NamedTuple):
    tree: str  # the newest, even if its turn was interrupted
    trees: set[str]
    parcels: list[Parcel]
    is_carried_to_the_end: bool

    def has_newest(self, part: Part) -> bool:
        """Whether the last turn left a parcel, with this part in it."""
        if not self.is_carried_to_the_end:
            return False
        return self.parcels[-1].salt is not None and part not in self.parcels[-1].left_out


def trail_of(events: Iterable[e.Event]) -> Trail:
    trees: list[str] = []
    parcels: list[Parcel | None] = []
    for event in events:
        if isinstance(event, e.GoalSet | e.TurnEnded):
            trees.append(event.baseline.tree if isinstance(event, e.GoalSet) else event.tree)
            parcels.append(parcel_of(event))
        elif isinstance(event, e.GuardsRan):
            trees.append(event.tree)
    return Trail(trees[-1], set(trees), list(filter(None, parcels)), parcels[-1] is not None)
