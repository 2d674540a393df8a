"""A goal that changes its machine or its agent, and one whose evidence is erased."""

import pytest
from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.goal import Status
from donewhen.domain.values import Baseline, Crew, Lineage, Owner, Parcel, Place, Spend
from donewhen.testing import given
from donewhen.testing.samples import ALICE, COST, OVERLOADED, PASSING, TERMINAL, judge_says, set_goal
from tests.domain.stories import (
    CLEAR,
    DONE,
    ENDED,
    MET,
    RESUME,
    between_turns,
    checking,
    judging,
    limited,
    resumed,
    working,
)

LAPTOP, SERVER = Place("laptop", "/project"), Place("server", "/clone")
ON_THE_SERVER = Owner("carol", "server", "/clone")
CAROL = c.Actor("person", "carol", "server", "carol")
MOVED = "The files are now in /clone."
FORGET = c.Forget(actor=TERMINAL)
CODEX = Crew("codex", judge="anthropic")


def test_a_take_leaves_the_files_behind_until_a_resume_brings_them():
    taken = between_turns().after(c.Take(ON_THE_SERVER, actor=CAROL))
    assert (taken.goal.home, taken.goal.awaits_files) == (LAPTOP, True)
    arrived = taken.when(c.Resume(arrival=MOVED, actor=CAROL))
    arrived = arrived.then(resumed(taken, arrival=MOVED), e.TurnStarted(2, "resume"))
    assert (arrived.goal.home, arrived.goal.awaits_files) == (SERVER, False)


def test_a_second_window_of_the_owners_session_can_take_the_goal_from_the_first():
    story = working()
    owner = story.goal.owner
    story.when(c.Take(owner, actor=ALICE)).then_nothing()
    taken = story.when(c.Take(owner, from_itself=True, actor=ALICE))
    assert taken.then(e.Paused("handed_over"), e.Taken(owner)).goal.work is None


def test_the_agent_is_told_of_a_move_until_it_has_finished_a_turn():
    assert working().goal.arrival == ""
    stalled = judging().after(judge_says("needs_person"))
    assert stalled.after(c.Prompt(actor=ALICE)).goal.arrival == ""
    told = stalled.after(c.Prompt(arrival=MOVED, actor=ALICE))
    assert told.goal.arrival == MOVED
    assert told.after(c.TurnReport("t1", ending="stopped"), RESUME).goal.arrival == MOVED
    assert told.after(DONE).goal.arrival == ""


@pytest.mark.parametrize(("awaits_files", "home"), [(True, LAPTOP), (False, SERVER)])
def test_a_forks_files_are_its_own_unless_it_awaits_them(awaits_files, home):
    parent = between_turns()
    forked = e.Forked("g2", Lineage("g1", parent.goal.version), ON_THE_SERVER, awaits_files)
    child = parent.when(c.Fork("g2", ON_THE_SERVER, awaits_files, actor=CAROL)).then(forked).goal
    assert (child.home, child.first_id) == (home, "g1")


def test_a_goal_knows_its_newest_parcel_and_all_that_was_ever_left_out():
    assert (working().goal.parcel, working().goal.ever_left_out) == (None, frozenset())
    first, second = Parcel("first", left_out=("large_files",)), Parcel("second", left_out=("conversation",))
    story = given(replace(set_goal(), baseline=Baseline("base", parcel=first)))
    assert (story.goal.parcel, story.goal.ever_left_out) == (first, {"large_files"})
    assert story.after(DONE).goal.parcel == first
    story = story.when(replace(DONE, parcel=second)).then(replace(ENDED, parcel=second), e.GuardsStarted())
    assert (story.goal.parcel, story.goal.ever_left_out) == (second, {"large_files", "conversation"})


def test_a_new_agent_inherits_neither_a_conversation_nor_a_mode_and_is_briefed_once():
    paused = working(mode="plan").after(c.Pause(actor=ALICE), replace(DONE, conversation="talk"))
    same = paused.after(RESUME).goal
    assert (same.conversation, same.mode, same.changed_agent) == ("talk", "plan", False)
    changed = paused.after(c.Resume(crew=CODEX, actor=ALICE))
    goal = changed.goal
    assert (goal.conversation, goal.mode, goal.plan_was_active) == (None, None, False)
    assert goal.changed_agent
    briefed = changed.after(c.GuardsReport(PASSING, "t1"), judge_says("not_yet_met"), c.TurnReport("t2"))
    assert not briefed.goal.changed_agent


@pytest.mark.parametrize(
    ("spend", "uncounted", "unpriced"),
    [
        (COST, False, False),
        (Spend(0), False, False),
        (Spend(10), False, True),
        (Spend(usd=0.5), True, False),
        (Spend(), True, True),
    ],
)
def test_a_turn_with_no_figure_marks_that_total_as_partial(spend, uncounted, unpriced):
    goal = working().after(replace(DONE, spend=spend)).goal
    assert (goal.uncounted, goal.unpriced) == (uncounted, unpriced)


def test_a_total_that_is_partial_stays_so():
    priced = working().after(replace(DONE, spend=COST), c.GuardsReport(PASSING, "t1"))
    assert not priced.after(judge_says("not_yet_met", spend=COST)).goal.unpriced
    story = priced.after(judge_says("not_yet_met", spend=Spend(10)))
    for report in (
        c.TurnReport("t2", Spend(usd=0.5)),
        c.GuardsReport(PASSING, "t2"),
        replace(MET, spend=COST),
    ):
        story = story.after(report)
        assert story.goal.unpriced
    assert story.goal.status is Status.ACHIEVED


def test_a_priced_turn_does_not_make_up_for_an_unpriced_one():
    story = working().after(c.TurnProgress(Spend(10)), replace(DONE, spend=Spend(20, 0.5)))
    assert story.goal.unpriced


def test_a_failed_turn_that_cost_nothing_leaves_the_totals_whole():
    goal = working().after(c.TurnReport("base", failure=OVERLOADED)).goal
    assert (goal.uncounted, goal.unpriced) == (False, False)


def test_checks_that_a_harness_ran_are_recorded_as_reported():
    report = c.GuardsReport(PASSING, "t1", reported=True)
    checking().when(report).then(e.GuardsRan(PASSING, "t1", reported=True), e.JudgingStarted())


@pytest.mark.parametrize("story", [working(), between_turns(), limited()])
def test_an_open_goal_cannot_be_forgotten(story):
    story.when(FORGET).then_refused(
        f"Goal g1 is {story.goal.status.label}, so its judge may still need the evidence. "
        "Clear it first: donewhen clear g1"
    )


def test_a_final_goal_is_forgotten_once_and_can_then_not_be_forked():
    forgotten = between_turns().after(CLEAR).when(FORGET).then(e.Forgotten())
    forgotten.when(FORGET).then_nothing()
    forgotten.when(c.Fork("g2", ON_THE_SERVER, actor=CAROL)).then_refused(
        "The evidence of goal g1 was forgotten, and this needs it."
    )
