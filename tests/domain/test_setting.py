"""Setting and editing a goal."""

import pytest
from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.condition import turns_named_in
from donewhen.domain.goal import next_step
from donewhen.domain.steps import RunTurn
from donewhen.domain.values import (
    Crew,
    Limits,
    Owner,
    Policy,
)
from donewhen.testing import given
from donewhen.testing.samples import (
    ALICE,
    OVERLOADED,
    judge_says,
    owner,
    set_goal,
)
from tests.domain.stories import (
    DONE,
    EDIT,
    EDITED,
    ENDED,
    NOT_YET,
    PASS,
    PAUSE,
    RESUME,
    checking,
    judged,
    judging,
    resumed,
    timer,
    working,
)

EMPTY = 'The condition is empty. Say when the job is done, such as "the auth tests pass".'
EMPTY_GUARD = "A --check or --protect is empty. An empty check would always pass."
NO_CHECK = "A goal with no judge needs at least one --check: nothing else could show it is done."
NOT_TEXT = "{} is not UTF-8 text. Save or type it as UTF-8."
TOO_LONG = (
    "The condition has 4,001 characters, and the limit is 4,000. "
    "Move the detail into a file and name that file, or raise the max_condition_chars setting."
)


def test_the_condition_is_the_first_turns_task():
    command = set_goal("é" * 4000, stall_after=8)
    goal_set = e.GoalSet(
        "g1", command.terms, Limits(50), Policy(stall_after=8), command.crew, owner("alice"), command.baseline
    )
    goal = given().when(command).then(goal_set, e.TurnStarted(1, "start")).goal
    assert next_step(goal) == RunTurn(2, None, 1, "start")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (set_goal(" \n"), EMPTY),
        (set_goal("é" * 4001), TOO_LONG),
        (set_goal(" Clear "), '"clear" is a command, not a condition. Say when the job is done.'),
        (set_goal("a\0b"), NOT_TEXT.format("The condition")),
        (set_goal("a\udfffb"), NOT_TEXT.format("The condition")),
        (set_goal(checks=("pytest", " ")), EMPTY_GUARD),
        (set_goal(protect=("",)), EMPTY_GUARD),
        (set_goal(protect=("\ud800",)), NOT_TEXT.format("A --check or --protect")),
        (set_goal(judge=None, checks=()), NO_CHECK),
        (replace(set_goal(), crew=Crew("a", ("\udc80",))), NOT_TEXT.format("The agent or the judge")),
        (replace(set_goal(), crew=Crew("a", judge_model="\0")), NOT_TEXT.format("The agent or the judge")),
        (replace(set_goal(), owner=Owner("s", "m", "\udc80")), NOT_TEXT.format("The folder's name")),
        (replace(set_goal(), owner=owner("\udc80")), NOT_TEXT.format("The session id")),
        (
            replace(set_goal(), owner=owner(" ")),
            "The session id is empty, so the goal would belong to nobody.",
        ),
        (set_goal(turns=0), "--turns must be more than zero."),
        (set_goal(tokens=-1), "--tokens must be more than zero."),
        (set_goal(seconds=float("inf")), "--time must be more than zero."),
        (set_goal(usd=float("nan")), "--budget-usd must be more than zero."),
        (
            replace(set_goal(usd=0.5), unmeasured=("tokens", "usd")),
            "This agent does not report its spend, so --budget-usd could not be enforced. "
            "Limit it with --turns or --time.",
        ),
        (
            replace(set_goal(usd=0.5), unmeasured=("usd",)),
            "This agent or its judge does not report its spend in dollars, so --budget-usd could not be "
            "enforced. Give --budget-usd none, and limit it with --tokens, --turns or --time.",
        ),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_bad_goal_is_refused_and_replaces_nothing(command, message):
    given().when(command).then_refused(message)
    working().when(command).then_refused(message)


