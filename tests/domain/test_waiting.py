"""Waits, check-ins, deadlines, errors and retries."""

import pytest
from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.goal import next_step
from donewhen.domain.limits import limit_reached
from donewhen.domain.steps import AskJudge, RunGuards, RunTurn, Wait
from donewhen.domain.values import (
    Failure,
    Spend,
)
from donewhen.testing.samples import (
    ALICE,
    COST,
    NO_CREDIT,
    OVERLOADED,
    RATE_LIMITED,
    judge_says,
)
from tests.domain.stories import (
    CLEAR,
    DAY,
    DONE,
    ENDED,
    HOUR,
    NOT_YET,
    PASS,
    PAUSE,
    PROMPT,
    RESUME,
    SPOKE,
    checking,
    judged,
    judging,
    resumed,
    timer,
    turn,
    working,
)

BACKGROUND = c.TurnReport("t1", background=("server", "build"))
ERROR, THROTTLED = c.TurnReport("t1", failure=OVERLOADED), c.TurnReport("t1", failure=RATE_LIMITED)
NOT_COUNTED = e.TurnEnded(1, "failed", "t1")


def woken(story):
    return story.after(timer(story))


def gap(story):
    return story.goal.wait.deadline - story.goal.updated_at


def test_a_wait_verdict_is_one_wait_and_then_one_turn():
    report = judge_says("wait", wait=HOUR)
    story = judging().when(report).then(judged(report), e.WaitStarted("verdict", HOUR, "I find: wait"))
    assert (story.goal.activity, next_step(story.goal)) == (
        "waiting",
        Wait(8, HOUR, "verdict", "I find: wait"),
    )
    for early in [c.Wake(time=HOUR - 1), *(c.Wake(why, time=HOUR) for why in ("work_ended", "answered"))]:
        story.when(early).then_nothing()
    story = story.when(c.Wake(time=HOUR)).then(e.WaitEnded(), e.TurnStarted(2, "waited"))
    story.when(c.Wake(step_id=8)).then_nothing()


def test_a_prompt_ends_a_wait():
    story = judging().after(judge_says("wait", wait=DAY))
    story = story.when(replace(PROMPT, time=DAY - 1)).then(SPOKE, e.WaitEnded(), e.TurnStarted(2, "prompt"))
    assert gap(story.after(ERROR)) == 5


@pytest.mark.parametrize("end", [c.Crash(1), c.Halt(1, "interrupted"), c.Halt(1, "session_closed")])
def test_a_waits_deadline_survives_a_restart(end):
    story = judging().after(judge_says("wait", wait=HOUR), end)
    story.when(timer(story)).then_nothing()
    story.when(replace(RESUME, time=60)).then(resumed(story), e.WaitStarted("verdict", HOUR, "I find: wait"))
    story.when(replace(RESUME, time=HOUR)).then(resumed(story), e.TurnStarted(2, "resume"))


def test_a_wait_does_not_survive_the_branch_that_it_came_from():
    story = judging().after(judge_says("wait"), c.Crash(1), c.Rewind(0, actor=ALICE))
    story.when(RESUME).then(resumed(story), e.TurnStarted(2, "resume"))


def test_turns_that_only_find_nothing_to_do_yet_neither_stall_nor_break_the_wait():
    wait, story = judge_says("wait", wait=5 * HOUR), judging()
    for _ in range(4):
        story = woken(story.after(wait)).after(*turn("t1"))
    assert story.goal.idle_turns == 1
    story = story.when(wait).then(judged(wait), e.WaitStarted("verdict", DAY, "I find: wait"))
    story = story.when(timer(story)).then(
        e.Paused("needs_person", "Still waiting after 24 hours: I find: wait")
    )
    assert gap(story.after(RESUME, ERROR)) == 5


