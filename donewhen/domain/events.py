"""What can happen to a goal. Tags and field names are the stored format: add to them, never rename."""

from typing import Literal

from donewhen.domain.values import (
    Allowance,
    Baseline,
    ClearCause,
    Crew,
    Evidence,
    Failure,
    Guards,
    Limits,
    Lineage,
    Owner,
    Parcel,
    PauseCause,
    Policy,
    Proof,
    Spend,
    StepKind,
    Terms,
    TurnReason,
    Value,
    Verdict,
    VerdictKind,
    WaitReason,
)

TurnOutcome = Literal["finished", "cut", "interrupted", "failed"]


class Event(Value, frozen=True, kw_only=True, omit_defaults=True):
    """`decide` stamps each event with its command's time and actor."""

    time: float = 0.0
    actor: str = ""


class GoalSet(Event, frozen=True, tag="goal_set"):
    id: str
    terms: Terms
    limits: Limits
    policy: Policy
    crew: Crew
    owner: Owner
    baseline: Baseline


class Edited(Event, frozen=True, tag="edited"):
    condition: str


class Resumed(Event, frozen=True, tag="resumed"):
    limits: Limits
    allowance: Limits
    policy: Policy
    crew: Crew
    by_prompt: bool = False
    arrival: str = ""


class Taken(Event, frozen=True, tag="taken"):
    owner: Owner


class Forked(Event, frozen=True, tag="forked"):
    """The first event of its own in a child's stream, after a copy of the parent's history."""

    id: str
    parent: Lineage
    owner: Owner
    awaits_files: bool = False


class TurnStarted(Event, frozen=True, tag="turn_started"):
    turn: int
    why: TurnReason
    retry: bool = False


class Spent(Event, frozen=True, tag="spent"):
    """Spend in the middle of a turn, so that a crash does not lose it."""

    spend: Spend


class TurnEnded(Event, frozen=True, tag="turn_ended"):
    """A turn that is "finished", or "cut" by a limit, is counted. Any other is taken again."""

    turn: int
    outcome: TurnOutcome
    tree: str
    spend: Spend = Spend()
    evidence: Evidence | None = None
    new_results: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    conversation: str | None = None
    parcel: Parcel | None = None


class GuardsStarted(Event, frozen=True, tag="guards_started"):
    pass


class GuardsRan(Event, frozen=True, tag="guards_ran"):
    guards: Guards
    tree: str
    evidence: Evidence | None = None
    reported: bool = False  # a harness says that it ran them; donewhen did not


class JudgingSkipped(Event, frozen=True, tag="judging_skipped"):
    pass


class JudgingStarted(Event, frozen=True, tag="judging_started"):
    wide: bool = False


class Judged(Event, frozen=True, tag="judged"):
    """`counts_as` is None when the wide view will decide. `objection` says why a `met` did not stand."""

    verdict: Verdict
    counts_as: VerdictKind | None
    objection: str = ""
    spend: Spend = Spend()
    model: str | None = None
    view: str | None = None  # the digest of what the judge was shown


class StepFailed(Event, frozen=True, tag="step_failed"):
    step: StepKind
    failure: Failure
    judge_spend: Spend = Spend()
    lost: bool = False  # it never reported, and yet may


class StaleReport(Event, frozen=True, tag="stale_report"):
    step_id: int
    step: StepKind
    spend: Spend = Spend()


class WaitStarted(Event, frozen=True, tag="wait_started"):
    reason: WaitReason
    until: float
    note: str = ""


class WaitEnded(Event, frozen=True, tag="wait_ended"):
    pass


class PersonSpoke(Event, frozen=True, tag="person_spoke"):
    evidence: Evidence | None = None


class HistoryMoved(Event, frozen=True, tag="history_moved"):
    """The items after number `kept_items` belong to a dropped branch of the conversation."""

    kept_items: int


class ModeSwitched(Event, frozen=True, tag="mode_switched"):
    """A mode that is "seen" is the host's doing. The others are ours, for its adapter to carry out."""

    mode: str
    why: Literal["seen", "raised", "restored"]


class Paused(Event, frozen=True, tag="paused"):
    cause: PauseCause
    reason: str = ""
    last_alive: float | None = None


class TurnLimited(Event, frozen=True, tag="turn_limited"):
    cause: Allowance


class Achieved(Event, frozen=True, tag="achieved"):
    proof: Proof
    reason: str


class Failed(Event, frozen=True, tag="failed"):
    reason: str


class Cleared(Event, frozen=True, tag="cleared"):
    cause: ClearCause
    reason: str = ""


class Forgotten(Event, frozen=True, tag="forgotten"):
    """The goal's blobs are erased. Without this event, a missing blob is damage."""


def name_of(event: Event) -> str:
    return str(event.__struct_config__.tag)
