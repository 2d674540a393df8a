import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from donewhen.adapters.home import Home
from donewhen.adapters.stores.sqlite import open_sqlite
from donewhen.domain.errors import Damaged, StoreError
from donewhen.service.finding import Finder
from donewhen.service.storage.store import FORMAT
from tests.support.stores import SQLiteSite, edit, set_goal

EDITS_FOR_EVER = """
import pathlib, sys
from tests.support.stores import SQLiteSite, edit, set_goal
goals = SQLiteSite(pathlib.Path(sys.argv[1])).open()
goals.lease("beef")
set_goal(goals, goal_id="beef")
while True:
    print(edit(goals, "beef").version, flush=True)
"""


@pytest.fixture
def site(tmp_path):
    with closing(SQLiteSite(tmp_path / "a home?#%")) as site:
        yield site


@pytest.fixture
def database(site):
    """The file of a closed store that holds the goal "beef"."""
    goals = site.open()
    edit(goals, set_goal(goals, goal_id="beef").id, times=60)
    site.close()
    return site.folder / "goals.db"


def execute(database, statement):
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute(statement)


def test_what_was_acknowledged_survives_sigkill_which_frees_the_lease(site):
    argv = [sys.executable, "-c", EDITS_FOR_EVER, site.folder]
    with subprocess.Popen(argv, cwd=Path(__file__).parents[3], stdout=subprocess.PIPE) as writer:
        try:
            lines = [writer.stdout.readline() for _ in range(20)]
            assert site.open().look("beef").status == "active"
        finally:
            writer.send_signal(signal.SIGKILL)
        acknowledged = int([*lines, *writer.stdout][-1])
    goal = site.open().look("beef")
    assert goal.cause == "crash"
    assert goal.version > acknowledged


def test_every_append_is_synced(site):
    assert site.open().log.recorder._database.read("PRAGMA synchronous") == [(2,)]  # FULL


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a database\n" * 1000,
        lambda data: data[:50],
        lambda data: data[: len(data) // 2],
        lambda data: data[:4096] + b"\xff" * (len(data) - 4096),
    ],
    ids=["empty", "garbage", "cut in the header", "cut in half", "garbage after the header"],
)
def test_a_damaged_file_is_reported_and_left_as_it_is(site, database, damage):
    database.write_bytes(damaged := damage(database.read_bytes()))
    with pytest.raises(StoreError, match=r"goals\.db .* left as it is"):
        site.open().look("beef")
    site.close()
    assert database.read_bytes() == damaged


def test_another_programs_database_is_not_taken_over(site):
    site.folder.mkdir()
    execute(database := site.folder / "goals.db", "CREATE TABLE recipes (name)")
    before = database.read_bytes()
    with pytest.raises(Damaged, match="not a donewhen store"):
        site.open()
    assert database.read_bytes() == before


def test_a_journal_with_no_database_is_not_replayed_into_a_new_one(site, database):
    database.rename(database.with_name("goals.db-wal"))
    with pytest.raises(Damaged, match=r"goals\.db-wal is still there"):
        site.open()
    assert not database.exists()


def test_a_newer_format_asks_for_an_upgrade(site, database):
    execute(database, f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(StoreError, match=f"format {FORMAT + 1}.* Upgrade"):
        site.open()


@pytest.mark.parametrize("value", ["replace(state, 'after', 'AFTER')", "NULL", "7"])
def test_an_event_that_sql_has_changed_to_another_type_is_damage_too(site, database, value):
    execute(database, f"UPDATE stored_events SET state = {value} WHERE originator_version = 5")
    with pytest.raises(Damaged, match="event 5 of beef"):
        site.open().get("beef")


def test_a_home_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="file/home"):
        open_sqlite(tmp_path / "file" / "home")


def test_every_file_is_private_whatever_the_umask(site):
    earlier = os.umask(0)
    try:
        goals = site.open()
        goals.lease(set_goal(goals, goal_id="beef").id).release()
        Finder(goals, site.folder / "views.db").find()
        Home(site.folder, site.folder).machine()
    finally:
        os.umask(earlier)
    shared = {path.name: path.stat().st_mode & 0o077 for path in [site.folder, *site.folder.rglob("*")]}
    files = ["goals.db", "goals.db-wal", "goals.db-shm", "views.db", "machine", "leases", "beef"]
    assert shared == dict.fromkeys([site.folder.name, *files], 0)


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
def test_processes_that_start_together_agree_on_the_machines_name(site):
    def work(number, together):
        together()
        return Home(site.folder, site.folder).machine()

    assert len(set(site.race(8, work))) == 1
