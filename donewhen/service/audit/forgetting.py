"""Erasing a goal's evidence and carried work. The log records that it was done, so the history verifies."""

from donewhen.domain import commands as c
from donewhen.domain.decide import decide
from donewhen.domain.errors import Refused
from donewhen.service.goals import Goals


def forget(goals: Goals, goal_id: str, actor: c.Actor) -> int:
    """How many blobs were erased. If it is cut short, doing it again finishes it."""
    command, goal = c.Forget(actor=actor), goals.look(goal_id)
    decide(goal, command)
    lease = goals.lease(goal_id)
    if lease is None:
        raise Refused(
            f"The last turn of goal {goal.short_id} is still running, and would leave new evidence. "
            "Try again once it has ended."
        )
    try:
        goals.send(goal_id, command)  # first, as evidence that is gone unannounced is damage
        return goals.log.erase_blobs(goal_id)
    finally:
        goals.release(lease)
