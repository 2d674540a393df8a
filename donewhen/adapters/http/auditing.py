"""The operations for a reviewer. There is no import: it would let a caller forge checks as run by us."""

from contextlib import ExitStack
from functools import partial
from tempfile import TemporaryFile

from starlette.background import BackgroundTask
from starlette.responses import StreamingResponse

from donewhen.adapters.crews import with_judge
from donewhen.adapters.http import replies
from donewhen.adapters.http import requests as r
from donewhen.adapters.http.callers import actor_of, folder_of
from donewhen.adapters.http.operations import Call, Operations
from donewhen.domain.errors import Damaged, DonewhenError, Refused
from donewhen.domain.values import HARNESS
from donewhen.projections.audit.receipt import Receipt
from donewhen.projections.audit.receipt_markdown import markdown_of
from donewhen.service.audit.exporting import export_goals
from donewhen.service.audit.forgetting import forget
from donewhen.service.audit.receipts import issue_receipt
from donewhen.service.audit.rejudging import Comparison, past_verdicts, rejudge
from donewhen.service.audit.statistics import gather_stats
from donewhen.service.audit.verifying import Verifier

CHUNK_BYTES = 256 * 1024
_JSON_LINES = "application/x-ndjson"

operation = Operations()


@operation("GET", "/v1/goals/{id}/receipt")
def read_receipt(call: Call) -> Receipt:
    """A goal's outcome and its proof. Its history is verified first."""
    return issue_receipt(call.replica.goals.log, call.goal.id)


@operation("GET", "/v1/goals/{id}/receipt.md", media_type="text/markdown")
def read_receipt_as_markdown(call: Call) -> str:
    """The receipt, for a pull request."""
    return markdown_of(read_receipt(call)) + "\n"


@operation("GET", "/v1/goals/{id}/verification")
def verify_goal(call: Call) -> replies.Verification:
    """Check a goal's hash chain, evidence and snapshots, and that every transition was legal."""
    faults = list(Verifier(call.replica.goals.log).goal(call.goal_id))
    return replies.Verification(not faults, faults)


@operation("GET", "/v1/goals/{id}/export", media_type=_JSON_LINES)
def export_goal(call: Call) -> StreamingResponse:
    """A goal with its evidence, for `donewhen import`."""
    with ExitStack() as until_sent:  # it is written out first, so that damage is still answered as an error
        file = until_sent.enter_context(TemporaryFile())
        for damage in export_goals(call.replica.goals, [call.goal_id], file.write).left_out.values():
            raise Damaged(damage)
        file.seek(0)
        chunks, close = iter(partial(file.read, CHUNK_BYTES), b""), BackgroundTask(until_sent.pop_all().close)
        return StreamingResponse(chunks, headers=call.headers, media_type=_JSON_LINES, background=close)


@operation("POST", "/v1/goals/{id}/forget")
def forget_evidence(call: Call, body: r.Asked) -> replies.Forgotten:
    """Erase a goal's evidence for good. Its events stay."""
    return replies.Forgotten(forget(call.replica.goals, call.goal_id, actor_of(body)))


@operation("POST", "/v1/goals/{id}/rejudge")
def rejudge_goal(call: Call, body: r.SecondOpinion) -> Comparison:
    """Put the question behind a goal's latest verdict to another model. Nothing is recorded."""
    replica, goal, log = call.replica, call.goal, call.replica.goals.log
    past = list(past_verdicts(log, goal, body.at))
    crew = with_judge(HARNESS, (), replica.app.settings({"judge_model": body.judge_model}), replica.app.env)
    if not past or crew.judge is None:
        raise Refused("A second opinion needs a goal with a verdict, and a server with a judge.")
    with replica.judging() as may_ask:
        opinion = may_ask and rejudge(log, goal, past[-1], replica.judge_for(crew), replica.masker, replica)
    if not opinion:
        raise DonewhenError("This replica cannot ask a judge now. Try again.")
    return opinion


@operation("GET", "/v1/stats")
def read_stats(call: Call, query: r.StatsQuery) -> replies.Statistics:
    """Outcomes, stop causes, turns, spend, and how often a claim of success was overruled."""
    directory = query.project and folder_of(query.project)
    stats, damaged = gather_stats(
        call.replica.finder, query.by, since=query.since, until=query.until, directory=directory
    )
    return replies.Statistics(stats.total, stats.groups, damaged)
