"""A second opinion: the very question that the judge was asked, put to another model. Nothing is recorded."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from donewhen.domain.after_turn import weigh
from donewhen.domain.commands import VerdictReport
from donewhen.domain.control import require_remembered
from donewhen.domain.events import Judged
from donewhen.domain.evolve import evolve
from donewhen.domain.goal import Goal
from donewhen.domain.values import Failure, Spend, Value, Verdict, VerdictKind
from donewhen.projections.evidence.blobs import text_in
from donewhen.service.evidence.book import EvidenceBook
from donewhen.service.evidence.masking import Masker
from donewhen.service.judging.asking import read_answer
from donewhen.service.judging.question import SCHEMA, SYSTEM
from donewhen.service.judging.view import shown_in
from donewhen.service.ports import Judge, Question, Watch
from donewhen.service.storage.log import Log


class PastVerdict(NamedTuple):
    """A verdict that counted, and the goal as it was while the judge thought."""

    goal: Goal
    judged: Judged

    @property
    def version(self) -> int:
        return self.goal.version + 1


class Opinion(Value, frozen=True):
    model: str | None
    verdict: Verdict
    counts_as: VerdictKind | None
    objection: str


class Comparison(Value, frozen=True):
    """With an `error`, there is no `second` opinion."""

    version: int
    turn: int
    agrees: bool | None
    first: Opinion
    second: Opinion | None
    error: Failure | None
    spend: Spend


def past_verdicts(log: Log, newest: Goal, up_to: int | None = None) -> Iterator[PastVerdict]:
    require_remembered(newest)
    goal = None
    for record in islice(log.records(newest.id), up_to):
        event = record.event
        if goal and isinstance(event, Judged) and event.counts_as and event.view:
            yield PastVerdict(goal, event)
        goal = evolve(goal, event)


def rejudge(
    log: Log, newest: Goal, past: PastVerdict, judge: Judge, masker: Masker, watch: Watch
) -> Comparison | None:
    """The answer is weighed by the same rules and guards. None means that the watch said stop."""
    goal, judged = past
    fetch = log.fetcher(newest)
    assert fetch
    assert judged.view
    prompt = text_in(judged.view, fetch)
    answer = judge.ask(Question(SYSTEM, prompt, SCHEMA), watch)
    if answer is None:
        return None
    first = Opinion(judged.model, judged.verdict, judged.counts_as, judged.objection)
    reply = _TOO_LONG if answer.too_long else read_answer(answer, EvidenceBook(log, newest.id, masker))
    if isinstance(reply, Failure):
        return Comparison(past.version, goal.turns_used, None, first, None, reply, answer.spend)
    second = Opinion(answer.model, reply, *weigh(goal, VerdictReport(reply, shown_in(prompt))))
    agrees = second.counts_as == first.counts_as
    return Comparison(past.version, goal.turns_used, agrees, first, second, None, answer.spend)


_TOO_LONG = Failure("needs_fix", "What the judge was shown overflows this model's context.")
