"""What a server says of itself, and whether a log is safe on it."""

from typing import Any, NamedTuple

from redis.connection import AbstractConnection
from redis.exceptions import ResponseError

from donewhen.adapters.stores.redis.address import Address
from donewhen.domain.errors import StoreError

OLDEST_VERSION = 7
SAFE = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}


class Unfit(StoreError):
    """The server answers, but is not one to keep a log on."""


class Server(NamedTuple):
    """A managed server may hide any of this, and a user may be forbidden to ask. It is then missing."""

    info: dict[str, str]
    settings: dict[str, str]

    @property
    def is_replica(self) -> bool:
        return self.info.get("role") == "slave"

    @property
    def replicas(self) -> int:
        return int(self.info.get("connected_slaves", 0))

    @property
    def hidden(self) -> list[str]:
        return [name for name in SAFE if name not in self.settings]


def describe(connection: AbstractConnection) -> Server:
    lines = (_ask_if_allowed(connection, "INFO") or b"").decode(errors="replace").splitlines()
    info = {name: value for name, _, value in (line.partition(":") for line in lines)}
    settings = {}
    if "aof_enabled" in info:
        settings["appendonly"] = "yes" if info["aof_enabled"] == "1" else "no"
    if "maxmemory_policy" in info:
        settings["maxmemory-policy"] = info["maxmemory_policy"]
    words = [word.decode() for word in _ask_if_allowed(connection, "CONFIG", "GET", *SAFE) or ()]
    return Server(info, settings | dict(zip(words[::2], words[1::2], strict=True)))


def _ask_if_allowed(connection: AbstractConnection, *command: str) -> Any:
    try:
        return ask(connection, *command)
    except ResponseError:
        return None


def ask(connection: AbstractConnection, *command: str | bytes) -> Any:
    connection.send_command(*command)  # type: ignore[no-untyped-call]
    return connection.read_response()


def require_fit(server: Server, address: Address) -> None:
    version = server.info.get("redis_version", "")
    if version and int(version.partition(".")[0]) < OLDEST_VERSION:
        raise Unfit(f"The store at {address} is Redis {version}. It must be {OLDEST_VERSION}.0 or later.")
    mode = server.info.get("redis_mode") or server.info.get("server_mode")  # Valkey renamed it
    if mode in ("sentinel", "cluster") and address.kind != mode:
        raise Unfit(f"The server at {address} runs in {mode} mode. Its URL must start with redis+{mode}://")
    risks: list[str] = []
    fixes: list[str] = []
    if server.settings.get("appendonly") == "no" and "persistence" not in address.options:
        risks.append("it has no append-only file, so a restart forgets events")
        fixes += "appendonly", "appendfsync"
    if (policy := server.settings.get("maxmemory-policy", "noeviction")) != "noeviction":
        risks.append(f"it evicts keys when its memory is full ({policy})")
        fixes.append("maxmemory-policy")
    if risks:
        raise Unfit(
            f"The store at {address} is set up to lose data: {', and '.join(risks)}. "
            "Run these in redis-cli, and put them in redis.conf without the CONFIG SET:"
            + "".join(f"\nCONFIG SET {name} {SAFE[name]}" for name in fixes)
        )
