"""Each event in words. A live run and `donewhen log` tell the same story."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import msgspec

from donewhen.domain import events as e
from donewhen.domain.goal import Goal
from donewhen.domain.values import CheckResult, TurnReason, Verdict, VerdictKind
from donewhen.projections.advice import WAITS
from donewhen.projections.status import usage_text
from donewhen.projections.words import duration, moment, spend_text, utc

Tone = Literal["heading", "good", "bad", "warning", "plain", "quiet"]

_TURN_NOTES: dict[TurnReason, str] = {
    "check_in": " (check-in)",
    "notice": " (background work ended)",
    "prompt": " (the person's prompt)",
}
_VERDICT_TONES: dict[VerdictKind | None, Tone] = {"met": "good", "impossible": "bad"}
_STEPS = {"turn": "the turn", "guards": "the checks", "judge": "the judge"}
_FAILURES = {"turn": "turn failed", "guards": "checks could not run", "judge": "no verdict"}


class Line(NamedTuple):
    tone: Tone
    text: str


def entry_of(event: e.Event, goal_id: str, version: int) -> dict[str, Any]:
    fields = msgspec.to_builtins(event)
    return {"goal": goal_id, "version": version, **fields, "time": utc(event.time), "actor": event.actor}


def describe(event: e.Event, goal: Goal) -> Iterator[Line]:
    """`goal` is as the event left it. Events that only mark the start of a step have no line."""
    yield from _loop_lines(event, goal)
    yield from _lifecycle_lines(event, goal)


def _loop_lines(event: e.Event, goal: Goal) -> Iterator[Line]:
    match event:
        case e.TurnStarted(turn, why, retry):
            of = f" of {goal.limits.turns}" if goal.limits.turns else ""
            yield Line("heading", f"Turn {turn}{of}{' (retry)' if retry else _TURN_NOTES.get(why, '')}")
        case e.TurnEnded(outcome="finished"):
            files = "files changed" if goal.turn_changed_files else "no file changed"
            yield Line("quiet", f"turn ended: {files}{_so_far(goal)}")
        case e.TurnEnded(outcome="cut"):
            yield Line("warning", f"turn stopped at a limit{_so_far(goal)}")
        case e.TurnEnded(outcome="interrupted"):
            yield Line("warning", "turn interrupted; it does not count")
        case e.GuardsRan(guards):
            yield from map(_check_line, guards.checks)
            yield from (Line("bad", f"protected path differs: {path}") for path in guards.tampered)
        case e.JudgingSkipped():
            yield Line("quiet", "judge not asked: the agent is plainly still at work")
        case e.Judged():
            yield from _verdict_lines(event)
        case e.StepFailed(step, failure):
            yield Line("bad", f"{_FAILURES[step]}: {failure.message}")
        case e.WaitStarted(reason, until, note):
            gap = until - event.time
            span = duration(gap) + (f", until {moment(until)}" if gap >= 60 else "")
            at_most = "at most " if reason in ("background", "permission") else ""
            detail = "" if reason == "verdict" else f" ({note})"
            yield Line("warning", f"still active, waiting {WAITS[reason]}{detail}: {at_most}{span}")
        case e.StaleReport(step=step):
            yield Line("quiet", f"{_STEPS[step]} reported too late; only the spend counts")


def _check_line(check: CheckResult) -> Line:
    took = f" ({duration(check.seconds)})" if check.seconds >= 1 else ""
    if check.exit_code == 0:
        return Line("good", f"check passed: `{check.command}`{took}")
    return Line("bad", f"check failed: {check}{took}")


def _so_far(goal: Goal) -> str:
    spend = spend_text(goal.agent_spend + goal.judge_spend)
    return f"; {spend} so far" if spend else ""


def _verdict_lines(event: e.Judged) -> Iterator[Line]:
    verdict = event.verdict
    said = verdict.verdict.replace("_", " ")
    if event.counts_as is None:
        yield Line("quiet", f"judge: {said}, to be confirmed with the wide view")
        return
    if event.objection:
        yield Line("warning", f"judge: {said}, but that does not stand. {event.objection}")
        return
    yield Line(_VERDICT_TONES.get(event.counts_as, "warning"), f"judge: {said}. {verdict.reason}")
    yield from criterion_lines(verdict)


def criterion_lines(verdict: Verdict) -> Iterator[Line]:
    for criterion in verdict.criteria:
        cited = f" ({', '.join(criterion.evidence)})" if criterion.evidence else ""
        yield Line("quiet", f"  [{'x' if criterion.met else ' '}] {criterion.criterion}{cited}")


def _lifecycle_lines(event: e.Event, goal: Goal) -> Iterator[Line]:
    by = f" by {event.actor.partition(':')[2] or 'the ' + event.actor}"
    match event:
        case e.GoalSet():
            yield Line("heading", f"Goal {goal.short_id} set{by}")
        case e.Edited(condition):
            yield Line("heading", f"Edited{by} (revision {goal.revision}): {condition}")
        case e.Resumed():
            yield Line("heading", f"Goal {goal.short_id} resumed{by}, at {usage_text(goal, event.time)}")
        case e.Taken(owner):
            yield Line("heading", f"Taken{by}, for session {owner.session} on {owner.machine}")
        case e.Forked(parent=parent):
            yield Line("heading", f"Forked{by} from {parent.id[:8]} at version {parent.version}")
        case e.PersonSpoke():
            yield Line("plain", "the person sent a prompt")
        case e.HistoryMoved(kept_items):
            yield Line("warning", f"the conversation was rewound; evidence after E{kept_items} is dropped")
        case e.ModeSwitched(mode, why) if why != "seen" or mode != "default":
            yield Line("quiet", f"permission mode {'is' if why == 'seen' else why + ' to'} {mode}")
        case e.Paused(cause, reason):
            asked = by if event.actor.startswith(("person", "agent")) else ""
            yield Line("heading", f"Paused ({cause}){asked}{': ' + reason if reason else ''}")
        case e.TurnLimited(cause):
            yield Line("heading", f"TurnLimited ({cause})")
        case e.Achieved(proof):
            yield Line("heading", f"Achieved ({proof})")
        case e.Failed(reason):
            yield Line("heading", f"Failed: {reason}")
        case e.Cleared(cause):
            yield Line("heading", f"Cleared ({cause}){by}")
        case e.Forgotten():
            yield Line("heading", f"Evidence erased{by}")
