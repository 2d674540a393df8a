"""Many goals in figures, in all and by period or project."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime
from math import fsum
from statistics import median

from donewhen.domain.goal import Status
from donewhen.domain.values import Value
from donewhen.projections.views.tallies import Tally


def _period(form: str) -> Callable[[Tally], str]:
    return lambda tally: datetime.fromtimestamp(tally.created_at).strftime(form)


GROUPINGS: dict[str, Callable[[Tally], str]] = {
    "day": _period("%Y-%m-%d"),
    "week": _period("%G-W%V"),
    "month": _period("%Y-%m"),
    "project": lambda tally: tally.directory,
}
_MEASURES = ("turns", "seconds", "tokens", "usd")


class Spread(Value, frozen=True):
    """A measure over the `goals` that have a figure for it."""

    goals: int
    total: float
    mean: float
    median: float
    most: float


class Figures(Value, frozen=True, kw_only=True):
    goals: int
    outcomes: dict[str, int]
    proofs: dict[str, int]
    stops: dict[str, int]
    turns: Spread | None
    seconds: Spread | None
    tokens: Spread | None
    usd: Spread | None
    claims: int = 0
    overruled_by_guard: int = 0
    overruled_for_proof: int = 0
    guard_runs: int = 0
    vetoes: int = 0
    tamperings: int = 0


class Group(Value, frozen=True):
    by: dict[str, str]
    figures: Figures


class Stats(Value, frozen=True):
    total: Figures
    groups: tuple[Group, ...]


def stats_of(tallies: Iterable[Tally], by: Iterable[str] = ()) -> Stats:
    by = list(dict.fromkeys(by))
    total = _Sums()
    groups: dict[tuple[str, ...], _Sums] = defaultdict(_Sums)
    for tally in tallies:
        total.add(tally)
        if by:
            groups[tuple(GROUPINGS[name](tally) for name in by)].add(tally)
    grouped = (Group(dict(zip(by, key, strict=True)), groups[key].figures()) for key in sorted(groups))
    return Stats(total.figures(), tuple(grouped))


class _Sums:
    def __init__(self) -> None:
        self._outcomes = {status.value: 0 for status in Status}
        self._proofs: Counter[str] = Counter()
        self._stops: Counter[str] = Counter()
        self._counts: Counter[str] = Counter()
        self._values: dict[str, list[float]] = {name: [] for name in _MEASURES}

    def add(self, tally: Tally) -> None:
        self._outcomes[tally.status] += 1
        if tally.proof:
            self._proofs[tally.proof] += 1
        self._stops.update(tally.stops)
        self._counts.update(tally.counts)
        for name, values in self._values.items():
            if (value := getattr(tally, name)) is not None:
                values.append(value)

    def figures(self) -> Figures:
        turns, seconds, tokens, usd = map(_spread, self._values.values())
        return Figures(
            goals=sum(self._outcomes.values()),
            outcomes=self._outcomes,
            proofs=dict(self._proofs.most_common()),
            stops=dict(self._stops.most_common()),
            turns=turns,
            seconds=seconds,
            tokens=tokens,
            usd=usd,
            **self._counts,
        )


def _spread(values: list[float]) -> Spread | None:
    if not values:
        return None
    total = sum(values) if isinstance(values[0], int) else fsum(values)
    figures = (total, total / len(values), median(values), max(values))
    return Spread(len(values), *(round(figure, 6) for figure in figures))
