"""For `doctor`: what is worth knowing about a server that was good enough to be used."""

from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from donewhen.adapters.stores.redis.address import Address
from donewhen.adapters.stores.redis.link import Link
from donewhen.adapters.stores.redis.server import SAFE, Server
from donewhen.adapters.stores.redis.store import OPENING_PATIENCE_SECONDS
from donewhen.projections.words import counted

NEARLY_FULL = 0.8
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1")


class Review(NamedTuple):
    summary: str
    doubts: dict[str, str]  # each with what to do about it
    takes_writes: bool


def review(address: Address) -> Review:
    with closing(Link(address, OPENING_PATIENCE_SECONDS)) as link:
        server = link.server()
        replicas = link.replicas_awaited(server)
    version = server.info.get("redis_version", "of an unknown version")
    waits = f"; each write waits for {counted(replicas, 'replica')}" if replicas else ""
    doubts = dict(_doubts(server, address))
    return Review(f"{address}: Redis {version}{waits}", doubts, not _lacks_replicas(server, address))


def _lacks_replicas(server: Server, address: Address) -> bool:
    return bool(server.info) and server.replicas < (address.replicas or 0)


def _doubts(server: Server, address: Address) -> Iterator[tuple[str, str]]:
    if server.hidden:
        wanted = ", ".join(f"{name} {SAFE[name]}" for name in server.hidden)
        yield "it hides some of its configuration", f"confirm with whoever runs it: {wanted}"
    if server.settings.get("appendonly") == "no":
        yield "it has no append-only file", "confirm that its provider has each write on disk before replying"
    elif server.settings.get("appendfsync", "always") != "always":
        yield "a power cut can lose its last events", "CONFIG SET appendfsync always"
    if not server.info and address.replicas is None:
        yield "it does not say whether it has replicas", "if it has, add replicas=1 to the URL's options"
    if _lacks_replicas(server, address):
        yield "it has too few replicas, so every write fails", "start one, or lower replicas="
    if address.replicas == 0 and server.replicas:
        yield "a failover can lose its last events", "take replicas=0 out of the URL"
    if int(server.info.get("used_memory", 0)) > NEARLY_FULL * int(server.info.get("maxmemory", 0)) > 0:
        yield "it is nearly full", "raise its maxmemory"
    if not address.tls and any(node.host not in _THIS_MACHINE for node in address.nodes):
        yield "passwords and evidence cross the network unencrypted", "use rediss, or a private network"
