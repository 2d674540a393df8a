"""The moves that end a decision. Each leaves the goal with a step to take, or out of Active."""

from donewhen.domain import events as e
from donewhen.domain.draft import Draft
from donewhen.domain.limits import exhausted
from donewhen.domain.values import PauseCause, TurnReason, WaitReason

LONGEST_WAIT_SECONDS = 24 * 3600.0

REARMED_BY_PROMPT: tuple[PauseCause, ...] = (
    "session_closed",
    "interrupted",
    "history_moved",
    "stalled",
    "needs_person",
    "rate_limited",
    "turn_failed",
    "judge_failed",
)


def start_turn(draft: Draft, why: TurnReason, *, retry: bool = False) -> None:
    """The only place where a turn starts, so the only place that must check the allowances."""
    goal = draft.goal
    if cause := exhausted(goal, draft.now):
        if goal.unjudged:  # the last allowed turn may have succeeded
            draft.add(e.GuardsStarted())
        else:
            leave(draft, e.TurnLimited(cause))
        return
    if goal.policy.auto_permissions and goal.mode not in (None, "auto"):
        draft.add(e.ModeSwitched("auto", "raised"))
    draft.add(e.TurnStarted(goal.turns_used + 1, why, retry))


def carry_on(draft: Draft, why: TurnReason) -> None:
    """An unjudged turn is judged before another starts, with fresh guards: files may have changed."""
    if draft.goal.unjudged:
        draft.add(e.GuardsStarted())
    else:
        start_turn(draft, why)


def review(draft: Draft) -> None:
    """Guards come before the judge, unless there are none or they have run on this turn and revision."""
    goal = draft.goal
    guards_are_due = (goal.terms.checks or goal.terms.protect) and goal.guards is None
    draft.add(e.GuardsStarted() if guards_are_due else e.JudgingStarted())


def _prompt_can_start_a_turn(draft: Draft) -> bool:
    return draft.goal.prompt_queued and not exhausted(draft.goal, draft.now)


def wait(draft: Draft, reason: WaitReason, seconds: float, note: str) -> None:
    if _prompt_can_start_a_turn(draft):
        start_turn(draft, "prompt")
        return
    since = draft.now if draft.goal.waiting_since is None else draft.goal.waiting_since
    draft.add(e.WaitStarted(reason, min(draft.now + seconds, since + LONGEST_WAIT_SECONDS), note))


def pause_automatically(draft: Draft, cause: PauseCause, reason: str) -> None:
    """A prompt that is already waiting would re-arm the goal, so it starts its turn instead."""
    if _prompt_can_start_a_turn(draft) and cause in REARMED_BY_PROMPT:
        start_turn(draft, "prompt")
    else:
        leave(draft, e.Paused(cause, reason))


def leave(draft: Draft, event: e.Paused | e.TurnLimited | e.Achieved | e.Failed | e.Cleared) -> None:
    draft.add(event)
    goal = draft.goal
    if goal.mode_to_restore is not None:
        draft.add(e.ModeSwitched(goal.mode_to_restore, "restored"))


def see_mode(draft: Draft, mode: str | None) -> None:
    if mode is not None and mode != draft.goal.mode:
        draft.add(e.ModeSwitched(mode, "seen"))
