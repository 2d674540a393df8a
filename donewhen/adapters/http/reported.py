"""A harness's word for what happened in a workspace that the service never sees."""

from typing import NoReturn

from msgspec.structs import replace

from donewhen.adapters.http import requests as r
from donewhen.adapters.http.problems import Invalid
from donewhen.domain import commands as c
from donewhen.domain.goal import Goal
from donewhen.domain.values import Failure, Item, Spend
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.evidence.reporting import brief, run_guards
from donewhen.service.ports import UNSEEN, Changes, CheckRun, TurnResult, Unwatched, Watch


class ReportedWorkspace:
    """A `Workspace` that runs nothing and reads nothing."""

    def __init__(self, results: r.Results) -> None:
        self._files = results.files
        self._runs = list(results.checks or ())

    def snapshot(self) -> str:
        return self._files.tree if self._files else UNSEEN

    def changes(self, baseline: str, snapshot: str) -> Changes:
        return Changes((self._files and self._files.changes) or "The harness did not say how they differ.")

    def run_check(self, command: str, timeout: float, watch: Watch) -> CheckRun:
        run = next(run for run in self._runs if run.command == command)
        self._runs.remove(run)  # a check that is listed twice has two results
        return CheckRun(run.exit_code, run.output, run.seconds)

    def _only_for_a_real_folder(self, *arguments: object) -> NoReturn:
        raise NotImplementedError

    baseline = checkout = protected = unmatched = missing_program = _only_for_a_real_folder


def require_every_result(goal: Goal, results: r.Results) -> None:
    """A check that was left out must not pass for one that passed, nor a failure hide behind a repeat."""
    if results.error or (results.checks is None and isinstance(results, r.TurnDone)):
        return
    if sorted(outcome.command for outcome in results.checks or ()) != sorted(goal.terms.checks):
        raise Invalid(f"Give one result for each of the goal's checks: {list(goal.terms.checks)}.")
    if goal.terms.protect and results.tampered is None:
        raise Invalid("Give `tampered`: the protected paths that differ, or [] if none does.")


def spend_of(spending: r.Spending) -> Spend:
    return Spend(spending.tokens, spending.usd)


def turn_result(turn: r.TurnDone) -> TurnResult:
    error = turn.error
    return TurnResult(
        items=tuple(Item(item.origin, item.text, item.title, item.wrote_files) for item in turn.evidence),
        spend=spend_of(turn.spend),
        ending=turn.ending,
        failure=Failure(error.kind, error.message, error.resets_at) if error else None,
        background=turn.background,
        refused=turn.refused,
        conversation=turn.conversation,
        mode=turn.mode,
    )


def guards_report(goal: Goal, results: r.Results, book: EvidenceBook) -> c.Report:
    if error := results.error:
        return c.FailureReport(Failure(error.kind, book.clean(error.message), error.resets_at))
    unprotected = replace(goal, baseline=replace(goal.baseline, protected=None))  # the harness compares them
    report = run_guards(unprotected, ReportedWorkspace(results), book, Unwatched())
    assert isinstance(report, c.GuardsReport)
    guards = replace(report.guards, tampered=brief(results.tampered or (), book))
    return replace(report, guards=guards, reported=True)