@pytest.mark.parametrize(
    ("condition", "turns"),
    [
        ("tests pass, or Stop\n after 12 turns", 12),
        ("stop after one turn", 1),
        ("stop after ten turns.", 10),
        ("stop after 1,000 turns", 1000),
        ("nonstop after 3 turns", None),
        ("stop after 3 turnstiles", None),
    ],
)
def test_a_condition_can_name_its_turn_limit(condition, turns):
    assert turns_named_in(condition) == turns


def test_an_edit_is_a_new_revision_and_the_counters_stay():
    goal = judging().after(NOT_YET).when(EDIT).then(EDITED).goal
    assert (goal.terms.condition, goal.terms.checks) == ("lint is clean", ("pytest",))
    assert (goal.revision, goal.turns_used, goal.guidance) == (2, 1, "")


def test_an_edit_is_checked_as_a_new_condition_is():
    working().when(c.Edit("", actor=ALICE)).then_refused(EMPTY)
    working().when(c.Edit("é" * 4001, actor=ALICE)).then_refused(TOO_LONG)
    working().when(c.Edit("the tests pass", actor=ALICE)).then_nothing()


def test_a_turn_that_ends_after_an_edit_counts():
    working().after(EDIT).when(DONE).then(ENDED, e.GuardsStarted())


@pytest.mark.parametrize("story", [checking(), judging()], ids=["checking", "judging"])
def test_an_edit_has_the_turn_checked_afresh(story):
    story.when(EDIT).then(EDITED, e.GuardsStarted())


def test_an_edit_ends_a_wait_that_was_advice_about_the_old_condition():
    waiting = judging().after(judge_says("wait"))
    waiting.when(EDIT).then(EDITED, e.WaitEnded(), e.TurnStarted(2, "continue"))
    paused = waiting.after(c.Crash(1)).when(replace(EDIT, time=5)).then(EDITED, e.WaitEnded())
    assert paused.goal.seconds_at(50) == 0


def test_an_edit_leaves_other_waits_alone():
    working().after(c.TurnReport("t1", background=("server",))).when(EDIT).then(EDITED)


def test_a_retried_judge_never_relies_on_the_guards_of_an_older_revision():
    story = judging().after(c.FailureReport(OVERLOADED), EDIT)
    story.when(timer(story)).then(e.WaitEnded(), e.GuardsStarted())


def test_a_resume_may_change_the_crew_and_the_policy():
    story = working().after(c.TurnReport("t1", conversation="c1"), PAUSE)
    for crew, conversation in [(Crew("claude", judge="vertex"), "c1"), (Crew("codex"), None)]:
        resume = c.Resume(policy=Policy(retries=0), crew=crew, actor=ALICE)
        goal = (
            story.when(resume).then(resumed(story, policy=resume.policy, crew=crew), e.GuardsStarted()).goal
        )
        assert (goal.crew, goal.policy, goal.conversation) == (crew, resume.policy, conversation)


def test_a_resume_may_not_drop_the_only_means_of_proof():
    working(checks=()).after(PAUSE).when(c.Resume(crew=Crew("claude"), actor=ALICE)).then_refused(NO_CHECK)


@pytest.mark.parametrize(
    "word",
    ["status", "set", "edit", "pause", "resume", "take", "clear", "stop", "off", "reset", "none", "cancel"],
)
def test_a_commands_name_is_never_a_condition(word):
    given().when(set_goal(word)).then_refused(
        f'"{word}" is a command, not a condition. Say when the job is done.'
    )


def test_a_turn_limit_may_be_a_word():
    words = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
    assert [turns_named_in(f"stop after {word} turns") for word in words] == list(range(1, 11))


def test_the_default_policy():
    assert Policy() == Policy(600, 3, 3, 5, 30, "pause", False, False, False)


def test_a_new_goal_has_nothing_behind_it():
    goal = working().goal
    assert (goal.guidance, goal.plan_was_active, goal.turn_changed_files) == ("", False, False)
    stop = judge_says("told_to_stop")
    story = working().after(PAUSE, RESUME, DONE, PASS)
    story.when(stop).then(judged(stop), e.Paused("user", "I find: told_to_stop"))
