"""Real Redis servers of the tests' own, on loopback, started from the configuration that we ship."""

import atexit
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support.waiting import wait_until

ROOT = Path(__file__).parents[2]
REDIS_SERVER = ROOT / ".tools" / "bin" / "redis-server"
CONFIGURATION = ROOT / "ops" / "redis.conf"
HOST = "127.0.0.1"
_claims = ExitStack()
atexit.register(_claims.close)


def free_port() -> int:
    """Stays bound, though not listening, so that nobody else is given it while its server is down."""
    claim = _claims.enter_context(socket.socket())
    claim.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    claim.bind((HOST, 0))
    port = claim.getsockname()[1]
    if sys.platform != "linux":  # only Linux lets a server bind it meanwhile
        claim.close()
    return port


def new_namespace() -> str:
    return f"test-{os.urandom(4).hex()}"


class RedisServer:
    """`lines` are added to its configuration. `client` is keywords for the tests' own connection."""

    def __init__(self, folder: Path, *lines: str, sentinel: bool = False, **client) -> None:
        assert REDIS_SERVER.exists(), "Run `make .tools/.redis` first."
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.port = folder, free_port()
        self.address = f"{HOST}:{self.port}"
        base = f"bind {HOST}" if sentinel else CONFIGURATION.read_text()
        (folder / "redis.conf").write_text("\n".join([base, f"port {self.port}", *lines, ""]))
        self._command = [REDIS_SERVER, folder / "redis.conf", *(["--sentinel"] if sentinel else [])]
        self.client = redis.Redis(HOST, self.port, retry=Retry(NoBackoff(), 0), protocol=2, **client)
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception) -> None:
        self.kill()

    def url(self, namespace: str | None = None) -> str:
        """A value for DONEWHEN_STORE. With no namespace given, it names a new, empty store."""
        return f"redis://{self.address}?namespace={namespace or new_namespace()}"

    def start(self) -> None:
        """After a `kill`, it comes back on the same port with the same files."""
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self._command, cwd=self.folder, stdout=log, stderr=log, env={})
        try:
            wait_until(self._answers)
        except BaseException:
            self.kill()
            raise

    def _answers(self) -> bool:
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(redis.ConnectionError):
            return self.client.ping()
        return False

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.client.close()

    def freeze(self) -> None:
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self) -> None:
        self.process.send_signal(signal.SIGCONT)


@cache
def shared_server() -> RedisServer:
    """One for the whole test process. Tests keep apart by namespace, and never stop or reconfigure it."""
    folder = _claims.enter_context(TemporaryDirectory(prefix="donewhen-redis-"))
    return _claims.enter_context(RedisServer(Path(folder)))
