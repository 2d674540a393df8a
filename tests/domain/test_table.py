"""Every command in every state, with its exact events."""

import re

import pytest
from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.goal import Status, next_step
from donewhen.domain.steps import Stop
from donewhen.domain.table import TABLE
from donewhen.domain.values import (
    Limits,
    Lineage,
    Spend,
)
from donewhen.testing import given
from donewhen.testing.samples import (
    ALICE,
    BOB,
    COST,
    OVERLOADED,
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
    ENDED,
    MET,
    PASS,
    PAUSE,
    PROMPT,
    RESUME,
    SPOKE,
    between_turns,
    judging,
    limited,
    resumed,
    working,
)

STATES = {
    "active": working(),
    "paused": judging().after(judge_says("needs_person")),
    "turn_limited": limited(),
    "achieved": judging().after(MET),
    "failed": judging().after(judge_says("impossible")),
    "cleared": between_turns().after(CLEAR),
}
PAUSED, LIMITED = STATES["paused"], STATES["turn_limited"]
REFUSED, NEEDED, NOTHING = "refused", "still needed", []
REPLACED, CLEARED, TAKEN = [e.Cleared("replaced")], [e.Cleared("user")], [e.Taken(owner("bob"))]
MOVED, SEEN = [e.HistoryMoved(2)], [e.ModeSwitched("plan", "seen")]

# A command, then what it leads to when Active, Paused, TurnLimited and final.
ROWS = [
    (set_goal(id="g2"), REPLACED, REPLACED, REPLACED, NOTHING),
    (EDIT, [EDITED], [EDITED], [EDITED], REFUSED),
    (PAUSE, [e.Paused("user")], [e.Paused("user")], NOTHING, REFUSED),
    (
        RESUME,
        NOTHING,
        [resumed(PAUSED), e.TurnStarted(2, "resume")],
        [resumed(LIMITED, limits=Limits(2)), e.TurnStarted(2, "resume")],
        REFUSED,
    ),
    (CLEAR, CLEARED, CLEARED, CLEARED, NOTHING),
    (c.Take(owner("bob"), actor=BOB), [e.Paused("handed_over"), *TAKEN], TAKEN, TAKEN, REFUSED),
    (c.Forget(actor=ALICE), NEEDED, NEEDED, NEEDED, [e.Forgotten()]),
    (PROMPT, [SPOKE], [SPOKE, resumed(PAUSED, by_prompt=True), e.TurnStarted(2, "prompt")], [SPOKE], NOTHING),
    (c.Rewind(2, actor=ALICE), [*MOVED, e.Paused("history_moved")], MOVED, MOVED, NOTHING),
    (c.SeeMode("plan", actor=ALICE), SEEN, SEEN, SEEN, NOTHING),
    (c.Halt(1, "session_closed"), [e.Paused("session_closed")], NOTHING, NOTHING, NOTHING),
    (c.Crash(1), [e.Paused("crash", last_alive=0)], NOTHING, NOTHING, NOTHING),
    (c.TurnProgress(COST), [e.Spent(COST)], NOTHING, NOTHING, NOTHING),
    (DONE, [ENDED, e.GuardsStarted()], NOTHING, NOTHING, NOTHING),
    (c.PermissionAsked("Bash"), [e.WaitStarted("permission", DAY, "Bash")], NOTHING, NOTHING, NOTHING),
    # No such step is in hand in any of these histories. The other files follow them where one is.
    *((report, *[NOTHING] * 4) for report in (PASS, MET, c.FailureReport(OVERLOADED), c.Wake())),
]


def test_every_command_has_its_row():
    assert {type(row[0]) for row in ROWS} | {c.Fork} == set(TABLE)
    assert set(STATES) == set(Status)


