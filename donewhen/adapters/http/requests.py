"""What callers send. The OpenAPI document is made from these types. An unknown field is refused."""

from typing import Annotated, Literal

from msgspec import UNSET, Meta, Struct, UnsetType

from donewhen.domain.values import FailureKind

Number = Annotated[int, Meta(ge=0, le=10**12)]
Count = Annotated[int, Meta(ge=1, le=10**12)]
Amount = Annotated[float, Meta(ge=0, le=10**10)]
Positive = Annotated[float, Meta(gt=0, le=10**9)]
Name = Annotated[str, Meta(min_length=1, max_length=200)]
Names = Annotated[tuple[Annotated[str, Meta(min_length=1, max_length=4000)], ...], Meta(max_length=100)]
Label = Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.: @-]*$", max_length=200)]
Session = Annotated[Name, Meta(description="Your name for one conversation. It has at most one open goal.")]
Project = Annotated[Label, Meta(description="A label to list goals by. It is never opened as a path.")]
Mode = Annotated[Label, Meta(description="The agent's permission mode, such as default, plan or auto.")]
Fence = Annotated[Number, Meta(description="From the reply that made you the goal's driver.")]
# A label, so that it cannot pass for an option or a path on a machine that takes the goal.
Tree = Annotated[Label, Meta(description="A name for the files as they are, such as a git tree's id.")]
State = Literal["open", "active", "paused", "turn_limited", "achieved", "failed", "cleared"]
PageSize = Annotated[int, Meta(ge=1, le=1000)]


