"""The operations that show goals."""

from itertools import islice
from typing import Any, NamedTuple, cast

from donewhen.adapters.http import replies
from donewhen.adapters.http import requests as r
from donewhen.adapters.http.callers import folder_of
from donewhen.adapters.http.operations import Call, Operations
from donewhen.adapters.http.problems import Invalid
from donewhen.adapters.http.replica import Replica
from donewhen.domain.errors import Damaged, Refused
from donewhen.domain.goal import Goal
from donewhen.projections.timeline import entry_data
from donewhen.service.audit.following import timeline_of
from donewhen.service.grammar import parse_command

PARSE = "/v1/parse"

operation = Operations()


class Found(NamedTuple):
    goals: list[Goal]
    damaged: list[str]
    following: str | None  # the next page starts after this goal


def find_goals(replica: Replica, query: r.ListQuery) -> Found:
    found = replica.finder.find(
        states=query.state,
        directory=query.project and folder_of(query.project),
        search=query.search,
        since=query.since,
        after=query.after,
        limit=query.limit + 1,
    )
    goals, damaged = [], []
    for goal_id in found[: query.limit]:
        try:
            goals.append(replica.goals.look(goal_id))
        except Damaged:
            damaged.append(goal_id)
    return Found(goals, damaged, found[-2] if len(found) > query.limit else None)


@operation("GET", "/v1/goals")
def list_goals(call: Call, query: r.ListQuery) -> replies.GoalPage:
    """Goals, newest first, a page at a time."""
    goals, damaged, following = find_goals(call.replica, query)
    now = call.replica.now()
    return replies.GoalPage([replies.goal_status(goal, now) for goal in goals], damaged, following)


@operation("GET", "/v1/goals/{id}")
def read_goal(call: Call, query: r.StatusQuery) -> replies.GoalStatus:
    """A goal's status. Its version is the ETag."""
    if query.at is None:
        return call.status(call.goal)
    earlier = call.replica.goals.at(call.goal_id, query.at)
    return replies.goal_status(earlier, earlier.updated_at)


@operation("GET", "/v1/goals/{id}/log")
def read_log(call: Call, query: r.LogQuery) -> replies.LogPage:
    """A goal's events, oldest first, a page at a time."""
    goal = call.goal
    timeline = timeline_of(call.replica.goals, goal, with_evidence=query.evidence)
    page = [entry_data(entry, goal.id) for entry in islice(timeline, query.after, query.after + query.limit)]
    last = query.after + len(page)
    return replies.LogPage(cast(list[replies.LogEntry], page), last if last < goal.version else None)


@operation("POST", PARSE)
def parse_slash_command(call: Call, body: r.SlashCommand) -> replies.Parsed:
    """Read what a person typed after /goal or /donewhen. Nothing is done with it."""
    try:
        request = parse_command(body.text)
    except Refused as refusal:
        raise Invalid(str(refusal)) from None
    options: dict[str, Any] = dict(request.flags)
    if "judge" in options:
        options["judge"] = options["judge"] != "none"
    return replies.Parsed(
        request.verb, request.condition, request.goal_id, request.checks, request.protect, options
    )
