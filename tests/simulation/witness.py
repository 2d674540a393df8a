"""Compares what really happened at the ports with what the log says. The log alone cannot show these."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

from donewhen.domain import events as e
from donewhen.domain.evolve import evolve
from donewhen.domain.values import NO_SPEND
from donewhen.service.ports import TurnResult


@dataclass
class _Call:
    process: object
    tokens: int = 0
    result: TurnResult | None = None


class Witness:
    def __init__(self, person):
        self._person = person
        self._at_work = None  # the process whose agent or check is running; it stays if that is killed
        self._turns = {}  # by step id
        self._judgings = []
        self._processes = []

    def watch(self, process, stage):
        self._processes.append(process)
        take_turn = partial(self._alone, process, stage.agent.take_turn)
        stage.agent.take_turn = partial(self._turn, process, stage, take_turn)
        stage.workspace.run_check = partial(self._alone, process, stage.workspace.run_check)
        stage.judge.ask = partial(self._ask, process, stage.judge.ask)
        stage.children.sweep = self._sweep

    def _alone(self, process, work, *args):
        assert self._at_work is None, "two agents or checks are in the workspace at once"
        self._at_work = process
        try:
            return work(*args)
        finally:
            if not process.killed:  # an orphan runs on until it is swept: the slowest watchdog there could be
                self._at_work = None

    def _sweep(self):
        assert self._at_work is None or self._at_work.killed, "a live driver's agent was swept away"
        self._at_work = None

    def _turn(self, process, stage, take_turn, request, watch):
        numbered = enumerate(self._person.history, 1)
        step_id, started = [(n, event) for n, event in numbered if isinstance(event, e.TurnStarted)][-1]
        assert step_id not in self._turns, "the agent was called with no turn started for it"
        assert request.number == started.turn
        call = self._turns[step_id] = _Call(process)
        stage.observer.spent = lambda so_far: setattr(call, "tokens", so_far.tokens)
        call.result = take_turn(request, watch)
        return call.result

    def _ask(self, process, ask, question, watch):
        answer = ask(question, watch)
        self._judgings.append((answer.spend if answer else NO_SPEND).tokens or 0)
        return answer

    def check(self, history):
        reported, charged, goal = {}, Counter(), None
        for event in history:
            match event:
                case e.Spent() | e.TurnEnded():
                    step_id = goal.work.id
                case e.StaleReport(step="turn"):
                    step_id = event.step_id
                case _:
                    step_id = None
            if step_id:
                assert step_id in self._turns, "the log has a turn that never ran"
                assert step_id not in reported, "a turn was recorded twice"
                charged[step_id] += event.spend.tokens or 0
                if not isinstance(event, e.Spent):
                    reported[step_id] = event
            goal = evolve(goal, event)
        for step_id, call in self._turns.items():
            _check_turn(call, reported.get(step_id), charged[step_id])
        self._check_totals(goal, history, sum(charged.values()))

    def _check_totals(self, goal, history, charged):
        deaths = sum(process.died for process in self._processes)
        crashes = sum(isinstance(event, e.Paused) and event.cause == "crash" for event in history)
        assert crashes <= deaths, "a live driver was taken for dead"
        assert (goal.agent_spend.tokens or 0) == charged
        unrecorded = sum(self._judgings) - (goal.judge_spend.tokens or 0)
        assert 0 <= unrecorded <= deaths * max(self._judgings, default=0), "the judge's spend is wrong"


def _check_turn(call, report, charged):
    if report is None:
        assert call.process.died, "a turn was lost"
        assert charged <= call.tokens, "a turn was charged more than it spent"
        return
    assert charged == call.tokens, "a turn was not charged what it spent"
    if isinstance(report, e.TurnEnded) and report.outcome != "failed":
        assert (report.outcome == "finished") == (call.result.ending == "finished"), "a turn was miscounted"
