"""The index of all goals, over every store."""

import pytest

from donewhen.domain import commands as c
from donewhen.domain.errors import Damaged, Refused
from donewhen.projections.views import view
from donewhen.service.finding import Finder
from donewhen.service.storage.source import LogSource
from donewhen.testing.stage import PERSON
from tests.support.stores import set_goal

CLEAR = c.Clear(actor=PERSON)


@pytest.fixture
def views(tmp_path, monkeypatch):
    monkeypatch.setattr(view, "PAGE", 4)
    return tmp_path / "views.db"


@pytest.fixture
def finder(site, views):
    return lambda: Finder(site.open(), views)


@pytest.fixture
def goals(site):
    """Oldest first: aa1 and aa2 in /one, then bb1, which is Cleared, in /two."""
    goals = site.open()
    set_goal(goals, "1", "Die Straße is 100% done", "/one", "aa1")
    set_goal(goals, "2", "lint is clean", "/one", "aa2")
    goals.send(set_goal(goals, "3", "tests pass", "/two", "bb1").id, CLEAR)
    return goals


@pytest.mark.parametrize(
    ("filters", "found"),
    [
        ({}, ["bb1", "aa2", "aa1"]),
        ({"limit": 2}, ["bb1", "aa2"]),
        ({"prefix": "aa"}, ["aa2", "aa1"]),
        ({"directory": "/two"}, ["bb1"]),
        ({"states": ["cleared"]}, ["bb1"]),
        ({"search": "STRASSE"}, ["aa1"]),
        ({"search": "%"}, ["aa1"]),
        ({"search": "is", "prefix": "aa2"}, ["aa2"]),
        ({"directory": "/not utf-8 \udcff", "search": "\udcff"}, []),
    ],
)
def test_filters(goals, finder, filters, found):
    assert finder().find(**filters) == found


def test_since(goals, finder):
    assert finder().find(since=goals.get("aa2").created_at) == ["bb1", "aa2"]


def test_a_goal_whose_driver_has_died_is_not_listed_as_active(goals, finder):
    lease = goals.lease("aa2")
    assert finder().find(states=["active"]) == ["aa2"]
    assert finder().find(states=["paused"]) == ["aa1"]
    lease.release()


def test_catching_up_reads_only_the_goals_that_changed(goals, finder, monkeypatch):
    finder().find()
    goals.send("aa1", CLEAR)
    later, read = finder(), []
    monkeypatch.setattr(LogSource, "peek", lambda _, goal_id: read.append(goal_id) or goals.get(goal_id))
    later.find()
    assert read == ["aa1"]
    assert later.find(states=["cleared"]) == ["bb1", "aa1"]


def test_a_first_index_fetches_no_goal_that_it_has_just_read_whole(site, goals, tmp_path):
    cold = site.open()
    cold.log.load = pytest.fail
    assert Finder(cold, tmp_path / "views.db").find() == ["bb1", "aa2", "aa1"]


@pytest.mark.parametrize(
    "spoil", [lambda data: b"", lambda data: b"garbage" * 999, lambda data: data[:6000]], ids=range(3)
)
def test_a_spoiled_index_is_rebuilt(goals, finder, views, spoil):
    before = finder().find()
    views.write_bytes(spoil(views.read_bytes()))
    assert finder().find() == before


@pytest.mark.parametrize("goals_since", [0, 1, 5])
def test_a_log_that_was_put_back_to_a_backup_is_noticed(site, goals, finder, goals_since):
    finder().find()
    site.put_back(3)
    newer = [set_goal(site.open(), f"new {number}").id for number in range(goals_since)]
    assert finder().find() == [*reversed(newer), "aa1"]


def test_a_damaged_goal_is_listed_first_until_it_is_mended(site, goals, finder):
    intact = site.rows()
    site.rewrite(lambda rows: [(*rows[0][:3], b"garbage"), *rows[1:]])
    assert finder().find() == ["aa1", "bb1", "aa2"]
    with pytest.raises(Damaged):
        finder().named("aa1")
    site.rewrite(lambda rows: intact)
    assert finder().find(directory="/one") == ["aa2", "aa1"]


def test_any_unique_prefix_names_a_goal(goals, finder):
    assert finder().named(" B").id == "bb1"


@pytest.mark.parametrize(
    ("prefix", "message"),
    [
        ("a", r"Name one:\naa2 .*\naa1 "),
        ("c", "no goal c"),
        ("../a", "not a goal's id"),
        ("", "not a goal's"),
    ],
)
def test_other_prefixes_are_refused(goals, finder, prefix, message):
    with pytest.raises(Refused, match=message):
        finder().named(prefix)


def test_a_command_with_no_id_means_the_folders_only_open_goal(goals, finder):
    with pytest.raises(Refused, match="Several goals are open"):
        finder().only_open_in("/one")
    goals.send("aa2", CLEAR)
    assert (finder().only_open_in("/one").id, finder().latest_in("/one").id) == ("aa1", "aa2")
    assert finder().only_open_in("/two").id == "bb1"
    assert finder().only_open_in("/three") is None
