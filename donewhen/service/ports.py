"""What the service needs from the world. Adapters implement these; `adapters/rigging.py` picks them."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Literal, Protocol

from donewhen.domain.commands import TurnReport
from donewhen.domain.events import Event
from donewhen.domain.goal import Goal
from donewhen.domain.values import Checkout, Difference, Failure, Item, Spend, Value

PULSE_SECONDS = 0.1
MAX_ITEM_BYTES = 256 * 1024
UNSEEN = ""  # the snapshot of files that nobody has described


class Watch(Protocol):
    def should_stop(self) -> bool:
        """Whatever blocks asks this every `PULSE_SECONDS`, on the calling thread, and gives up on True."""


class TurnWatch(Watch, Protocol):
    """Hears about a turn while it runs, on the calling thread."""

    def doing(self, what: str) -> None:
        """A tool call began."""

    def saw(self, item: Item) -> None:
        """The agent said something, or a tool answered."""

    def refused(self, call: str) -> None:
        """The host refused a tool call for want of permission."""

    def spent(self, so_far: Spend) -> None:
        """The turn's running total."""


class TurnRequest(Value, frozen=True):
    goal_id: str
    number: int
    prompt: str
    usd_left: float | None = None
    mode: str | None = None  # the permission mode to run in; None leaves the host's alone


class TurnResult(Value, frozen=True):
    items: tuple[Item, ...] = ()
    spend: Spend = Spend()
    # "stopped": the watch asked for it. "out_of_budget": the host itself stopped at `usd_left`.
    ending: Literal["finished", "stopped", "out_of_budget"] = "finished"
    failure: Failure | None = None
    background: tuple[str, ...] = ()  # work that is still running, described
    refused: tuple[str, ...] = ()
    conversation: str | None = None
    mode: str | None = None  # the host's permission mode as the turn ended


class Agent(Protocol):
    def remembers(self) -> bool:
        """Whether the next turn continues a conversation. If not, its prompt carries a briefing."""

    def take_turn(self, request: TurnRequest, watch: TurnWatch) -> TurnResult:
        """Run one turn. Trouble is a `failure` in the result, never an exception."""

    def await_background(self, watch: Watch) -> Literal["work_ended", "agent_woke"] | None:
        """Block until background work ends, or return None once the watch says stop.

        "agent_woke" means that the host began a turn unasked. The driver then calls `take_turn`, which
        adopts that turn and sends no prompt, or `hold`.
        """

    def hold(self) -> None:
        """Stop a turn that the host began unasked. Its spend goes into the next result."""

    def close(self) -> None: ...


class Question(Value, frozen=True):
    system: str
    prompt: str
    schema: dict[str, Any]


class Answer(Value, frozen=True):
    """A judge's raw reply. With a `failure`, or when `too_long`, the text means nothing."""

    text: str = ""
    spend: Spend = Spend()
    model: str | None = None
    failure: Failure | None = None
    too_long: bool = False  # the question overflowed the model's context


class Judge(Protocol):
    def ask(self, question: Question, watch: Watch) -> Answer | None:
        """One tool-free model call with no retries. None means that the watch said stop."""


class CheckRun(Value, frozen=True):
    exit_code: int | None  # None: it timed out
    output: str
    seconds: float


class Changes(Value, frozen=True):
    text: str = ""  # for the judge: the files that differ, then a bounded diff
    files: Mapping[str, Difference] | None = None  # by path; None if they are not known


class Workspace(Protocol):
    """Methods raise `WorkspaceError` when the folder cannot be read."""

    def snapshot(self) -> str:
        """A name for the files as they are now: equal names mean equal files."""

    def baseline(self) -> str:
        """A snapshot that `changes` can compare with later, from any process on this machine."""

    def checkout(self) -> Checkout | None:
        """None outside git."""

    def changes(self, baseline: str, snapshot: str) -> Changes:
        """How the newest snapshot differs from the baseline."""

    def protected(self, globs: Sequence[str]) -> dict[str, str]:
        """A digest for each path that the globs match."""

    def unmatched(self, globs: Sequence[str]) -> list[str]:
        """The globs that match no path."""

    def missing_program(self, command: str, run: CheckRun) -> str | None:
        """The program, if any, that this run of a check shows is not installed."""

    def run_check(self, command: str, timeout: float, watch: Watch) -> CheckRun | None:
        """None means that the watch said stop."""


class Children(Protocol):
    """The processes that a driver starts."""

    def sweep(self) -> None:
        """End whatever an earlier driver of this goal left running."""

    def close(self) -> None:
        """End whatever this driver started."""


class Outbox(Protocol):
    def keeping(self, goal: Goal, report: TurnReport) -> AbstractContextManager[None]:
        """Around the attempt to record a turn. If the store is away, a later command records it."""


class Observer(Protocol):
    """Shows a run to a person. All text has been masked."""

    def event(self, event: Event, goal: Goal) -> None:
        """Each event of the goal in order, whoever caused it, with the goal as it left it."""

    def doing(self, what: str) -> None: ...

    def saw(self, item: Item) -> None: ...

    def refused(self, call: str) -> None: ...

    def spent(self, so_far: Spend) -> None: ...

    def notice(self, text: str) -> None: ...


class Unwatched:
    """A `TurnWatch` and an `Observer` for when nobody is looking. Subclasses hear what they want to."""

    def should_stop(self) -> bool:
        return False

    def event(self, event: Event, goal: Goal) -> None: ...

    def doing(self, what: str) -> None: ...

    def saw(self, item: Item) -> None: ...

    def refused(self, call: str) -> None: ...

    def spent(self, so_far: Spend) -> None: ...

    def notice(self, text: str) -> None: ...


class Clock(Protocol):
    def now(self) -> float: ...

    def sleep(self, seconds: float) -> None: ...
