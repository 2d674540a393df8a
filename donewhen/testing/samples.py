"""Ready-made people, goals and reports, so that a test names only what it is about."""

from typing import Any

from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain.goal import Goal
from donewhen.domain.steps import Wait, Work
from donewhen.domain.values import (
    Baseline,
    CheckResult,
    Crew,
    Criterion,
    Failure,
    Guards,
    Limits,
    Origin,
    Owner,
    Policy,
    Spend,
    Terms,
    Verdict,
    VerdictKind,
)

MACHINE = "laptop"
SHOWN: dict[str, Origin] = {"E1": "agent", "E2": "tool", "E3": "check", "E4": "workspace", "E5": "person"}
PASSING = Guards((CheckResult("pytest", 0),))
FAILING = Guards((CheckResult("pytest", 1),))
TAMPERED = Guards(PASSING.checks, ("tests/test_auth.py (changed)",))
OVERLOADED = Failure("transient", "Overloaded.")
RATE_LIMITED = Failure("rate_limit", "Slow down.")
NO_CREDIT = Failure("needs_fix", "No credit.")
COST = Spend(10, 0.25)


def owner(session: str) -> Owner:
    return Owner(session, MACHINE, "/project", "claude")


def person(session: str | None) -> c.Actor:
    """With no session, the person is at a plain terminal."""
    return c.Actor("person", session or "", MACHINE, session)


ALICE, BOB, TERMINAL = person("alice"), person("bob"), person(None)
AGENT = c.Actor("agent", "", MACHINE, "alice")


def set_goal(
    condition: str = "the tests pass",
    *,
    id: str = "g1",
    session: str = "alice",
    checks: tuple[str, ...] = ("pytest",),
    protect: tuple[str, ...] = (),
    judge: str | None = "anthropic",
    turns: int | None = 50,
    tokens: int | None = None,
    seconds: float | None = None,
    usd: float | None = None,
    mode: str | None = None,
    **policy: Any,
) -> c.Set:
    """Further keywords are fields of `Policy`."""
    terms, limits = Terms(condition, checks, protect), Limits(turns, tokens, seconds, usd)
    crew, baseline = Crew("claude", judge=judge), Baseline("base")
    return c.Set(
        id, terms, limits, crew, owner(session), Policy(**policy), baseline, mode, actor=person(session)
    )


def judge_says(kind: VerdictKind, *cited: str, wait: float | None = None, **report: Any) -> c.VerdictReport:
    """A verdict on one criterion, which cites items of `SHOWN`."""
    criteria = (Criterion("the tests pass", kind == "met", cited),)
    return c.VerdictReport(Verdict(criteria, kind, f"I find: {kind}", wait), SHOWN, **report)


# What a driver can report of each kind of step. The first of each is the ordinary one.
NEWS: dict[str, dict[str, c.Report]] = {
    "turn": {
        "turn_done": c.TurnReport("edited", COST),
        "turn_idle": c.TurnReport("", COST),
        "turn_backgrounded": c.TurnReport("edited", COST, background=("server",)),
        "turn_refused": c.TurnReport("", COST, refused=("Write",)),
        "turn_stopped": c.TurnReport("edited", COST, "stopped"),
        "turn_error": c.TurnReport("", COST, failure=OVERLOADED),
        "turn_rate_limited": c.TurnReport("", failure=RATE_LIMITED),
        "turn_fatal": c.TurnReport("", failure=NO_CREDIT),
        "spending": c.TurnProgress(Spend(5, 0.125)),
        "asks_permission": c.PermissionAsked("Bash"),
        "turn_overdue": c.Wake(),
    },
    "guards": {
        "guards_pass": c.GuardsReport(PASSING, ""),
        "check_fails": c.GuardsReport(FAILING, ""),
        "tampered": c.GuardsReport(TAMPERED, ""),
        "guards_error": c.FailureReport(OVERLOADED),
        "guards_overdue": c.Wake(),
    },
    "judge": {
        "not_yet_met": judge_says("not_yet_met", spend=COST),
        "met": judge_says("met", "E2", spend=COST),
        "met_in_part_view": judge_says("met", "E2", spend=COST, view_was_whole=False),
        "met_on_agent_word": judge_says("met", "E1", spend=COST),
        "impossible": judge_says("impossible", spend=COST),
        "wait": judge_says("wait", wait=13 * 3600.0, spend=COST),
        "needs_person": judge_says("needs_person", spend=COST),
        "told_to_stop": judge_says("told_to_stop", spend=COST),
        "judge_error": c.FailureReport(OVERLOADED, COST),
        "judge_rate_limited": c.FailureReport(RATE_LIMITED),
        "judge_fatal": c.FailureReport(NO_CREDIT),
        "judge_overdue": c.Wake(),
    },
    "wait": {
        "timer": c.Wake(),
        "work_ended": c.Wake("work_ended"),
        "agent_woke": c.Wake("agent_woke"),
        "answered": c.Wake("answered"),
    },
}
SUCCESS = {"turn": "turn_done", "guards": "guards_pass", "judge": "met", "wait": "timer"}
_REPEATED = {
    f"repeated_{type(report).__name__}": report for news in NEWS.values() for report in news.values()
}


