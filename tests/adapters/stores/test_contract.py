"""What every store must do for one process at a time."""

import zlib
from hashlib import sha256

import pytest

from donewhen.domain import commands as c
from donewhen.domain import events as e
from donewhen.domain.errors import Damaged, Refused
from donewhen.domain.evolve import replay
from donewhen.service.storage import log
from donewhen.service.storage.records import begin, extend, session_stream
from donewhen.testing.stage import PERSON, Stage
from tests.support.stores import edit, set_goal
from tests.support.waiting import wait_until


@pytest.fixture(autouse=True)
def _short_goals_count_as_long(monkeypatch):
    monkeypatch.setattr(log, "SNAPSHOT_EVERY", 10)
    monkeypatch.setattr(log, "PAGE", 4)


def history(goals, goal_id):
    return [record.event for record in goals.log.records(goal_id)]


class TestAppends:
    def test_what_one_process_appends_another_reads(self, site):
        goal = set_goal(site.open(), condition="naïve ✓ 'quoted'\nsecond line")
        assert site.open().get(goal.id) == goal

    def test_a_goal_is_driven_to_its_end(self, site):
        stage = Stage(verdicts=["not_yet_met"] * 5 + ["met"], store=site.open().log.store)
        goal = stage.run()
        assert (goal.status, goal.turns_used) == ("achieved", 6)
        assert site.open().get(goal.id) == goal == replay(history(site.open(), goal.id))

    def test_an_append_that_conflicts_in_one_stream_stores_nothing_in_any(self, site):
        goals = site.open()
        goal = set_goal(goals)
        outdated = goals.log.load(goal.id)
        edit(site.open(), goal.id)
        before = site.rows()
        changes = [begin("other", history(goals, goal.id)), extend(outdated, [e.Edited("late")])]
        assert not goals.log.append(changes)
        assert site.rows() == before

    def test_records_come_in_order_across_pages(self, site):
        goals = site.open()
        goal = edit(goals, set_goal(goals).id, times=10)
        for after in range(goal.version + 1):
            versions = [record.originator_version for record in goals.log.records(goal.id, after)]
            assert versions == list(range(after + 1, goal.version + 1))

    def test_notifications_follow_the_order_of_appends(self, site):
        goals = site.open()
        first, _ = set_goal(goals, "one"), set_goal(goals, "two")
        edit(goals, first.id)
        news = goals.log.notifications(0, 100)
        assert [(n.originator_id, n.originator_version, n.topic, n.state) for n in news] == site.rows()
        assert goals.log.notifications(news[2].id, 2) == news[2:4]

    def test_notifications_are_selected_as_the_library_expects(self, site):
        goals = site.open()
        recorder = goals.log.recorder
        assert recorder.max_notification_id() is None
        edit(goals, set_goal(goals).id, times=2)
        news = recorder.select_notifications(None, 100)
        assert recorder.max_notification_id() == news[-1].id
        assert recorder.select_notifications(news[0].id, 9, news[2].id, inclusive_of_start=False) == news[1:3]
        assert recorder.select_notifications(None, 9, topics=["edited", "failed"]) == news[-2:]

    def test_an_unknown_goal_is_refused(self, site):
        with pytest.raises(Refused, match="no goal beef"):
            site.open().get("beef")


def altered(rows, at):
    return [*rows[:at], (*rows[at][:3], rows[at][3].replace(b"after", b"AFTER")), *rows[at + 1 :]]


def garbled(rows, at):
    return [*rows[:at], (*rows[at][:3], b"\xff\x00"), *rows[at + 1 :]]


def removed(rows, at):
    return rows[:at] + rows[at + 1 :]


def reordered(rows, at):
    one, other = rows[at : at + 2]
    return [*rows[:at], (*one[:2], *other[2:]), (*other[:2], *one[2:]), *rows[at + 2 :]]


def beheaded(rows, at):
    return rows[1:]


class TestHashChain:
    @pytest.mark.parametrize("damage", [altered, garbled, removed, reordered, beheaded])
    def test_damage_is_reported_and_left_as_it_is(self, site, damage):
        goals = site.open()
        goal = edit(goals, set_goal(goals).id, times=5)
        site.rewrite(lambda rows: damage(rows, 4))
        before, goals = site.rows(), site.open()
        for use in goals.look, goals.log.verify, lambda goal_id: goals.send(goal_id, c.Clear()):
            with pytest.raises(Damaged, match=rf"event \d of {goal.id} .* left as it is"):
                use(goal.id)
        assert site.rows() == before

    def test_damage_to_one_goal_spares_the_others(self, site):
        goals = site.open()
        set_goal(goals, "one")
        spared = set_goal(goals, "two")
        site.rewrite(lambda rows: garbled(rows, 0))
        assert site.open().get(spared.id) == spared

    def test_a_pointer_that_was_turned_to_another_goal_is_reported(self, site):
        goals = site.open()
        old, new = set_goal(goals).id.encode(), set_goal(goals).id.encode()
        pointer = session_stream(PERSON.machine, "session")
        site.rewrite(lambda rows: [*rows[:-1], (*rows[-1][:3], rows[-1][3].replace(new, old))])
        with pytest.raises(Damaged, match=pointer):
            site.open().of_session(PERSON.machine, "session")


