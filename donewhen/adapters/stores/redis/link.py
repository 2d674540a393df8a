"""Commands to a namespace's primary, with the one layer of retries and the wait for replicas.

Every write that is sent through here must be harmless to repeat, as a lost reply looks like a lost request.
It uses redis-py's connections but not its clients: `WAIT` must share a connection with its write, which
the cluster client cannot promise, and the others cost more than the rest of a command put together.
"""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha1
from pathlib import Path
from typing import Any, NamedTuple

from hiredis import pack_command
from redis import exceptions as errors
from redis.connection import AbstractConnection

from donewhen.adapters.stores.redis.address import Address
from donewhen.adapters.stores.redis.errors import explained, may_pass
from donewhen.adapters.stores.redis.primary import Primary, hang_up
from donewhen.adapters.stores.redis.server import Server

Word = str | bytes | int
Command = tuple[Word, ...]

LONGEST_TIMEOUT_SECONDS = 5.0
RECHECK_SECONDS = 5.0
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 0.01, 0.25
PIECE_BYTES = 64 * 1024


class Script:
    def __init__(self, name: str) -> None:
        self.source = Path(__file__).with_name(name).read_bytes()
        self.sha = sha1(self.source, usedforsecurity=False).hexdigest()


class _Line(NamedTuple):
    connection: AbstractConnection
    server: Server
    checked_at: float


class _Thread(threading.local):
    patience: float | None = None


class Link:
    """Safe to share between threads. An outage is ridden out for `patience` seconds from its start."""

    def __init__(self, address: Address, patience: float) -> None:
        self.address, self._patience = address, patience
        # Several tries must fit in one outage, or a server that has gone silent would use it all up.
        self.timeout = min(LONGEST_TIMEOUT_SECONDS, max(1.0, patience / 6))
        self._primary = Primary(address, self.timeout)
        self._idle: list[_Line] = []
        self._thread = _Thread()
        self._outage: tuple[float, float] | None = None  # its first and latest failure

    @contextmanager
    def hurried(self, patience: float = 0.0) -> Iterator[None]:
        """Meanwhile this thread gives up sooner: by default, after one try."""
        before, self._thread.patience = self._thread.patience, patience
        try:
            yield
        finally:
            self._thread.patience = before

    def server(self) -> Server:
        return self._call((), write=False)[1]

    def read(self, *commands: Command) -> list[Any]:
        return self._call(commands, write=False)[0]

    def write(self, command: Command) -> Any:
        return self._call([command], write=True)[0][0]

    def run(self, script: Script, keys: Sequence[bytes], words: Sequence[Word], *, write: bool = True) -> Any:
        try:
            return self._call([("EVALSHA", script.sha, len(keys), *keys, *words)], write=write)[0][0]
        except errors.NoScriptError:
            return self._call([("EVAL", script.source, len(keys), *keys, *words)], write=write)[0][0]

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                hang_up(self._idle.pop().connection)

    def _call(self, commands: Sequence[Command], *, write: bool) -> tuple[list[Any], Server]:
        pause = FIRST_PAUSE_SECONDS
        while True:
            started = time.monotonic()
            try:
                answer = self._try(commands, write, started)
            except errors.NoScriptError:
                raise
            except errors.RedisError as error:
                self.close()  # the other connections lead to the same server
                if not (may_pass(error, self.address) and self._is_worth_waiting(started)):
                    raise explained(error, self.address) from error
                time.sleep(pause)
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)
            else:
                self._outage = None
                return answer

    def _is_worth_waiting(self, tried_at: float) -> bool:
        now, outage = time.monotonic(), self._outage
        if outage and tried_at - outage[1] < self._patience:
            began = outage[0]
        else:  # if the try took longer than its timeout, this process was frozen, which is no outage
            began = max(tried_at, now - self.timeout)
        self._outage = began, now
        patience = self._thread.patience
        return now - began < (self._patience if patience is None else patience)

    def _try(self, commands: Sequence[Command], write: bool, now: float) -> tuple[list[Any], Server]:
        try:
            line = self._idle.pop()
        except IndexError:
            line = _Line(*self._primary.connect(), now)
        try:
            if now - line.checked_at > RECHECK_SECONDS:  # replicas come and go, and settings change
                line = _Line(line.connection, self._primary.check(line.connection), now)
            replies = self._exchange(line, commands, write)
        except BaseException:
            hang_up(line.connection)  # replies may still be on their way
            raise
        self._idle.append(line)
        return replies, line.server

    def _exchange(self, line: _Line, commands: Sequence[Command], write: bool) -> list[Any]:
        wanted = self.replicas_awaited(line.server) if write else 0
        if wanted:
            # WAIT covers only this connection's writes, and a repeat that was recognised has made none.
            touch = ("INCR", self.address.key("writes"))
            commands = [*commands, touch, ("WAIT", wanted, int(self.timeout * 800))]
        request = b"".join(map(pack_command, commands))  # type: ignore[arg-type]
        # The timeout is for each piece, so that a large blob can cross a slow network.
        pieces = [request[at : at + PIECE_BYTES] for at in range(0, len(request), PIECE_BYTES)]
        line.connection.send_packed_command(pieces, check_health=False)  # type: ignore[no-untyped-call]
        replies = [line.connection.read_response() for _ in commands]
        if wanted and replies[-1] < wanted:
            raise errors.TimeoutError(f"{replies[-1]} of the {wanted} replicas needed confirmed a write")
        return replies

    def replicas_awaited(self, server: Server) -> int:
        insisted = self.address.replicas
        return min(1, server.replicas) if insisted is None else insisted