class Sent(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Asked(Sent, frozen=True, kw_only=True):
    """Who asks. With no session, it is a person outside any, who may always pause or clear."""

    session: Session | None = None
    user: Label | None = None
    role: Literal["person", "agent"] = "person"


class Options(Sent, frozen=True, kw_only=True):
    """Settings for this goal. One that is left out is the server's. A limit of null is no limit."""

    turns: Count | UnsetType | None = UNSET
    tokens: Count | UnsetType | None = UNSET
    time: Annotated[Positive, Meta(description="Active seconds.")] | UnsetType | None = UNSET
    budget_usd: Positive | UnsetType | None = UNSET
    judge: Annotated[bool, Meta(description="False leaves it to the checks.")] | UnsetType = UNSET
    stall_after: Count | UnsetType = UNSET
    check_timeout: Positive | UnsetType = UNSET
    retries: Annotated[int, Meta(ge=0, le=100)] | UnsetType = UNSET
    retry_seconds: Amount | UnsetType = UNSET
    checkin_minutes: Amount | UnsetType = UNSET
    on_fatal_error: Literal["pause", "clear"] | UnsetType = UNSET
    wait_on_limit: bool | UnsetType = UNSET
    trust_agent: bool | UnsetType = UNSET
    auto_permissions: bool | UnsetType = UNSET


class NewGoal(Asked, frozen=True, kw_only=True):
    """The checks and globs are yours to run and compare. The service only hands them back."""

    condition: str | None = None
    checks: Names = ()
    protect: Names = ()
    options: Options = Options()
    project: Project | None = None
    tree: Tree | None = None
    mode: Mode | None = None


class Resumption(Asked, frozen=True, kw_only=True):
    """Limits among the options are granted on top of what is left."""

    options: Options = Options()
    mode: Mode | None = None


class Revision(Asked, frozen=True, kw_only=True):
    condition: str


class Forking(Asked, frozen=True, kw_only=True):
    at: Count | None = None


class SecondOpinion(Sent, frozen=True):
    """The model is one of the server's judge. With `at`, it is about the last verdict up to that version."""

    judge_model: Annotated[str, Meta(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.:@/-]*$", max_length=200)]
    at: Count | None = None


class Spending(Sent, frozen=True):
    """The turn's running total. Leave out what you do not know."""

    tokens: Number | None = None
    usd: Amount | None = None


class Heartbeat(Sent, frozen=True):
    fence: Fence
    step: Number
    spend: Spending | None = None


class Evidence(Sent, frozen=True):
    """What the agent said, or a tool call (`title`) and its result (`text`)."""

    origin: Literal["agent", "tool"]
    text: str
    title: str = ""
    wrote_files: bool = False


class Files(Sent, frozen=True):
    """`changes` is for the judge: how the files differ from when the goal was set, such as a diff."""

    tree: Tree
    changes: str = ""


class CheckOutcome(Sent, frozen=True):
    """An `exit_code` of null means that it timed out."""

    command: str
    exit_code: Annotated[int, Meta(ge=-(2**31), le=2**32)] | None
    output: str = ""
    seconds: Amount = 0.0


class ReportedError(Sent, frozen=True):
    kind: FailureKind
    message: str
    resets_at: Amount | None = None


class Report(Sent, frozen=True, kw_only=True):
    fence: Fence
    step: Number


class Results(Report, frozen=True, kw_only=True):
    checks: tuple[CheckOutcome, ...] | None = None
    tampered: Annotated[tuple[str, ...], Meta(description="The protected paths that differ.")] | None = None
    files: Files | None = None
    error: ReportedError | None = None


class TurnDone(Results, frozen=True, kw_only=True, tag="turn"):
    """A turn has ended. With `checks`, the step that would ask for them is answered too."""

    evidence: Annotated[tuple[Evidence, ...], Meta(max_length=10_000)] = ()
    spend: Spending = Spending()
    ending: Literal["finished", "stopped", "out_of_budget"] = "finished"
    background: Annotated[tuple[str, ...], Meta(description="Work that is still running.")] = ()
    refused: Annotated[tuple[str, ...], Meta(description="Tool calls that lacked permission.")] = ()
    conversation: Annotated[Label, Meta(description="Name one, and prompts omit the briefing.")] | None = None
    mode: Mode | None = None


class ChecksDone(Results, frozen=True, kw_only=True, tag="checks"):
    """A result for each of the goal's checks, or the error that kept them from running."""


class Waited(Report, frozen=True, kw_only=True, tag="wait"):
    """You have slept, or what the wait was for has happened. It is harmless at any time."""

    because: Literal["timer", "work_ended", "agent_woke", "answered"] = "timer"


class PermissionNeeded(Report, frozen=True, kw_only=True, tag="permission"):
    """The running turn stands at a permission prompt."""

    what: str


class Prompted(Asked, frozen=True, kw_only=True, tag="prompt"):
    """The person typed something. It may make you the driver of a Paused goal again."""

    text: str = ""


class Rewound(Asked, frozen=True, kw_only=True, tag="rewind"):
    """Undo or rewind. The evidence after item number `kept_items` stops counting."""

    kept_items: Number


class ModeSeen(Asked, frozen=True, kw_only=True, tag="mode"):
    mode: Mode


class NewConversation(Asked, frozen=True, kw_only=True, tag="new_conversation"):
    """It clears the goal."""


class Interrupted(Sent, frozen=True, tag="interrupted"):
    fence: Fence


class Closed(Sent, frozen=True, tag="session_closed"):
    fence: Fence


AnyReport = TurnDone | ChecksDone | Waited | PermissionNeeded
SessionEvent = Prompted | Rewound | ModeSeen | NewConversation | Interrupted | Closed


class SlashCommand(Sent, frozen=True):
    text: str


class Release(Sent, frozen=True):
    fence: Fence


class ListQuery(Sent, frozen=True):
    state: tuple[State, ...] = ()
    project: Project | None = None
    search: str = ""
    since: Annotated[Amount, Meta(description="Unix time.")] | None = None
    after: Annotated[Name, Meta(description="The `next` of the page before.")] | None = None
    limit: PageSize = 50


class StatusQuery(Sent, frozen=True):
    at: Annotated[Count, Meta(description="Show the goal as it was at this version.")] | None = None


class LogQuery(Sent, frozen=True):
    after: Annotated[Number, Meta(description="A version, such as the `next` of the page before.")] = 0
    limit: PageSize = 200
    evidence: Annotated[bool, Meta(description="Add what the judge was shown.")] = False


class StatsQuery(Sent, frozen=True):
    by: tuple[Literal["day", "week", "month", "project"], ...] = ()
    project: Project | None = None
    since: Amount | None = None
    until: Amount | None = None


class StreamQuery(Sent, frozen=True):
    goal: Annotated[Name, Meta(description="Only this goal's events.")] | None = None
    after: Annotated[Number, Meta(description="An event's id. Last-Event-ID wins. Default: now.")] | None = (
        None
    )
