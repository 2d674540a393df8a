"""Telling the report that a goal is waiting for from one that is late or repeated."""

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.draft import Draft
from donewhen.domain.goal import Goal
from donewhen.domain.steps import AskJudge, RunGuards, RunTurn, Wait, Work

_REPORTS_ON: dict[type[c.Report], tuple[type[Work | Wait], ...]] = {
    c.TurnProgress: (RunTurn,),
    c.PermissionAsked: (RunTurn,),
    c.TurnReport: (RunTurn,),
    c.GuardsReport: (RunGuards,),
    c.VerdictReport: (AskJudge,),
    c.FailureReport: (RunGuards, AskJudge),
    c.Wake: (RunTurn, RunGuards, AskJudge, Wait),
}


def _is_about(report: c.Report, step: Work | Wait | None) -> bool:
    return isinstance(step, _REPORTS_ON[type(report)]) and step.id == report.step_id


def is_awaited(goal: Goal, report: c.Report) -> bool:
    return report.fence == goal.fence and (_is_about(report, goal.work) or _is_about(report, goal.wait))


def record_if_stale(draft: Draft, report: c.Report) -> None:
    """The first report of an abandoned step counts for its spend. A repeated one counts for nothing."""
    step = next((step for step in draft.goal.abandoned if _is_about(report, step)), None)
    match report, step:
        case c.TurnReport(spend=spend), RunTurn(charged=charged):
            draft.add(e.StaleReport(report.step_id, "turn", spend.beyond(charged)))
        case c.VerdictReport(spend=spend) | c.FailureReport(spend=spend), AskJudge():
            draft.add(e.StaleReport(report.step_id, "judge", spend))
        case _, RunGuards() if not isinstance(report, c.Wake):
            draft.add(e.StaleReport(report.step_id, "guards"))
