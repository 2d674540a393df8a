"""The transition table: what each command does in each state. No transition is decided anywhere else.

Where two moves compete, the person's wins. Every automatic pause sits in the Active column alone, so
none can overwrite a pause that a person asked for.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from donewhen.domain import after_turn, control, failures, stale, waiting
from donewhen.domain import commands as c
from donewhen.domain.draft import Draft
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Status

ACTIVE, PAUSED, LIMITED, ACHIEVED, FAILED, CLEARED = Status


class Cell(NamedTuple):
    says: str
    run: Callable[[Draft, Any], None]
    leads_to: tuple[Status, ...] = ()  # the other states that the goal can be in afterwards


class Row(NamedTuple):
    name: str
    active: Cell
    paused: Cell
    turn_limited: Cell
    final: Cell

    def cell(self, status: Status) -> Cell:
        return getattr(self, status) if status.is_open else self.final


def _refuse(draft: Draft, command: c.Command) -> None:
    goal = draft.goal
    raise Refused(
        f"Goal {goal.short_id} is {goal.status.label}, which is final. "
        f"To carry on from it: donewhen fork {goal.short_id}"
    )


NOTHING = Cell("nothing", lambda draft, command: None)
REFUSED = Cell("refused", _refuse)
REPLACE = Cell("Cleared; the new goal is Active", control.replace_goal, (CLEARED,))
REVISE = Cell("new revision", control.edit)
CLEAR = Cell("Cleared", control.clear, (CLEARED,))
NEW_OWNER = Cell("new owner", control.take)
FORK = Cell("a new Paused goal", control.fork)
STILL_NEEDED = Cell("refused", control.refuse_to_forget)
REWIND = Cell("evidence dropped", control.rewind)
SEE_MODE = Cell("recorded", control.note_mode)
SPEND = Cell("recorded", after_turn.record_spend)
RECORD_TURN = Cell("recorded", after_turn.record_turn)
STALE = Cell("recorded as stale", stale.record_if_stale)


def _while_active(name: str, cell: Cell, otherwise: Cell = NOTHING) -> Row:
    return Row(name, cell, otherwise, otherwise, otherwise)


TABLE: dict[type[c.Command], Row] = {
    c.Set: Row("set", REPLACE, REPLACE, REPLACE, Cell("the new goal is Active", NOTHING.run)),
    c.Edit: Row("edit", REVISE._replace(leads_to=(LIMITED,)), REVISE, REVISE, REFUSED),
    c.Pause: Row(
        "pause",
        Cell("Paused", control.pause, (PAUSED,)),
        Cell("cause becomes `user`", control.pause),
        NOTHING,
        REFUSED,
    ),
    c.Resume: Row(
        "resume",
        NOTHING,
        Cell("Active", control.resume, (ACTIVE, LIMITED)),
        Cell("Active, with a further allowance", control.resume, (ACTIVE,)),
        REFUSED,
    ),
    c.Clear: Row("clear", CLEAR, CLEAR, CLEAR, NOTHING),
    c.Take: Row("take", Cell("new owner; Paused", control.take, (PAUSED,)), NEW_OWNER, NEW_OWNER, REFUSED),
    c.Fork: Row("fork", FORK, FORK, FORK, FORK._replace(says="the same, from its last open version")),
    c.Forget: Row(
        "forget", STILL_NEEDED, STILL_NEEDED, STILL_NEEDED, Cell("evidence erased", control.forget)
    ),
    c.Prompt: Row(
        "prompt",
        Cell("delivered", control.deliver, (LIMITED,)),
        Cell("Active, if the cause allows", control.rearm, (ACTIVE, LIMITED)),
        Cell("recorded", control.hear),
        NOTHING,
    ),
    c.Rewind: Row("rewind", Cell("Paused", control.rewind, (PAUSED,)), REWIND, REWIND, NOTHING),
    c.SeeMode: Row("permission mode", SEE_MODE, SEE_MODE, SEE_MODE, NOTHING),
    c.TurnProgress: Row("spend", SPEND, SPEND, SPEND, SPEND),
    c.TurnReport: Row(
        "turn",
        Cell("the next step", after_turn.after_turn, (PAUSED, LIMITED, CLEARED)),
        RECORD_TURN,
        RECORD_TURN,
        RECORD_TURN,
    ),
    c.GuardsReport: _while_active(
        "guards", Cell("the next step", after_turn.after_guards, (PAUSED, LIMITED, ACHIEVED)), STALE
    ),
    c.VerdictReport: _while_active(
        "verdict", Cell("the next step", after_turn.after_verdict, (PAUSED, LIMITED, ACHIEVED, FAILED)), STALE
    ),
    c.FailureReport: _while_active(
        "failure", Cell("a retry, or Paused", failures.after_failure, (PAUSED,)), STALE
    ),
    c.PermissionAsked: _while_active("permission prompt", Cell("a wait", waiting.wait_for_permission)),
    c.Wake: _while_active("timer", Cell("the next step", waiting.wake, (PAUSED, LIMITED))),
    c.Halt: _while_active("interrupt or session end", Cell("Paused", control.halt, (PAUSED,))),
    c.Crash: _while_active("crash", Cell("Paused", control.crash, (PAUSED,))),
}
