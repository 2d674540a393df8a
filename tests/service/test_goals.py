import pytest

from donewhen.adapters.stores.memory import open_memory
from donewhen.domain import commands as c
from donewhen.domain.errors import Refused
from donewhen.domain.goal import next_step
from donewhen.domain.steps import AskJudge, Stop
from donewhen.domain.values import Lineage, Spend
from donewhen.service.goals import Goals
from donewhen.service.storage.log import Log
from donewhen.testing.scripted import FakeClock
from donewhen.testing.stage import PERSON
from tests.support.stores import edit, owner, set_goal

PAUSE, CLEAR = c.Pause(actor=PERSON), c.Clear(actor=PERSON)


@pytest.fixture
def goals():
    clock = FakeClock()
    return Goals(Log(open_memory(clock)), clock)


@pytest.fixture
def elsewhere(goals):
    """Another process on the same store."""
    return Goals(Log(goals.log.store), goals.clock)


@pytest.fixture
def goal(goals):
    goals.lease("beef")
    return set_goal(goals, goal_id="beef")


def held_by(goals, session):
    goal = goals.of_session(PERSON.machine, session)
    return goal and goal.id


def fork(goals, parent, child, version=None, session=None):
    return goals.fork(parent, c.Fork(child, owner(session or child), actor=PERSON), version)


def test_reporting_a_step_twice_is_harmless(goals, goal):
    report = goal.id, goal.fence, next_step(goal).id, c.TurnReport("tree", Spend(100))
    step = goals.advance(*report)
    once = goals.get(goal.id)
    assert isinstance(step, AskJudge)
    assert (goals.advance(*report), goals.get(goal.id)) == (step, once)


def test_a_driver_with_an_old_fence_is_told_to_stop_and_only_its_spend_counts(goals, elsewhere, goal):
    elsewhere.take(goal.id, c.Take(owner("other"), actor=PERSON))
    elsewhere.send(goal.id, c.Resume(actor=PERSON))
    assert goals.advance(goal.id, goal.fence, next_step(goal).id, c.TurnReport("tree", Spend(9))) == Stop()
    after = goals.get(goal.id)
    assert (after.status, after.turns_used, after.agent_spend.tokens) == ("active", 0, 9)


def test_a_command_that_seems_needless_on_an_outdated_copy_is_still_carried_out(goals, elsewhere, goal):
    goals.send(goal.id, PAUSE)
    elsewhere.send(goal.id, c.Resume(actor=PERSON))
    goals.send(goal.id, PAUSE)
    assert elsewhere.get(goal.id).status == "paused"


def test_a_command_that_seems_refused_on_an_outdated_copy_is_still_carried_out(goals, elsewhere, goal):
    elsewhere.take(goal.id, c.Take(owner("other"), actor=PERSON))
    from_other = c.Actor("person", machine=PERSON.machine, session="other")
    assert goals.send(goal.id, c.Edit("new", actor=from_other)).terms.condition == "new"


def test_a_command_that_seems_fine_on_an_outdated_copy_is_still_refused(goals, elsewhere, goal):
    cleared = elsewhere.send(goal.id, CLEAR)
    with pytest.raises(Refused, match="final"):
        goals.send(goal.id, PAUSE)
    assert goals.get(goal.id) == cleared


def test_looking_changes_nothing_while_the_driver_lives(elsewhere, goal):
    assert elsewhere.look(goal.id) == goal


def test_setting_a_goal_replaces_the_sessions_open_one(goals, goal):
    new = set_goal(goals)
    assert (goals.get(goal.id).cause, held_by(goals, "session")) == ("replaced", new.id)


def test_a_refused_set_leaves_the_open_goal_alone(goals, goal):
    with pytest.raises(Refused):
        set_goal(goals, condition="")
    assert goals.of_session(PERSON.machine, "session") == goal


def test_a_taken_goal_is_no_longer_its_first_sessions_to_replace(goals, goal):
    taken = goals.take(goal.id, c.Take(owner("other"), actor=PERSON))
    assert (held_by(goals, "session"), held_by(goals, "other")) == (None, goal.id)
    set_goal(goals)
    assert goals.get(goal.id) == taken


def test_a_session_with_an_open_goal_can_neither_take_nor_fork(goals, goal):
    set_goal(goals, "other", goal_id="cafe")
    with pytest.raises(Refused, match="donewhen clear cafe"):
        goals.take(goal.id, c.Take(owner("other"), actor=PERSON))
    with pytest.raises(Refused, match="donewhen clear cafe"):
        fork(goals, goal.id, "child", session="other")
    assert goals.get(goal.id) == goal


def test_an_id_that_is_in_use_is_refused(goals, goal):
    with pytest.raises(Refused, match="already a goal beef"):
        set_goal(goals, goal_id=goal.id)
    with pytest.raises(Refused, match="already a goal beef"):
        fork(goals, goal.id, goal.id)
    assert goals.get(goal.id) == goal


def test_a_fork_starts_from_that_version_and_stands_alone(goals, elsewhere, goal):
    parent = edit(goals, goal.id, times=3)
    child = fork(goals, goal.id, "child", version=3)
    assert (child.cause, child.parent) == ("forked", Lineage(goal.id, 3))
    assert child.terms == goals.at(goal.id, 3).terms != parent.terms
    assert edit(goals, child.id) == elsewhere.get(child.id)
    assert goals.get(goal.id) == parent


def test_a_final_goal_is_forked_from_its_last_open_version(goals, goal):
    goals.send(goal.id, CLEAR)
    child = fork(goals, goal.id, "child")
    assert (child.status, child.parent.version) == ("paused", goal.version)


def test_a_fork_of_a_fork_names_its_own_parent(goals, goal):
    fork(goals, goal.id, "child")
    assert fork(goals, "child", "grandchild", version=1).parent == Lineage("child", 1)


@pytest.mark.parametrize("version", [0, 3])
def test_a_version_that_never_was_is_refused(goals, goal, version):
    with pytest.raises(Refused, match="versions 1 to 2"):
        goals.at(goal.id, version)
