"""Why a goal is where it is, and what to type next."""

import shlex
from collections.abc import Iterable

from donewhen.domain.goal import Goal, Status
from donewhen.domain.limits import OPTIONS
from donewhen.domain.moves import REARMED_BY_PROMPT
from donewhen.domain.values import HARNESS, ClearCause, PauseCause, Proof, WaitReason
from donewhen.projections.hosts import WORDS, command_in
from donewhen.projections.words import amount, counted, moment

IN_ITS_SESSION = "in the goal's own session, "
_RESUME = "donewhen resume {id}"
PAUSES: dict[PauseCause, tuple[str, str]] = {
    "user": ("it was asked to stop", _RESUME),
    "crash": ("its driver died; everything up to then is kept", _RESUME),
    "forked": ("it is a fork that has not run yet", _RESUME),
    "handed_over": ("a new session has taken it", _RESUME),
    "needs_fix": ("something must be fixed first", f"fix it, then: {_RESUME}"),
    "session_closed": ("its session was closed", _RESUME),
    "interrupted": ("Esc, Ctrl+C or a signal stopped the work", _RESUME),
    "history_moved": ("the conversation was rewound", _RESUME),
    "stalled": (
        "{idle} in a row changed no file and found nothing new",
        f'{_RESUME}, perhaps with a clearer condition first: donewhen edit {{id}} "CONDITION"',
    ),
    "needs_person": ("it needs something from you", f"see to it, then: {_RESUME}"),
    "rate_limited": ("a rate or usage limit was reached", f"to wait it out: {_RESUME} --wait-on-limit"),
    "turn_failed": ("the agent kept failing", f"once it works again: {_RESUME}"),
    "judge_failed": ("the judge kept failing; the turn will be judged on resume", _RESUME),
}
CLEARS: dict[ClearCause, str] = {
    "user": "a person cleared it",
    "replaced": "a new goal replaced it",
    "new_session": "a new conversation began",
    "fatal_error": "an error that must be fixed ended it",
}
FAILURE = "the judge found that it cannot be done"
_PROOFS: dict[Proof, str] = {
    "checks": "proved by its checks",
    "observed": "proved by what the tools and files showed",
    "agent_word": "resting in part on the agent's word alone",
}
WAITS: dict[WaitReason, str] = {
    "verdict": "as the judge advised",
    "background": "for background work",
    "permission": "for a permission",
    "retry": "to try again",
    "rate_limit": "for a rate limit to pass",
}


def headline(goal: Goal) -> str:
    cause = f" ({goal.cause})" if goal.cause else ""
    return f"Goal {goal.short_id} is {goal.status.label}{cause}: {_why(goal)}."


def _why(goal: Goal) -> str:
    cause = goal.cause
    if goal.status is Status.ACTIVE:
        if wait := goal.wait:
            return f"waiting {WAITS[wait.reason]}, until {moment(wait.deadline)}"
        return goal.activity or "between steps"
    if goal.proof:
        return _PROOFS[goal.proof]
    if goal.status is Status.CLEARED and cause in CLEARS:
        return CLEARS[cause]
    if cause in PAUSES:
        return PAUSES[cause][0].format(idle=counted(goal.idle_turns, "turn"))
    if cause in OPTIONS:
        return f"it reached its limit of {amount(cause, getattr(goal.limits, cause))}"
    return FAILURE


def what_next(goal: Goal) -> str:
    cause, name = goal.cause, goal.short_id
    if goal.owner.host == HARNESS and goal.status.is_open:
        return f"donewhen pause {name}" if goal.status is Status.ACTIVE else "resume it from its harness"
    if goal.owner.host and goal.status.is_open:
        return IN_ITS_SESSION + _next_in_a_host(goal, command_in(goal.owner.host))
    if goal.status is Status.ACTIVE:
        return f"donewhen log {name} --follow, or: donewhen pause {name}"
    if goal.status is Status.ACHIEVED:
        return f"donewhen log {name}"
    if not goal.status.is_open:
        return f"donewhen log {name}, or to try again from its last open state: donewhen fork {name}"
    if cause in OPTIONS:
        again = amount(cause, getattr(goal.allowance, cause))
        return f"donewhen resume {name} (grants {again} more; {OPTIONS[cause]} sets the amount)"
    if cause == "needs_person" and goal.turn_refused:
        return f"to allow the tools: {resume_allowing(goal, goal.turn_refused)}"
    assert cause in PAUSES
    return PAUSES[cause][1].format(id=name)


def _next_in_a_host(goal: Goal, command: str) -> str:
    cause = goal.cause
    if goal.status is Status.ACTIVE:
        return f"{command} pause stops it"
    if cause in OPTIONS:
        again = amount(cause, getattr(goal.allowance, cause))
        return f"{command} resume grants {again} more ({OPTIONS[cause]} sets the amount)"
    if cause in REARMED_BY_PROMPT:
        return f"any prompt carries on, as does {command} resume"
    return f"{command} resume carries on" + (" once that is fixed" if cause == "needs_fix" else "")


def resume_allowing(goal: Goal, refused: Iterable[str]) -> str:
    """Arguments after -- replace the goal's, so the command repeats those that it has."""
    host = WORDS.get(goal.crew.agent)
    args = host.allowing(goal.crew.agent_args, goal.mode, refused) if host else goal.crew.agent_args
    return f"donewhen resume {goal.short_id} -- {shlex.join(args)}"
