"""Ways to reach a server, and servers that are refused."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from donewhen.domain.errors import Damaged, Refused, StoreError
from donewhen.testing.stage import Stage
from tests.support.redis_groups import replica_of
from tests.support.redis_servers import HOST, ROOT, free_port, new_namespace, shared_server
from tests.support.stores import set_goal


def achieves_a_goal(goals):
    return Stage(verdicts=["not_yet_met", "met"], store=goals.log.store).run().status == "achieved"


def test_namespaces_and_databases_keep_goals_and_leases_apart(connect, url):
    ours = connect(url)
    goal = set_goal(ours)
    assert ours.lease(goal.id)
    for theirs in connect(shared_server().url()), connect(f"{url}&db=1"):
        assert not theirs.log.exists(goal.id)
        assert not theirs.log.notifications(0, 10)
        assert theirs.lease(goal.id)


def test_a_unix_socket(connect, own_server):
    with TemporaryDirectory() as short:  # a socket's path is limited to about 100 bytes
        path = Path(short) / "redis.sock"
        own_server(f"unixsocket {path}")
        assert achieves_a_goal(connect(f"unix://{path}"))


def test_tls_checks_the_server_and_can_show_a_certificate(connect, own_server, tmp_path):
    key, certificate, port = tmp_path / "key.pem", tmp_path / "certificate.pem", free_port()
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext"
    files = ["-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), f"subjectAltName=IP:{HOST}", *files], check=True, capture_output=True)
    own_server(
        f"tls-port {port}",
        f"tls-key-file {key}",
        f"tls-cert-file {certificate}",
        f"tls-ca-cert-file {certificate}",
    )
    trusting = f"?ssl_ca_certs={certificate}&ssl_certfile={certificate}&ssl_keyfile={key}"
    assert achieves_a_goal(connect(f"rediss://{HOST}:{port}{trusting}"))
    with pytest.raises(StoreError, match=r"certificate verify failed.*ssl_ca_certs"):
        connect(f"rediss://{HOST}:{port}")
    with pytest.raises(StoreError, match="mismatch"):
        connect(f"rediss://localhost:{port}{trusting}")
    with pytest.raises(Refused, match="ssl_ca_certs names no file"):
        connect(f"rediss://{HOST}:{port}?ssl_ca_certs={tmp_path}/missing.pem")


def test_the_documented_user_can_work_in_its_namespace_and_no_other(connect, own_server):
    user = re.search(r"^user team .*", (ROOT / "docs" / "sharing.md").read_text(), re.MULTILINE)[0]
    server = own_server(user.replace(">PASSWORD", ">hunter2/@"))
    url = f"redis://team:hunter2%2F%40@{server.address}"
    goals = connect(f"{url}/1?namespace=team")
    assert achieves_a_goal(goals)
    assert goals.log.recorder.max_notification_id()
    with goals.log.recorder.subscribe() as subscription:
        assert next(subscription).id == 1
    for bad, advice in [
        (f"{url}?namespace=other", "needs the rights"),
        (f"redis://team:hunter2@{server.address}", "Check the user and password"),
        (f"redis://:hunter2@{server.address}", "Check the user and password"),
    ]:
        with pytest.raises(StoreError, match=advice) as error:
            connect(bad)
        assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("hidden", [[], ['rename-command CONFIG ""']], ids=["open", "without CONFIG"])
def test_a_server_that_would_lose_data_is_refused_with_the_lines_that_fix_it(connect, own_server, hidden):
    server = own_server("appendonly no", "maxmemory-policy allkeys-lru", *hidden)
    with pytest.raises(Refused, match="set up to lose data") as refusal:
        connect(server.url())
    fixes = str(refusal.value).splitlines()[1:]
    assert [fix.split()[2] for fix in fixes] == ["appendonly", "appendfsync", "maxmemory-policy"]
    assert server.client.dbsize() == 0
    if not hidden:
        for fix in fixes:
            server.client.execute_command(*fix.split())
        assert achieves_a_goal(connect(server.url()))


def test_a_provider_may_be_trusted_to_persist_but_never_to_evict(connect, own_server):
    server = own_server("appendonly no")
    assert achieves_a_goal(connect(f"{server.url()}&persistence=managed"))
    server.client.config_set("maxmemory-policy", "volatile-lru")
    with pytest.raises(Refused, match="evicts"):
        connect(f"{server.url()}&persistence=managed")


def test_a_server_that_hides_everything_is_used(connect, own_server):
    assert achieves_a_goal(connect(own_server('rename-command CONFIG ""', 'rename-command INFO ""').url()))


def test_a_replica_is_not_read_from(connect, own_server, tmp_path):
    with (
        replica_of(own_server(), tmp_path / "replica") as replica,
        pytest.raises(StoreError, match="a replica"),
    ):
        connect(replica.url(), lease_seconds=0.05)


def test_a_server_that_is_down_is_named(connect):
    port = free_port()
    with pytest.raises(StoreError, match=rf"redis://{HOST}:{port} cannot be used: .*Redis is running"):
        connect(f"redis://:hunter2@{HOST}:{port}", lease_seconds=0.05)


@pytest.mark.parametrize(
    ("stored", "error", "why"), [(b"2", StoreError, "Upgrade"), (b"?", Damaged, "damaged")]
)
def test_another_format_is_left_as_it_is(connect, stored, error, why):
    server, namespace = shared_server(), new_namespace()
    key = f"donewhen:{{{namespace}}}:format"
    connect(server.url(namespace))
    assert server.client.set(key, stored, get=True) == b"1"
    with pytest.raises(error, match=why):
        connect(server.url(namespace))
    assert server.client.get(key) == stored


def test_something_foreign_in_a_stream_is_damage_to_that_goal_alone(connect):
    server, namespace = shared_server(), new_namespace()
    goals = connect(server.url(namespace))
    spoilt, spared = set_goal(goals, "one"), set_goal(goals, "two")
    server.client.zadd(f"donewhen:{{{namespace}}}:events:{spoilt.id}", {"junk": 9})
    with pytest.raises(Damaged, match=spoilt.id):
        goals.get(spoilt.id)
    assert goals.get(spared.id) == spared
