"""Sending the work and the conversation along with a goal whose store is shared."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from msgspec.structs import replace

from donewhen.domain.commands import TurnReport
from donewhen.domain.goal import Goal
from donewhen.domain.values import Baseline, Parcel, Part
from donewhen.service.ports import Observer

NO_KEY = (
    "DONEWHEN_KEY is not set, so only the events and the masked evidence are shared. "
    "Another machine can take this goal, but will not get its files or its conversation."
)
UNREADABLE = (
    "What this goal has carried cannot be read: DONEWHEN_KEY has changed, or the store has lost it. "
    "After the next turn, another machine can get only what is carried from then on."
)
_TOO_LARGE = "carrying it would pass carry_limit_mb"
_LEFT_OUT: dict[Part, str] = {
    "files": "The work is not being carried: {why}. The goal goes on, but another machine would get the "
    "files as they were last carried, if ever.",
    "conversation": "The conversation is not being carried: {why}. The goal goes on, but another machine "
    "would brief a new one from the log.",
    "large_files": "A file of over 16 MB is not carried unless it is committed. Everything else is.",
}


class Load(NamedTuple):
    """What there is to carry at one moment. Turn 0 is when the goal is set."""

    goal_id: str
    first_id: str
    baseline: Baseline
    tree: str
    turn: int = 0
    conversation: str | None = None
    previous: Parcel | None = None


class Courier(Protocol):
    def pack(self, load: Load) -> Parcel:
        """Store what `load` adds to its previous parcel. Only trouble with the store is an exception."""

    def follows(self, goal: Goal) -> bool:
        """Whether the next parcel can build on the goal's last, which takes the same key."""


# Puts a goal's files and conversation where its owner works. Returns what the agent must know of the move.
Receiver = Callable[[Goal], str]


def with_first_parcel(goal_id: str, baseline: Baseline, courier: Courier, observer: Observer) -> Baseline:
    parcel = courier.pack(Load(goal_id, goal_id, baseline, baseline.tree))
    _tell_news(parcel, None, observer)
    return replace(baseline, parcel=parcel)


def with_parcel(goal: Goal, report: TurnReport, courier: Courier, observer: Observer) -> TurnReport:
    conversation = report.conversation or goal.conversation
    turn = goal.running_turn.number
    load = Load(goal.id, goal.first_id, goal.baseline, report.tree, turn, conversation, goal.parcel)
    parcel = courier.pack(load)
    _tell_news(parcel, goal, observer)
    return replace(report, parcel=parcel)


def check_key(goal: Goal, courier: Courier, observer: Observer) -> None:
    """Before a resumed goal's first turn, which also keeps the slow key derivation out of a pause."""
    if goal.parcel and not courier.follows(goal) and goal.parcel.salt:
        observer.notice(UNREADABLE)


def _tell_news(parcel: Parcel, before: Goal | None, observer: Observer) -> None:
    if parcel.salt is None and not (before and before.parcel and before.parcel.salt is None):
        observer.notice(NO_KEY)
    for part in parcel.left_out:
        if not (before and part in before.ever_left_out):
            observer.notice(_LEFT_OUT[part].format(why=parcel.error.rstrip(".") or _TOO_LARGE))
