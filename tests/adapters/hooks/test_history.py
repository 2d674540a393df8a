"""Rewinds that only a transcript shows."""

from types import SimpleNamespace as Bag

import pytest

from donewhen.adapters.hooks.history import record_rewinds
from donewhen.adapters.hooks.host import Rewound
from donewhen.adapters.stores.memory import open_memory
from donewhen.domain import commands as c
from donewhen.domain.values import Baseline, Crew, Limits, Owner, Terms
from donewhen.service.goals import Goals
from donewhen.service.storage.log import Log
from donewhen.testing.scripted import FakeClock

GOAL, ADA = "0123456789abcdef", c.Actor("person", "ada", "here")


@pytest.mark.parametrize(("seconds_after_the_take", "moves"), [(-5, 0), (5, 1)])
def test_a_rewind_counts_once_and_not_if_it_came_before_the_goal_did(seconds_after_the_take, moves):
    clock = FakeClock()
    goals = Goals(Log(open_memory(clock)), clock)
    goals.lease(GOAL)
    terms, first = Terms("it works", ("false",)), Owner("first", "here", "/work")
    goals.set(c.Set(GOAL, terms, Limits(), Crew("codex"), first, baseline=Baseline("tree"), actor=ADA))
    clock.sleep(10)
    goal = goals.take(GOAL, c.Take(Owner("second", "here", "/work"), actor=ADA))
    rewind = Rewound(to=0, dropped_at=clock.now() + seconds_after_the_take)
    clock.sleep(10)
    seat = Bag(app=Bag(goals=goals), person=ADA, window=Bag(transcript=Bag(rewinds=[rewind, rewind])))

    assert record_rewinds(seat, goal).version == goal.version + moves
