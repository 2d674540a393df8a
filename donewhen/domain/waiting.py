"""Waits and deadlines. Each ends in exactly one next step."""

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.draft import Draft
from donewhen.domain.failures import step_failed
from donewhen.domain.moves import LONGEST_WAIT_SECONDS, leave, review, start_turn, wait
from donewhen.domain.steps import RunTurn, Wait, Work
from donewhen.domain.values import Failure

MOST_CHECK_INS = 3


def wait_for_background(draft: Draft, tasks: tuple[str, ...]) -> None:
    goal = draft.goal
    gap = goal.policy.checkin_minutes * 60 * 2**goal.check_ins
    check_in_follows = gap > 0 and goal.check_ins < MOST_CHECK_INS
    wait(draft, "background", gap if check_in_follows else LONGEST_WAIT_SECONDS, "; ".join(tasks))


def wait_for_permission(draft: Draft, asked: c.PermissionAsked) -> None:
    if draft.goal.wait is None:
        wait(draft, "permission", LONGEST_WAIT_SECONDS, asked.what)


def end_permission_wait(draft: Draft) -> None:
    if draft.goal.wait is not None:
        draft.add(e.WaitEnded())


def wake(draft: Draft, wake: c.Wake) -> None:
    goal = draft.goal
    if goal.wait is not None:
        if wake.step_id == goal.wait.id:
            _wake_from(draft, goal.wait, wake)
    elif goal.work is not None and wake.because == "timer":
        _give_up_if_overdue(draft, goal.work)


def _wake_from(draft: Draft, waiting: Wait, wake: c.Wake) -> None:
    if wake.because == "timer":
        if draft.now >= waiting.deadline:
            _time_is_up(draft, waiting)
    elif wake.because == "answered":
        if waiting.reason == "permission":
            draft.add(e.WaitEnded())
    elif waiting.reason == "background":
        draft.add(e.WaitEnded())
        if wake.because == "agent_woke":
            start_turn(draft, "notice")
        else:
            draft.add(e.GuardsStarted())


def _time_is_up(draft: Draft, waiting: Wait) -> None:
    goal = draft.goal
    if goal.waiting_since is not None and waiting.deadline >= goal.waiting_since + LONGEST_WAIT_SECONDS:
        leave(draft, e.Paused("needs_person", f"Still waiting after 24 hours: {waiting.note}"))
        return
    draft.add(e.WaitEnded())
    if waiting.reason == "verdict":
        start_turn(draft, "waited")
    elif waiting.reason == "background":
        start_turn(draft, "check_in")
    elif goal.failed_step == "turn":
        start_turn(draft, goal.turn_why, retry=True)
    elif goal.failed_step == "judge" and waiting.reason == "retry":
        review(draft)
    else:  # a rate limit can last hours, and the files may have changed in that time
        draft.add(e.GuardsStarted())


def _give_up_if_overdue(draft: Draft, work: Work) -> None:
    """A step whose report was lost is issued again, as a retry."""
    if work.deadline is None or draft.now < work.deadline:
        return
    if isinstance(work, RunTurn):
        leave(draft, e.TurnLimited("time"))
    else:
        silence = Failure("transient", f"The {work.kind} step never reported back.")
        step_failed(draft, e.StepFailed(work.kind, silence, lost=True))
