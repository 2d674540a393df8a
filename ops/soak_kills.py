"""python -m ops.soak_kills: the real command, with real children, under SIGKILL at random moments."""

import shutil
import time
from collections import Counter
from pathlib import Path
from random import Random
from tempfile import mkdtemp

import click

from tests.simulation.kills import kill_until_achieved

MOST_KILLS_A_GOAL = 15
JUDGES = ("none", "claude", "none", "none", "anthropic", "none")
TURNS = {"none": 15, "claude": 3, "anthropic": 2}


@click.command()
@click.option("--kills", default=500, show_default=True)
@click.option("--seed", default=0, show_default=True)
def main(kills: int, seed: int) -> None:
    started, random, hit, goals = time.monotonic(), Random(seed), Counter[str](), Counter[str]()
    while (left := kills - hit.total()) > 0:
        scratch, judge = Path(mkdtemp(prefix="donewhen-soak-")).resolve(), JUDGES[goals.total() % len(JUDGES)]
        try:
            most = min(left, MOST_KILLS_A_GOAL)
            hit += kill_until_achieved(scratch, random, turns=TURNS[judge], kills=most, judge=judge)
        except BaseException as error:
            error.add_note(f"The store and each run's output are kept in {scratch}")
            raise
        shutil.rmtree(scratch)
        goals[judge] += 1
    click.echo(
        f"{hit.total():,} real kills over {goals.total():,} goals in {time.monotonic() - started:.0f} s. "
        "Nothing was left running, and no guarantee was broken."
    )
    for title, counts in ("killed while", hit), ("goals by judge", goals):
        click.echo(f"  {title}: " + ", ".join(f"{name} {count:,}" for name, count in counts.most_common()))


if __name__ == "__main__":
    main()
