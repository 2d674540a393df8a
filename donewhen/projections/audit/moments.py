"""A history as the guarantees read it: one event at a time, with the goal on either side."""

from typing import NamedTuple

from donewhen.domain import events as e
from donewhen.domain.evolve import evolve
from donewhen.domain.goal import Goal

_OUTDATES_PROOF = (e.TurnStarted, e.Edited, e.Resumed, e.Taken, e.Forked, e.HistoryMoved)


class Facts(NamedTuple):
    """Read straight from the events, so that a fault in `evolve` cannot hide a fault in `decide`."""

    guards_passed: bool = False  # on this turn's work and this revision
    judged_met: bool = False
    failures: int = 0  # transient ones, since the goal last moved on
    waiting_since: float | None = None


class Moment(NamedTuple):
    before: Goal
    event: e.Event
    after: Goal
    facts: Facts  # as the event leaves them

    def then(self, event: e.Event) -> "Moment":
        return Moment(self.after, event, evolve(self.after, event), _facts_after(self.facts, event))


def first_moment(event: e.Event) -> Moment:
    goal = evolve(None, event)
    return Moment(goal, event, goal, Facts())


def _facts_after(facts: Facts, event: e.Event) -> Facts:
    if isinstance(event, _OUTDATES_PROOF):
        facts = facts._replace(guards_passed=False, judged_met=False)
    match event:
        case e.GuardsRan(guards=guards):
            passed = not guards.tampered and all(check.exit_code == 0 for check in guards.checks)
            return facts._replace(guards_passed=passed)
        case e.Judged(counts_as=kind) if kind:
            return facts._replace(judged_met=kind == event.verdict.verdict == "met", failures=0)
        case e.StepFailed(failure=failure) if failure.kind == "transient":
            return facts._replace(failures=facts.failures + 1)
        case e.TurnStarted(retry=False):
            return facts._replace(failures=0)
        case e.WaitStarted(reason="permission"):  # a person's answer may end it
            return facts._replace(waiting_since=None)
        case e.WaitStarted() if facts.waiting_since is None:
            return facts._replace(waiting_since=event.time)
        case e.TurnEnded(outcome="finished" | "cut") | e.Resumed():
            return facts._replace(failures=0, waiting_since=None)
        case e.PersonSpoke():
            return facts._replace(waiting_since=None)
    return facts
