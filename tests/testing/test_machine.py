"""The machine passes on our stores, and fails on harnesses with a fault planted in them."""

from contextlib import suppress
from functools import partial

import pytest
from hypothesis import settings
from msgspec.structs import replace

from donewhen.adapters.stores.redis.address import parse_address
from donewhen.adapters.stores.redis.store import open_redis
from donewhen.adapters.stores.sqlite import open_sqlite
from donewhen.domain import commands as c
from donewhen.domain.errors import Refused
from donewhen.domain.values import Limits, Spend
from donewhen.testing import Broken, StoreHarness
from donewhen.testing.machine import check_harness
from ops import soak_machine
from tests.support.redis_servers import shared_server


def on_redis(folder):
    return open_redis(parse_address(shared_server().url()), folder)


@pytest.mark.parametrize(
    ("open_store", "runs"), [(None, 80), (open_sqlite, 20), (on_redis, 20)], ids=["memory", "sqlite", "redis"]
)
def test_the_service_agrees_with_the_model(open_store, runs, monkeypatch):
    monkeypatch.setattr("donewhen.service.storage.log.SNAPSHOT_EVERY", 7)
    check_harness(partial(StoreHarness, open_store=open_store), settings(max_examples=runs))


def test_the_long_form_runs():
    total = soak_machine.soak(commands=3000)
    assert total["events"] > total["commands"] >= 3000
    assert total["on_sqlite"]


class SwallowsRefusals(StoreHarness):
    def send(self, goal_id, command):
        with suppress(Refused):
            super().send(goal_id, command)


class RefillsOnResume(StoreHarness):
    def send(self, goal_id, command):
        refill = isinstance(command, c.Resume) and self.goal(goal_id).status == "paused"
        super().send(goal_id, replace(command, grant=Limits(turns=5)) if refill else command)


class DropsTheJudgesSpend(StoreHarness):
    def send(self, goal_id, command):
        super().send(
            goal_id, replace(command, spend=Spend()) if isinstance(command, c.VerdictReport) else command
        )


class ForksFromTheStart(StoreHarness):
    def fork(self, goal_id, command, version):
        super().fork(goal_id, command, 1)


class MissesCrashes(StoreHarness):
    def goal(self, goal_id):
        return self._people.get(goal_id)


class ShowsAnOldView(StoreHarness):
    def goal(self, goal_id):
        return replace(super().goal(goal_id), reason="")


class ListsOnlyTheNewest(StoreHarness):
    def listed(self, status):
        return super().listed(status)[:1]


@pytest.mark.parametrize(
    ("faulty", "complaint"),
    [
        (SwallowsRefusals, "should have been refused"),
        (RefillsOnResume, "its turn limit is"),
        (DropsTheJudgesSpend, "its token count is"),
        (ForksFromTheStart, "is not a copy"),
        (MissesCrashes, "it is active, and should be paused"),
        (ShowsAnOldView, "Guarantee 11, views_agree"),
        (ListsOnlyTheNewest, "are listed as"),
    ],
)
def test_a_planted_fault_is_found(faulty, complaint, monkeypatch):
    monkeypatch.setattr(soak_machine, "StoreHarness", faulty)
    with pytest.raises(Broken, match=complaint):
        soak_machine.soak(commands=3000, first_seed=1)
