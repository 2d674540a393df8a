"""Allowances: what counts, what stops a goal, and what a resume grants."""

import pytest
from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.limits import limit_reached, must_stop
from donewhen.domain.values import (
    NO_SPEND,
    Limits,
    Spend,
)
from donewhen.testing import given
from donewhen.testing.samples import (
    ALICE,
    COST,
    OVERLOADED,
    judge_says,
    set_goal,
)
from tests.domain.stories import (
    CLEAR,
    DAY,
    DONE,
    ENDED,
    MET,
    NOT_YET,
    PASS,
    PAUSE,
    PROMPT,
    RESUME,
    SPOKE,
    between_turns,
    judged,
    judging,
    limited,
    resumed,
    timer,
    turn,
    working,
)


def at(time, command):
    return replace(command, time=time)


def grant(lift=(), **amounts):
    return c.Resume(Limits(**amounts), lift, actor=ALICE)


@pytest.mark.parametrize(
    ("setup", "cause"), [({"tokens": 20}, "tokens"), ({"usd": 0.5}, "usd"), ({"seconds": 9}, "time")]
)
def test_agent_and_judge_spend_from_one_allowance(setup, cause):
    report = judge_says("not_yet_met", spend=COST, time=9)
    story = working(**setup).after(c.TurnReport("t1", COST), PASS)
    story.when(report).then(judged(report), e.TurnLimited(cause))
    story.when(NOT_YET).then(judged(NOT_YET), e.TurnStarted(2, "continue"))


def test_unknown_spend_is_not_zero_and_exhausts_nothing():
    story = judging(tokens=1, usd=0.5).when(NOT_YET).then(judged(NOT_YET), e.TurnStarted(2, "continue"))
    assert story.goal.used_at(0) == Limits(1, None, 0, None)


def test_a_turns_running_total_is_charged_once():
    story = working().when(c.TurnProgress(Spend(4))).then(e.Spent(Spend(4)))
    story.when(c.TurnProgress(Spend(4))).then_nothing()
    story.when(c.TurnProgress(Spend(3))).then_nothing()
    story = story.when(c.TurnProgress(Spend(4, 0.25))).then(e.Spent(Spend(0, 0.25)))
    assert story.after(c.Crash(1)).goal.agent_spend == Spend(4, 0.25)
    assert story.after(DONE).goal.agent_spend == Spend(4, 0.25)
    story = story.when(c.TurnReport("t1", Spend(9, 1.0)))
    assert story.then(replace(ENDED, spend=Spend(5, 0.75)), e.GuardsStarted()).goal.agent_spend == Spend(
        9, 1.0
    )


def test_a_hard_limit_is_reached_inside_a_turn():
    goal = working(tokens=10, seconds=60).after(c.TurnProgress(Spend(4))).goal
    assert limit_reached(goal, 59, Spend(9)) is None
    assert limit_reached(goal, 59, Spend(10)) == "tokens"
    assert limit_reached(goal, 60, Spend()) == "time"


def test_a_turn_that_outlives_a_pause_is_still_stopped_by_the_time_limit():
    story = working(seconds=60).after(at(10, PAUSE))
    assert (limit_reached(story.goal, 59, Spend()), limit_reached(story.goal, 60, Spend())) == (None, "time")
    story.when(c.TurnReport("t1", ending="stopped", time=60)).then(e.TurnEnded(1, "cut", "t1"))


@pytest.mark.parametrize(
    ("setup", "ending", "cause"),
    [
        ({"tokens": 10}, "stopped", "tokens"),
        ({"seconds": 5}, "stopped", "time"),
        ({"usd": 0.5}, "out_of_budget", "usd"),
    ],
)
def test_a_turn_that_a_limit_cuts_is_counted_and_judged_on_resume(setup, ending, cause):
    story = working(**setup).when(c.TurnReport("t1", COST, ending, time=5))
    story = story.then(e.TurnEnded(1, "cut", "t1", COST), e.TurnLimited(cause))
    doubled = Limits(50, **{cause: 2 * getattr(story.goal.limits, cause)})
    story.when(RESUME).then(resumed(story, limits=doubled), e.GuardsStarted())


@pytest.mark.parametrize(("setup", "ending"), [({"usd": 5}, "stopped"), ({}, "out_of_budget")])
def test_an_interrupted_turn_is_taken_again(setup, ending):
    story = working(**setup).when(c.TurnReport("t1", COST, ending))
    story = story.then(e.TurnEnded(1, "interrupted", "t1", COST), e.Paused("interrupted"))
    assert story.goal.agent_spend == COST
    story.when(RESUME).then(resumed(story), e.TurnStarted(1, "resume"))


def test_a_bare_resume_repeats_only_the_allowance_that_ran_out():
    story = limited(tokens=100).after(grant(turns=2), *turn("t2"), NOT_YET, *turn("t3"), NOT_YET)
    assert (story.goal.limits, story.goal.allowance) == (Limits(3, 100), Limits(2, 100))
    story.when(RESUME).then(resumed(story, limits=Limits(5, 100)), e.TurnStarted(4, "resume"))


