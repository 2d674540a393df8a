"""The loop around `advance`: take the step that the goal asks for, report it, get the next."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain.errors import Unavailable
from donewhen.domain.evolve import evolve
from donewhen.domain.goal import Goal, next_step
from donewhen.domain.limits import must_stop
from donewhen.domain.steps import AskJudge, RunGuards, RunTurn, Step, Stop, Wait, Work
from donewhen.domain.values import NO_SPEND, Item, Spend
from donewhen.service.carrying import Courier, Receiver, with_parcel
from donewhen.service.consent import Consent
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.evidence.masking import Masker
from donewhen.service.evidence.reporting import report_turn, run_guards
from donewhen.service.goals import Goals
from donewhen.service.judging.asking import judge_goal
from donewhen.service.ports import PULSE_SECONDS, Agent, Children, Judge, Observer, Outbox, Workspace
from donewhen.service.prompts import request_for
from donewhen.service.storage.store import Lease

SPEND_RECORDED_EVERY_SECONDS = 1.0
SHOWN_BYTES = 16 * 1024
OUTAGE = "The store cannot be reached. This step goes on for as long as the lease lasts."
LEASE_LOST = "This driver has lost its lease, as it was frozen or cut off from the store, so it stops."


class Rig(NamedTuple):
    """Everything outside the log that a driver works with."""

    agent: Agent
    judge: Judge | None
    workspace: Workspace
    children: Children
    masker: Masker
    observer: Observer
    interrupted: Callable[[], bool]
    outbox: Outbox | None = None  # for a store that is elsewhere
    courier: Courier | None = None  # likewise
    receiver: Receiver | None = None
    consent: Consent | None = None  # None only where no goal can come from anyone else


class Driver:
    """Drives one goal under one fencing number. It is also the `TurnWatch` of the step in hand."""

    def __init__(self, goals: Goals, goal: Goal, lease: Lease, rig: Rig, shown: Goal | None = None) -> None:
        """The observer is told of every event after the state `shown`."""
        self._goals, self._lease, self._rig, self._clock = goals, lease, rig, goals.clock
        self._id, self._fence = goal.id, goal.fence
        self._book = EvidenceBook(goals.log, goal.id, rig.masker)
        self._book.ledger(goal)  # now, so that a turn's end needs no read: the store may be away by then
        self._shown = shown
        self._step: Work | Wait  # the one in hand, once `run` has begun
        self._spend, self._spend_recorded_at = NO_SPEND, 0.0
        self._lease_held, self._last_alive = True, self._clock.now()
        self._in_outage = False

    def run(self) -> Goal:
        """Returns once the goal is no longer Active under this driver."""
        while True:
            goal = self._catch_up()
            step = next_step(goal, self._fence)
            if isinstance(step, Stop):
                return goal
            self._step = step
            if not self._renew():
                return self._step_down()
            if self._rig.interrupted():
                self._goals.send(self._id, c.Halt(self._fence, "interrupted"))
            elif report := self._take(goal, step):
                following = self._report(goal, replace(report, fence=self._fence, step_id=step.id))
                if isinstance(step, Wait) and not isinstance(following, RunTurn):
                    self._rig.agent.hold()

    def _report(self, goal: Goal, report: c.Report) -> Step:
        outbox = self._rig.outbox
        with outbox.keeping(goal, report) if outbox and isinstance(report, c.TurnReport) else nullcontext():
            if not self._renew():  # first, so that the report is recorded but moves nothing on
                self._step_down()
            return self._goals.advance(self._id, report.fence, report.step_id, report)

    def _step_down(self) -> Goal:
        """A driver gives up its lease before the store does, so a look would not yet show the crash."""
        self._rig.observer.notice(LEASE_LOST)
        return self._goals.send(self._id, c.Crash(self._fence, self._last_alive, actor=c.SYSTEM))

    def _take(self, goal: Goal, step: Work | Wait) -> c.Report | None:
        match step:
            case RunTurn():
                return self._turn(goal, step)
            case RunGuards():
                return run_guards(goal, self._rig.workspace, self._book, self)
            case AskJudge():
                return self._judging(goal, step)
            case Wait():
                return self._wait(step)

    def _turn(self, goal: Goal, turn: RunTurn) -> c.TurnReport:
        agent, now = self._rig.agent, self._clock.now()
        self._spend, self._spend_recorded_at = NO_SPEND, now
        result = agent.take_turn(request_for(goal, turn, self._book, now, remembers=agent.remembers()), self)
        report, courier = report_turn(goal, result, self._rig.workspace, self._book), self._rig.courier
        return with_parcel(goal, report, courier, self._rig.observer) if courier else report

    def _judging(self, goal: Goal, step: AskJudge) -> c.Report | None:
        assert self._rig.judge is not None
        report = judge_goal(goal, self._book, self._rig.judge, self, wide=step.wide, now=self._clock.now())
        return report or self._timer(step)

    def _wait(self, wait: Wait) -> c.Wake | None:
        if wait.reason == "background" and (because := self._rig.agent.await_background(self)):
            return c.Wake(because)
        while not self.should_stop():
            self._clock.sleep(max(0.0, min(PULSE_SECONDS, wait.deadline - self._clock.now())))
        return self._timer(wait)

    def _timer(self, step: AskJudge | Wait) -> c.Wake | None:
        return c.Wake("timer") if self._clock.now() >= step.deadline else None

    def _catch_up(self) -> Goal:
        for record in self._goals.log.records(self._id, after=self._shown.version if self._shown else 0):
            self._shown = evolve(self._shown, record.event)
            self._book.follow(record)
            self._rig.observer.event(record.event, self._shown)
        assert self._shown is not None
        return self._shown

    def _renew(self) -> bool:
        with self._goals.log.store.errors():
            self._lease_held = self._lease_held and self._lease.renew()
        if self._lease_held:
            self._last_alive = self._clock.now()
        return self._lease_held

    def should_stop(self) -> bool:
        """It never waits out an outage: the agent must be heard meanwhile, and the limits enforced."""
        try:
            with self._goals.log.store.hurried():
                self._record_spend(self._catch_up())
        except Unavailable:
            if not self._in_outage:
                self._rig.observer.notice(OUTAGE)
            self._in_outage = True
        else:
            self._in_outage = False
        assert self._shown is not None
        return self._is_over(self._shown)

    def _is_over(self, goal: Goal) -> bool:
        step, now = self._step, self._clock.now()
        if self._rig.interrupted() or goal.fence != self._fence or not self._renew():
            return True
        if isinstance(step, AskJudge):  # the call is paid for, so its spend is worth waiting for
            return now >= step.deadline
        is_due = isinstance(step, Wait) and now >= step.deadline
        return is_due or must_stop(goal, self._fence, step.id, now, self._spend)

    def _record_spend(self, goal: Goal) -> None:
        if not goal.awaits_turn(self._step.id):
            return
        turn, now = goal.running_turn, self._clock.now()
        if self._spend != turn.charged and now >= self._spend_recorded_at + SPEND_RECORDED_EVERY_SECONDS:
            self._spend_recorded_at = now
            self._goals.advance(self._id, self._fence, turn.id, c.TurnProgress(self._spend))

    def spent(self, so_far: Spend) -> None:
        self._spend = so_far
        self._rig.observer.spent(so_far)

    def doing(self, what: str) -> None:
        self._rig.observer.doing(self._book.clean(what))

    def refused(self, call: str) -> None:
        self._rig.observer.refused(self._book.clean(call))

    def saw(self, item: Item) -> None:
        if item.origin != "tool":  # tool results are bulky, and `doing` has named the call
            text, title = self._book.clean(item.text, SHOWN_BYTES), self._book.clean(item.title)
            self._rig.observer.saw(Item(item.origin, text, title))
