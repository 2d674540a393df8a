"""A goal taken a step at a time, by a harness that is elsewhere and owns its loop. `Driver` is ours."""

from typing import NamedTuple

from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain.goal import Goal, next_step
from donewhen.domain.limits import must_stop
from donewhen.domain.steps import AskJudge, RunTurn, Step
from donewhen.domain.values import NO_SPEND, Failure, Limits, Spend
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.evidence.reporting import report_turn
from donewhen.service.goals import Goals
from donewhen.service.judging.asking import judge_goal
from donewhen.service.ports import Judge, TurnRequest, TurnResult, Watch, Workspace
from donewhen.service.prompts import request_for


class Stepper(NamedTuple):
    """One goal under one fencing number. It remembers nothing: each call is given the goal."""

    goals: Goals
    fence: int
    book: EvidenceBook

    def step(self, goal: Goal) -> Step:
        return next_step(goal, self.fence)

    def report(self, goal: Goal, step_id: int, report: c.Report) -> Goal:
        return self.goals.send(goal.id, replace(report, fence=self.fence, step_id=step_id))

    def request(self, goal: Goal, turn: RunTurn) -> TurnRequest:
        """An agent is briefed from the log, unless its harness names a conversation that it keeps."""
        remembers = goal.conversation is not None and turn.why != "resume"
        return request_for(goal, turn, self.book, self.goals.clock.now(), remembers=remembers)

    def end_turn(self, goal: Goal, step_id: int, result: TurnResult, workspace: Workspace) -> Goal:
        report = report_turn(goal, measured(result, goal.limits), workspace, self.book)
        return self.report(goal, step_id, report)

    def judge(self, goal: Goal, step: AskJudge, judge: Judge, watch: Watch) -> Goal:
        report = judge_goal(goal, self.book, judge, watch, wide=step.wide, now=self.goals.clock.now())
        return self.report(goal, step.id, report or c.Wake("timer"))

    def must_stop(self, goal: Goal, step_id: int, spend: Spend = NO_SPEND) -> bool:
        return must_stop(goal, self.fence, step_id, self.goals.clock.now(), spend)


def measured(result: TurnResult, limits: Limits) -> TurnResult:
    """A limit on what the harness does not count would be a runaway, so such a turn fails."""
    if result.failure is None and result.ending == "finished":
        for name in ("tokens", "usd"):
            if getattr(limits, name) is not None and getattr(result.spend, name) is None:
                message = f"The goal has a limit on {name}, but the turn's report gives no figure for it."
                return replace(result, failure=Failure("needs_fix", message))
    return result
