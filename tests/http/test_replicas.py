"""Real `donewhen serve` processes: two on one Redis with one killed, and one from start to clean stop."""

import json
import signal
import socket
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import pytest

from donewhen.adapters.wiring import App
from tests.support.cli import PATIENCE_SECONDS, agree
from tests.support.redis_servers import RedisServer, shared_server
from tests.support.service import Client, Served, Service, ran
from tests.support.stub_model import TOKENS_PER_REPLY, Hang
from tests.support.waiting import wait_until

HARNESSES, JUDGED, TURNS = 8, 2, 4


class Retrying(Client):
    """It starts at the first replica, and sends a request that got no answer to the second."""

    def __init__(self, first, second):
        super().__init__(first.url)
        self._second, self.retries = second.url, 0

    def ok(self, method, path, body=None):
        headers = {"Idempotency-Key": str(uuid.uuid4())}
        try:
            return super().ok(method, path, body, headers=headers)
        except httpx2.TransportError:
            self.base_url, self.retries = self._second, self.retries + 1
            return super().ok(method, path, body, headers=headers)

    def drive(self, condition):
        reply = self.set(condition)
        while (step := reply["step"])["type"] != "stop":
            if step["type"] == "wait":
                time.sleep(step["seconds"])  # as the service asks
                reply = self.report(reply)
            else:
                files, checks = {"tree": str(step["number"])}, ran(int(step["number"] < TURNS))
                reply = self.report(reply, files=files, checks=checks, spend={"tokens": 10})
        return reply["goal"]


def test_a_replica_killed_under_load_and_while_judging_loses_and_doubles_nothing(user, model):
    store = shared_server().url()
    doomed, other = (Served(user, DONEWHEN_STORE=store, DONEWHEN_HOME=str(user.scratch / n)) for n in "ab")
    model.script(judge=lambda request: Hang() if doomed.running.process.poll() is None else agree(request))
    driven = []

    def work(condition):
        with Retrying(doomed, other) as client:
            while not client.retries:
                driven.append(client.drive(condition))

    with ThreadPoolExecutor(HARNESSES) as pool:
        working = [pool.submit(work, "it works") for _ in range(JUDGED)]
        try:
            model.wait_for("judge", JUDGED, PATIENCE_SECONDS)
            working += [pool.submit(work, None) for _ in range(HARNESSES - JUDGED)]
            wait_until(lambda: len(driven) >= HARNESSES, PATIENCE_SECONDS)
        finally:
            doomed.running.kill()
    assert [each.result() for each in working] == [None] * HARNESSES

    with Client(other.url) as api:
        listed = api.ok("GET", "/v1/goals?limit=1000")["goals"]
        assert sorted(goal["id"] for goal in listed) == sorted(goal["id"] for goal in driven)
        for goal in listed:
            counts = Counter(event["type"] for event in api.read({"goal": goal}, "/log")["events"])
            judged = goal["judge"] is not None
            assert (goal["status"], goal["tokens"]["agent"]) == ("achieved", 10 * TURNS)
            assert (counts["turn_ended"], counts["guards_ran"], counts["paused"]) == (TURNS, TURNS, 0)
            assert (goal["tokens"]["judge"] or 0) == TOKENS_PER_REPLY * counts["judged"]
            assert bool(counts["judged"]) == judged
    assert sum(goal["judge"] is not None for goal in listed) == JUDGED
    assert user("verify", DONEWHEN_STORE=store).code == 0


def test_replicas_downgrade_a_silent_harness_once_though_nobody_asks(user):
    env = {"DONEWHEN_STORE": shared_server().url(), "DONEWHEN_LEASE_SECONDS": "0.5"}
    first, _ = (Served(user, DONEWHEN_HOME=str(user.scratch / name), **env) for name in "ab")
    with Client(first.url) as api, closing(App(user.env | env)) as app:
        goal = api.set(None)
        wait_until(lambda: app.goals.get(goal["goal"]["id"]).cause == "crash")  # `get` records nothing
        assert [event["type"] for event in api.read(goal, "/log")["events"]].count("paused") == 1


def test_an_outage_fails_the_health_check_and_loses_no_report(tmp_path):
    with (
        RedisServer(tmp_path / "redis") as redis,
        closing(
            Service(tmp_path / "home", DONEWHEN_STORE=redis.url(), DONEWHEN_LEASE_SECONDS="600")
        ) as service,
        ThreadPoolExecutor() as pool,
    ):
        api, turn = service.client, service.client.set()
        redis.kill()
        reply = pool.submit(api.report, turn, checks=ran(0))
        health = api.get("/healthz")
        redis.start()
        assert (health.status_code, redis.address in health.text) == (503, False)
        assert reply.result()["goal"]["status"] == "achieved"


def test_a_replica_exits_when_the_store_has_lost_what_it_has_seen(user, tmp_path):
    with RedisServer(tmp_path / "redis") as redis:
        served = Served(user, DONEWHEN_STORE=redis.url())
        with Client(served.url) as api:
            turn = api.set(None)
            redis.client.flushall()
            with pytest.raises(AssertionError, match="unavailable"):
                api.report(turn, checks=ran(0))
        assert served.running.finish().code == 1


def test_sigterm_finishes_a_judging_ends_the_streams_and_exits_cleanly(user, model):
    served, hang = Served(user, DONEWHEN_TOKEN="", DONEWHEN_JUDGE="claude"), Hang()
    token = user("serve", "--print-token").out.strip()
    assert served.url.startswith("http://127.0.0.1:")
    assert (user.home / "token").stat().st_mode & 0o777 == 0o600
    with (
        Client(served.url, token) as api,
        ThreadPoolExecutor() as pool,
        api.stream("GET", "/v1/events") as events,
    ):
        model.script(judge=[hang])
        reply = pool.submit(api.report, api.set(), checks=ran(0))
        hang.then = agree(model.wait_for("judge", timeout=PATIENCE_SECONDS))
        served.running.process.send_signal(signal.SIGTERM)
        events.read()
        hang.release()
        assert reply.result()["goal"]["status"] == "achieved"
    ended = served.running.finish()
    logged = [json.loads(line)["event"] for line in ended.err.splitlines()]
    assert (ended.code, logged[0], logged[-1]) == (0, "started", "stopped")
    assert token not in ended.out + ended.err


@pytest.mark.parametrize(
    ("args", "env", "words"),
    [
        ((), {"DONEWHEN_TOKEN": "short"}, "16 or more"),
        (("--host", ""), {}, "is empty"),
        ((), {}, "Cannot listen"),
    ],
)
def test_a_bad_start_is_explained(user, args, env, words):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refusal = user("serve", "--port", str(taken.getsockname()[1]), *args, **env)
    assert (refusal.code, refusal.out) == (2, "")
    assert words in refusal.err
