"""The values that commands and events are made of. Their field names are part of the stored format."""

from typing import Literal, TypeVar

from msgspec import Struct

Origin = Literal["person", "agent", "tool", "check", "workspace"]
FailureKind = Literal["transient", "rate_limit", "needs_fix"]
Number = TypeVar("Number", int, float)


class Value(Struct, frozen=True, gc=False):
    """Immutable and free of cycles, so the garbage collector can pass it by."""


class Spend(Value, frozen=True, omit_defaults=True):
    """What model calls cost. None is unknown, which is not zero."""

    tokens: int | None = None
    usd: float | None = None

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(_sum(self.tokens, other.tokens), _sum(self.usd, other.usd))

    def beyond(self, charged: "Spend") -> "Spend":
        """The part of this running total that has not been charged yet."""
        return Spend(_excess(self.tokens, charged.tokens), _excess(self.usd, charged.usd))


def _sum(left: Number | None, right: Number | None) -> Number | None:
    if left is None or right is None:
        return right if left is None else left
    return left + right


def _excess(total: Number | None, charged: Number | None) -> Number | None:
    if total is None or charged is None:
        return total
    return max(total, charged) - charged


class Failure(Value, frozen=True):
    kind: FailureKind
    message: str
    resets_at: float | None = None


class Item(Value, frozen=True, omit_defaults=True):
    """One piece of evidence. For a tool or a check, `title` is the call and `text` its result."""

    origin: Origin
    text: str
    title: str = ""
    wrote_files: bool = False


class Crew(Value, frozen=True):
    """Who works and who judges. `agent` is a host's name or a shell command."""

    agent: str
    agent_args: tuple[str, ...] = ()
    judge: str | None = None
    judge_model: str | None = None
