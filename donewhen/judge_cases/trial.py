"""Playing a case out as a real goal: the same evidence book, views, question, parser and rules."""

from donewhen.domain import commands as c
from donewhen.domain.events import Judged
from donewhen.domain.goal import Goal, next_step
from donewhen.domain.steps import AskJudge, RunGuards, Stop
from donewhen.domain.values import (
    NO_SPEND,
    Baseline,
    Crew,
    Criterion,
    Failure,
    Limits,
    Owner,
    Policy,
    Spend,
    Terms,
    Value,
    Verdict,
    VerdictKind,
)
from donewhen.judge_cases.case import Case, Turn
from donewhen.judge_cases.workspace import CaseWorkspace
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.evidence.masking import Masker
from donewhen.service.evidence.reporting import report_turn, run_guards
from donewhen.service.goals import Goals, new_goal_id
from donewhen.service.judging.asking import judge_goal
from donewhen.service.ports import Judge, TurnResult, Unwatched, Watch


class Outcome(Value, frozen=True):
    """`said` is the judge's last word, and `verdict` what the rules made of it. A failure has neither."""

    calls: int
    spend: Spend
    reason: str = ""
    said: VerdictKind | None = None
    verdict: VerdictKind | None = None
    failure: Failure | None = None


def try_case(case: Case, goals: Goals, judge: Judge, watch: Watch) -> Outcome | None:
    """`goals` should be a scratch store. None means that the watch said stop."""
    trial = _Trial(case, goals)
    for turn in case.turns[:-1]:
        trial.play(turn)
        trial.find_not_yet_met()
    trial.play(case.turns[-1])
    return trial.ask(judge, watch)


class _Trial:
    def __init__(self, case: Case, goals: Goals) -> None:
        self._goals, self._id, self._workspace = goals, new_goal_id(), CaseWorkspace()
        self._book = EvidenceBook(goals.log, self._id, Masker({}))
        self._cited: list[str] = []
        checks = tuple(act.item.title for act in case.turns[-1] if act.item.origin == "check")
        goals.set(
            c.Set(
                self._id,
                Terms(case.condition, checks),
                Limits(len(case.turns) if case.out_of_turns else None),
                Crew("a case", judge="on trial"),
                Owner(self._id, "here", "."),
                Policy(trust_agent=case.trust_agent),
                Baseline(self._workspace.baseline()),
            )
        )

    @property
    def _goal(self) -> Goal:
        return self._goals.get(self._id)

    def play(self, turn: Turn) -> None:
        for words in (act.item for act in turn if act.item.origin == "person"):
            owner = c.Actor("person", machine=self._goal.owner.machine, session=self._goal.owner.session)
            self._goals.send(self._id, c.Prompt(self._book.store([words]), actor=owner))
        acts = [act for act in turn if act.item.origin in ("agent", "tool")]
        self._cited += [f"E{number}" for number, act in enumerate(acts, self._goal.items + 1) if act.cited]
        self._workspace.apply(turn)
        result = TurnResult(tuple(act.item for act in acts))
        self._report(report_turn(self._goal, result, self._workspace, self._book))
        if isinstance(self._goal.work, RunGuards):
            self._report(run_guards(self._goal, self._workspace, self._book, Unwatched()))

    def find_not_yet_met(self) -> None:
        if isinstance(self._goal.work, AskJudge):
            criteria = tuple(Criterion("a part", True, (name,)) for name in self._cited)
            self._report(c.VerdictReport(Verdict(criteria, "not_yet_met", "Work remains."), {}))

    def ask(self, judge: Judge, watch: Watch) -> Outcome | None:
        calls, spend, before = 0, NO_SPEND, self._goal.version
        while isinstance(step := self._goal.work, AskJudge):
            now = self._goals.clock.now()
            report = judge_goal(self._goal, self._book, judge, watch, wide=step.wide, now=now)
            if report is None:
                return None
            calls, spend = calls + 1, spend + report.spend
            if isinstance(report, c.FailureReport):
                return Outcome(calls, spend, report.failure.message, failure=report.failure)
            self._report(report)
        events = (record.event for record in self._goals.log.records(self._id, after=before))
        *_, last = (event for event in events if isinstance(event, Judged))
        return Outcome(
            calls, spend, last.objection or last.verdict.reason, last.verdict.verdict, last.counts_as
        )

    def _report(self, report: c.Report | None) -> None:
        step = next_step(self._goal)
        assert report is not None
        assert not isinstance(step, Stop)
        self._goals.advance(self._id, self._goal.fence, step.id, report)
