"""The views behind list and stats: what they say, and that they are only ever a cache."""

import multiprocessing
import os
import signal
import sqlite3
from contextlib import closing, contextmanager
from itertools import count

import pytest

from donewhen.adapters.stores.memory import open_memory
from donewhen.domain.values import Limits
from donewhen.projections.views import view
from donewhen.projections.views.listing import Listing
from donewhen.projections.views.stats import Spread
from donewhen.projections.views.tallies import Tallies
from donewhen.service.audit.statistics import gather_stats, rebuild_views
from donewhen.service.finding import Finder
from donewhen.service.goals import Goals
from donewhen.service.storage.log import Log
from donewhen.service.storage.source import LogSource
from donewhen.testing.scripted import FakeClock, Ruling, Turn
from donewhen.testing.stage import Stage
from tests.audit.stories import (
    VERDICT,
    A,
    B,
    C,
    achieved,
    drawn_export,
    false_claim,
    fork,
    live_through,
    owner,
)
from tests.audit.vaults import imported


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(view, "PAGE", 40)


def finder_of(store, path, *progress):
    return Finder(Goals(Log(store), FakeClock()), path, *progress)


def contents(finder):
    def dump(view):
        return [
            view._db.execute(f"SELECT * FROM {table} ORDER BY 1").fetchall()
            for table in ("goals", "position")
        ]

    return [finder.ask(kind, dump) for kind in (Listing, Tallies)]


@pytest.mark.parametrize("seed", range(3))
def test_views_built_step_by_step_equal_rebuilt_ones(vault, seed):
    for _ in live_through(vault.store, seed):
        stepwise = contents(vault.finder())
    assert contents(vault.finder("afresh.db")) == stepwise
    assert rebuild_views(vault.finder()) == len(stepwise[0][0]) > 1
    assert contents(vault.finder()) == stepwise


def _die_at(statement, store, path):
    connect, executed = sqlite3.connect, count()

    def doomed(*args, **options):
        connection = connect(*args, **options)
        connection.execute("PRAGMA cache_size = 1")  # so that half an update does reach the file
        connection.set_trace_callback(
            lambda sql: (
                sql.startswith("SELECT")
                or next(executed) != statement
                or os.kill(os.getpid(), signal.SIGKILL)
            )
        )
        return connection

    sqlite3.connect = doomed
    contents(finder_of(store, path))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_write_leaves_views_that_catch_up(tmp_path, monkeypatch):
    monkeypatch.setattr(view, "PAGE", 100)
    imported(store := open_memory(FakeClock()), drawn_export(1, 6))
    whole = contents(finder_of(store, tmp_path / "whole.db"))
    for statement in count():
        path = tmp_path / f"{statement}.db"
        victim = multiprocessing.get_context("fork").Process(target=_die_at, args=(statement, store, path))
        victim.start()
        victim.join()
        assert contents(finder_of(store, path)) == whole
        if victim.exitcode != -signal.SIGKILL:
            break
    assert (victim.exitcode, statement > 20) == (0, True)


def test_views_can_be_deleted_in_mid_update(tmp_path, monkeypatch):
    imported(store := open_memory(FakeClock()), drawn_export(1, 6))
    finder, path, reads = finder_of(store, tmp_path / "views.db"), tmp_path / "views.db", count()
    peek = LogSource.peek
    monkeypatch.setattr(
        LogSource, "peek", lambda *about: (next(reads) == 1 and path.unlink()) or peek(*about)
    )
    assert finder.find() == finder_of(store, tmp_path / "other.db").find()
    assert next(reads) > 2


def test_a_view_of_another_release_is_rebuilt(tmp_path):
    with closing(sqlite3.connect(tmp_path / "views.db")) as old:
        old.executescript("CREATE TABLE goals (id); CREATE INDEX by_age ON goals (id);")
    assert finder_of(achieved().store, tmp_path / "views.db").find() == [A]


def test_only_a_long_catch_up_reports_progress(tmp_path):
    stage, bars = achieved(), []

    @contextmanager
    def progress(label, steps):
        bars.append([steps])
        yield bars[-1].append

    finder_of(stage.store, tmp_path / "views.db", progress).find()
    assert bars == []
    for number in range(4):
        achieved(stage.store, f"goal{number}")
    finder_of(stage.store, tmp_path / "views.db", progress).find()
    ((steps, *advances),) = bars
    assert steps == sum(advances) > 0


def test_figures(tmp_path):
    store = achieved().store
    unproved = Stage(
        [Turn()],
        [Ruling("met", cites="agent", spend=VERDICT)],
        store=store,
        goal_id=B,
        clock=FakeClock(1.9e9),
    )
    unproved.run(limits=Limits(turns=1), owner=owner("b", "/other"))
    finder = finder_of(store, tmp_path / "views.db")
    stats, damaged = gather_stats(finder, ["project", "month"])
    total = stats.total
    assert (total.goals, total.outcomes["achieved"], total.proofs, damaged) == (2, 1, {"checks": 1}, [])
    assert total.stops == {"turn_limited:turns": 1}
    assert (total.turns, total.usd) == (Spread(2, 3, 1.5, 1.5, 2), Spread(1, *[1.375] * 4))
    assert total.tokens == Spread(1, *[2030] * 4)  # the other agent counted none
    assert (total.claims, total.overruled_by_guard, total.overruled_for_proof) == (3, 1, 1)
    assert (total.guard_runs, total.vetoes, total.tamperings) == (2, 1, 0)
    assert [(group.by, group.figures.claims) for group in stats.groups] == [
        ({"project": "/other", "month": "2030-03"}, 1),
        ({"project": "/workspace", "month": "2027-01"}, 2),
    ]
    for filters in {"since": 1.85e9}, {"directory": "/other"}:
        assert gather_stats(finder, **filters)[0].total == stats.groups[0].figures
    assert gather_stats(finder, until=1.85e9)[0].total == stats.groups[1].figures


def test_a_fork_counts_only_what_it_did_itself(tmp_path):
    parent = false_claim()
    parent.run(limits=Limits(turns=1))
    finder = finder_of(parent.store, tmp_path / "views.db")
    before = gather_stats(finder)[0].total
    fork(parent, B)
    child = false_claim(parent.store, B)
    fork(child, C)
    forked = gather_stats(finder)[0].total
    assert (forked.goals, forked.claims, forked.stops) == (3, before.claims, before.stops)
    assert [spread.total for spread in (forked.turns, forked.tokens, forked.usd, forked.seconds)] == [
        spread.total for spread in (before.turns, before.tokens, before.usd, before.seconds)
    ]
    child.agent.script, child.judge.script = child.agent.script[1:], child.judge.script[1:]
    goal, after = child.resume(turns=1), gather_stats(finder)[0].total
    assert (after.turns.total, after.usd.total) == (
        2,
        pytest.approx((goal.agent_spend + goal.judge_spend).usd),
    )
    assert finder.forks_of(A) == [(B, parent.goal.version)]


def test_a_damaged_goal_is_left_out_and_named(vault):
    achieved(vault.store, A), achieved(vault.store, B)
    vault.set_event(A, 3, ("paused", b"garbage"))
    stats, damaged = gather_stats(vault.finder())
    assert (stats.total.goals, damaged) == (1, [A])
