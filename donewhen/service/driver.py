"""The loop around `advance`: take the step that the goal asks for, report it, get the next."""

from collections.abc import Callable
from typing import NamedTuple

from donewhen.domain import commands as c
from donewhen.domain.evolve import evolve
from donewhen.domain.goal import Goal, next_step
from donewhen.domain.limits import limit_reached
from donewhen.domain.steps import AskJudge, RunGuards, RunTurn, Step, Stop, Wait
from donewhen.domain.values import NO_SPEND, Item, Spend
from donewhen.service.evidence import EvidenceBook
from donewhen.service.goals import Goals
from donewhen.service.judging import judge_goal
from donewhen.service.masking import Masker
from donewhen.service.ports import PULSE_SECONDS, Agent, Children, Judge, Observer, TurnRequest, Workspace
from donewhen.service.prompts import prompt_for
from donewhen.service.reporting import report_turn, run_guards
from donewhen.service.store import Lease

SPEND_RECORDED_EVERY_SECONDS = 1.0
SHOWN_BYTES = 16 * 1024


class Rig(NamedTuple):
    """Everything outside the log that a driver works with."""

    agent: Agent
    judge: Judge | None
    workspace: Workspace
    children: Children
    masker: Masker
    observer: Observer
    interrupted: Callable[[], bool]


class Driver:
    """Drives one goal under one fencing number. It is also the `TurnWatch` of the step in hand."""

    def __init__(self, goals: Goals, goal: Goal, lease: Lease, rig: Rig, shown: Goal | None = None) -> None:
        """The observer is told of every event after the state `shown`."""
        self._goals, self._lease, self._rig, self._clock = goals, lease, rig, goals.clock
        self._id, self._fence = goal.id, goal.fence
        self._book = EvidenceBook(goals.log, goal.id, rig.masker)
        self._shown = shown
        self._step: Step = next_step(goal)
        self._spend, self._spend_recorded_at = NO_SPEND, 0.0
        self._lease_held = True

    def run(self) -> Goal:
        """Returns once the goal is no longer Active under this driver."""
        while True:
            goal = self._catch_up()
            self._step = step = next_step(goal, self._fence)
            if isinstance(step, Stop):
                return goal
            if not self._renew():
                return self._goals.look(self._id)
            if self._rig.interrupted():
                self._goals.send(self._id, c.Halt(self._fence, "interrupted"))
            elif report := self._take(goal, step):
                following = self._goals.advance(self._id, self._fence, step.id, report)
                if isinstance(step, Wait) and not isinstance(following, RunTurn):
                    self._rig.agent.hold()

    def _take(self, goal: Goal, step: RunTurn | RunGuards | AskJudge | Wait) -> c.Report | None:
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
        prompt = prompt_for(goal, turn, self._book, remembers=agent.remembers())
        usd_left = goal.limits.usd and goal.limits.usd - (goal.used_at(now).usd or 0.0)
        result = agent.take_turn(TurnRequest(goal.id, turn.number, prompt, usd_left, goal.mode), self)
        return report_turn(goal, result, self._rig.workspace, self._book)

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
            self._rig.observer.event(record.event, self._shown)
        assert self._shown is not None
        return self._shown

    def _renew(self) -> bool:
        with self._goals.log.store.errors():
            self._lease_held = self._lease_held and self._lease.renew()
        return self._lease_held

    def should_stop(self) -> bool:
        goal, step, now = self._catch_up(), self._step, self._clock.now()
        if self._rig.interrupted() or goal.fence != self._fence or not self._renew():
            return True
        if isinstance(step, RunTurn):  # a pause or a clear lets it finish
            if goal.work is None or goal.work.id != step.id:
                return True
            self._record_spend(goal.running_turn, now)
            return limit_reached(goal, now, self._spend) is not None
        if isinstance(step, AskJudge):  # the call is paid for, so its spend is worth waiting for
            return now >= step.deadline
        return next_step(goal) != step or (isinstance(step, Wait) and now >= step.deadline)

    def _record_spend(self, turn: RunTurn, now: float) -> None:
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
