"""One fault schedule: a goal is set, suffers, and is resumed by a patient person until it is final."""

from collections import Counter
from contextlib import suppress
from functools import partial
from random import Random

from donewhen.adapters.stores.memory import open_memory
from donewhen.domain.errors import Refused
from donewhen.domain.evolve import replay
from donewhen.projections.audit.guarantees import check_history, views_agree
from donewhen.service.goals import Goals
from donewhen.service.storage.log import Log
from donewhen.testing.scripted import FakeClock
from donewhen.testing.stage import Stage
from tests.simulation import plots
from tests.simulation.process import DELAYS, Process
from tests.simulation.scheduler import Scheduler
from tests.simulation.witness import Witness

OF_THE_MACHINE = ("crash", "crash after", "lost request", "lost reply", "duplicate", "delay")
OF_PEOPLE = ("take", "pause", "edit", "clear", "resume", "ctrl+c")
FAULTS = OF_THE_MACHINE + OF_PEOPLE
MOST_CALLS = 50_000
MOST_RUNS = 40
THRIFTY_RUNS = 5
PLENTY = {"turns": 50, "tokens": 10**6, "time": 10.0**6, "usd": 100.0}


class World:
    """`schedule` maps the number of a port call, counted over all processes, to the fault that meets it."""

    def __init__(self, plot, schedule, seed=0):
        self.plot, self.random, self.scheduler = plot, Random(seed), Scheduler()
        self.calls, self.injected, self.reports = 0, Counter(), []
        self._schedule = schedule
        clock = FakeClock()
        clock.now = lambda: self.scheduler.now
        self.store = open_memory(clock)
        self.person = Stage(store=self.store, clock=clock)  # at another terminal, where nothing fails
        self.witness = Witness(self.person)

    def fault_at(self, port):
        self.calls += 1
        assert self.calls < MOST_CALLS, "a run does not end"
        if fault := self._schedule.get(self.calls):
            self.injected[port, fault] += 1
        return fault

    def meddle(self, act):
        person = self.person
        acts = {
            "take": lambda: person.take(f"session {self.calls}"),
            "pause": person.pause,
            "edit": lambda: person.edit(f"condition {self.calls}"),
            "clear": person.clear,
            "resume": lambda: person.goal,
        }
        with suppress(Refused):
            acts[act]()
        if act == "resume" or self.random.random() < 0.5:  # often before the old driver has left
            self.scheduler.spawn(partial(Process(self).main, Stage.resume), self.random.choice([0, 0, 1, 4]))

    def repeat_a_report(self):
        if self.reports:
            again = partial(self.person.goals.advance, *self.random.choice(self.reports))
            self.scheduler.spawn(again, self.random.choice([0, *DELAYS]))

    def play(self):
        for run in range(MOST_RUNS):
            if not self.person.goals.log.exists(self.person.goal_id):
                command = partial(Stage.run, **self.plot.options)
            elif (goal := self.person.goal).status.is_open:
                assert goal.status != "active", "the goal is Active with no driver"
                command = partial(Stage.resume, **(PLENTY if run >= THRIFTY_RUNS else {}))
            else:
                self._check(goal)
                return self
            self.scheduler.run(partial(Process(self).main, command))
        raise AssertionError(f"the goal is still open after {MOST_RUNS} runs")

    def _check(self, goal):
        history = self.person.history
        check_history(history)
        views_agree(goal, replay=replay(history), load=Goals(Log(self.store), self.person.clock).get(goal.id))
        self.witness.check(history)


def drawn(seed):
    """A plot and a schedule from the seed alone. Faults come in bursts, so that some hit the recovery."""
    random = Random(seed)
    plot, schedule, call = plots.drawn(random), {}, 0
    for _ in range(random.randint(1, 10)):
        call += random.randint(1, random.choice([3, 30, 100]))
        fault = random.choice(FAULTS)
        schedule[call] = random.choice(FAULTS) if fault == "clear" else fault  # a clear ends the story early
    return World(plot, schedule, seed)


def at_every_call(plot, fault):
    """A world for each port call that the plot makes, with the fault at that call."""
    for call in range(1, World(plot, {}).play().calls + 1):
        yield World(plot, {call: fault}, seed=call)
