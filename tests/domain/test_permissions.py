"""The host's permission mode, and turns that were refused permissions."""

import pytest
from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.testing.samples import (
    ALICE,
    BOB,
    owner,
)
from tests.domain.stories import (
    CLEAR,
    DONE,
    ENDED,
    MET,
    NOT_YET,
    PASS,
    PAUSE,
    RESUME,
    judged,
    judging,
    resumed,
    turn,
    working,
)

RAISED, FIRST = e.ModeSwitched("auto", "raised"), e.TurnStarted(1, "resume")


def seen(mode):
    return e.ModeSwitched(mode, "seen")


def restored(mode):
    return e.ModeSwitched(mode, "restored")


def see(mode):
    return c.SeeMode(mode, actor=ALICE)


def raised_from(mode, **setup):
    return working(mode=mode, auto_permissions=True, **setup)


@pytest.mark.parametrize(
    ("mode", "asked", "switches"),
    [
        ("plan", False, [seen("plan")]),
        ("default", True, [seen("default"), RAISED]),
        ("auto", True, [seen("auto")]),
        (None, True, []),
    ],
)
def test_the_mode_is_raised_only_when_asked(mode, asked, switches):
    events = working(mode=mode, auto_permissions=asked).events
    assert [replace(event, actor="") for event in events[1:-1]] == switches


def test_the_mode_that_a_turn_ended_in_is_recorded_if_it_is_news():
    working(mode="plan").when(c.TurnReport("t1", mode="plan")).then(ENDED, e.GuardsStarted())
    working(mode="plan").when(c.TurnReport("t1", mode="default")).then(
        ENDED, seen("default"), e.GuardsStarted()
    )


@pytest.mark.parametrize(
    ("command", "events"),
    [
        (PAUSE, [e.Paused("user")]),
        (CLEAR, [e.Cleared("user")]),
        (c.Crash(1), [e.Paused("crash", last_alive=0)]),
        (MET, [judged(MET), e.Achieved("observed", "I find: met")]),
        (NOT_YET, [judged(NOT_YET), e.TurnLimited("turns")]),
    ],
)
def test_leaving_active_restores_the_earlier_mode(command, events):
    raised_from("default", turns=1).after(DONE, PASS).when(command).then(*events, restored("default"))


def test_a_mode_that_was_never_raised_is_never_restored():
    raised_from("auto").when(PAUSE).then(e.Paused("user"))
    raised_from("default").after(PAUSE, see("auto")).when(CLEAR).then(e.Cleared("user"))


def test_auto_mode_is_held_while_active_and_raised_again_on_resume():
    story = raised_from("default").after(see("acceptEdits"), DONE, PASS)
    story = story.when(NOT_YET).then(judged(NOT_YET), RAISED, e.TurnStarted(2, "continue"))
    story = story.when(PAUSE).then(e.Paused("user"), restored("default"))
    story.when(RESUME).then(resumed(story), RAISED, e.TurnStarted(2, "resume"))


def test_a_mode_that_the_person_chose_meanwhile_is_kept_and_is_the_one_restored_next_time():
    story = raised_from("plan").after(see("acceptEdits"))
    story = story.when(c.Crash(1)).then(e.Paused("crash", last_alive=0))
    story = story.when(RESUME).then(resumed(story), RAISED, FIRST)
    story.when(PAUSE).then(e.Paused("user"), restored("acceptEdits"))


def test_a_fork_does_not_inherit_a_raised_mode():
    child = raised_from("default").after(c.Fork("g2", owner("bob"), actor=BOB))
    assert child.goal.mode == "default"
    child = child.when(c.Resume(actor=BOB)).then(resumed(child), RAISED, FIRST)
    child.when(c.Pause(actor=BOB)).then(e.Paused("user"), restored("default"))


@pytest.mark.parametrize("end", [c.Crash(1), c.Halt(1, "session_closed")])
def test_plan_mode_is_restored_after_a_restart(end):
    story, resume = working(mode="plan").after(end), replace(RESUME, mode="default")
    assert story.goal.plan_was_active
    story.when(resume).then(resumed(story), seen("default"), restored("plan"), FIRST)
    story.when(RESUME).then(resumed(story), FIRST)
    story = working(mode="acceptEdits").after(end)
    story.when(resume).then(resumed(story), seen("default"), FIRST)


def test_plan_mode_is_remembered_while_auto_mode_is_held():
    assert raised_from("plan").goal.plan_was_active
    assert raised_from("plan").after(see("default"), see("auto")).goal.plan_was_active


def test_leaving_plan_mode_during_a_pause_is_the_persons_choice():
    story = working(mode="plan").after(PAUSE)
    story.when(replace(RESUME, mode="default")).then(resumed(story), seen("default"), FIRST)


@pytest.mark.parametrize(
    "story",
    [
        working().after(*turn("base", refused=("Write", "rm"), new_results=("read",))),
        judging().after(NOT_YET, *turn("t1", refused=("Write", "rm"))),
    ],
    ids=["nothing written yet", "idle"],
)
def test_a_turn_that_was_only_refused_pauses_and_says_which(story):
    paused = e.Paused("needs_person", "The agent was refused permission for: Write; rm")
    story.when(NOT_YET).then(judged(NOT_YET), paused)
    assert story.after(PAUSE, RESUME, replace(PASS, tree=story.goal.tree), NOT_YET).goal.activity == "working"


def test_a_refusal_amid_real_work_does_not_pause():
    story = working().after(*turn("t1", refused=("rm",)))
    story.when(NOT_YET).then(judged(NOT_YET), e.TurnStarted(2, "continue"))


@pytest.mark.parametrize(
    ("parent", "mode"), [(working(mode="plan"), "plan"), (raised_from("default").after(see("plan")), "plan")]
)
def test_a_fork_keeps_a_mode_that_the_person_chose(parent, mode):
    assert parent.after(c.Fork("g2", owner("bob"), actor=BOB)).goal.mode == mode
