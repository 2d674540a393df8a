import shlex
from typing import get_args

import pytest
from msgspec.structs import replace

from donewhen.domain.goal import Status
from donewhen.domain.values import Crew, Limits, PauseCause, Spend
from donewhen.projections.advice import headline, resume_allowing, what_next
from donewhen.projections.status import status_of, status_rows
from donewhen.testing.scripted import Ruling, Turn
from donewhen.testing.stage import Stage


def limited(spend=Spend(100, 1.0)):  # noqa: B008 (it is frozen)
    stage = Stage([Turn(spend=spend)], [Ruling("not_yet_met", "Lint fails.", spend=Spend(10, 0.25))])
    stage.run(limits=Limits(turns=2), stall_after=9)
    return stage


def test_totals_last_for_the_goals_life_and_this_run_starts_again_at_a_resume():
    stage = limited()
    stage.clock.advance(3600)
    status = status_of(stage.resume(turns=1), stage.clock.now() + 3600)
    assert (status["turns_used"], status["max_turns"], status["reason"]) == (3, 3, "Lint fails.")
    assert status["tokens"] == {"agent": 300, "judge": 10 * len(stage.judge.questions)}
    assert status["usd"] == 3 + 0.25 * len(stage.judge.questions)
    assert status["this_run"]["turns"] == 1
    assert 10 < status["this_run"]["seconds"] < status["time_used_seconds"] < 60


def test_an_unknown_figure_is_null_and_the_judges_dollars_do_not_pass_for_the_whole():
    stage = limited(Spend())
    status = status_of(stage.goal, stage.clock.now())
    assert (status["tokens"]["agent"], status["usd"]) == (None, None)
    rows = dict(status_rows(stage.goal, stage.clock.now()))
    assert "$" not in rows["used"]
    assert rows["tokens"].startswith("agent unknown")


def test_a_waiting_goal_says_for_what_and_until_when():
    stage, seen = Stage(verdicts=[Ruling("wait", "CI is running.", 60), "met"]), []
    stage.clock.stride = 10
    stage.clock.after(30, lambda: seen.append(stage.goal))
    stage.run()
    (goal,) = seen
    waiting = {"for": "verdict", "until": goal.updated_at + 60, "note": "CI is running."}
    assert status_of(goal, goal.updated_at)["waiting"] == waiting
    assert "waiting as the judge advised, until" in headline(goal)


def test_a_turn_limited_goal_says_what_a_resume_grants():
    goal = limited().goal
    assert headline(goal) == "Goal 01234567 is TurnLimited (turns): it reached its limit of 2 turns."
    assert what_next(goal).startswith("donewhen resume 01234567 (grants 2 turns more")


@pytest.mark.parametrize("cause", get_args(PauseCause))
def test_every_pause_says_why_and_what_to_type(cause):
    goal = replace(limited().goal, status=Status.PAUSED, cause=cause)
    assert headline(goal).startswith(f"Goal 01234567 is Paused ({cause}): ")
    assert "donewhen resume 01234567" in what_next(goal)


@pytest.mark.parametrize(
    ("args", "mode", "advised"),
    [
        ("--model 'a b'", "default", "--model 'a b' --permission-mode acceptEdits"),
        ("--permission-mode acceptEdits", "acceptEdits", "--permission-mode acceptEdits"),
        ("--verbose", "auto", "--verbose"),
    ],
)
def test_advice_on_permissions_keeps_the_arguments_and_names_the_refused_tools(args, mode, advised):
    goal = replace(limited().goal, crew=Crew("claude", tuple(shlex.split(args))), mode=mode)
    command = resume_allowing(goal, ["WebFetch: https://example.com", "Bash: make", "and 3 more"])
    assert command == f"donewhen resume 01234567 -- {advised} --allowedTools Bash WebFetch"