def test_real_work_breaks_a_wait():
    wait = judge_says("wait", wait=20 * HOUR)
    assert gap(woken(judging().after(wait)).after(*turn("t2"), wait)) == 20 * HOUR
    assert gap(woken(judging().after(wait)).after(*turn("t1"), NOT_YET, *turn("t1"), wait)) == 20 * HOUR


def test_judging_follows_when_background_work_ends():
    story = working().when(BACKGROUND).then(ENDED, e.WaitStarted("background", 1800, "server; build"))
    story.when(c.Wake("agent_woke")).then(e.WaitEnded(), e.TurnStarted(2, "notice"))
    story.when(c.Wake("answered")).then_nothing()
    story = story.when(c.Wake("work_ended")).then(e.WaitEnded(), e.GuardsStarted())
    story.when(c.Wake("work_ended", step_id=4)).then_nothing()


def test_background_work_does_not_hide_a_stall():
    assert working().after(replace(BACKGROUND, tree="base")).goal.idle_turns == 1


def test_three_check_ins_each_use_a_turn_and_are_judged_though_the_work_goes_on():
    story = working(stall_after=99).after(BACKGROUND)
    for number, minutes in [(2, 30), (4, 60), (6, 120)]:
        assert gap(story) == minutes * 60
        story = story.when(timer(story)).then(e.WaitEnded(), e.TurnStarted(number, "check_in"))
        story = story.when(BACKGROUND).then(replace(ENDED, turn=number), e.GuardsStarted())
        story = story.after(PASS, NOT_YET, BACKGROUND)
    assert gap(story) == DAY
    story.when(timer(story)).then(e.Paused("needs_person", "Still waiting after 24 hours: server; build"))
    assert (
        gap(story.after(PROMPT, BACKGROUND))
        == gap(story.after(PAUSE, RESUME, PASS, NOT_YET, BACKGROUND))
        == 1800
    )


def test_a_retried_check_in_is_still_one_check_in():
    story = woken(working().after(BACKGROUND)).after(ERROR)
    story = story.when(timer(story)).then(e.WaitEnded(), e.TurnStarted(2, "check_in", retry=True))
    assert next_step(story.goal) == RunTurn(story.goal.version, None, 2, "check_in", retry=True)
    assert gap(story.after(*turn("t2"), NOT_YET, BACKGROUND)) == HOUR


def test_the_first_gap_is_a_setting_and_at_zero_there_is_neither_a_check_in_nor_a_retry():
    assert gap(working(checkin_minutes=1 / 64).after(BACKGROUND)) == 60 / 64
    assert gap(working(checkin_minutes=0).after(BACKGROUND)) == DAY
    failed = e.StepFailed("turn", OVERLOADED)
    working(checkin_minutes=0).when(ERROR).then(NOT_COUNTED, failed, e.Paused("turn_failed", "Overloaded."))


def test_with_no_turn_left_for_a_check_in_the_last_turn_is_judged():
    story = working(turns=1).after(BACKGROUND)
    story.when(timer(story)).then(e.WaitEnded(), e.GuardsStarted())
    story.when(c.Wake("agent_woke")).then(e.WaitEnded(), e.GuardsStarted())


def test_a_permission_prompt_is_a_wait_inside_the_turn():
    story = working(seconds=60).when(c.PermissionAsked("rm", time=10))
    story = story.then(e.WaitStarted("permission", DAY + 10, "rm"))
    assert limit_reached(story.goal, HOUR, Spend()) is None
    story.when(c.PermissionAsked("rm")).then_nothing()
    story.when(c.Wake(step_id=2, time=2 * DAY)).then_nothing()
    story.when(DONE).then(e.WaitEnded(), ENDED, e.GuardsStarted())
    spoken = story.when(replace(PROMPT, time=HOUR)).then(SPOKE)
    spoken.when(timer(spoken)).then(e.Paused("needs_person", "Still waiting after 24 hours: rm"))
    story = story.when(c.Wake("answered", time=HOUR)).then(e.WaitEnded())
    assert next_step(story.goal) == RunTurn(2, HOUR + 50, 1, "start")
    assert gap(story.after(c.PermissionAsked("mv"))) == DAY