@pytest.mark.parametrize("state", STATES)
@pytest.mark.parametrize("row", ROWS, ids=lambda row: type(row[0]).__name__)
def test_cell(row, state):
    story, (command, *cells) = STATES[state], row
    assert story.goal.status == state
    expected = cells[min(list(STATES).index(state), 3)]
    if expected == REFUSED:
        story.when(command).then_refused(
            f"Goal g1 is {state.title()}, which is final. To carry on from it: donewhen fork g1"
        )
    elif expected == NEEDED:
        story.when(command).then_refused(
            f"Goal g1 is {story.goal.status.label}, so its judge may still need the evidence. "
            "Clear it first: donewhen clear g1"
        )
    else:
        story.when(command).then(*expected)


@pytest.mark.parametrize("state", STATES)
def test_fork_starts_from_the_last_open_version(state):
    story = STATES[state]
    version = story.goal.version - (state in ("achieved", "failed", "cleared"))
    fork = c.Fork("g2", owner("bob"), actor=BOB)
    assert story.when(fork).events() == [
        e.Forked("g2", Lineage("g1", version), owner("bob"), actor="person:bob")
    ]


@pytest.mark.parametrize("command", [row[0] for row in ROWS[1:]], ids=lambda command: type(command).__name__)
def test_only_set_works_without_a_goal(command):
    given().when(command).then_refused('There is no goal. Set one: donewhen run "CONDITION"')


@pytest.mark.parametrize(
    "story",
    [working().after(PAUSE), working(seconds=5).after(c.Wake(time=5)), working().after(CLEAR)],
    ids=lambda story: story.goal.status,
)
def test_a_running_turn_is_recorded_in_any_state_and_nothing_follows(story):
    assert next_step(story.goal) == Stop()
    story.when(c.PermissionAsked("Bash")).then_nothing()
    story = story.when(c.TurnProgress(Spend(4))).then(e.Spent(Spend(4)))
    story = story.when(c.TurnReport("t1", Spend(10))).then(replace(ENDED, spend=Spend(6)))
    assert (story.goal.turns_used, story.goal.agent_spend, next_step(story.goal)) == (1, Spend(10), Stop())


def test_each_state_says_what_it_carries():
    goals = [story.goal for story in STATES.values()]
    assert [(goal.status.label, goal.activity, goal.cause, goal.proof, goal.reason) for goal in goals] == [
        ("Active", "working", None, None, ""),
        ("Paused", None, "needs_person", None, "I find: needs_person"),
        ("TurnLimited", None, "turns", None, "I find: not_yet_met"),
        ("Achieved", None, None, "observed", "I find: met"),
        ("Failed", None, None, None, "I find: impossible"),
        ("Cleared", None, "user", None, "I find: wait"),
    ]


def test_a_goal_is_forgotten_once_and_then_cannot_be_forked():
    story = STATES["achieved"].after(forget := c.Forget(actor=ALICE))
    story.when(forget).then_nothing()
    story.when(c.Fork("g2", owner("bob"), actor=BOB)).then_refused(
        "The evidence of goal g1 was forgotten, and this needs it."
    )


def test_a_second_pause_changes_nothing():
    working().after(PAUSE).when(PAUSE).then_nothing()


def test_every_event_records_when_and_who():
    story = given(replace(set_goal(id="0123456789"), time=7), replace(DONE, time=9))
    stamps = [(e.name_of(event), event.time, event.actor) for event in story.events]
    assert stamps == [
        ("goal_set", 7, "person:alice"),
        ("turn_started", 7, "person:alice"),
        ("turn_ended", 9, "driver"),
        ("guards_started", 9, "driver"),
    ]
    goal = story.goal
    assert (goal.short_id, goal.version, goal.created_at, goal.updated_at) == ("01234567", 4, 7, 9)


def test_an_events_stored_name_is_its_class_in_snake_case():
    for kind in e.Event.__subclasses__():
        assert kind.__struct_config__.tag == re.sub(r"(?<=.)([A-Z])", r"_\1", kind.__name__).lower()
