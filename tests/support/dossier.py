"""A goal's evidence, recorded straight into a log in memory, so that a test can look at views and prompts."""

from donewhen.adapters.stores.memory import open_memory
from donewhen.domain import events as e
from donewhen.domain.values import (
    Baseline,
    CheckResult,
    Crew,
    Criterion,
    Guards,
    Item,
    Limits,
    Owner,
    Policy,
    Terms,
    Verdict,
)
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.evidence.masking import Masker
from donewhen.service.judging.view import USUAL_BYTES, WIDE_BYTES, build_view
from donewhen.service.storage.log import Log
from donewhen.service.storage.records import begin, extend
from donewhen.testing.scripted import FakeClock

GOAL_ID = "3fa9c2d10b4e5f67"


def call(title, text, **more):
    return Item("tool", text, title, **more)


class Dossier:
    def __init__(self, condition="the work is done", *, checks=(), protect=(), env=None, turns=50, **policy):
        self.log = Log(open_memory(FakeClock()))
        self.book = EvidenceBook(self.log, GOAL_ID, Masker(env or {}))
        terms, crew, owner = Terms(condition, checks, protect), Crew("a", judge="j"), Owner("s", "m", "/")
        goal_set = e.GoalSet(GOAL_ID, terms, Limits(turns), Policy(**policy), crew, owner, Baseline("t0"))
        assert self.log.append([begin(GOAL_ID, [goal_set])])

    @property
    def goal(self):
        return self.log.load(GOAL_ID).goal

    def add(self, *events):
        assert self.log.append([extend(self.log.load(GOAL_ID), list(events))])
        return self

    def stored(self, items):
        return self.book.store(self.book.cleaned(items))

    def turn(self, *items, tree=None, outcome="finished"):
        number = self.goal.turns_used + 1
        ended = e.TurnEnded(number, outcome, tree or self.goal.tree, evidence=self.stored(items))
        return self.add(e.TurnStarted(number, "continue"), ended)

    def checks(self, *runs, tree=None, tampered=()):
        """Each run is a command, its exit code and its output."""
        results = tuple(CheckResult(command, code) for command, code, _ in runs)
        items = [Item("check", run[2], str(result)) for run, result in zip(runs, results, strict=True)]
        return self.add(e.GuardsRan(Guards(results, tampered), tree or self.goal.tree, self.stored(items)))

    def person(self, words):
        return self.add(e.PersonSpoke(self.stored([Item("person", words)])))

    def judged(self, *cited, reason="Not yet."):
        criteria = tuple(Criterion("a part", True, (name,)) for name in cited)
        return self.add(e.Judged(Verdict(criteria, "not_yet_met", reason), "not_yet_met"))

    def resumed(self, by_prompt=False):
        goal = self.goal
        return self.add(
            e.Paused("user"), e.Resumed(goal.limits, goal.limits, goal.policy, goal.crew, by_prompt)
        )

    def view(self, wide=False, budget=None):
        budget = budget or (WIDE_BYTES if wide else USUAL_BYTES)
        return build_view(self.goal, self.book, wide=wide, budget=budget)
