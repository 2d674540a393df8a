"""The real command on two machines, with drivers that freeze and a store that goes away."""

import signal
from contextlib import closing

import pytest

from donewhen.projections.evidence.digests import blobs_of
from tests.support.cli import User, until
from tests.support.redis_groups import Cable
from tests.support.redis_servers import new_namespace, shared_server
from tests.support.stub_model import StubModel
from tests.support.waiting import is_running, wait_until

SHORT_LEASE = {"DONEWHEN_LEASE_SECONDS": "2"}
FINISH = ("--agent", "touch done")


@pytest.fixture
def namespace():
    return new_namespace()


@pytest.fixture
def laptop(stack, tmp_path, namespace):
    user = stack.enter_context(closing(User(tmp_path, stack.enter_context(StubModel()))))
    user.env["DONEWHEN_STORE"] = shared_server().url(namespace)
    return user


@pytest.fixture
def server(tmp_path):
    """The variables that make a command run on another machine."""
    return {"DONEWHEN_HOME": str(tmp_path / "server")}


@pytest.fixture
def cable(stack, laptop, namespace):
    cable = stack.enter_context(Cable(shared_server()))
    laptop.env["DONEWHEN_STORE"] = cable.url(namespace)
    return cable


@pytest.fixture
def story(connect, namespace):
    """The only goal's events by name, read without recording anything."""
    log = connect(shared_server().url(namespace), "reader").log
    return lambda: [n.topic for n in log.notifications(0, 1000) if n.topic != "session_pointed"]


def evidence_in(log):
    """Every blob of the only goal."""
    (goal_id,) = {each.originator_id for each in log.notifications(0, 1000) if each.topic == "goal_set"}
    digests = blobs_of(record.event for record in log.records(goal_id))
    return b"".join(log.get_blob(goal_id, digest) for digest in digests).decode(errors="replace")


def in_its_turn(laptop, **env):
    """A driver whose agent is at work, and will succeed when it is released."""
    agent = f"echo turn >> ../turns; {until('turn')}; touch done; echo all done"
    driver = laptop.start("run", "--check", "test -e done", "--agent", agent, **env)
    return driver, laptop.reached("turn")


def test_another_machine_must_take_the_goal_and_then_its_driver_stops(laptop, server):
    driver, agent = in_its_turn(laptop)
    goal = laptop("status", "--json", **server).json
    assert goal["status"] == "active"
    refusal = laptop("resume", goal["id"], **server)
    assert refusal.code == 2
    assert (laptop.home / "machine").read_text().strip() in refusal.err
    assert "take" in refusal.err
    assert laptop("resume", goal["id"], "--take", "--yes", *FINISH, **server).code == 0
    assert driver.finish().code in (0, 5)  # it shows the goal as it last saw it
    assert not is_running(agent)
    assert [turn["outcome"] for turn in laptop.events("turn_ended")] == ["finished"]


@pytest.mark.parametrize("taken", [True, False], ids=["taken", "resumed by its owner"])
def test_a_frozen_driver_holds_nothing_up_and_advances_nothing(laptop, server, story, taken):
    frozen, agent = in_its_turn(laptop, **SHORT_LEASE)
    frozen.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: not is_running(agent))  # nobody has told it to stop: its lease ran out
    goal_id = wait_until(lambda: (goal := laptop.status())["cause"] == "crash" and goal["id"])
    options, env = (("--take", "--yes"), server) if taken else ((), {})
    successor = laptop.start("resume", goal_id, *options, "--agent", f"{until('next')}; touch done", **env)
    next_agent, before = laptop.reached("next"), story()

    frozen.process.send_signal(signal.SIGCONT)
    assert frozen.finish().code == 5
    assert story() == [*before, "stale_report"]
    assert is_running(next_agent)
    laptop.release("next")
    assert successor.finish().code == 0
    assert laptop.status()["turns_used"] == 1


def test_a_frozen_driver_that_nobody_replaced_pauses_its_goal(laptop):
    frozen, agent = in_its_turn(laptop, **SHORT_LEASE)
    frozen.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: not is_running(agent))
    frozen.process.send_signal(signal.SIGCONT)
    ran = frozen.finish()
    assert (ran.code, laptop.status()["cause"]) == (5, "crash")
    assert "lease" in ran.out + ran.err


