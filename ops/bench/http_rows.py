"""Turn reports through `donewhen serve`, beside the same reports given to the same code in this process.

Each has 4 KB of tool output and a failing check, and goes to the next of 1,000 open goals with no judge.
"""

import asyncio
import re
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from donewhen.adapters.http import requests as r
from donewhen.adapters.http.driving import driving
from donewhen.adapters.http.replica import Replica
from donewhen.adapters.wiring import App
from ops.bench.table import Row
from ops.bench.timing import median_ms
from tests.support.cli import User
from tests.support.redis_servers import RedisServer
from tests.support.service import CHECK, TOKEN, Client, Served
from tests.support.stub_model import StubModel

GOALS, REPORTS_A_ROUND, ROUNDS, CONNECTIONS = 1000, 250, 11, 8
OUTPUT = "".join(f"tests/test_module_{n:03}.py ................ passed\n" for n in range(85))
_serial = count()

Turn = tuple[str, int]  # a goal, and the step that it is at


def _report(step: int) -> r.TurnDone:
    name = str(next(_serial))
    return r.TurnDone(
        fence=1,
        step=step,
        evidence=(r.Evidence("tool", OUTPUT + name, "Bash: pytest"),),
        spend=r.Spending(12_000, 0.04),
        files=r.Files(name, "M shop/cart.py"),
        checks=(r.CheckOutcome(CHECK, 1, f"1 failed in run {name}"),),
    )


def _open_goals(url: str) -> deque[Turn]:
    with Client(url) as client:
        replies = [client.set(None, options={"turns": None}) for _ in range(GOALS)]
    return deque((reply["goal"]["id"], reply["step"]["id"]) for reply in replies)


def _in_process(replica: Replica, turns: deque[Turn]) -> None:
    for _ in range(REPORTS_A_ROUND):
        goal_id, step = turns.popleft()
        with driving(replica, goal_id, 1) as drive:
            turns.append((goal_id, drive.hear(_report(step)).step.id))


async def _over_http(url: str, turns: deque[Turn]) -> None:
    """A bare client, as a library's would take more of this machine than the server does."""
    address, left = urlsplit(url), iter(range(REPORTS_A_ROUND))

    async def connection() -> None:
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
        for _ in left:
            goal_id, step = turns.popleft()
            body = msgspec.json.encode(_report(step))
            head = f"POST /v1/goals/{goal_id}/reports HTTP/1.1\r\nHost: {address.netloc}\r\n"
            head += f"Authorization: Bearer {TOKEN}\r\nContent-Length: {len(body)}\r\n\r\n"
            writer.write(head.encode() + body)
            length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1]
            reply = msgspec.json.decode(await reader.readexactly(int(length)))
            assert reply["step"]["id"] > step, reply
            turns.append((goal_id, reply["step"]["id"]))
        writer.close()

    await asyncio.gather(*(connection() for _ in range(CONNECTIONS)))


def _row(name: str, scratch: Path, stores: list[str]) -> Row:
    """Each side has a store of its own, which a server fills."""
    scratch.mkdir()
    ours, peers = (
        {"DONEWHEN_HOME": str(scratch / str(side)), "DONEWHEN_STORE": store, "DONEWHEN_LEASE_SECONDS": "3600"}
        for side, store in enumerate(stores)
    )
    with StubModel() as model, closing(User(scratch, model)) as user:
        filler = Served(user, **peers)
        direct = _open_goals(filler.url)
        filler.running.kill()
        url = Served(user, **ours).url
        served = _open_goals(url)
        with closing(App(peers)) as app, closing(Replica(app)) as replica:
            times = median_ms(
                lambda: _in_process(replica, direct),
                lambda: asyncio.run(_over_http(url, served)),
                rounds=ROUNDS,
            )
    rates = (REPORTS_A_ROUND * 1000 / ms for ms in times)
    return Row(f"turn reports over HTTP beside in process, {name}", *rates, "/s", at_least=0.5)


def http_rows(scratch: Path) -> Iterator[Row]:
    yield _row("SQLite", scratch / "sqlite", ["sqlite", "sqlite"])
    with RedisServer(scratch / "server") as server:
        yield _row("Redis", scratch / "redis", [server.url(), server.url()])


ROWS = {"http": http_rows}
