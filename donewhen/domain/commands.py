"""What people ask of a goal, and what its driver and host report."""

from typing import Literal

from donewhen.domain.values import (
    Allowance,
    Baseline,
    Crew,
    Evidence,
    Failure,
    Guards,
    Limits,
    Origin,
    Owner,
    Parcel,
    Policy,
    Spend,
    Terms,
    Value,
    Verdict,
)

MAX_CONDITION_CHARS = 4000


class Actor(Value, frozen=True):
    """`session` is None at a plain terminal or a web page."""

    role: Literal["person", "agent", "driver", "system"]
    name: str = ""
    machine: str = ""
    session: str | None = None

    def __str__(self) -> str:
        return f"{self.role}:{self.name}" if self.name else self.role


DRIVER = Actor("driver")
SYSTEM = Actor("system")


class Command(Value, frozen=True, kw_only=True):
    time: float = 0.0
    actor: Actor = DRIVER


class Set(Command, frozen=True):
    id: str
    terms: Terms
    limits: Limits
    crew: Crew
    owner: Owner
    policy: Policy = Policy()
    baseline: Baseline = Baseline()
    mode: str | None = None
    unmeasured: tuple[Allowance, ...] = ()  # what this agent gives no means to count
    max_condition_chars: int = MAX_CONDITION_CHARS


class Edit(Command, frozen=True):
    condition: str
    max_condition_chars: int = MAX_CONDITION_CHARS


class Pause(Command, frozen=True):
    pass


class Resume(Command, frozen=True):
    grant: Limits = Limits()
    lift: tuple[Allowance, ...] = ()
    policy: Policy | None = None
    crew: Crew | None = None
    mode: str | None = None
    unmeasured: tuple[Allowance, ...] = ()
    arrival: str = ""  # what the agent must know, if the files have just been brought here


class Clear(Command, frozen=True):
    cause: Literal["user", "new_session"] = "user"


class Take(Command, frozen=True):
    owner: Owner
    from_itself: bool = False  # the owner's session is open in two windows, and the other one drives


class Fork(Command, frozen=True):
    id: str
    owner: Owner
    awaits_files: bool = False  # they are still where the parent had them


class Forget(Command, frozen=True):
    pass


class Prompt(Command, frozen=True):
    """The person typed something. Never our own continuation, nor a background task's notice."""

    evidence: Evidence | None = None
    arrival: str = ""  # as for `Resume`


class Rewind(Command, frozen=True):
    kept_items: int


class SeeMode(Command, frozen=True):
    mode: str


class Halt(Command, frozen=True):
    fence: int
    cause: Literal["interrupted", "session_closed"]


class Crash(Command, frozen=True):
    fence: int
    last_alive: float = 0.0


class Report(Command, frozen=True, kw_only=True):
    """News of one step. Only its first report counts, so sending it again is harmless."""

    fence: int = 0
    step_id: int = 0


class TurnProgress(Report, frozen=True):
    spend: Spend  # the turn's running total


class PermissionAsked(Report, frozen=True):
    what: str


class TurnReport(Report, frozen=True):
    tree: str
    spend: Spend = Spend()  # the turn's whole spend
    ending: Literal["finished", "stopped", "out_of_budget"] = "finished"
    failure: Failure | None = None
    evidence: Evidence | None = None
    new_results: tuple[str, ...] = ()
    background: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    conversation: str | None = None
    parcel: Parcel | None = None
    mode: str | None = None


class GuardsReport(Report, frozen=True):
    guards: Guards
    tree: str
    evidence: Evidence | None = None
    reported: bool = False


class VerdictReport(Report, frozen=True):
    verdict: Verdict
    shown: dict[str, Origin]  # the items in the judge's view
    view_was_whole: bool = True
    spend: Spend = Spend()
    model: str | None = None
    view: str | None = None


class FailureReport(Report, frozen=True):
    """The guards could not be run, or the judge gave no verdict."""

    failure: Failure
    spend: Spend = Spend()


class Wake(Report, frozen=True):
    """A step's deadline has passed ("timer"), or what a wait was for has happened."""

    because: Literal["timer", "work_ended", "agent_woke", "answered"] = "timer"
