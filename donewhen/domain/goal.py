"""A goal's state: the fold of its events. Only snapshots store it, and they are disposable."""

from enum import StrEnum

from donewhen.domain.steps import AskJudge, RunGuards, RunTurn, Step, Stop, Wait, Work
from donewhen.domain.values import (
    NO_SPEND,
    Allowance,
    Baseline,
    ClearCause,
    Crew,
    Guards,
    Limits,
    Lineage,
    Owner,
    Parcel,
    Part,
    PauseCause,
    Place,
    Policy,
    Proof,
    Spend,
    StepKind,
    Terms,
    TurnReason,
    Value,
)


class Status(StrEnum):
    ACTIVE = "active"
    PAUSED = "paused"
    TURN_LIMITED = "turn_limited"
    ACHIEVED = "achieved"
    FAILED = "failed"
    CLEARED = "cleared"

    @property
    def is_open(self) -> bool:
        return self in (Status.ACTIVE, Status.PAUSED, Status.TURN_LIMITED)

    @property
    def label(self) -> str:
        return self.title().replace("_", "")


_ACTIVITIES = {RunTurn: "working", RunGuards: "checking", AskJudge: "judging", Wait: "waiting"}


class Goal(Value, frozen=True, kw_only=True):
    id: str
    version: int
    created_at: float
    updated_at: float
    parent: Lineage | None = None
    first_id: str  # of the goal that was set, which its forks share

    status: Status = Status.ACTIVE
    cause: PauseCause | Allowance | ClearCause | None = None
    reason: str = ""
    proof: Proof | None = None
    last_open_version: int | None = None  # set once the goal is final
    forgotten: bool = False  # its blobs are erased

    terms: Terms
    revision: int = 1
    policy: Policy
    crew: Crew
    baseline: Baseline

    owner: Owner
    fence: int = 1
    conversation: str | None = None
    changed_agent: bool = False  # and the new one has not finished a turn yet
    work: Work | None = None  # a turn stays here after a pause or a clear, until it is reported
    wait: Wait | None = None
    abandoned: tuple[Work, ...] = ()  # their spend still counts if a report arrives

    home: Place  # where the files are. A take leaves them there, and the next resume brings them
    arrival: str = ""  # what the next turn is told of a move
    parcel: Parcel | None = None
    ever_left_out: frozenset[Part] = frozenset()

    limits: Limits  # caps on the totals below
    allowance: Limits  # the latest grants, which a bare resume repeats
    turns_used: int = 0
    agent_spend: Spend = Spend()
    judge_spend: Spend = Spend()
    uncounted: bool = False  # the agent's tokens lack a turn that reported none
    unpriced: bool = False  # the dollars lack a part, the agent's or the judge's
    seconds: float = 0.0
    ticking_since: float | None = None
    used_before_run: Limits = Limits()

    tree: str
    items: int = 0
    turn_why: TurnReason = "start"
    turn_changed_files: bool = False
    turn_refused: tuple[str, ...] = ()
    unjudged: bool = False
    guards: Guards | None = None
    guidance: str = ""

    idle_turns: int = 0
    skipped_judgings: int = 0
    failures: int = 0
    failed_step: StepKind | None = None
    check_ins: int = 0
    waiting_since: float | None = None
    person_spoke: bool = False
    prompt_queued: bool = False
    told_to_stop: bool = False
    stop_lifted: bool = False

    mode: str | None = None  # the host's permission mode, where it has one
    mode_to_restore: str | None = None
    plan_was_active: bool = False

    @property
    def short_id(self) -> str:
        return self.id[:8]

    @property
    def awaits_files(self) -> bool:
        return self.home != self.owner.place

    @property
    def activity(self) -> str | None:
        return _ACTIVITIES.get(type(next_step(self)))

    @property
    def running_turn(self) -> RunTurn:
        assert isinstance(self.work, RunTurn)
        return self.work

    @property
    def veto(self) -> str:
        return self.guards.veto if self.guards else ""

    def awaits_turn(self, step_id: int) -> bool:
        return isinstance(self.work, RunTurn) and self.work.id == step_id

    def seconds_at(self, now: float) -> float:
        if self.ticking_since is None:
            return self.seconds
        return self.seconds + max(0.0, now - self.ticking_since)

    def used_at(self, now: float, unrecorded: Spend = NO_SPEND) -> Limits:
        spend = self.agent_spend + self.judge_spend + unrecorded
        return Limits(self.turns_used, spend.tokens, self.seconds_at(now), spend.usd)


def next_step(goal: Goal, fence: int | None = None) -> Step:
    """What the driver does now. One that holds an older fencing number is told to stop."""
    if goal.status is not Status.ACTIVE or fence not in (None, goal.fence):
        return Stop()
    return goal.wait or goal.work or Stop()