def test_a_turn_that_passes_its_deadline_unreported_is_out_of_time():
    working(seconds=60).when(c.Wake(time=59)).then_nothing()
    working(seconds=60).when(c.Wake("work_ended", time=60)).then_nothing()
    working(seconds=60).when(c.Wake(time=60)).then(e.TurnLimited("time"))


def test_lost_guards_and_judgings_are_issued_again():
    guards = working(checks=("a", "b"), check_timeout=10).after(replace(DONE, time=1))
    judge = checking().after(replace(PASS, time=1))
    assert (next_step(guards.goal), next_step(judge.goal)) == (RunGuards(4, 321), AskJudge(6, 901))
    for story, kind, again in [(guards, "guards", e.GuardsStarted()), (judge, "judge", e.JudgingStarted())]:
        lost, due = Failure("transient", f"The {kind} step never reported back."), timer(story)
        story = story.when(due).then(
            e.StepFailed(kind, lost, lost=True), e.WaitStarted("retry", due.time + 5, "retry 1 of 3")
        )
        story.when(timer(story)).then(e.WaitEnded(), again)


def test_a_failed_turn_is_retried_three_times_with_back_off_and_uses_no_turn():
    story, failed = working(turns=1), e.StepFailed("turn", OVERLOADED)
    for attempt, until in [(1, 5), (2, 15), (3, 35)]:
        story = story.when(ERROR).then(
            NOT_COUNTED, failed, e.WaitStarted("retry", until, f"retry {attempt} of 3")
        )
        story = story.when(timer(story)).then(e.WaitEnded(), e.TurnStarted(1, "start", retry=True))
    story = story.when(ERROR).then(NOT_COUNTED, failed, e.Paused("turn_failed", "Overloaded."))
    assert gap(story.after(RESUME, ERROR)) == 5


def test_only_the_judging_is_retried():
    story, failure = judging(), c.FailureReport(OVERLOADED, COST)
    failed = e.StepFailed("judge", OVERLOADED, COST)
    for attempt, until in [(1, 5), (2, 15), (3, 35)]:
        story = story.when(failure).then(failed, e.WaitStarted("retry", until, f"retry {attempt} of 3"))
        story = story.when(timer(story)).then(e.WaitEnded(), e.JudgingStarted())
    story = story.when(failure).then(failed, e.Paused("judge_failed", "Overloaded."))
    assert story.goal.judge_spend == Spend(40, 1.0)
    assert gap(story.after(RESUME, PASS, failure)) == 5


def test_a_goal_with_no_guards_retries_only_its_judge_too():
    story = working(checks=()).after(DONE, c.FailureReport(OVERLOADED))
    story.when(timer(story)).then(e.WaitEnded(), e.JudgingStarted())


def test_each_step_that_succeeds_and_each_prompt_restores_the_retries():
    failure = c.FailureReport(OVERLOADED)
    assert gap(woken(working().after(ERROR)).after(DONE, PASS, failure)) == 5
    assert gap(woken(judging().after(failure)).after(NOT_YET, ERROR)) == 5
    assert gap(working().after(ERROR, PROMPT, ERROR)) == 5


def test_back_off_stops_growing_at_fifteen_minutes():
    story = working(retries=2000, retry_seconds=0.001).after(ERROR)
    story = story._replace(latest=story.latest._replace(after=replace(story.goal, failures=1500)))
    assert gap(woken(story).after(ERROR)) == pytest.approx(900)


@pytest.mark.parametrize(
    ("resets_at", "reason"),
    [(None, "Slow down."), (DAY + 90, "Slow down. It resets at 1970-01-02 00:01 UTC."), (1e18, "Slow down.")],
)
def test_a_rate_limit_pauses_with_the_reset_time_if_it_is_known(resets_at, reason):
    failure = replace(RATE_LIMITED, resets_at=resets_at)
    story = working().when(c.TurnReport("t1", failure=failure))
    story.then(NOT_COUNTED, e.StepFailed("turn", failure), e.Paused("rate_limited", reason))


