"""Who may ask for what."""

from donewhen.domain import commands as c
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal

_FOR_THE_OWNER = (c.Set, c.Edit, c.Resume, c.Prompt, c.Rewind, c.SeeMode)
_ALWAYS_FROM_A_TERMINAL = (c.Pause, c.Clear)


def owns(actor: c.Actor, goal: Goal) -> bool:
    """A plain terminal speaks for every goal on its machine that no host session holds."""
    owner = goal.owner
    same_session = owner.host is None if actor.session is None else actor.session == owner.session
    return same_session and actor.machine == owner.machine


def require_access(goal: Goal | None, command: c.Command) -> None:
    actor = command.actor
    if actor.role == "agent" and not isinstance(command, c.Pause):
        raise Refused("An agent may read its goal's status and pause it. Anything else is for the person.")
    if goal is None or not goal.status.is_open or owns(actor, goal):
        return
    from_a_session = actor.session is not None and isinstance(command, _ALWAYS_FROM_A_TERMINAL)
    if from_a_session or isinstance(command, _FOR_THE_OWNER):
        owner = goal.owner
        raise Refused(
            f"Goal {goal.short_id} belongs to session {owner.session} on {owner.machine}. "
            f"Take it first: donewhen take {goal.short_id}"
        )
