"""Large inputs, each beside the least that must be done with it. These rows have no targets."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import count
from pathlib import Path

from donewhen.adapters.hooks.claude.transcript import ClaudeTranscript
from donewhen.adapters.stores.redis.address import parse_address
from donewhen.adapters.stores.redis.store import open_redis
from donewhen.service.storage.log import Log
from ops.bench.scale_rows import SOME, Site
from ops.bench.table import Row
from ops.bench.timing import median_ms
from ops.bench.workload import DONEWHEN, Workload, with_bare_loop
from tests.support.redis_servers import RedisServer

TRANSCRIPT_BYTES = 30_000_000
GIGABYTE = "yes 'test_one_of_many passed, with nothing more to say about it' | head -c 1000000000"


def _run(folder: Path, *argv: str | Path, **env: str) -> str:
    env = {"PATH": os.defpath, "HOME": str(folder), "DONEWHEN_HOME": str(folder / "home"), **env}
    (folder / "work").mkdir(parents=True, exist_ok=True)
    return subprocess.run(
        argv, cwd=folder / "work", env=env, capture_output=True, text=True, check=True
    ).stdout


def loud_check(scratch: Path) -> Iterator[Row]:
    check, folders = f"test -e done && {GIGABYTE}", (scratch / str(number) for number in count())
    peer, ours = median_ms(
        lambda: _run(scratch, "sh", "-c", f"{GIGABYTE} | cat > /dev/null"),
        lambda: _run(next(folders), DONEWHEN, "run", "--check", check, "--agent", "touch done"),
        rounds=3,
    )
    yield Row("a whole run whose check prints 1 GB, against piping that to cat", peer, ours, "ms")


def long_transcript(scratch: Path) -> Iterator[Row]:
    """A real one, repeated under new ids. It is read whole once, when a driver starts."""
    with_bare_loop(Workload(10, calls=5, call_bytes=4096), scratch)
    (sample,) = scratch.glob("*/home/.claude/projects/*/*.jsonl")
    path, text = scratch / "long.jsonl", sample.read_text()
    with path.open("w") as file:
        for copy in range(TRANSCRIPT_BYTES // len(text) + 1):
            file.write(text.replace('uid":"', f'uid":"{copy}').replace('"msg_', f'"msg_{copy}'))

    def decode() -> None:
        with path.open("rb") as lines:
            for line in lines:
                json.loads(line)

    peer, ours = median_ms(decode, lambda: ClaudeTranscript(path).skip(recall=True), rounds=5)
    yield Row("first reading of a 30 MB transcript, against json.loads", peer, ours, "ms")


def long_goal(scratch: Path) -> Iterator[Row]:
    short, long = scratch / "short", scratch / "long"
    for folder, turns in (short, 10), (long, 1000):
        check = f"test $(cat turn) = {turns}"
        _run(
            folder,
            DONEWHEN,
            "run",
            "--check",
            check,
            "--turns",
            "none",
            "--agent",
            "echo $DONEWHEN_TURN > turn",
        )
    for command in "status", "log", "receipt", "verify":
        times = median_ms(*(partial(_run, folder, DONEWHEN, command) for folder in (short, long)), rounds=5)
        yield Row(f"{command}, a goal of 1,000 turns against one of 10", *times, "ms")


def cold_machine(scratch: Path) -> Iterator[Row]:
    """Each command starts with an empty home, and so with no views."""
    homes = (scratch / f"home{number}" for number in count())
    with RedisServer(scratch / "redis") as server:
        stores = {}
        for goals in 1, SOME:
            url = server.url()
            with closing(open_redis(parse_address(url), scratch)) as store:
                stores[url] = Site(scratch).fill(Log(store), goals)

        def cold(command: str, url: str, goal_id: str) -> None:
            arguments = command.replace("ID", goal_id).replace("PREFIX", goal_id[:8]).split()
            _run(next(homes), DONEWHEN, *arguments, DONEWHEN_STORE=url)

        for command in "status ID", "status PREFIX", "list":
            times = median_ms(*(partial(cold, command, *store) for store in stores.items()), rounds=3)
            yield Row(f"a new machine's first {command}, {SOME:,} goals on Redis against one", *times, "ms")


ROWS = {
    "loud-check": loud_check,
    "long-transcript": long_transcript,
    "long-goal": long_goal,
    "cold-machine": cold_machine,
}