def test_a_rate_limited_judge_costs_no_extra_turn():
    story = judging().after(c.FailureReport(RATE_LIMITED))
    story.when(RESUME).then(resumed(story), e.GuardsStarted())
    story = judging(wait_on_limit=True).after(c.FailureReport(RATE_LIMITED))
    story.when(timer(story)).then(e.WaitEnded(), e.GuardsStarted())


@pytest.mark.parametrize(("resets_at", "until"), [(HOUR, HOUR), (100, 105), (None, 105), (1e18, DAY + 100)])
def test_wait_on_limit_waits_for_the_reset(resets_at, until):
    failure = replace(RATE_LIMITED, resets_at=resets_at)
    story = working(wait_on_limit=True).when(c.TurnReport("t1", failure=failure, time=100))
    story.then(NOT_COUNTED, e.StepFailed("turn", failure), e.WaitStarted("rate_limit", until, "Slow down."))


def test_repeated_rate_limits_back_off_use_no_retry_and_pause_after_a_day():
    story, gaps = working(wait_on_limit=True, retry_seconds=0.5).after(replace(THROTTLED, time=7)), []
    assert woken(story).after(ERROR).goal.wait.note == "retry 1 of 3"
    while story.goal.wait.deadline < DAY + 7:
        gaps.append(gap(story))
        story = (
            story.when(timer(story))
            .then(e.WaitEnded(), e.TurnStarted(1, "start", retry=True))
            .after(THROTTLED)
        )
    assert (gaps[:4], max(gaps)) == ([0.5, 0.5, 1, 2], 900)
    story.when(timer(story)).then(e.Paused("needs_person", "Still waiting after 24 hours: Slow down."))


def test_an_error_that_the_person_must_fix_pauses_or_clears():
    fatal, failed = c.TurnReport("t1", failure=NO_CREDIT), e.StepFailed("turn", NO_CREDIT)
    working().when(fatal).then(NOT_COUNTED, failed, e.Paused("needs_fix", "No credit."))
    story = working(on_fatal_error="clear").when(fatal)
    assert story.then(NOT_COUNTED, failed, e.Cleared("fatal_error", "No credit.")).goal.reason == "No credit."


def test_the_judges_errors_never_clear_the_goal():
    story = judging(on_fatal_error="clear").after(PROMPT).when(c.FailureReport(NO_CREDIT))
    story.then(e.StepFailed("judge", NO_CREDIT), e.Paused("needs_fix", "No credit."))


def test_a_judge_that_answers_after_its_deadline_is_still_paid_for():
    late = judge_says("met", "E2", spend=COST, step_id=6)
    woken(judging()).when(late).then(e.StaleReport(6, "judge", COST))
    judging().after(c.FailureReport(OVERLOADED)).when(late).then_nothing()


def test_guards_that_could_not_run_are_retried_though_they_passed_before_a_pause():
    story = judging().after(PAUSE, RESUME, c.FailureReport(OVERLOADED))
    story.when(timer(story)).then(e.WaitEnded(), e.GuardsStarted())


def test_a_prompt_during_a_retried_turn_breaks_the_wait():
    story = woken(working().after(ERROR)).after(replace(PROMPT, time=2 * DAY))
    assert gap(story.after(ERROR)) == 10


def test_no_other_wait_outlives_its_driver_and_none_outlives_the_goal():
    story = working().after(BACKGROUND, c.Crash(1))
    story.when(RESUME).then(resumed(story), e.GuardsStarted())
    assert working().after(BACKGROUND, CLEAR).goal.wait is None


def test_the_reason_for_a_pause_is_shown():
    assert working().after(THROTTLED).goal.reason == "Slow down."
