"""Where each item of a goal's evidence is, and what has happened since. The text itself is in blobs."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import zip_longest
from typing import get_args

from donewhen.domain import events as e
from donewhen.domain.values import Evidence, Origin, Value, Verdict

RESULTS_REMEMBERED = 2048

_ITEM_NAME = re.compile("E([1-9][0-9]{0,11})")
_ORIGINS: dict[str, Origin] = {origin[0]: origin for origin in get_args(Origin)}


class Batch(Value, frozen=True):
    """Items that were recorded together, numbered from `first`."""

    first: int
    evidence: Evidence
    turn: int
    tree: str | None  # the files when it was recorded; None for a person's words, which never go out of date


class Ledger:
    def __init__(self) -> None:
        self.version = 0
        self.count = 0
        self.person_items: list[int] = []
        self.check_items: list[int] = []  # from the latest run
        self.workspace_item: int | None = None
        self.listed_tree: str | None = None  # the files that the workspace item describes
        self.tree_before_checks: str | None = None  # as the last turn left them, if only checks ran since
        self.last_edited = 0  # the first item of the newest batch that wrote files
        self.cited: list[int] = []  # for the criteria that were last found met
        self.judged_through = 0
        self.resumed_after = 0  # the last item before the latest resume command
        self._batches: list[Batch] = []
        self._dropped: list[range] = []
        self._results: dict[str, None] = {}
        self._turn = 0

    def apply(self, event: e.Event) -> None:
        self.version += 1
        match event:
            case e.TurnStarted():
                self._turn = event.turn
            case e.TurnEnded():
                self._add(event.evidence, event.tree)
                self._remember(event.new_results)
                self.tree_before_checks = event.tree
            case e.GuardsRan():
                self._add(event.evidence, event.tree)
            case e.PersonSpoke():
                self._add(event.evidence, None)
            case e.Judged(counts_as=str()):
                self.judged_through = self.count
                if event.verdict.criteria:  # a verdict such as "wait" may list none
                    self.cited = self._cited_in(event.verdict)
            case e.Resumed():
                self.tree_before_checks = None
                # The prompt that re-arms a goal may itself ask to stop.
                self.resumed_after = self.resumed_after if event.by_prompt else self.count
            case e.WaitStarted(reason="background"):
                self.tree_before_checks = None
            case e.HistoryMoved():
                self._dropped.append(range(event.kept_items + 1, self.count + 1))

    def _add(self, evidence: Evidence | None, tree: str | None) -> None:
        if evidence is None:
            return
        first = self.count + 1
        self._batches.append(Batch(first, evidence, self._turn, tree))
        self.count += len(evidence.origins)
        self.last_edited = first if evidence.wrote_files else self.last_edited
        numbered = list(enumerate(evidence.origins, first))
        self.person_items += [number for number, origin in numbered if origin == "p"]
        self.check_items = [number for number, origin in numbered if origin == "c"] or self.check_items
        if "w" in evidence.origins:
            self.workspace_item = first + evidence.origins.rindex("w")
            self.listed_tree = tree

    def _remember(self, results: tuple[str, ...]) -> None:
        self._results.update(dict.fromkeys(results))
        while len(self._results) > RESULTS_REMEMBERED:
            del self._results[next(iter(self._results))]

    def _cited_in(self, verdict: Verdict) -> list[int]:
        """Each criterion's first item comes before any one's second, in case there is no room for all."""
        ranks = zip_longest(*(criterion.evidence for criterion in verdict.criteria if criterion.met))
        numbers = (self.number_of(name) for rank in ranks for name in rank if name)
        return list(dict.fromkeys(filter(None, numbers)))

    def number_of(self, name: str) -> int | None:
        """7 for "E7", if there is such an item."""
        found = _ITEM_NAME.fullmatch(name)
        return int(found[1]) if found and int(found[1]) <= self.count else None

    def has_seen(self, result: str) -> bool:
        return result in self._results

    def batch_of(self, number: int) -> Batch:
        return self._batches[bisect_right(self._batches, number, key=lambda batch: batch.first) - 1]

    def letter(self, number: int) -> str:
        """The first letter of the item's origin."""
        batch = self.batch_of(number)
        return batch.evidence.origins[number - batch.first]

    def origin(self, number: int) -> Origin:
        return _ORIGINS[self.letter(number)]

    def counts(self, number: int) -> bool:
        """False for an item on a dropped branch, or one that a newer check run or file list replaces."""
        match self.letter(number):
            case "c":
                return number in self.check_items
            case "w":
                return number == self.workspace_item
        return not any(number in dropped for dropped in self._dropped)

    def newest_first(self, after: int = 0) -> Iterator[int]:
        return filter(self.counts, range(self.count, after, -1))
