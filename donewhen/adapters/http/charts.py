"""Spend against each limit, turn by turn, as coordinates for an SVG of 100 by 100."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from donewhen.domain.goal import Goal
from donewhen.domain.values import Allowance, Limits
from donewhen.projections.status import usage

MOST_POINTS = 200
_TITLES: dict[Allowance, str] = {"turns": "Turns", "time": "Active time", "tokens": "Tokens", "usd": "Cost"}
_HEADROOM = 1.08


class Chart(NamedTuple):
    title: str
    summary: str
    points: str
    limit: float | None  # its height, from the top
    is_used_up: bool


def charts_of(goal: Goal, used_by_turn: Mapping[int, Limits], now: float) -> Iterator[Chart]:
    series = [Limits(), *(used for turn, used in used_by_turn.items() if 0 < turn < goal.turns_used)]
    series = [*series[:: len(series) // MOST_POINTS + 1], goal.used_at(now)]
    for name, summary in usage(goal, now).items():
        values, limit = [getattr(used, name) or 0 for used in series], getattr(goal.limits, name)
        top = max(*values, limit or 0) * _HEADROOM or 1
        points = (
            f"{100 * x / (len(values) - 1):.1f},{100 - 100 * y / top:.1f}" for x, y in enumerate(values)
        )
        height = limit and round(100 - 100 * limit / top, 1)
        yield Chart(_TITLES[name], summary, " ".join(points), height, bool(limit and values[-1] >= limit))
