"""What no hash vouches for in imported events: names that reach paths and commands, and figures."""

import re

from donewhen.domain import events as e
from donewhen.domain.goal import Goal
from donewhen.domain.values import HARNESS, Spend
from donewhen.service.audit.export_format import GOAL_ID
from donewhen.service.audit.inspection import Flaw
from donewhen.service.storage.records import Record

LATEST_TIME = 2.5e11  # the year 9892, so that any time zone can still write it
MOST_SPEND = 1e15

_TREE = re.compile("(?:[0-9a-z][0-9a-z-]{0,99})?")
_NAME = re.compile(r"[^-./\0-\x1f][^/\0-\x1f]{0,199}")


def vet(record: Record, goal: Goal) -> None:
    event, owner = record.event, goal.owner
    names, tree = [owner.machine, owner.host or "none"], ""
    # A harness names its sessions, conversations and files as it likes, and no host is ever given those.
    if owner.host not in (None, HARNESS):
        names.append(owner.session)
    if goal.crew.agent != HARNESS:
        names.append(goal.conversation or "none")
        tree = event.baseline.tree if isinstance(event, e.GoalSet) else getattr(event, "tree", "")
    spends = (goal.agent_spend, goal.judge_spend, getattr(event, "spend", goal.agent_spend))
    commands = (owner.directory, goal.crew.agent, *goal.crew.agent_args, *goal.terms.checks)
    last_alive = event.last_alive if isinstance(event, e.Paused) else None
    times = (event.time, goal.wait.deadline if goal.wait else 0, last_alive or 0)
    sound = {
        "an id": GOAL_ID.fullmatch(goal.id) and GOAL_ID.fullmatch(goal.parent.id if goal.parent else "none"),
        "a tree": _TREE.fullmatch(tree),
        "a session, machine or conversation": all(map(_NAME.fullmatch, names)),
        "a folder or a command": not any("\0" in text for text in commands),
        "a time": all(0 <= time <= LATEST_TIME for time in times),
        "a spend": all(map(_is_plausible, spends)),
    }
    for what, holds in sound.items():
        if not holds:
            raise Flaw(goal.version, f"has {what} that donewhen would never record")


def _is_plausible(spend: Spend) -> bool:
    return 0 <= (spend.tokens or 0) <= MOST_SPEND and 0 <= (spend.usd or 0) <= MOST_SPEND
