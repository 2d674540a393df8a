"""Statistics from the local views, and rebuilding those."""

from collections.abc import Sequence
from typing import Any

from donewhen.domain.goal import Status
from donewhen.projections.views.listing import Listing
from donewhen.projections.views.stats import Stats, stats_of
from donewhen.projections.views.tallies import Tallies
from donewhen.service.finding import Finder


def gather_stats(finder: Finder, by: Sequence[str] = (), **filters: Any) -> tuple[Stats, list[str]]:
    """The figures, and the goals that are left out of them as damaged. See `Tallies.find` for the filters."""
    finder.find(states=[Status.ACTIVE])  # which records the crash of any whose driver has died
    return finder.ask(Tallies, lambda view: (stats_of(view.find(**filters), by), view.damaged()))


def rebuild_views(finder: Finder) -> int:
    """How many goals there are."""
    for kind in (Listing, Tallies):
        finder.discard(kind)
    stats, damaged = gather_stats(finder)
    return stats.total.goals + len(damaged)
