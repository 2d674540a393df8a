"""The log beside the same goal written the stock way. Both sync every command to the same disk."""

import socket
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from hiredis import pack_command
from msgspec import to_builtins

from donewhen.adapters.stores.redis.address import parse_address
from donewhen.adapters.stores.redis.store import open_redis
from donewhen.adapters.stores.sqlite import open_sqlite
from donewhen.adapters.wiring import SystemClock
from donewhen.domain import commands as c
from donewhen.domain.goal import next_step
from donewhen.domain.values import CheckResult, Crew, Evidence, Guards, Limits, Owner, Spend, Terms
from donewhen.service.goals import Goals, new_goal_id
from donewhen.service.storage.log import Log
from donewhen.service.storage.records import fold
from donewhen.service.storage.store import Store
from ops.bench.stock_goal import StockGoal, stock_application
from ops.bench.table import Row
from ops.bench.timing import median_ms
from tests.support.redis_servers import HOST, RedisServer

TURNS_A_ROUND = 100
TERMS = Terms("the tests pass", ("pytest -q",))
SPEND, EVIDENCE = Spend(12_000, 0.04), Evidence("d" * 64, "ttaw")
GUARDS = Guards((CheckResult("pytest -q", 1, 2.5),))


class _Ours:
    def __init__(self, log: Log) -> None:
        self._goals = Goals(log, SystemClock())
        owner = Owner("session", "machine", "/workspace")
        self._goal = self._goals.set(c.Set(new_goal_id(), TERMS, Limits(), Crew("agent"), owner))
        self._step = next_step(self._goal)

    def take_turns(self) -> None:
        goal = self._goal
        for turn in range(TURNS_A_ROUND):
            tree = f"{turn:040}"
            for report in (
                c.TurnReport(tree, SPEND, evidence=EVIDENCE),
                c.GuardsReport(GUARDS, tree, EVIDENCE),
            ):
                self._step = self._goals.advance(goal.id, goal.fence, self._step.id, report)

    def replay(self) -> int:
        """From the first event, with no snapshot, checking every hash."""
        return fold(None, self._goals.log.events.get(self._goal.id)).goal.version


class _Stock:
    def __init__(self, path: Path) -> None:
        self._app, goal = stock_application(path), StockGoal(TERMS.condition)
        self._app.save(goal)
        self._id = goal.id

    def take_turns(self) -> None:
        spend, evidence, checks = to_builtins((SPEND, EVIDENCE, GUARDS.checks))
        for turn in range(TURNS_A_ROUND):
            tree = f"{turn:040}"
            self._command(StockGoal.report_turn, tree, spend, evidence)
            self._command(StockGoal.report_guards, checks, tree, evidence)

    def _command(self, method, *arguments) -> None:
        goal = self._app.repository.get(self._id)
        method(goal, *arguments)
        self._app.save(goal)

    def replay(self) -> int:
        return self._app.repository.get(self._id, version=2**62).version  # a version bypasses the cache

    def close(self) -> None:
        self._app.close()


def _bare_pushes(line: socket.socket) -> None:
    """The least that any client could do for a command: one round trip, and the server's sync."""
    request = pack_command(("RPUSH", "floor", b"x" * 700))
    for _ in range(2 * TURNS_A_ROUND):
        line.sendall(request)
        line.recv(64)


def _rows(name: str, store: Store, scratch: Path, *floor: Callable[[], None]) -> Iterator[Row]:
    with closing(store), closing(_Stock(scratch / f"stock-beside-{name}.db")) as stock:
        ours = _Ours(Log(store))
        times = median_ms(stock.take_turns, ours.take_turns, *floor)
        peer, rate, *bare = (2 * TURNS_A_ROUND * 1000 / ms for ms in times)
        yield Row(f"durable commands a second, {name}", peer, rate, "/s", at_least=2)
        yield from (Row("  floor: one bare RPUSH on a socket for each", peer, each, "/s") for each in bare)
        timed = zip((stock.replay(), ours.replay()), median_ms(stock.replay, ours.replay), strict=True)
        yield Row(f"events replayed a second, {name}", *(n * 1000 / ms for n, ms in timed), "/s", at_least=4)


def log_rows(scratch: Path) -> Iterator[Row]:
    yield from _rows("SQLite", open_sqlite(scratch), scratch)
    # As ops/redis.conf has it: appendfsync always.
    with RedisServer(scratch / "redis") as server, socket.create_connection((HOST, server.port)) as line:
        store = open_redis(parse_address(server.url()), scratch)
        yield from _rows("Redis", store, scratch, partial(_bare_pushes, line))


ROWS = {"log": log_rows}
