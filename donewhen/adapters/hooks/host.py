"""What a host with hooks must provide. Everything else in this package works from these alone."""

from datetime import datetime
from typing import Literal, NamedTuple, Protocol

from donewhen.domain.values import Failure, Value
from donewhen.service.ports import TurnResult, TurnWatch

Kind = Literal[
    "command",  # the person typed a command of ours
    "quick_command",  # the same, offered to us earlier, by a route that can answer but cannot start a turn
    "prompt",  # the person typed anything else
    "notice",  # a prompt that no person typed
    "tool_wanted",  # a prompt in the reply refuses the call
    "turn_ended",
    "turn_failed",
    "interrupted",
    "idle",  # no turn has run for a while
    "rewound",
    "permission_needed",
    "permission_unanswered",
    "opened",
    "forked",
    "compacted",
    "closed",
    "conversation_cleared",
    "other",
]
CutShort = Literal["cap", "hook", "error"]

RECALLED_CALLS = 20
RECALLED = "before the goal was set, "


class Call(Value, frozen=True):
    """What one hook reports. `text` is the command, the prompt, or the turn's last words."""

    kind: Kind
    text: str = ""
    directory: str = ""
    transcript: str = ""
    mode: str | None = None
    background: tuple[str, ...] = ()
    idle_since: float = 0.0
    in_turn: bool = False  # it came in the middle of a turn
    # From a host that can run code of ours inside itself. Such a call stays open, for `Signal`s.
    listens: bool = False
    can_wake: bool = False


class Reply(Value, frozen=True):
    show: str = ""  # to the person
    prompt: str = ""  # to the agent, which then works on
    mode: str | None = None  # to switch to
    refuses: bool = False  # the notice must start no turn


class Signal(Value, frozen=True):
    """An order for the code inside the host."""

    do: Literal["answer", "show", "indicate", "wake", "abort", "plan"]
    text: str = ""


class Output(NamedTuple):
    """What a hook prints. One that `wakes` the session does so through stderr and its exit code."""

    text: str = ""
    wakes: bool = False


class Rewound(NamedTuple):
    to: float  # the time of the last record that was kept
    dropped_at: float  # the time of the last prompt that was not


class Parent(NamedTuple):
    session: str
    left_at: float | None = None  # where the host does not announce a fork as it happens


def time_in(timestamp: str) -> float:
    try:
        return datetime.fromisoformat(timestamp).timestamp()
    except (ValueError, OverflowError):
        return 0.0


class Transcript(Protocol):
    """The host's record of the conversation, read from where the last reading stopped."""

    failure: Failure | None  # the error that the newest reply ended in
    cut_short: CutShort | None  # why the host ended a run without telling us
    queued: int  # how many inputs the host is holding back
    rewinds: list[Rewound]
    results: int  # how many tool calls have returned
    has_own_goal: bool  # the host's built-in goal is active

    def read(self) -> None: ...

    def skip(self, *, recall: bool) -> None:
        """What has happened so far is no part of the next turn, but may be recalled as its evidence."""

    def time_of(self, record: str) -> float: ...

    def ends_with(self, last_words: str) -> bool: ...

    def tell(self, watch: TurnWatch) -> None:
        """Pass on what has been read."""

    def take(self) -> TurnResult:
        """All that has been told since the last time."""


class Host(Protocol):
    name: str
    mode_advice: str  # how a person changes the permission mode
    can_raise_mode: bool
    takes_prompts: bool  # an idle session can be given one from outside, with `submit`

    def submit(self, prompt: str = ...) -> None:
        """As if it were typed. With none, the session is only woken, and its hook calls with a notice."""

    def hear(self, payload: bytes) -> Call: ...

    def answer(self, call: Call, payload: bytes, reply: Reply) -> Output: ...

    def signal(self, signal: Signal) -> str: ...

    def transcript(self, path: str) -> Transcript: ...

    def parent_of(self, transcript: str) -> Parent | None:
        """The session that this one was forked from, or None while that cannot be told."""