def test_a_short_outage_is_ridden_out_even_if_a_turn_ends_in_it(laptop, cable, story):
    driver, _ = in_its_turn(laptop)
    cable.unplug()
    driver.wait_for("cannot be reached")
    laptop.release("turn")
    wait_until(lambda: list(laptop.home.glob("stores/*/*.turn")))
    cable.plug_in()
    assert driver.finish().code == 0
    assert story().count("turn_ended") == 1
    assert not [*laptop.home.glob("stores/*/*.turn"), *laptop.home.glob("stores/*/unsent/*")]


def test_in_a_long_outage_the_agent_is_stopped(laptop, cable):
    driver, agent = in_its_turn(laptop, **SHORT_LEASE)
    cable.unplug()
    ran = driver.finish()
    assert (ran.code, is_running(agent)) == (1, False)
    assert cable.address in ran.err
    cable.plug_in()
    goal = laptop.status()
    assert (goal["cause"], goal["turns_used"]) == ("crash", 0)


def test_a_turn_that_ended_in_a_long_outage_is_recorded_later(
    laptop, server, cable, namespace, story, connect
):
    driver, _ = in_its_turn(laptop, DONEWHEN_LEASE_SECONDS="3")
    cable.unplug()
    laptop.release("turn")
    ran = driver.finish()
    assert ran.code == 1
    assert "kept on this machine" in " ".join(ran.err.split())
    server["DONEWHEN_STORE"] = shared_server().url(namespace)
    wait_until(
        lambda: laptop("status", "--json", **server).json["cause"] == "crash"
    )  # a colleague looks first

    cable.plug_in()
    assert "is now recorded" in laptop("list").err
    assert laptop("resume").code == 0
    assert (laptop.scratch / "turns").read_text() == "turn\n"
    assert story().count("turn_ended") == 1
    assert "all done" in evidence_in(connect(server["DONEWHEN_STORE"], "colleague").log)


def test_a_driver_and_the_next_command_report_a_restored_backup(laptop, own_server, connect):
    redis = own_server()
    laptop.env["DONEWHEN_STORE"] = redis.url()
    assert laptop("run", "--check", "true", "--agent", "true").code == 0
    backup = {key: redis.client.dump(key) for key in redis.client.keys()}  # noqa: SIM118
    driver, agent = in_its_turn(laptop)
    with redis.client.pipeline() as restore:
        restore.flushall()
        for key, value in backup.items():
            restore.restore(key, 0, value)
        restore.execute()
    ran = driver.finish()
    assert (ran.code, is_running(agent)) == (1, False)
    assert "was rewound" in ran.err
    listed = laptop("list", "--json")
    assert "was rewound" in listed.err
    assert [goal["status"] for goal in listed.json] == ["achieved"]
    assert laptop("list").err == ""


def test_the_password_is_kept_from_the_agent_which_can_still_read_its_status(laptop, own_server, connect):
    password = "Tr0ub4dor&3-horse"
    redis = own_server(f"requirepass {password}", password=password)
    laptop.env["DONEWHEN_STORE"] = redis.url().replace("//", f"//:{password}@")
    (laptop.scratch / "leak").write_text(password)
    agent = f"env > ../env; {laptop.executable} status --json > ../status; cat ../leak; touch done"
    ran = laptop("run", "--check", "env >> ../env; test -e done", "--agent", agent)
    assert ran.code == 0
    assert '"active"' in (laptop.scratch / "status").read_text()
    evidence = evidence_in(connect(laptop.env["DONEWHEN_STORE"], "colleague").log)
    assert "[masked]" in evidence
    files = [laptop.scratch / "env", *laptop.home.rglob("*")]
    texts = [ran.out, ran.err, evidence, *map(str, files)]
    texts += [path.read_text(errors="replace") for path in files if path.is_file()]
    assert not [text for text in texts if "Tr0ub4dor" in text]


def test_each_store_lists_its_own_goals_and_sqlite_never_imports_redis(laptop):
    assert laptop("run", "--check", "true", "--agent", "true").code == 0
    on_sqlite = laptop("list", "--json", DONEWHEN_STORE="sqlite", PYTHONPROFILEIMPORTTIME="1")
    assert on_sqlite.json == []
    assert "eventsourcing" in on_sqlite.err
    assert "redis" not in on_sqlite.err
    on_redis = laptop("list", "--json")
    assert (len(on_redis.json), on_redis.err) == (1, "")
