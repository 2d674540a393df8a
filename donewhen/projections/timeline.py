"""A goal's history, each event with what it takes other events or blobs to know."""

from typing import Any, NamedTuple

from donewhen.domain import events as e
from donewhen.domain.evolve import evolve
from donewhen.domain.goal import Goal
from donewhen.domain.values import NO_SPEND, Spend, Value
from donewhen.projections.evidence.blobs import Fetch, files_in, text_in
from donewhen.projections.evidence.files import FileChange, FileList, changes_between, file_changes
from donewhen.projections.history import entry_of


class TurnCost(Value, frozen=True):
    seconds: float
    spend: Spend


class Entry(NamedTuple):
    event: e.Event
    goal: Goal  # as the event left it
    hash: str
    inherited: bool  # copied from the goal that this one was forked from
    cost: TurnCost | None  # of the turn that the event ends
    files: tuple[FileChange, ...]  # what that turn, or that run of the checks, changed
    shown: str | None  # the judge's whole prompt, if it was asked for


class Timeline:
    """`fetch` is None once the evidence has been forgotten."""

    def __init__(self, newest: Goal, fetch: Fetch | None, *, with_evidence: bool = False) -> None:
        self._inherited = newest.parent.version if newest.parent else 0
        self._fetch, self._with_evidence = fetch, with_evidence
        self._goal: Goal | None = None
        self._turn_began: Goal | None = None
        self._files = FileList({})

    @property
    def version(self) -> int:
        return self._goal.version if self._goal else 0

    def add(self, event: e.Event, hash: str) -> Entry:
        before, goal = self._goal, evolve(self._goal, event)
        self._goal = goal
        if isinstance(event, e.TurnStarted):
            self._turn_began = goal
        cost = self._cost(event, before) if before and isinstance(event, e.TurnEnded) else None
        inherited = goal.version <= self._inherited
        return Entry(event, goal, hash, inherited, cost, self._changed(event, goal), self._shown(event))

    def _cost(self, event: e.TurnEnded, before: Goal) -> TurnCost:
        charged = before.running_turn.charged if before.work else NO_SPEND
        began = self._turn_began or before
        return TurnCost(round(max(event.time - began.updated_at, 0.0), 3), charged + event.spend)

    def _changed(self, event: e.Event, goal: Goal) -> tuple[FileChange, ...]:
        evidence = event.evidence if isinstance(event, e.TurnEnded | e.GuardsRan) else None
        if not (evidence and evidence.files and self._fetch):
            return ()
        before, self._files = self._files, files_in(evidence.files, self._fetch)
        return file_changes(changes_between(before, self._files), goal.terms.checks)

    def _shown(self, event: e.Event) -> str | None:
        digest = event.view if self._with_evidence and isinstance(event, e.Judged) else None
        return text_in(digest, self._fetch) if digest and self._fetch else None


def entry_data(entry: Entry, goal_id: str) -> dict[str, Any]:
    more = {"inherited": entry.inherited, "cost": entry.cost, "files": entry.files, "shown": entry.shown}
    return {
        **entry_of(entry.event, goal_id, entry.goal.version),
        "hash": entry.hash,
        **{name: value for name, value in more.items() if value},
    }
