"""The judging step: build a view, ask, read the reply."""

import re

from msgspec.structs import replace

from donewhen.domain.commands import FailureReport, VerdictReport
from donewhen.domain.goal import Goal
from donewhen.domain.values import NO_SPEND, Criterion, Failure, Verdict
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.judging.question import question_about
from donewhen.service.judging.verdicts import UnreadableReply, parse_verdict
from donewhen.service.judging.view import USUAL_BYTES, WIDE_BYTES, build_view
from donewhen.service.ports import Answer, Judge, Watch

SMALLEST_VIEW_BYTES = 1024


def judge_goal(
    goal: Goal, book: EvidenceBook, judge: Judge, watch: Watch, *, wide: bool, now: float
) -> VerdictReport | FailureReport | None:
    """None means that the watch said stop."""
    budget, spend = WIDE_BYTES if wide else USUAL_BYTES, NO_SPEND
    while True:
        view = build_view(goal, book, wide=wide, budget=budget)
        question = question_about(goal, view, book.ledger(goal), now)
        answer = judge.ask(question, watch)
        if answer is None:
            return None
        spend += answer.spend
        if not answer.too_long:
            break
        if budget <= SMALLEST_VIEW_BYTES:
            message = "Even the smallest view overflows the judge's context. Choose another --judge-model."
            return FailureReport(Failure("needs_fix", message), spend)
        budget = max(min(budget, len(view.text.encode())) // 2, SMALLEST_VIEW_BYTES)
    verdict = read_answer(answer, book)
    if isinstance(verdict, Failure):
        return FailureReport(verdict, spend)
    return VerdictReport(
        verdict, view.shown, view.whole, spend, answer.model, book.store_text(question.prompt)
    )


def read_answer(answer: Answer, book: EvidenceBook) -> Verdict | Failure:
    if answer.failure:
        return replace(answer.failure, message=book.clean(answer.failure.message))
    try:
        return _cleaned(parse_verdict(answer.text), book)
    except UnreadableReply as error:
        return Failure("transient", book.clean(f"The judge's reply could not be read: {error}."))


def _cleaned(verdict: Verdict, book: EvidenceBook) -> Verdict:
    criteria = tuple(
        Criterion(
            book.clean(criterion.criterion),
            criterion.met,
            tuple(name for citation in criterion.evidence for name in _names(book.clean(citation))),
        )
        for criterion in verdict.criteria
    )
    return replace(verdict, criteria=criteria, reason=book.clean(verdict.reason))


def _names(citation: str) -> list[str]:
    """Models also write "[e7]" and "E7, E9". What names no item is kept, and so counts as not shown."""
    return re.findall(r"\bE[0-9]+\b", citation.upper()) or [citation]