def test_a_bare_resume_repeats_every_allowance_that_ran_out_beyond_what_was_overspent():
    story = working(turns=1, tokens=4, seconds=5).after(c.TurnReport("t1", COST, time=6), PASS, NOT_YET)
    story.when(RESUME).then(resumed(story, limits=Limits(2, 14, 11)), e.TurnStarted(2, "resume"))
    story.when(grant(turns=1)).then_refused(
        "The tokens allowance is still used up. Add --tokens to grant more."
    )


def test_a_resume_from_a_pause_grants_only_what_is_given():
    story = between_turns()
    story.when(RESUME).then(resumed(story), e.TurnStarted(2, "resume"))
    more = resumed(story, limits=Limits(53, 7), allowance=Limits(3, 7))
    story.when(grant(turns=3, tokens=7)).then(more, e.TurnStarted(2, "resume"))


def test_a_pause_does_not_refill_an_allowance():
    story = working(tokens=10).after(c.TurnProgress(COST), c.Halt(1, "interrupted"))
    story.when(RESUME).then(resumed(story), e.TurnLimited("tokens"))
    story.when(PROMPT).then(SPOKE, resumed(story, by_prompt=True), e.TurnLimited("tokens"))


def test_a_limit_can_be_lifted():
    story = limited(tokens=9)
    lifted = resumed(story, limits=Limits(tokens=9), allowance=Limits(tokens=9))
    story.when(grant(lift=("turns",))).then(lifted, e.TurnStarted(2, "resume"))
    story.when(grant(lift=("tokens",))).then_refused(
        "The turns allowance is still used up. Add --turns to grant more."
    )


def test_a_bad_grant_is_refused():
    limited().when(grant(turns=-1)).then_refused("--turns must be more than zero.")
    unenforceable = (
        "This agent does not report its spend, so --tokens could not be enforced. "
        "Limit it with --turns or --time."
    )
    limited(tokens=9).when(replace(RESUME, unmeasured=("tokens",))).then_refused(unenforceable)
    limited().when(replace(grant(tokens=9), unmeasured=("tokens",))).then_refused(unenforceable)


def test_time_counts_only_while_active_and_not_waiting():
    story = given(at(100, set_goal(seconds=60)))
    assert (story.goal.seconds_at(90), story.goal.seconds_at(104), story.goal.work.deadline) == (0, 4, 160)
    story = story.after(at(110, DONE), PASS, judge_says("wait", wait=500))
    assert story.goal.seconds_at(600) == 10
    story = story.after(timer(story))
    assert story.goal.work.deadline == 660
    story = story.after(at(615, PAUSE), at(9000, RESUME))
    assert (story.goal.seconds_at(9001), story.goal.work.deadline) == (16, 9045)
    assert story.goal.used_before_run == Limits(1, None, 15)


@pytest.mark.parametrize("last", [MET, judge_says("impossible"), NOT_YET, CLEAR])
def test_the_clock_stops_with_the_goal(last):
    assert judging(turns=1).after(at(7, last)).goal.seconds_at(DAY) == 7


@pytest.mark.parametrize(("last_alive", "charged"), [(30, 30), (0, 10), (2 * DAY, DAY)])
def test_a_crash_is_charged_up_to_the_last_sign_of_life(last_alive, charged):
    story = working().after(at(10, DONE)).when(c.Crash(1, last_alive, time=DAY))
    assert story.then(e.Paused("crash", last_alive=charged)).goal.seconds_at(3 * DAY) == charged


def test_a_prompt_does_not_rob_the_last_turn_of_its_verdict():
    backgrounded = working(turns=1).after(c.TurnReport("t1", background=("server",)))
    backgrounded.when(PROMPT).then(SPOKE, e.WaitEnded(), e.GuardsStarted())
    paused = judging(turns=1).after(c.Halt(1, "interrupted"))
    paused.when(PROMPT).then(SPOKE, resumed(paused, by_prompt=True), e.GuardsStarted())


def test_a_queued_prompt_does_not_rob_the_last_turn_of_its_retry():
    failure, failed = c.FailureReport(OVERLOADED), e.StepFailed("judge", OVERLOADED)
    story = judging(turns=1, retries=1).after(PROMPT)
    story = story.when(failure).then(failed, e.WaitStarted("retry", 5, "retry 1 of 1"))
    story.after(timer(story)).when(failure).then(failed, e.Paused("judge_failed", "Overloaded."))


def stops(history, step, *, spend=NO_SPEND, fence=1):
    return must_stop(history.goal, fence, step.id, history.goal.updated_at, spend)


def test_a_turn_outlasts_a_pause_or_a_clear_but_not_a_limit_or_a_new_driver():
    history = working(tokens=10)
    step = history.goal.work
    assert not any(stops(each, step) for each in (history, history.after(PAUSE), history.after(CLEAR)))
    assert stops(history, step, spend=Spend(10))
    assert stops(history, step, fence=0)
    assert stops(history.after(DONE), step)


def test_any_other_step_is_given_up_once_the_goal_no_longer_asks_for_it():
    history = judging()
    step = history.goal.work
    assert not stops(history, step, spend=Spend(10))
    assert stops(history.after(PAUSE), step)
    assert stops(history.after(NOT_YET), step)
