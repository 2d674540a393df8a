"""What passes between a harness and its goal."""

import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Protocol, Self

import msgspec

from donewhen.domain.goal import Goal, Status
from donewhen.domain.values import Failure, FailureKind, Proof, Spend
from donewhen.projections.advice import headline
from donewhen.projections.status import status_of

_UnixSeconds = Annotated[float, msgspec.Meta(ge=0, le=10**10)]  # milliseconds would be a wait of millennia


class Spent(Protocol):
    def __call__(self, tokens: int | None = None, usd: float | None = None) -> None: ...


def spend_of(tokens: int | None, usd: float | None) -> Spend:
    if not all(0 <= amount < math.inf for amount in (tokens or 0, usd or 0)):
        raise ValueError(
            f"A turn cannot have spent {tokens} tokens and {usd} dollars. Give 0 or more, or None."
        )
    return Spend(None if tokens is None else int(tokens), None if usd is None else float(usd))


@dataclass(frozen=True)
class Turn:
    """One stretch of work for the agent."""

    goal_id: str
    number: int
    prompt: str
    usd_left: float | None
    mode: str | None
    """The permission mode to work in. None leaves the agent's alone."""
    should_stop: Callable[[], bool] = field(repr=False)
    """Ask it now and then in a long turn. True once a limit is reached, or the goal has been taken."""
    spent: Spent = field(repr=False)
    """Give it the turn's tokens and dollars so far, so that limits hold inside the turn."""


@dataclass(frozen=True)
class ToolCall:
    """A tool's result is proof that the judge accepts. The agent's words alone are not."""

    call: str
    result: str
    wrote_files: bool = False

    def __post_init__(self) -> None:
        _require(self, call=str, result=str, wrote_files=bool)


@dataclass(frozen=True)
class Reply:
    """What a turn came to. Leave out a figure that you do not know."""

    text: str = ""
    tools: Sequence[ToolCall] = ()
    tokens: int | None = None
    usd: float | None = None
    failure: Failure | None = None
    stopped: bool = False
    """The turn was cut short, because `should_stop` said so."""
    background: Callable[[], Sequence[str]] | None = None
    """Names the work that is still running. The judging waits until it names none."""
    refused: Sequence[str] = ()
    """Tool calls that lacked permission."""
    conversation: str | None = None
    """Name one if the agent remembers its turns. Later prompts then leave out the briefing."""
    mode: str | None = None

    def __post_init__(self) -> None:
        spend_of(self.tokens, self.usd)
        _require(self, text=str, tools=list[ToolCall], refused=list[str], failure=Failure | None)
        _require(self, conversation=str | None, mode=str | None)
        if self.failure:
            _require(self.failure, kind=FailureKind, message=str, resets_at=_UnixSeconds | None)


def _require(value: object, **kinds: Any) -> None:
    """A mistake shows where it is made, and never reaches the log, where it could not be read back."""
    for name, kind in kinds.items():
        try:
            msgspec.convert(getattr(value, name), kind)
        except msgspec.ValidationError as error:
            raise TypeError(f"{type(value).__name__}'s {name} does not fit: {error}.") from None


Answer = Reply | str | None
Agent = Callable[[Turn], Answer | Awaitable[Answer]]


@dataclass(frozen=True)
class Result:
    """A goal as it stands. `data` is the whole object of `donewhen status --json`."""

    id: str
    status: Status
    cause: str | None
    proof: Proof | None
    reason: str
    turns_used: int
    summary: str
    data: dict[str, Any] = field(repr=False)

    @classmethod
    def of(cls, goal: Goal, now: float) -> Self:
        facts = goal.id, goal.status, goal.cause, goal.proof, goal.reason, goal.turns_used
        return cls(*facts, headline(goal), status_of(goal, now))

    @property
    def achieved(self) -> bool:
        return self.status is Status.ACHIEVED

    def __str__(self) -> str:
        return self.summary
