"""No acknowledged event is lost or doubled, whatever happens to the servers. A rewind is reported."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from eventsourcing.persistence import StoredEvent, Tracking

from donewhen.adapters.stores.redis.factory import RedisFactory
from donewhen.domain import commands as c
from donewhen.domain.errors import Refused, Rewound, Unavailable
from donewhen.service.finding import Finder
from donewhen.testing.stage import PERSON, Stage
from tests.support.redis_groups import Cable, Cluster, Watched, replica_of
from tests.support.redis_servers import new_namespace, shared_server
from tests.support.stores import edit, set_goal
from tests.support.waiting import wait_until

WRITERS = 4


@contextmanager
def under_load(connect, url):
    """Writers append to two streams at a time. Yields a wait for more appends, and then audits the log."""
    acknowledged, stop = [{} for _ in range(WRITERS)], threading.Event()

    def write(number, recorder):
        for version in itertools.takewhile(lambda _: not stop.is_set(), itertools.count(1)):
            events = [StoredEvent(f"{number}{side}", version, "topic", b"%d" % version) for side in "ab"]
            # Nobody else writes to these streams, so a conflict would be a false one.
            for position, event in zip(recorder.insert_events(events), events, strict=True):
                acknowledged[number][position] = (event.originator_id, version, event.state)

    def carry_on():
        wanted = [len(own) + 40 for own in acknowledged]
        wait_until(
            lambda: any(w.done() for w in writers) or all(map(int.__le__, wanted, map(len, acknowledged))), 60
        )

    recorders = [connect(url).log.recorder for _ in range(WRITERS)]
    with ThreadPoolExecutor(WRITERS) as pool:
        writers = [pool.submit(write, *writer) for writer in enumerate(recorders)]
        try:
            carry_on()
            yield carry_on
            carry_on()
        finally:
            stop.set()
    for writer in writers:
        writer.result()
    stored = connect(url).log.notifications(0, 10**6)
    expected = sorted(entry for own in acknowledged for entry in own.items())
    assert [(n.id, (n.originator_id, n.originator_version, n.state)) for n in stored] == expected
    print(f"{len(stored)} events audited")


def every_other(marker):
    turns = itertools.cycle([True, False])
    return lambda request: marker in request and next(turns)


class TestOneServer:
    def test_it_is_killed_under_load(self, connect, own_server):
        server = own_server()
        with under_load(connect, server.url()) as carry_on:
            for _ in range(5):
                server.kill()
                server.start()
                carry_on()

    def test_replies_are_dropped_under_load(self, connect):
        with (
            Cable(shared_server(), every_other(b"EVAL")) as cable,
            under_load(connect, cable.url(new_namespace())),
        ):
            pass
        assert cable.dropped >= 100

    def test_a_goal_is_driven_although_every_other_write_loses_its_reply(self, connect):
        with Cable(shared_server(), every_other(b"donewhen:")) as cable:
            store = connect(cable.url(new_namespace())).log.store
            unlucky, lucky = (Stage(verdicts=["not_yet_met", "met"], store=s) for s in (store, None))
            assert unlucky.run() == lucky.run()
            assert unlucky.history == lucky.history

    def test_tracking_whose_reply_is_dropped_is_no_conflict(self):
        with Cable(shared_server(), every_other(b"upstream")) as cable:
            factory = RedisFactory({"REDIS_URL": cable.url(new_namespace())})
            for number in 1, 2:
                factory.tracking_recorder().insert_tracking(Tracking("upstream", number))
            assert factory.tracking_recorder().max_tracking_id("upstream") == 2
            factory.close()

    def test_one_that_has_gone_silent_is_given_up_on_and_used_again_later(self, connect, own_server):
        server = own_server()
        goals = connect(server.url(), lease_seconds=0.5)
        goal = set_goal(goals)
        server.freeze()
        with pytest.raises(Unavailable, match=r"Timeout.* Check that Redis is running"):
            goals.get(goal.id)
        server.thaw()
        assert edit(goals, goal.id).revision == 2

    def test_a_full_one_refuses_a_whole_append_and_is_still_read(self, connect, own_server):
        server = own_server()
        goals = connect(server.url())
        goal, lease = set_goal(goals), goals.lease("goal")
        server.client.config_set("maxmemory", 1)
        with pytest.raises(Unavailable, match="Raise its maxmemory"):
            set_goal(goals)
        assert goals.get(goal.id) == goal
        lease.release()
        assert goals.log.store.leases.lapsed_at("goal")


class TestReplicas:
    def test_a_write_waits_for_one_unless_told_not_to(self, connect, own_server, stack, tmp_path):
        primary = own_server()
        replica, url = stack.enter_context(replica_of(primary, tmp_path / "replica")), primary.url()
        careful, careless = connect(url, lease_seconds=0.5), connect(f"{url}&replicas=0")
        replica.freeze()
        set_goal(careless, "one")
        with pytest.raises(Unavailable, match="0 of the 1 replicas"):
            set_goal(careful, "two")

    def test_a_repeated_append_waits_for_one_too(self, connect, own_server, stack, tmp_path):
        primary = own_server()
        replica = stack.enter_context(replica_of(primary, tmp_path / "replica"))
        goals = connect(primary.url(), lease_seconds=1.2)  # time for a second try, which finds the first
        set_goal(goals)
        replica.freeze()
        with pytest.raises(Unavailable, match="0 of the 1 replicas"):
            goals.log.recorder.insert_events([StoredEvent("stream", 1, "topic", b"")])


class TestSentinel:
    @pytest.fixture
    def watched(self, stack, tmp_path):
        return stack.enter_context(Watched(tmp_path))

    def test_a_failover_under_load_loses_nothing_and_keeps_the_lease(self, connect, watched):
        goals = connect(watched.url)
        lease, digest = goals.lease("goal"), goals.log.put_blob("goal", b"evidence")
        with under_load(connect, watched.url):
            watched.primary.kill()
            wait_until(watched.has_failed_over)
        elsewhere = connect(watched.url, "server")
        assert elsewhere.log.get_blob("goal", digest) == b"evidence"
        assert lease.renew()
        assert elsewhere.lease("goal") is None

    def test_a_failover_that_rewinds_the_log_is_reported(self, connect, watched, tmp_path):
        kept = set_goal(connect(watched.url), "kept")
        watched.replica.freeze()
        watched.primary.client.client_kill_filter(_type="replica")
        driver, viewer = connect(watched.url), connect(watched.url, "viewer")
        edit(driver, kept.id, times=2)
        lost = set_goal(driver, "lost")
        assert Finder(viewer, tmp_path / "views.db").find() == [lost.id, kept.id]
        viewer.log.store.close()
        watched.primary.kill()
        watched.replica.thaw()
        wait_until(watched.has_failed_over)

        # Another history takes the same versions and positions, so only the events' identity gives it away.
        other = connect(watched.url, "other")
        for condition in "one", "two":
            other.send(kept.id, c.Edit(condition, actor=PERSON))
        later = set_goal(other, "later")
        for use in lambda: driver.send(kept.id, c.Pause(actor=PERSON)), lambda: driver.get(kept.id):
            with pytest.raises(Rewound, match="was rewound"):
                use()
        other.log.verify(kept.id)
        assert other.get(kept.id).terms.condition == "two"

        warnings = []
        for _ in range(2):
            viewer = connect(watched.url, "viewer", warn=warnings.append)
            assert Finder(viewer, tmp_path / "views.db").find() == [later.id, kept.id]
        assert ["was rewound" in warning for warning in warnings] == [True]


def test_a_cluster_spreads_namespaces_and_survives_a_kill_and_a_resharding(connect, stack, tmp_path):
    cluster = stack.enter_context(Cluster(tmp_path))
    for namespace in "abc":
        assert Stage(store=connect(cluster.url(namespace)).log.store).run().status == "achieved"
    assert sorted(node.port for name in "abc" for node in cluster.holders(name)) == sorted(
        node.port for node in cluster.nodes
    )
    with pytest.raises(Refused, match=r"must start with redis\+cluster://"):
        connect(cluster.nodes[0].url())

    with under_load(connect, cluster.url("busy")) as carry_on:
        (holder,) = cluster.holders("busy")
        holder.kill()
        holder.start()
        carry_on()
        target = next(node for node in cluster.nodes if node is not holder)
        cluster.move("busy", target)
    assert cluster.holders("busy") == [target]
