"""python -m ops.soak_simulation: the real driver under seeded fault schedules, on a fake clock."""

import time
from collections import Counter
from collections.abc import Iterator
from random import Random

import click

from tests.simulation import plots
from tests.simulation.world import FAULTS, World, at_every_call, drawn


def _worlds(first: int, schedules: int, swept: int) -> Iterator[tuple[str, World]]:
    for seed in range(first, first + schedules):
        yield f"--show {seed}", drawn(seed)
    for seed in range(first, first + swept):
        for fault in FAULTS:
            for world in at_every_call(plots.drawn(Random(seed)), fault):
                yield f"--seed {seed} --schedules 0 --swept 1", world


def _show(seed: int) -> None:
    world = drawn(seed)
    try:
        world.play()
    finally:
        click.echo(f"{world.plot}\nfaults: {list(world.injected)}")
        for version, event in enumerate(world.person.history, 1):
            click.echo(f"{version:4} {event}")


@click.command()
@click.option("--schedules", default=10_000, show_default=True, help="Drawn schedules of up to ten faults.")
@click.option("--swept", default=3, show_default=True, help="Plots that get each fault at every port call.")
@click.option("--seed", default=0, show_default=True, help="The first seed.")
@click.option("--show", type=int, metavar="SEED", help="Replay one drawn schedule, and print its history.")
def main(schedules: int, swept: int, seed: int, show: int | None) -> None:
    if show is not None:
        _show(show)
        return
    started, played, calls, events, injected = time.monotonic(), 0, 0, 0, Counter[tuple[str, str]]()
    for options, world in _worlds(seed, schedules, swept):
        try:
            world.play()
        except BaseException as error:
            error.add_note(f"Replay it: python -m ops.soak_simulation {options}")
            raise
        played += bool(world.injected)  # a goal can end before its first fault is due
        calls, events = calls + world.calls, events + world.person.goal.version
        injected += world.injected
    click.echo(
        f"{played:,} fault schedules, {injected.total():,} faults, {calls:,} port calls and "
        f"{events:,} events in {time.monotonic() - started:.0f} s. No guarantee was broken."
    )
    for side in (1, 0):
        totals = Counter(pair[side] for pair in injected.elements())
        click.echo("  " + ", ".join(f"{name} {count:,}" for name, count in totals.most_common()))


if __name__ == "__main__":
    main()