class TestSnapshots:
    @pytest.fixture
    def goal(self, site):
        goals = site.open()
        return edit(goals, set_goal(goals).id, times=23)

    def test_every_version_loads_as_it_replays(self, site, goal):
        assert [row[1] for row in site.rows("snapshots")] == [10, 20]
        events = history(site.open(), goal.id)
        for version in range(1, goal.version + 1):
            assert site.open().at(goal.id, version) == replay(events[:version])

    @pytest.mark.parametrize(
        "spoil",
        [
            lambda row: (*row[:3], row[3].replace(b'"turns_used":0', b'"turns_used":9')),
            lambda row: (*row[:2], "snapshot.0.other", row[3]),
        ],
        ids=["altered", "another release's"],
    )
    def test_one_that_cannot_be_trusted_is_passed_over(self, site, goal, spoil):
        site.rewrite(lambda rows: list(map(spoil, rows)), "snapshots")
        assert site.open().get(goal.id) == goal

    def test_it_does_not_hide_the_loss_of_the_logs_end(self, site, goal):
        site.rewrite(lambda rows: rows[:15])
        with pytest.raises(Damaged, match=r"event 20 .* missing"):
            site.open().get(goal.id)

    def test_a_load_skips_the_events_before_it_but_a_resume_checks_them(self, site, goal):
        goal = site.open().look(goal.id)
        site.rewrite(lambda rows: altered(rows, 4))
        goals, before = site.open(), site.rows()
        assert goals.get(goal.id) == goal
        with pytest.raises(Damaged):
            goals.resume(goal.id, c.Resume(actor=PERSON), on_wait=pytest.fail)
        assert site.rows() == before

    def test_failing_to_save_one_does_not_fail_the_command(self, site, goal):
        def full(*_):
            raise OSError("No space left on device")

        goals = site.open()
        goals.log.snapshots.recorder.insert_events = full
        assert edit(goals, goal.id, times=10) == site.open().get(goal.id)


class TestBlobs:
    @pytest.mark.parametrize("data", [b"", bytes(range(256)) * 4096], ids=["empty", "large"])
    def test_they_are_kept_under_their_digest(self, site, data):
        digest = site.open().log.put_blob("goal", data)
        assert digest == sha256(data).hexdigest() == site.open().log.put_blob("goal", data)
        assert site.open().log.get_blob("goal", digest) == data

    @pytest.mark.parametrize("stored", [None, b"garbage", zlib.compress(b"something else")])
    def test_one_that_is_missing_or_altered_is_reported(self, site, stored):
        goals, digest = site.open(), sha256(b"evidence").hexdigest()
        if stored:
            goals.log.store.blobs.put("goal", digest, stored)
        with pytest.raises(Damaged, match=digest[:12]):
            goals.log.get_blob("goal", digest)

    def test_erasing_one_goals_leaves_anothers(self, site):
        log = site.open().log
        digest, _, _ = (log.put_blob(*blob) for blob in [("a", b"same"), ("b", b"same"), ("a", b"more")])
        assert (log.erase_blobs("a"), log.count_blobs("a"), log.count_blobs("b")) == (2, 0, 1)
        assert site.open().log.get_blob("b", digest) == b"same"

    def test_storing_one_again_mends_it(self, site):
        log = site.open().log
        log.store.blobs.put("goal", digest := log.put_blob("goal", b"evidence"), b"garbage")
        assert log.get_blob("goal", log.put_blob("goal", b"evidence")) == log.get_blob("goal", digest)


class TestLeases:
    def test_each_goal_has_one_holder_at_a_time(self, site):
        one, other = site.open(), site.open()
        lease = one.lease("a")
        assert lease.renew()
        assert other.lease("a") is None
        other.lease("b").release()
        lease.release()
        other.lease("a").release()

    def test_a_lapsed_lease_gives_the_last_sign_of_life(self, site):
        goals, leases = site.open(), site.open().log.store.leases
        assert leases.lapsed_at("a") == 0
        lease = goals.lease("a")
        lease.renew()
        assert leases.lapsed_at("a") is None
        lease.release()
        assert 0 < leases.lapsed_at("a") <= goals.clock.now()


class TestLoans:
    @pytest.fixture
    def leases(self, site):
        return site.open().log.store.leases

    def test_any_process_may_extend_or_end_one_in_its_holders_name(self, site, leases):
        elsewhere = site.open().log.store.leases
        assert leases.lend("a", "ada", 600)
        assert elsewhere.lend("a", "ada", 600)
        assert not elsewhere.lend("a", "bob", 600)
        assert not elsewhere.extend_loan("a", "bob", 600)
        elsewhere.end_loan("a", "bob")
        assert elsewhere.extend_loan("a", "ada", 600)
        assert elsewhere.lapsed_at("a") is None
        elsewhere.end_loan("a", "ada")
        assert leases.lapsed_at("a") > 0
        assert leases.lend("a", "bob", 600)

    def test_one_that_has_run_out_cannot_be_extended(self, leases):
        leases.lend("a", "ada", 0.01)
        wait_until(lambda: leases.lapsed_at("a"))
        assert not leases.extend_loan("a", "ada", 600)

    def test_a_loan_and_a_drivers_lease_exclude_each_other(self, site, leases):
        lease = site.open().lease("a")
        assert not leases.lend("a", "ada", 600)
        lease.release()
        assert leases.lend("a", "ada", 600)
        assert site.open().lease("a") is None
