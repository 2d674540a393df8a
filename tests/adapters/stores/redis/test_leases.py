import multiprocessing
import time

import pytest

from tests.support.redis_groups import Cable
from tests.support.redis_servers import new_namespace, shared_server
from tests.support.waiting import wait_until

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def killed_while_holding(connect, url, goal_ids, **options):
    fork = multiprocessing.get_context("fork")
    holding = fork.Event()

    def hold():
        goals = connect(url, **options)
        assert all(map(goals.lease, goal_ids))
        holding.set()
        time.sleep(60)

    holder = fork.Process(target=hold)
    holder.start()
    try:
        assert holding.wait(60)
    finally:
        holder.kill()
        holder.join()


def test_a_death_is_known_at_once_on_its_own_machine_and_only_there(connect, url, tmp_path):
    killed_while_holding(connect, url, ["a", "b"], lease_seconds=600)
    here, there = connect(url), connect(url, "server")
    assert there.log.store.leases.lapsed_at("a") is None
    assert there.lease("a") is None
    assert 0 < here.log.store.leases.lapsed_at("a") <= time.time()
    here.lease("b").release()
    assert there.lease("a")
    assert not list((tmp_path / "laptop" / "leases").iterdir())


def test_elsewhere_it_is_known_when_the_lease_runs_out(connect, url):
    killed_while_holding(connect, url, ["a"], lease_seconds=0.5)
    died_by, there = time.time(), connect(url, "server")
    assert wait_until(lambda: there.log.store.leases.lapsed_at("a")) < died_by + 0.4
    assert there.lease("a")


def test_it_is_renewed_while_its_holder_is_busy(connect, url):
    renewals = []
    lease = connect(url, lease_seconds=1.5, on_renewal=lambda *renewal: renewals.append(renewal)).lease("a")
    wait_until(lambda: len(renewals) > 12)  # longer than the lease lasts
    assert connect(url, "server").lease("a") is None
    assert lease.renew()
    assert all(goal_id == "a" and 0 < seconds < 1.5 for goal_id, seconds in renewals)


def test_a_holder_that_is_cut_off_has_given_up_before_another_gets_it(connect):
    namespace = new_namespace()
    there = connect(shared_server().url(namespace), "server")
    with Cable(shared_server()) as cable:
        lease = connect(cable.url(namespace), lease_seconds=0.5).lease("a")
        cable.unplug()
        successor = wait_until(lambda: there.lease("a"))
        assert not lease.renew()
        cable.plug_in()
        assert not lease.renew()
        lease.release()
    assert successor.renew()
    assert there.log.store.leases.lapsed_at("a") is None


def test_one_released_in_an_outage_is_free_on_its_machine_afterwards(connect):
    namespace = new_namespace()
    with Cable(shared_server()) as cable:
        lease = connect(cable.url(namespace), lease_seconds=600).lease("a")
        cable.unplug()
        lease.release()
    assert connect(shared_server().url(namespace)).lease("a")


def test_one_that_the_server_has_forgotten_is_lost(connect):
    namespace = new_namespace()
    lease = connect(shared_server().url(namespace), lease_seconds=2).lease("a")
    shared_server().client.delete(f"donewhen:{{{namespace}}}:lease:a")
    successor = connect(shared_server().url(namespace), "server").lease("a")
    wait_until(lambda: not lease.renew())
    assert successor.renew()
