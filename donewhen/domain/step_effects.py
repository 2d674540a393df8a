"""How a goal changes as its steps begin and end: turns, guards, judging and waits."""

from msgspec.structs import replace

from donewhen.domain import events as e
from donewhen.domain.effects import Changes, Effects, abandon, items_with, stop_clock
from donewhen.domain.goal import Goal, Status
from donewhen.domain.steps import AskJudge, RunGuards, RunTurn, Wait
from donewhen.domain.values import Spend

JUDGE_DEADLINE_SECONDS = 900.0
GUARDS_SLACK_SECONDS = 300.0

EFFECTS = Effects()


def _time_runs_out(goal: Goal, now: float) -> float | None:
    return None if goal.limits.time is None else now + goal.limits.time - goal.seconds_at(now)


def _agent_spent(goal: Goal, spend: Spend) -> Changes:
    return {"agent_spend": goal.agent_spend + spend, "unpriced": goal.unpriced or spend.lacks_price}


def _judge_spent(goal: Goal, spend: Spend) -> Changes:
    return {"judge_spend": goal.judge_spend + spend, "unpriced": goal.unpriced or spend.lacks_price}


@EFFECTS.of(e.TurnStarted)
def _turn_started(goal: Goal, event: e.TurnStarted) -> Changes:
    return {
        "work": RunTurn(
            goal.version + 1, _time_runs_out(goal, event.time), event.turn, event.why, event.retry
        ),
        "turn_why": event.why,
        "prompt_queued": False,
        "failures": goal.failures if event.retry else 0,
        "check_ins": goal.check_ins + (event.why == "check_in" and not event.retry),
    }


@EFFECTS.of(e.Spent)
def _spent(goal: Goal, event: e.Spent) -> Changes:
    turn = goal.running_turn
    return {
        **_agent_spent(goal, event.spend),
        "work": replace(turn, charged=turn.charged + event.spend),
    }


@EFFECTS.of(e.TurnEnded)
def _turn_ended(goal: Goal, event: e.TurnEnded) -> Changes:
    changes: Changes = {
        "work": None,
        **_agent_spent(goal, event.spend),
        "items": items_with(goal, event.evidence),
        "conversation": event.conversation or goal.conversation,
    }
    if parcel := event.parcel:
        changes |= {"parcel": parcel, "ever_left_out": goal.ever_left_out.union(parcel.left_out)}
    if event.outcome not in ("finished", "cut"):
        return changes
    if event.spend.tokens is None:
        changes |= {"uncounted": True, "unpriced": goal.unpriced or event.spend.usd is None}
    changed = event.tree != goal.tree
    idle = not changed and not event.new_results
    # A turn that only finds there is still nothing to do does not break the wait around it.
    still_waiting = idle and goal.turn_why == "waited"
    return {
        **changes,
        "turns_used": goal.turns_used + 1,
        "changed_agent": False,
        "arrival": "",
        "tree": event.tree,
        "turn_changed_files": changed,
        "turn_refused": event.refused,
        "idle_turns": goal.idle_turns + 1 if idle else 0,
        "waiting_since": goal.waiting_since if still_waiting else None,
        "unjudged": True,
        "guards": None,
        "guidance": "",
        "failures": 0,
    }


@EFFECTS.of(e.GuardsStarted)
def _guards_started(goal: Goal, event: e.GuardsStarted) -> Changes:
    allowed = goal.policy.check_timeout * len(goal.terms.checks) + GUARDS_SLACK_SECONDS
    return {"work": RunGuards(goal.version + 1, event.time + allowed)}


@EFFECTS.of(e.GuardsRan)
def _guards_ran(goal: Goal, event: e.GuardsRan) -> Changes:
    return {
        "work": None,
        "guards": event.guards,
        "tree": event.tree,
        "items": items_with(goal, event.evidence),
        "reason": event.guards.veto or goal.reason,
        "unjudged": goal.crew.judge is not None,
    }


@EFFECTS.of(e.JudgingSkipped)
def _judging_skipped(goal: Goal, event: e.JudgingSkipped) -> Changes:
    return {"unjudged": False, "skipped_judgings": goal.skipped_judgings + 1}


@EFFECTS.of(e.JudgingStarted)
def _judging_started(goal: Goal, event: e.JudgingStarted) -> Changes:
    return {"work": AskJudge(goal.version + 1, event.time + JUDGE_DEADLINE_SECONDS, event.wide)}


@EFFECTS.of(e.Judged)
def _judged(goal: Goal, event: e.Judged) -> Changes:
    changes = {"work": None, **_judge_spent(goal, event.spend)}
    if event.counts_as is None:
        return changes
    reason = event.objection or event.verdict.reason
    return {
        **changes,
        "reason": reason,
        "guidance": reason,
        "unjudged": False,
        "skipped_judgings": 0,
        "told_to_stop": event.counts_as == "told_to_stop",
        # Words that arrived during this judging have not been judged yet.
        "person_spoke": goal.prompt_queued,
    }


@EFFECTS.of(e.StepFailed)
def _step_failed(goal: Goal, event: e.StepFailed) -> Changes:
    return {
        **(abandon(goal) if event.lost else {"work": None}),
        **_judge_spent(goal, event.judge_spend),
        "failed_step": event.step,
        "failures": goal.failures + (event.failure.kind == "transient"),
    }


@EFFECTS.of(e.StaleReport)
def _stale_report(goal: Goal, event: e.StaleReport) -> Changes:
    remaining = tuple(step for step in goal.abandoned if step.id != event.step_id)
    if event.step == "judge":
        return {"abandoned": remaining, **_judge_spent(goal, event.spend)}
    return {"abandoned": remaining, **_agent_spent(goal, event.spend)}


@EFFECTS.of(e.WaitStarted)
def _wait_started(goal: Goal, event: e.WaitStarted) -> Changes:
    return {
        **stop_clock(goal, event.time),
        "wait": Wait(goal.version + 1, event.until, event.reason, event.note),
        "waiting_since": event.time if goal.waiting_since is None else goal.waiting_since,
        "idle_turns": 0 if event.reason == "verdict" else goal.idle_turns,
    }


@EFFECTS.of(e.WaitEnded)
def _wait_ended(goal: Goal, event: e.WaitEnded) -> Changes:
    changes: Changes = {"wait": None, "ticking_since": event.time if goal.status is Status.ACTIVE else None}
    if isinstance(goal.work, RunTurn):  # the turn stood at a permission prompt, and its clock with it
        deadline = _time_runs_out(goal, event.time)
        changes |= {"work": replace(goal.work, deadline=deadline), "waiting_since": None}
    return changes