def report_on(goal: Goal, step: Work | Wait, news: str, now: float) -> c.Report:
    """That news of this step. A timer is dated at the step's deadline, if that is still to come."""
    report = replace(NEWS[step.kind][news], fence=goal.fence, step_id=step.id, time=now)
    match report:
        case c.Wake(because="timer"):
            return replace(report, time=max(now, step.deadline or now))
        case c.TurnReport(failure=failure) | c.FailureReport(failure=failure) if failure == RATE_LIMITED:
            report = replace(report, failure=replace(RATE_LIMITED, resets_at=now + 13 * 3600))
    if isinstance(report, c.TurnReport | c.GuardsReport):
        edited = "edited again" if goal.tree == "edited" else "edited"
        return replace(report, tree=edited if report.tree else goal.tree)
    return report


def requests(fence: int, session: str) -> dict[str, c.Command]:
    """What a session, its host or its agent can ask of a goal. None of it names a step."""
    me = person(session)
    return {
        "pause": c.Pause(actor=me),
        "resume": c.Resume(actor=me),
        "resume_with_a_turn": c.Resume(Limits(turns=1), actor=me),
        "edit": c.Edit("lint is clean", actor=me),
        "prompt": c.Prompt(actor=me),
        "take": c.Take(owner(session), actor=me),
        "clear": c.Clear(actor=me),
        "rewind": c.Rewind(0, actor=me),
        "plan_mode": c.SeeMode("plan", actor=me),
        "auto_mode": c.SeeMode("auto", actor=me),
        "interrupt": c.Halt(fence, "interrupted"),
        "old_interrupt": c.Halt(fence - 1, "interrupted"),
        "old_crash": c.Crash(fence - 1, actor=c.SYSTEM),
        "terminal_pause": c.Pause(actor=TERMINAL),
        "agent_resume": c.Resume(Limits(turns=9), actor=replace(me, role="agent")),
    }


REQUESTS = tuple(requests(1, "alice"))


def moves(goal: Goal, now: float) -> dict[str, c.Command]:
    """One of everything that could reach this goal next, by name: in turn, out of turn, late or repeated."""
    session = goal.owner.session
    other = "bob" if session == "alice" else "alice"
    theirs = requests(goal.fence, other)
    asked = requests(goal.fence, session) | {
        "crash": c.Crash(goal.fence, now, actor=c.SYSTEM),
        "forget": c.Forget(actor=TERMINAL),
        "replace": set_goal(id="next", session=session),
        **{f"other_{name}": theirs[name] for name in ("take", "resume", "clear")},
    }
    found = {name: replace(command, time=now) for name, command in asked.items()}
    for step in filter(None, (goal.work, goal.wait)):
        found |= {news: report_on(goal, step, news, now) for news in NEWS[step.kind]}
    for old in goal.abandoned[-1:]:
        found["late_report"] = report_on(goal, old, SUCCESS[old.kind], now)
        found["late_error"] = report_on(goal, old, f"{old.kind}_error", now)
    for name, report in _REPEATED.items():
        found[name] = replace(report, fence=goal.fence, step_id=1, time=now)
    return found
