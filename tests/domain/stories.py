"""Histories, reports and events that the domain's tests share."""

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.testing import given
from donewhen.testing.samples import ALICE, FAILING, PASSING, judge_says, set_goal

HOUR, DAY = 3600.0, 86400.0

PAUSE, RESUME, CLEAR = c.Pause(actor=ALICE), c.Resume(actor=ALICE), c.Clear(actor=ALICE)
PROMPT, EDIT = c.Prompt(actor=ALICE), c.Edit("lint is clean", actor=ALICE)
DONE, PASS, FAIL = c.TurnReport("t1"), c.GuardsReport(PASSING, "t1"), c.GuardsReport(FAILING, "t1")
NOT_YET, MET = judge_says("not_yet_met"), judge_says("met", "E2")

ENDED, PASSED, FAILED = (
    e.TurnEnded(1, "finished", "t1"),
    e.GuardsRan(PASSING, "t1"),
    e.GuardsRan(FAILING, "t1"),
)
SPOKE, EDITED = e.PersonSpoke(), e.Edited("lint is clean")


def working(**setup):
    return given(set_goal(**setup))


def checking(**setup):
    return working(**setup).after(DONE)


def judging(**setup):
    return checking(**setup).after(PASS)


def between_turns(**setup):
    """Paused by the person, with one turn judged and none running."""
    return judging(**setup).after(judge_says("wait"), PAUSE)


def limited(**setup):
    return judging(turns=1, **setup).after(NOT_YET)


def turn(tree, guards=PASSING, **report):
    """The reports that take a working goal as far as its judge."""
    return c.TurnReport(tree, **report), c.GuardsReport(guards, tree)


def judged(report, counts_as="itself", objection=""):
    kind = report.verdict.verdict if counts_as == "itself" else counts_as
    return e.Judged(report.verdict, kind, objection, report.spend, report.model, report.view)


def resumed(story, **changes):
    goal = story.goal
    same = {"limits": goal.limits, "allowance": goal.allowance, "policy": goal.policy, "crew": goal.crew}
    return e.Resumed(**same | changes)


def timer(story):
    return c.Wake(time=(story.goal.wait or story.goal.work).deadline)
