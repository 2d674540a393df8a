"""Statistics at a terminal."""

from collections.abc import Callable, Iterator

import click

from donewhen.adapters.cli.screen import complain, print_json, rows_text, styled, tell
from donewhen.domain.goal import Status
from donewhen.projections.views.stats import Figures, Group, Spread, Stats
from donewhen.projections.words import counted, dollars, duration, printable


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{round(value, 1):g}"


_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "turns": ("turns", _number),
    "time": ("seconds", duration),
    "tokens": ("tokens", _number),
    "cost": ("usd", dollars),
}
_HEADINGS = ("GOALS", "ACHIEVED", "FAILED", "CLEARED", "OPEN", "TURNS/GOAL", "TOKENS", "COST", "OVERRULED")


def print_stats(stats: Stats, damaged: list[str], as_json: bool) -> None:
    if as_json:
        print_json(stats)
    elif not stats.total.goals:
        tell("No goals match.")
    else:
        click.echo(
            "\n".join([styled("heading", counted(stats.total.goals, "goal")), *rows_text(_rows(stats.total))])
        )
        if stats.groups:
            click.echo("\n".join(["", *_table(stats.groups)]))
    if damaged:
        complain(f"The figures leave out {counted(len(damaged), 'damaged goal')}. See: donewhen verify")


def _rows(figures: Figures) -> Iterator[tuple[str, str]]:
    outcomes = {Status(name).label: count for name, count in figures.outcomes.items() if count}
    yield "outcomes", ", ".join(f"{name} {_share(count, figures.goals)}" for name, count in outcomes.items())
    if figures.proofs:
        yield "proof", ", ".join(f"{name} {count:,}" for name, count in figures.proofs.items())
    if figures.stops:
        yield "stops", ", ".join(f"{_stop(name)} {count:,}" for name, count in figures.stops.items())
    for label, (name, words) in _MEASURES.items():
        yield label, _spread(getattr(figures, name), figures.goals, words)
    if figures.claims:
        yield (
            "claims",
            f"the judge said met {counted(figures.claims, 'time')}; a guard overruled "
            f"{_share(figures.overruled_by_guard, figures.claims)}, and "
            f"{_share(figures.overruled_for_proof, figures.claims)} lacked proof",
        )
    if runs := figures.guard_runs:
        vetoed = f"ran after {counted(runs, 'turn')} and vetoed {_share(figures.vetoes, runs)}"
        yield "guards", f"{vetoed}; a protected path was altered in {figures.tamperings:,}"


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.0%})"


def _stop(name: str) -> str:
    status, _, cause = name.partition(":")
    return f"{Status(status).label} ({cause})"


def _spread(spread: Spread | None, goals: int, words: Callable[[float], str]) -> str:
    if spread is None:
        return "unknown"
    known = f" (known for {spread.goals:,} of the goals)" if spread.goals < goals else ""
    each = f"median {words(spread.median)}, mean {words(spread.mean)}, most {words(spread.most)}"
    return f"{words(spread.total)} in all; per goal: {each}{known}"


def _table(groups: tuple[Group, ...]) -> Iterator[str]:
    names = len(groups[0].by)
    rows = [[*map(str.upper, groups[0].by), *_HEADINGS], *map(_cells, groups)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = enumerate(zip(row, widths, strict=True))
        line = "  ".join(
            cell.ljust(width) if at < names else cell.rjust(width) for at, (cell, width) in cells
        )
        yield styled("quiet", line) if row is rows[0] else line


def _cells(group: Group) -> list[str]:
    figures = group.figures
    final = [figures.outcomes[status] for status in Status if not status.is_open]
    return [
        *(printable(" ".join(name.split())) for name in group.by.values()),
        *(f"{count:,}" for count in (figures.goals, *final, figures.goals - sum(final))),
        _number(figures.turns.mean) if figures.turns else "-",
        _number(figures.tokens.total) if figures.tokens else "-",
        dollars(figures.usd.total) if figures.usd else "-",
        f"{figures.overruled_by_guard + figures.overruled_for_proof:,} of {figures.claims:,}",
    ]
