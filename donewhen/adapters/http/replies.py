"""What callers get. Later releases may add fields."""

from typing import Annotated, Any, Literal, TypedDict, cast

from msgspec import Meta, Struct

from donewhen.domain.goal import Goal, Status
from donewhen.domain.values import Lineage, Proof, TurnReason, WaitReason
from donewhen.projections.status import status_of
from donewhen.projections.views.stats import Figures, Group
from donewhen.service.audit.verifying import Fault


class GoalStatus(TypedDict):
    """The object of `donewhen status --json`, which has further fields. An unknown figure is null."""

    id: str
    version: int
    condition: str
    status: Status
    activity: Literal["working", "checking", "judging", "waiting"] | None
    cause: str | None
    turns_used: int
    max_turns: int | None
    time_used_seconds: float
    tokens: dict[str, int | None]
    usd: float | None
    this_run: dict[str, float | None]
    reason: str | None
    proof: Proof | None
    judge_model: str | None
    owner_session_id: str
    plan_was_active: bool
    parent: Lineage | None
    checks: list[str]
    protect: list[str]
    created_at: float
    updated_at: float
    next: str


def goal_status(goal: Goal, now: float) -> GoalStatus:
    return cast(GoalStatus, status_of(goal, now))


class TakeTurn(Struct, tag="turn"):
    """Give the agent this prompt, in this permission mode unless that is null."""

    id: int
    number: int
    why: TurnReason
    prompt: str
    mode: str | None
    usd_left: float | None
    deadline: Annotated[float, Meta(description="The Unix time at which the time limit is reached.")] | None


class RunChecks(Struct, tag="checks"):
    """Run each command, for at most `timeout` seconds, and compare the protected paths."""

    id: int
    commands: tuple[str, ...]
    protect: tuple[str, ...]
    timeout: float


class Sleep(Struct, tag="wait"):
    """Sleep for `seconds`, which is less than the lease lasts, and report a wait."""

    id: int
    seconds: float
    reason: Literal[WaitReason, "judge"]
    until: float
    note: str = ""


class Finish(Struct, tag="stop"):
    """The goal is not Active under you. Its status says why."""


class Next(Struct):
    """What to do now. `fence` goes with each report, and `mode` is the permission mode to be in."""

    step: TakeTurn | RunChecks | Sleep | Finish
    fence: int
    lease_seconds: float
    mode: str | None
    goal: GoalStatus


class Renewed(Struct):
    """With `stop`, cut the step short. Report a turn as `stopped`, so that its spend counts."""

    stop: bool
    lease_seconds: float
    goal: GoalStatus


class GoalPage(Struct):
    """Newest first. `damaged` has the goals of this page that cannot be read."""

    goals: list[GoalStatus]
    damaged: list[str]
    next: str | None


class LogEntry(TypedDict):
    """An event, with the fields of its type, as in `donewhen log --json`."""

    goal: str
    version: int
    type: str
    time: str
    actor: str
    hash: str


class LogPage(Struct):
    events: list[LogEntry]
    next: int | None


class Parsed(Struct):
    verb: str
    condition: str | None
    goal_id: str | None
    checks: tuple[str, ...]
    protect: tuple[str, ...]
    options: dict[str, Any]


class Verification(Struct):
    sound: bool
    faults: list[Fault]


class Forgotten(Struct):
    blobs_erased: int


class Statistics(Struct):
    total: Figures
    groups: tuple[Group, ...]
    damaged: list[str]


class Health(Struct):
    ok: bool


class Problem(Struct):
    """RFC 9457. `code` is for programs, and `detail` for people."""

    title: str
    status: int
    code: str
    detail: str
