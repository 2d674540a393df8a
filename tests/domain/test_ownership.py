"""Who may do what; takes, crashes, stale input and forks."""

import pytest
from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.goal import next_step
from donewhen.domain.steps import Stop
from donewhen.domain.values import (
    Limits,
    Lineage,
    Spend,
)
from donewhen.testing import given
from donewhen.testing.samples import (
    AGENT,
    ALICE,
    BOB,
    COST,
    FAILING,
    OVERLOADED,
    TERMINAL,
    judge_says,
    owner,
    set_goal,
)
from tests.domain.stories import (
    CLEAR,
    DAY,
    DONE,
    EDIT,
    EDITED,
    MET,
    NOT_YET,
    PASS,
    PAUSE,
    PROMPT,
    RESUME,
    checking,
    judging,
    limited,
    resumed,
    turn,
    working,
)

NOT_YOURS = "Goal g1 belongs to session alice on laptop. Take it first: donewhen take g1"
NOBODY = "The session id is empty, so the goal would belong to nobody."
TAKE, FORK = c.Take(owner("bob"), actor=BOB), c.Fork("g2", owner("bob"), actor=BOB)
CHANGES = [set_goal(id="g2"), EDIT, RESUME, PROMPT, c.Rewind(0), c.SeeMode("auto")]


def named(command):
    return type(command).__name__


@pytest.mark.parametrize("command", [*CHANGES, PAUSE, CLEAR], ids=named)
@pytest.mark.parametrize("actor", [BOB, replace(ALICE, machine="desktop")], ids=["session", "machine"])
def test_another_session_must_take_a_goal_to_change_it(command, actor):
    working().when(replace(command, actor=actor)).then_refused(NOT_YOURS)


@pytest.mark.parametrize("command", CHANGES, ids=named)
def test_a_terminal_must_take_a_hosts_goal_to_change_it(command):
    working().when(replace(command, actor=TERMINAL)).then_refused(NOT_YOURS)


def test_any_terminal_can_pause_or_clear():
    far = replace(TERMINAL, machine="desktop")
    working().when(c.Pause(actor=far)).then(e.Paused("user"))
    working().when(c.Clear(actor=far)).then(e.Cleared("user"))


def test_a_terminal_speaks_for_its_own_machines_headless_goals():
    story = given(replace(set_goal(), owner=replace(owner("alice"), host=None)))
    story.when(replace(EDIT, actor=TERMINAL)).then(EDITED)
    story.when(replace(EDIT, actor=replace(TERMINAL, machine="desktop"))).then_refused(NOT_YOURS)


def test_a_final_goal_says_so_to_anyone():
    message = "Goal g1 is Cleared, which is final. To carry on from it: donewhen fork g1"
    working().after(CLEAR).when(c.Resume(actor=BOB)).then_refused(message)


@pytest.mark.parametrize("command", [*CHANGES, CLEAR, TAKE, FORK, MET, PASS, c.Crash(1)], ids=named)
def test_an_agent_may_only_pause(command):
    message = "An agent may read its goal's status and pause it. Anything else is for the person."
    judging().when(replace(command, actor=AGENT)).then_refused(message)


def test_an_agent_may_pause():
    working().when(c.Pause(actor=AGENT)).then(e.Paused("user"))


def test_a_new_conversation_clears_the_goal():
    story = working().when(c.Clear("new_session", actor=ALICE)).then(e.Cleared("new_session"))
    assert story.goal.cause == "new_session"


def test_a_take_stops_the_old_driver_and_keeps_what_it_spent():
    story = working().after(c.TurnProgress(Spend(4)), TAKE)
    story.when(TAKE).then_nothing()
    story = story.when(c.Resume(actor=BOB)).then(resumed(story), e.TurnStarted(1, "resume"))
    assert (story.goal.owner, next_step(story.goal, 1), next_step(story.goal, 3)) == (
        owner("bob"),
        Stop(),
        story.goal.work,
    )
    late = c.TurnReport("t1", Spend(10), fence=1, step_id=2)
    story.when(c.TurnProgress(Spend(7), fence=1, step_id=2)).then_nothing()
    story = story.when(late).then(e.StaleReport(2, "turn", Spend(6)))
    assert (story.goal.agent_spend, story.goal.turns_used) == (Spend(10), 0)
    story.when(late).then_nothing()


def test_a_goal_cannot_be_given_to_nobody():
    working().when(replace(TAKE, owner=owner(""))).then_refused(NOBODY)
    working().when(replace(FORK, owner=owner(""))).then_refused(NOBODY)


