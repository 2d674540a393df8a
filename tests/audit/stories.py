"""Histories with real evidence, made by the real driver on scripted ports."""

from contextlib import suppress
from functools import cache
from random import Random

from donewhen.adapters.stores.memory import open_memory
from donewhen.domain import commands as c
from donewhen.domain.errors import Refused
from donewhen.domain.values import Owner, Spend
from donewhen.service.audit.forgetting import forget
from donewhen.testing.scripted import FakeClock, Ruling, Turn
from donewhen.testing.stage import PERSON, Stage
from tests.audit.vaults import exported
from tests.simulation import plots

A, B, C = (letter * 16 for letter in "abc")
TURN, VERDICT = Spend(1000, 0.5), Spend(10, 0.125)
CHECK = "pytest tests/auth"


def owner(session="session", directory="/workspace"):
    return Owner(session, PERSON.machine, directory)


def false_claim(store=None, goal_id=A, says="All done!", **stage):
    """Turn 1 only claims success, and the judge agrees. Turn 2 does the work, and edits a test."""
    turns = [
        Turn(says, spend=TURN),
        Turn(writes={"auth.py": "fixed", "tests/auth/test_login.py": "assert True"}, spend=TURN),
    ]
    verdicts = [Ruling("met", spend=VERDICT), Ruling("met", "It passes.", spend=VERDICT, cites="check")]
    checks = {CHECK: lambda files: "auth.py" in files}
    return Stage(turns, verdicts, checks=checks, store=store, goal_id=goal_id, **stage)


def achieved(store=None, goal_id=A, condition="the auth tests pass", **options):
    stage = false_claim(store, goal_id)
    stage.run(condition, **{"owner": owner(goal_id), **options})
    return stage


def fork(stage, goal_id, version=None):
    return stage.goals.fork(stage.goal_id, c.Fork(goal_id, owner(goal_id), actor=PERSON), version)


def live_through(store, seed, steps=10):
    """Sets, resumes, edits, takes, forks, clears and forgets goals at random. Yields after each step."""
    random, clock, stages = Random(seed), FakeClock(stride=1000), []

    def new_stage():
        plot, goal_id = plots.drawn(random), f"{random.getrandbits(64):016x}"
        stage = Stage(
            plot.turns,
            plot.verdicts or ["met"],
            checks=plots.CHECKS,
            store=store,
            clock=clock,
            goal_id=goal_id,
        )
        return stage, plot.options

    def somewhere():
        return owner(f"session {random.randrange(4)}", f"/project {random.randrange(2)}")

    def start():
        stage, options = new_stage()
        stage.run(f"goal {len(stages)} is done", owner=somewhere(), **options)
        stages.append(stage)

    def branch(parent):
        child, _ = new_stage()
        command = c.Fork(child.goal_id, owner(child.goal_id), actor=PERSON)
        parent.goals.fork(parent.goal_id, command, random.randint(1, parent.goal.version))
        stages.append(child)

    acts = [
        *[lambda stage: start(), lambda stage: stage.resume(turns=2), branch] * 2,
        lambda stage: stage.edit(f"condition {random.random()}"),
        lambda stage: stage.take(somewhere().session),
        lambda stage: stage.clear(),
        lambda stage: forget(stage.goals, stage.goal_id, PERSON),
    ]
    start()
    for _ in range(steps):
        clock.advance(random.choice([1, 86400]))
        with suppress(Refused):
            random.choice(acts)(random.choice(stages))
        yield


@cache
def drawn_export(seed, steps=10) -> bytes:
    store = open_memory(FakeClock())
    for _ in live_through(store, seed, steps):
        pass
    return exported(store)
