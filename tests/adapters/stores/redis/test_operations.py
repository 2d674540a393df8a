"""What the people who run the server are given: a script, a backup recipe, and advice."""

import os
import shutil
import subprocess
from contextlib import closing, suppress

import pytest

from donewhen.adapters import checkup
from donewhen.adapters.stores.redis.address import parse_address
from donewhen.adapters.stores.redis.review import review
from donewhen.adapters.wiring import App
from donewhen.domain.errors import StoreError
from tests.support.redis_servers import HOST, ROOT, free_port
from tests.support.stores import set_goal
from tests.support.waiting import wait_until


def test_the_local_server_is_safe_and_needs_its_password(connect, stack, tmp_path):
    command = [ROOT / "ops" / "redis-local.sh", tmp_path / "my redis", str(port := free_port())]
    env = {"PATH": os.defpath}
    server = stack.enter_context(subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True))
    stack.callback(server.kill)
    export = next(line for line in server.stdout if line.startswith("export"))
    url = subprocess.check_output(f'{export}printf %s "$DONEWHEN_STORE"', shell=True, env=env, text=True)

    def connected():
        with suppress(StoreError):
            return connect(url)

    set_goal(wait_until(connected))
    assert review(parse_address(url)).doubts == {}
    with pytest.raises(StoreError, match="Check the user and password"):
        connect(f"redis://{HOST}:{port}")


def test_a_backup_is_restored_as_the_manual_says(connect, own_server, tmp_path):
    server, warnings = own_server("repl-diskless-sync-delay 0"), []
    goals = connect(url := server.url())
    kept, digest = set_goal(goals, "kept"), goals.log.put_blob("kept", b"evidence")
    backup = [ROOT / ".tools/bin/redis-cli", "-h", HOST, "-p", str(server.port), "--rdb", "backup.rdb"]
    subprocess.run(backup, cwd=tmp_path, check=True, capture_output=True)
    lost = set_goal(goals, "lost")
    goals.log.store.close()
    server.kill()

    folder = server.folder / "appendonlydir"
    shutil.rmtree(folder)
    folder.mkdir()
    shutil.copy(tmp_path / "backup.rdb", folder / "appendonly.aof.1.base.rdb")
    (folder / "appendonly.aof.manifest").write_text("file appendonly.aof.1.base.rdb seq 1 type b\n")
    server.start()
    goals = connect(url, warn=warnings.append)
    assert (goals.get(kept.id), goals.log.get_blob("kept", digest)) == (kept, b"evidence")
    assert not goals.log.exists(lost.id)
    assert "was rewound" in warnings[0]


@pytest.mark.parametrize(
    ("lines", "options", "advice"),
    [
        (["appendfsync everysec"], "", ["CONFIG SET appendfsync always"]),
        (['rename-command CONFIG ""'], "", ["confirm with whoever runs it: appendfsync always"]),
        (
            ['rename-command CONFIG ""', 'rename-command INFO ""'],
            "",
            ["appendonly yes, appendfsync always, maxmemory-policy noeviction", "replicas=1"],
        ),
        (["appendonly no"], "&persistence=managed", ["on disk before replying"]),
        (["maxmemory 1"], "&replicas=1", ["lower replicas=", "raise its maxmemory"]),
    ],
)
def test_a_review_says_what_to_confirm_or_change(own_server, lines, options, advice):
    doubts = review(parse_address(own_server(*lines).url() + options)).doubts
    assert [part in fix for part, fix in zip(advice, doubts.values(), strict=True)] == [True] * len(advice)


def examine(check, home, **env):
    with closing(App({"DONEWHEN_HOME": str(home), **env})) as app:
        return checkup.carry_out(check, app)


def test_doctor_reports_on_the_server(own_server, tmp_path):
    redis = own_server('rename-command CONFIG ""')
    level, text, fix = examine(checkup.store, tmp_path / "home", DONEWHEN_STORE=redis.url("team"))
    assert (level, fix) == ("note", "confirm with whoever runs it: appendfsync always")
    assert f"Redis {redis.client.info()['redis_version']}\nbut it hides" in text
    unwritable = examine(checkup.store, tmp_path / "home", DONEWHEN_STORE=redis.url("team") + "&replicas=1")
    assert unwritable.level == "problem"
    assert "every write fails" in unwritable.text


@pytest.mark.parametrize(("key", "level"), [("", "note"), ("hunter2", "note"), ("kD93 nvx0 Plq2 77aZ", "ok")])
def test_doctor_says_whether_work_is_carried(url, tmp_path, key, level):
    assert examine(checkup.key, tmp_path, DONEWHEN_STORE=url, DONEWHEN_KEY=key).level == level
    assert examine(checkup.key, tmp_path, DONEWHEN_KEY=key).level == "ok"
