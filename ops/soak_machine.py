"""The stateful machine's long form: python -m ops.soak_machine [COMMANDS] [FIRST_SEED]

The rules, the model and the guarantees are those of the quick form. A seeded generator picks the rules,
since Hypothesis would spend most of the time on choosing. A failure prints its seed and its steps.
"""

import inspect
import sys
import time
from collections import Counter
from functools import partial
from random import Random
from unittest.mock import patch

from donewhen.adapters.stores.sqlite import open_sqlite
from donewhen.domain.values import Limits
from donewhen.testing import StoreHarness
from donewhen.testing.machine import CHOICES, GoalMachine
from donewhen.testing.samples import REQUESTS, set_goal
from donewhen.testing.search import Findings, Search

RULES_PER_RUN = 200
SQLITE_ONE_RUN_IN = 10
WEIGHTS = {
    "report": 40,
    "resume": 18,
    "ask": 20,
    "report_late_or_again": 8,
    "set_goal": 4,
    "fork": 4,
    "kill_driver": 3,
    "let_time_pass": 3,
    "restart_and_audit": 0.3,
}
ARGUMENTS = {rule: list(inspect.signature(getattr(GoalMachine, rule)).parameters)[1:] for rule in WEIGHTS}


def run(seed: int) -> Counter[str]:
    random, on_sqlite = Random(seed), seed % SQLITE_ONE_RUN_IN == 0
    machine = GoalMachine(partial(StoreHarness, open_store=open_sqlite if on_sqlite else None))
    rules = ["set_goal", *random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=RULES_PER_RUN)]
    steps = []
    try:
        for rule in [*rules, "restart_and_audit"]:
            arguments = {name: random.choice(CHOICES[name]) for name in ARGUMENTS[rule]}
            steps.append(f"{rule} {arguments}")
            getattr(machine, rule)(**arguments)
    except Exception as error:
        error.add_note("\n".join([*steps, f"Replay it: python -m ops.soak_machine 1 {seed}"]))
        raise
    finally:
        machine.teardown()
    commands, goals = machine.trial.commands, machine.trial.goals
    events = sum(goal.version for goal in goals)
    return Counter(commands=commands, on_sqlite=commands * on_sqlite, runs=1, goals=len(goals), events=events)


def soak(commands: int = 1_000_000, first_seed: int = 0) -> Counter[str]:
    total: Counter[str] = Counter()
    # These goals are too short for the usual gap.
    with patch("donewhen.service.storage.log.SNAPSHOT_EVERY", 7):
        while total["commands"] < commands:
            total += run(first_seed + total["runs"])
    return total


def search() -> Findings:
    """Every move at once but changes of mode, where the quick form follows one theme at a time."""
    findings = Findings()
    followed = {
        *CHOICES["news"],
        *REQUESTS,
        "crash",
        "replace",
        "other_take",
        "late_report",
        "late_error",
        "fork",
    }
    search = Search(findings, Limits(turns=1), followed - {"plan_mode", "auto_mode"})
    search.run(set_goal(turns=1, retries=1, stall_after=1))
    return findings


if __name__ == "__main__":
    began = time.process_time()
    total = soak(*map(int, sys.argv[1:]))
    print(
        f"No guarantee broken in {total['commands']:,} commands ({total['on_sqlite']:,} on SQLite): "
        f"{total['runs']:,} runs, {total['goals']:,} goals, {total['events']:,} events, "
        f"{time.process_time() - began:.0f} s of CPU.",
        flush=True,
    )
    if not sys.argv[1:]:
        found = search()
        print(f"None broken in a search of {found.states:,} states and {found.transitions:,} transitions.")
