"""The web view: a list of goals, and a page for each."""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace
from starlette.responses import RedirectResponse, Response

from donewhen.adapters.http import requests as r
from donewhen.adapters.http.callers import MACHINE
from donewhen.adapters.http.charts import charts_of
from donewhen.adapters.http.operations import Call, Operations
from donewhen.adapters.http.reading import find_goals
from donewhen.adapters.http.rendering import render
from donewhen.adapters.http.replica import Replica
from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.goal import Goal, Status
from donewhen.domain.moves import REARMED_BY_PROMPT
from donewhen.domain.values import Limits
from donewhen.projections.audit.receipt_markdown import CAUTIONS, markdown_of
from donewhen.projections.history import Line, describe
from donewhen.projections.views.listing import Listing
from donewhen.service.audit.following import timeline_of
from donewhen.service.audit.receipts import receipt_at
from donewhen.service.evidence.excerpts import both_ends

MOST_OPEN_GOALS, MOST_TURNS, CHECK_OUTPUT_BYTES = 200, 50, 16 * 1024

_VISITOR = c.Actor("person", "web", MACHINE)
_FINAL: tuple[r.State, ...] = ("achieved", "failed", "cleared")

operation = Operations()


class Search(r.Sent, frozen=True):
    search: str = ""
    after: r.Name | None = None


class Moment(NamedTuple):
    version: int
    time: float
    lines: list[Line]


def _page(call: Call, template: str, /, **values: object) -> Response:
    return render(template, role=call.request.scope["role"], now=call.replica.now(), **values)


def _stream(replica: Replica) -> str:
    """Taken before a page is read, so that nothing can happen unseen in between."""
    return f"/v1/events?after={replica.goals.log.end()}"


@operation("GET", "/")
def list_page(call: Call, query: Search) -> Response:
    replica, stream = call.replica, _stream(call.replica)
    newest = r.ListQuery(search=query.search, limit=MOST_OPEN_GOALS)
    active, stopped, ended = found = (
        find_goals(replica, replace(newest, state=("active",))),
        find_goals(replica, replace(newest, state=("paused", "turn_limited"))),
        find_goals(replica, r.ListQuery(_FINAL, search=query.search, after=query.after)),
    )
    damaged = set(replica.finder.ask(Listing, Listing.damaged)).union(*(page.damaged for page in found))
    asking = [goal for goal in (*active.goals, *stopped.goals) if _needs_attention(goal)]
    groups = {
        "Needs attention": sorted(asking, key=lambda goal: -goal.updated_at),
        "Active": [goal for goal in active.goals if not _needs_attention(goal)],
        "Set aside": [goal for goal in stopped.goals if not _needs_attention(goal)],
        "Ended": ended.goals,
    }
    return _page(
        call,
        "list.html",
        stream=stream,
        groups={"Ended": ended.goals} if query.after else groups,
        damaged=sorted(damaged),
        search=query.search,
        older=ended.following,
        most_shown=MOST_OPEN_GOALS if active.following or stopped.following else None,
    )


def _needs_attention(goal: Goal) -> bool:
    """It has stopped, and not because a person wanted it to."""
    if goal.status is Status.ACTIVE:
        return goal.wait is not None and goal.wait.reason == "permission"
    return goal.cause not in ("user", "forked", "handed_over", "session_closed")


@operation("GET", "/goals/{id}")
def goal_page(call: Call) -> Response:
    replica, stream = call.replica, _stream(call.replica)
    goal, turns = call.goal, deque[list[Moment]]([[]], maxlen=MOST_TURNS)
    used_by_turn: dict[int, Limits] = {}
    ancestors = []
    for entry in timeline_of(replica.goals, goal):
        event, goal = entry.event, entry.goal
        used_by_turn[goal.turns_used] = goal.used_at(event.time)
        if isinstance(event, e.Forked):
            ancestors.append(event.parent)
        if isinstance(event, e.TurnStarted):
            turns.append([])
        if lines := list(describe(event, goal)):
            turns[-1].append(Moment(goal.version, event.time, lines))
    receipt = receipt_at(replica.goals.log, goal, goal.version)
    return _page(
        call,
        "goal.html",
        stream=f"{stream}&goal={goal.id}",
        goal=goal,
        receipt=receipt,
        markdown=markdown_of(receipt),
        cautions=[CAUTIONS[caution].replace("`", "") for caution in receipt.cautions],
        outputs=dict(zip(goal.terms.checks, _check_outputs(replica, goal), strict=False)),
        charts=list(charts_of(goal, used_by_turn, replica.now())),
        turns=turns,
        may_carry_on=goal.cause in REARMED_BY_PROMPT and goal.status is Status.PAUSED,
        ancestors=ancestors,
        forks=[replica.goals.get(fork) for fork, _ in replica.finder.forks_of(goal.id)],
    )


def _check_outputs(replica: Replica, goal: Goal) -> Iterator[str]:
    with replica.book(goal.id) as book:
        for number in () if goal.forgotten else book.ledger(goal).check_items:
            yield both_ends(book.exhibit(number, goal.tree).item.text, CHECK_OUTPUT_BYTES)


@operation("POST", "/goals/{id}/pause")
def press_pause(call: Call) -> Response:
    return _press(call, c.Pause(actor=_VISITOR))


@operation("POST", "/goals/{id}/clear")
def press_clear(call: Call) -> Response:
    return _press(call, c.Clear(actor=_VISITOR))


def _press(call: Call, command: c.Command) -> Response:
    return RedirectResponse(f"/goals/{call.replica.goals.send(call.goal.id, command).id}", 303)


def error_page(status: int, detail: str) -> Response:
    return render("error.html", status, status=status, detail=detail)
