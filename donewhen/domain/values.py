"""The values that commands and events are made of. Their field names are part of the stored format."""

from typing import Literal, TypeVar

from msgspec import Struct

Origin = Literal["person", "agent", "tool", "check", "workspace"]
FailureKind = Literal["transient", "rate_limit", "needs_fix"]
VerdictKind = Literal["met", "not_yet_met", "impossible", "wait", "needs_person", "told_to_stop"]
Proof = Literal["checks", "observed", "agent_word"]
Allowance = Literal["turns", "tokens", "time", "usd"]
ClearCause = Literal["user", "replaced", "new_session", "fatal_error"]
PauseCause = Literal[
    "user",
    "crash",
    "forked",
    "handed_over",
    "needs_fix",
    "session_closed",
    "interrupted",
    "history_moved",
    "stalled",
    "needs_person",
    "rate_limited",
    "turn_failed",
    "judge_failed",
]
StepKind = Literal["turn", "guards", "judge"]
TurnReason = Literal["start", "continue", "resume", "prompt", "waited", "check_in", "notice"]
WaitReason = Literal["verdict", "background", "permission", "retry", "rate_limit"]
Change = Literal["added", "changed", "removed"]
Part = Literal["files", "conversation", "large_files"]
Number = TypeVar("Number", int, float)

HARNESS = "harness"  # the agent, and the host, of a goal that somebody's own program drives


class Value(Struct, frozen=True, gc=False):
    """Immutable and free of cycles, so the garbage collector can pass it by."""


class Spend(Value, frozen=True, omit_defaults=True):
    """What model calls cost. None is unknown, which is not zero."""

    tokens: int | None = None
    usd: float | None = None

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(_sum(self.tokens, other.tokens), _sum(self.usd, other.usd))

    @property
    def lacks_price(self) -> bool:
        return bool(self.tokens) and self.usd is None

    def beyond(self, charged: "Spend") -> "Spend":
        """The part of this running total that has not been charged yet."""
        return Spend(_excess(self.tokens, charged.tokens), _excess(self.usd, charged.usd))


NO_SPEND = Spend()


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


class Terms(Value, frozen=True):
    """What done means."""

    condition: str
    checks: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()


class Limits(Value, frozen=True, omit_defaults=True):
    """An amount of each allowance; None is no amount. `time` is in seconds."""

    turns: int | None = None
    tokens: int | None = None
    time: float | None = None
    usd: float | None = None


class Policy(Value, frozen=True):
    check_timeout: float = 600.0
    stall_after: int = 3
    retries: int = 3
    retry_seconds: float = 5.0
    checkin_minutes: float = 30.0
    on_fatal_error: Literal["pause", "clear"] = "pause"
    wait_on_limit: bool = False
    trust_agent: bool = False
    auto_permissions: bool = False


class Place(Value, frozen=True):
    machine: str
    directory: str


class Owner(Value, frozen=True):
    """One session on one machine. `host` is None when the session is driven from a plain terminal."""

    session: str
    machine: str
    directory: str
    host: str | None = None

    @property
    def place(self) -> Place:
        return Place(self.machine, self.directory)


class Lineage(Value, frozen=True):
    id: str
    version: int


class Evidence(Value, frozen=True, omit_defaults=True):
    """Items that are stored beside the log. `origins` has the first letter of each item's origin."""

    digest: str
    origins: str
    files: str | None = None  # the digest of the list of changed files, if a workspace item tells of them
    wrote_files: bool = False  # by any of the items


class Difference(Value, frozen=True, array_like=True):
    """How a file differs from when the goal was set."""

    change: Change
    content: str = ""  # a digest, which shows when the file changes again


class CheckResult(Value, frozen=True):
    command: str
    exit_code: int | None  # None: it timed out
    seconds: float = 0.0

    def __str__(self) -> str:
        outcome = "timed out" if self.exit_code is None else f"exited {self.exit_code}"
        return f"`{self.command}` {outcome}"


class Guards(Value, frozen=True):
    """One run of the checks, and the protected paths that differ, each as "path (what happened)"."""

    checks: tuple[CheckResult, ...] = ()
    tampered: tuple[str, ...] = ()

    @property
    def veto(self) -> str:
        """Why this run rules out success, or "" if it does not."""
        faults = [f"The check {check}." for check in self.checks if check.exit_code != 0]
        if self.tampered:
            faults.append(f"Protected paths differ: {', '.join(self.tampered)}.")
        return " ".join(faults)


class Checkout(Value, frozen=True, omit_defaults=True):
    """Where a goal's folder stands in its git repository."""

    folder: str = ""  # below the repository's root, with a closing slash
    head: str | None = None
    base: str | None = None  # the newest commit that another clone can be expected to have


class Parcel(Value, frozen=True, omit_defaults=True):
    """The blobs that carry what one turn added to the files and the conversation."""

    label: str
    cargo: tuple[str, ...] = ()
    size: int = 0  # in bytes, of this parcel and all before it
    salt: str | None = None  # None: there was no key, so it holds names and hashes, and no content
    anew: bool = False  # it needs nothing from any earlier parcel
    left_out: tuple[Part, ...] = ()
    error: str = ""


class Baseline(Value, frozen=True):
    """The workspace as it was when the goal was set. `protected` is the digest of a stored manifest."""

    tree: str = ""
    protected: str | None = None
    checks: tuple[CheckResult, ...] = ()
    checkout: Checkout | None = None  # None outside git
    parcel: Parcel | None = None


class Criterion(Value, frozen=True):
    criterion: str
    met: bool
    evidence: tuple[str, ...] = ()


class Verdict(Value, frozen=True):
    """The judge's reply, before it is weighed."""

    criteria: tuple[Criterion, ...]
    verdict: VerdictKind
    reason: str
    wait_seconds: float | None = None
