"""The only place that says yes or no."""

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.access import require_access
from donewhen.domain.control import begin
from donewhen.domain.draft import Draft
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.domain.stale import is_awaited, record_if_stale
from donewhen.domain.table import TABLE


def decide(goal: Goal | None, command: c.Command) -> list[e.Event]:
    """The events that the command leads to, which may be none. Raises `Refused`."""
    require_access(goal, command)
    if goal is None:
        if not isinstance(command, c.Set):
            raise Refused('There is no goal. Set one: donewhen run "CONDITION"')
        return begin(command)
    draft = Draft(goal, command)
    if isinstance(command, c.Report) and not is_awaited(goal, command):
        record_if_stale(draft, command)
    else:
        TABLE[type(command)].cell(goal.status).run(draft, command)
    return draft.events