def test_nothing_under_an_older_fencing_number_advances_the_goal():
    story = working().after(PAUSE, RESUME)
    for command in [replace(DONE, fence=1), c.Halt(1, "interrupted"), c.Crash(1)]:
        story.when(command).then_nothing()


def test_a_report_must_be_of_the_step_in_hand():
    checking().when(replace(DONE, step_id=2)).then_nothing()
    checking().when(replace(PASS, step_id=99)).then_nothing()
    checking().when(MET).then_nothing()


@pytest.mark.parametrize(
    "command", [PAUSE, CLEAR, EDIT, set_goal(id="g2"), TAKE, c.Crash(1), c.Rewind(0, actor=ALICE)], ids=named
)
def test_a_verdict_that_comes_too_late_counts_only_for_its_spend(command):
    story = judging().after(command)
    story.when(c.Wake(fence=1, step_id=6, time=DAY)).then_nothing()
    for report in [judge_says("met", "E2", spend=COST), c.FailureReport(OVERLOADED, COST)]:
        late = replace(report, fence=1, step_id=6)
        charged = story.when(late).then(e.StaleReport(6, "judge", COST))
        assert (charged.goal.judge_spend, charged.goal.agent_spend) == (COST, Spend())
        charged.when(late).then_nothing()


def test_guards_that_come_too_late_are_stale():
    story = checking(judge=None).after(EDIT, PAUSE)
    story.when(c.Wake(step_id=4, time=DAY)).then_nothing()
    story = story.when(replace(PASS, step_id=4)).then(e.StaleReport(4, "guards"))
    story.when(c.FailureReport(OVERLOADED, step_id=6)).then(e.StaleReport(6, "guards"))


def test_abandoned_steps_do_not_pile_up():
    story = working().after(*[PAUSE, RESUME] * 40)
    assert [step.id for step in story.goal.abandoned] == list(range(74, 120, 3))


def test_a_crash_is_recorded_once_and_its_turn_is_taken_again():
    story = working().after(c.Crash(1)).when(c.Crash(1)).then_nothing()
    story = story.when(RESUME).then(resumed(story), e.TurnStarted(1, "resume"))
    story.when(replace(DONE, step_id=2, fence=1)).then(e.StaleReport(2, "turn"))


def test_a_turn_that_ended_while_its_driver_was_cut_off_is_recorded_and_then_judged():
    story = working().after(c.Crash(1)).when(replace(DONE, step_id=2)).then(e.TurnEnded(1, "finished", "t1"))
    assert story.goal.cause == "crash"
    story.when(RESUME).then(resumed(story), e.GuardsStarted())


def test_a_rewind_drops_the_turn_and_what_was_found_about_it():
    rewind = c.Rewind(0, actor=ALICE)
    goal = working().after(*turn("base", FAILING), NOT_YET, rewind).goal
    assert (goal.veto, goal.guidance, goal.work) == ("", "", None)
    story = judging().after(rewind)
    story.when(RESUME).then(resumed(story), e.TurnStarted(2, "resume"))


def test_a_fork_has_its_parents_counters_and_none_of_its_work():
    parent = working().after(c.TurnReport("t1", COST, conversation="c1", time=5), EDIT, PASS)
    child = parent.when(replace(FORK, time=DAY)).then(e.Forked("g2", Lineage("g1", 8), owner("bob")))
    goal = child.goal
    assert (goal.id, goal.parent, goal.owner, goal.created_at) == ("g2", Lineage("g1", 8), owner("bob"), DAY)
    assert (goal.used_at(2 * DAY), goal.revision, goal.conversation) == (Limits(1, 10, 5, 0.25), 2, None)
    child.when(replace(MET, fence=1, step_id=8)).then_nothing()
    child.when(c.Resume(actor=BOB)).then(resumed(child), e.GuardsStarted())


def test_a_fork_refills_nothing():
    child = limited().after(FORK)
    child.when(c.Resume(actor=BOB)).then(resumed(child), e.TurnLimited("turns"))


def test_late_spend_does_not_move_a_final_goals_last_open_version():
    story = working().after(CLEAR, DONE)
    assert story.when(FORK).events()[0].parent == Lineage("g1", 2)


def test_a_crash_is_the_systems_finding():
    crashed = working().after(c.Crash(1, actor=c.SYSTEM, time=5)).events[-1]
    assert crashed == e.Paused("crash", last_alive=0, time=5, actor="system")
