"""From the end of one turn to the start of the next: guards, judge, limits, stalls, in that order."""

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain import failures, waiting
from donewhen.domain.draft import Draft
from donewhen.domain.goal import Goal
from donewhen.domain.limits import exhausted, limit_reached
from donewhen.domain.moves import leave, pause_automatically, review, see_mode, start_turn, wait
from donewhen.domain.proof import objection_to, proof_of
from donewhen.domain.steps import AskJudge
from donewhen.domain.values import Allowance, VerdictKind

MOST_SKIPPED_JUDGINGS = 4
DEFAULT_WAIT_SECONDS = 60.0


def record_spend(draft: Draft, progress: c.TurnProgress) -> None:
    spend = progress.spend.beyond(draft.goal.running_turn.charged)
    if spend.tokens or spend.usd:
        draft.add(e.Spent(spend))


def record_turn(draft: Draft, report: c.TurnReport) -> None:
    """A turn and its spend are recorded whatever has happened to the goal meanwhile."""
    waiting.end_permission_wait(draft)
    turn = draft.goal.running_turn
    draft.add(
        e.TurnEnded(
            turn=turn.number,
            outcome=_outcome(draft, report),
            tree=report.tree,
            spend=report.spend.beyond(turn.charged),
            evidence=report.evidence,
            new_results=report.new_results,
            refused=report.refused,
            conversation=report.conversation,
            parcel=report.parcel,
        )
    )


def _outcome(draft: Draft, report: c.TurnReport) -> e.TurnOutcome:
    if report.failure:
        return "failed"
    if report.ending == "finished":
        return "finished"
    return "cut" if _limit_that_cut(draft, report) else "interrupted"


def _limit_that_cut(draft: Draft, report: c.TurnReport) -> Allowance | None:
    goal = draft.goal
    if report.ending == "out_of_budget" and goal.limits.usd is not None:
        return "usd"
    return limit_reached(goal, draft.now, report.spend)


def after_turn(draft: Draft, report: c.TurnReport) -> None:
    cut_by = _limit_that_cut(draft, report)
    record_turn(draft, report)
    see_mode(draft, report.mode)
    if report.failure:
        failures.step_failed(draft, e.StepFailed("turn", report.failure))
    elif report.ending != "finished":
        leave(draft, e.TurnLimited(cut_by) if cut_by else e.Paused("interrupted"))
    elif report.background and draft.goal.turn_why != "check_in":
        waiting.wait_for_background(draft, report.background)
    else:
        review(draft)


def after_guards(draft: Draft, report: c.GuardsReport) -> None:
    draft.add(e.GuardsRan(report.guards, report.tree, report.evidence, report.reported))
    goal = draft.goal
    if goal.crew.judge is None:
        if goal.veto:
            _move_on(draft)
        else:
            leave(draft, e.Achieved("checks", "Every check passed."))
    elif _still_at_work(goal):
        draft.add(e.JudgingSkipped())
        _move_on(draft)
    else:
        draft.add(e.JudgingStarted())


def _still_at_work(goal: Goal) -> bool:
    return (
        bool(goal.veto)
        and goal.turn_changed_files
        and not goal.person_spoke
        and goal.skipped_judgings < MOST_SKIPPED_JUDGINGS
    )


def after_verdict(draft: Draft, report: c.VerdictReport) -> None:
    goal, verdict = draft.goal, report.verdict
    assert isinstance(goal.work, AskJudge)
    kind, objection = weigh(goal, report)
    ask_again = not goal.work.wide and not report.view_was_whole and _is_weighty(draft, kind)
    draft.add(
        e.Judged(verdict, None if ask_again else kind, objection, report.spend, report.model, report.view)
    )
    if ask_again:
        draft.add(e.JudgingStarted(wide=True))
    elif kind == "met":
        leave(draft, e.Achieved(proof_of(verdict, report.shown, goal), verdict.reason))
    elif kind == "impossible":
        leave(draft, e.Failed(verdict.reason))
    else:
        _move_on(draft, kind, verdict.wait_seconds)


def weigh(goal: Goal, report: c.VerdictReport) -> tuple[VerdictKind, str]:
    """What the verdict counts as and, where that is not what the judge said, why."""
    kind = report.verdict.verdict
    objection = ""
    if kind == "met":
        objection = goal.veto or objection_to(report.verdict, report.shown, goal)
    elif kind == "told_to_stop" and goal.stop_lifted and not goal.person_spoke:
        objection = "The person has lifted the earlier stop, so the work goes on."
    return "not_yet_met" if objection else kind, objection


def _is_weighty(draft: Draft, kind: VerdictKind) -> bool:
    """Whether this verdict would end the work in a way that missing evidence could have caused."""
    goal = draft.goal
    if kind in ("met", "impossible"):
        return True
    stalls = kind == "not_yet_met" and _has_stalled(goal)
    return not goal.veto and (stalls or exhausted(goal, draft.now) == "turns")


def _has_stalled(goal: Goal) -> bool:
    return goal.idle_turns >= goal.policy.stall_after


def _only_refused(goal: Goal) -> bool:
    # Reading is allowed by default, so an agent that may not yet write anything still looks busy.
    return bool(goal.turn_refused) and (goal.idle_turns > 0 or goal.tree == goal.baseline.tree)


def _move_on(draft: Draft, kind: VerdictKind = "not_yet_met", wait_seconds: float | None = None) -> None:
    goal = draft.goal
    if cause := exhausted(goal, draft.now):
        leave(draft, e.TurnLimited(cause))
    elif kind == "told_to_stop":
        pause_automatically(draft, "user", goal.reason)
    elif _only_refused(goal):
        refused = "; ".join(goal.turn_refused)
        pause_automatically(draft, "needs_person", f"The agent was refused permission for: {refused}")
    elif kind == "needs_person":
        pause_automatically(draft, "needs_person", goal.reason)
    elif kind == "wait":
        wait(draft, "verdict", wait_seconds or DEFAULT_WAIT_SECONDS, goal.reason)
    elif _has_stalled(goal):
        pause_automatically(draft, "stalled", "")
    else:
        start_turn(draft, "prompt" if goal.prompt_queued else "continue")
