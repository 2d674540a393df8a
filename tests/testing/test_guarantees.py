"""Each guarantee holds of generated histories, and notices a history that breaks it."""

import pytest
from hypothesis import given as for_all
from hypothesis import settings
from msgspec import json
from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.goal import Goal
from donewhen.domain.values import Limits, Lineage, Spend
from donewhen.projections.audit import guarantees
from donewhen.service.storage.records import EventMapper, chain
from donewhen.testing import GUARANTEES, Broken, check_history, given
from donewhen.testing.samples import OVERLOADED, owner, set_goal
from donewhen.testing.strategies import histories
from tests.domain.stories import (
    CLEAR,
    DAY,
    DONE,
    EDITED,
    ENDED,
    FAILED,
    MET,
    PAUSE,
    between_turns,
    checking,
    judged,
    judging,
    limited,
    resumed,
    working,
)

ACHIEVED = e.Achieved("observed", "Done.")


@settings(max_examples=150)
@for_all(histories())
def test_generated_histories_keep_the_guarantees_and_survive_storage(history):
    goal, mapper = check_history(history).after, EventMapper()
    stored = map(mapper.to_stored_event, chain(goal.id, 0, b"", history))
    assert [mapper.to_domain_event(event).event for event in stored] == history
    assert json.decode(json.encode(goal), type=Goal) == goal


@pytest.mark.parametrize(
    ("name", "story", "forged"),
    [
        ("final_is_final", working().after(CLEAR), [EDITED]),
        ("one_driver_per_goal", working(), [resumed(working())]),
        ("one_driver_per_goal", working(), [e.GuardsStarted()]),
        ("work_starts_only_while_active", between_turns(), [e.TurnStarted(2, "continue")]),
        ("never_active_but_idle", working(), [ENDED]),
        ("never_active_but_idle", working(), [ENDED, e.GuardsStarted(time=9)]),
        ("allowances_hold", limited(), [resumed(limited()), e.TurnStarted(2, "resume")]),
        ("allowances_hold", limited(), [resumed(limited(), limits=Limits(9), by_prompt=True)]),
        ("allowances_hold", working(), [e.Spent(Spend(-1))]),
        ("turns_are_counted_once", checking(), [replace(ENDED, turn=2)]),
        ("turns_are_counted_once", working(), [ENDED, e.TurnStarted(1, "continue")]),
        ("achieved_is_proved", checking(), [FAILED, e.JudgingStarted(), judged(MET), ACHIEVED]),
        ("achieved_is_proved", judging(), [EDITED, e.JudgingStarted(), judged(MET), ACHIEVED]),
        ("achieved_is_proved", judging(), [ACHIEVED]),
        ("achieved_is_proved", judging(), [judged(MET), e.Achieved("agent_word", "Done.")]),
        ("fork_equals_its_parent", working(), [e.Forked("g2", Lineage("g1", 1), owner("bob"))]),
        ("crash_downgrades_once", working().after(PAUSE), [e.Paused("crash")]),
        ("limited_goals_stop", working(), [ENDED, e.WaitStarted("background", DAY + 1)]),
        (
            "limited_goals_stop",
            judging(retries=0),
            [e.StepFailed("judge", OVERLOADED), e.WaitStarted("retry", 5)],
        ),
        ("permissions_are_given_back", working(mode="plan"), [e.ModeSwitched("auto", "raised")]),
        ("permissions_are_given_back", working(mode="plan", auto_permissions=True), [e.Paused("user")]),
    ],
)
def test_a_forged_history_breaks_its_guarantee_by_name(name, story, forged):
    number = GUARANTEES.index(getattr(guarantees, name)) + 1
    with pytest.raises(Broken, match=f"^Guarantee {number}, {name}: "):
        check_history([*story.events, *forged])


def test_the_guarantees_that_need_more_than_a_history():
    goal = working().goal
    with pytest.raises(Broken, match="session alice has 2 open goals"):
        guarantees.one_open_goal_per_session([goal, given(set_goal(id="g2")).goal])
    with pytest.raises(Broken, match="stale_input_changes_nothing"):
        guarantees.stale_input_changes_nothing(goal, replace(DONE, fence=0, step_id=2), [ENDED])
    with pytest.raises(Broken, match="could be charged twice"):
        guarantees.stale_input_changes_nothing(goal, c.Crash(0), [e.StaleReport(9, "turn", Spend(1))])
    with pytest.raises(Broken, match="refusal_appends_nothing"):
        guarantees.refusal_appends_nothing([], [ENDED])
    with pytest.raises(Broken, match=r"snapshot differs from g1 in \['tree'\]"):
        guarantees.views_agree(goal, replay=goal, snapshot=replace(goal, tree="other"))
