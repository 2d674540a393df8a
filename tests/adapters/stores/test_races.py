"""What every store must do under real races: between processes, or threads where it lives in memory."""

from contextlib import suppress

import pytest

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.errors import Refused
from donewhen.service.finding import Finder
from donewhen.service.goals import new_goal_id
from donewhen.testing.stage import PERSON
from tests.support.stores import owner, set_goal

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def events(site, goal_id, kind):
    return [record.event for record in site.open().log.records(goal_id) if isinstance(record.event, kind)]


def all_goals(site):
    goals = site.open()
    return [goals.get(goal_id) for goal_id in {row[0] for row in site.rows() if row[2] == "goal_set"}]


def test_simultaneous_first_use(site, tmp_path):
    def work(number, together):
        together()
        goals = site.open()
        goal = set_goal(goals, f"session {number}")
        together()
        return goal.id, Finder(goals, tmp_path / "views.db").find()

    made, listings = zip(*site.race(12, work), strict=True)
    assert all(sorted(listed) == sorted(made) for listed in listings)


def test_no_command_is_lost(site):
    goal = set_goal(site.open())

    def work(number, together):
        goals = site.open()
        together()
        for edit in range(10):
            goals.send(goal.id, c.Edit(f"edit {edit} by {number}", actor=PERSON))

    site.race(6, work)
    assert len({event.condition for event in events(site, goal.id, e.Edited)}) == 60
    assert site.open().get(goal.id).revision == 61


def test_a_session_has_one_open_goal_however_it_gets_them(site):
    others = [set_goal(site.open(), f"other {number}") for number in range(12)]

    def work(number, together):
        goals = site.open()
        ways = [
            lambda: set_goal(goals, "shared"),
            lambda: goals.take(others[number].id, c.Take(owner("shared"), actor=PERSON)),
            lambda: goals.fork(others[number].id, c.Fork(new_goal_id(), owner("shared"), actor=PERSON)),
        ]
        together()
        with suppress(Refused):
            ways[number % 3]()

    site.race(12, work)
    held = [goal for goal in all_goals(site) if goal.owner.session == "shared"]
    assert len(held) >= 4
    current = site.open().of_session(PERSON.machine, "shared")
    assert [goal.id for goal in held if goal.status.is_open] == [current.id]


def test_exactly_one_of_twenty_resumes_drives(site):
    goal = set_goal(site.open())

    def work(number, together):
        goals, lease = site.open(), None
        together()
        with suppress(Refused):
            _, lease = goals.resume(goal.id, c.Resume(actor=PERSON), on_wait=lambda: None)
        together()
        return lease is not None

    assert site.race(20, work).count(True) == 1
    assert len(events(site, goal.id, e.Resumed)) == len(events(site, goal.id, e.Paused)) == 1


def test_twenty_who_look_at_a_crashed_goal_downgrade_it_once(site):
    goal = set_goal(site.open())

    def work(number, together):
        goals = site.open()
        together()
        return goals.look(goal.id).cause

    assert site.race(20, work) == ["crash"] * 20
    assert len(events(site, goal.id, e.Paused)) == 1
