"""Finding the server that takes a namespace's writes: directly, through sentinels, or in a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from redis import exceptions as errors
from redis.connection import AbstractConnection, Connection, SSLConnection, UnixDomainSocketConnection

from donewhen.adapters.stores.redis.address import TLS_FILES, Address, Node
from donewhen.adapters.stores.redis.server import Server, ask, describe, require_fit
from donewhen.domain.errors import Refused


class Primary:
    def __init__(self, address: Address, timeout: float) -> None:
        self._address, self._timeout = address, timeout
        self._nodes = list(address.nodes)
        for name in address.options.keys() & TLS_FILES:  # or it would pass for a network error
            if not Path(address.options[name]).is_file():
                raise Refused(f"The store's {name} names no file: {address.options[name]}")

    def connect(self) -> tuple[AbstractConnection, Server]:
        """Each node is tried once. Trying again is the caller's business."""
        if self._address.kind == "unix":
            return self._checked(self._open(None))
        *others, last = self._nodes
        for node in others:
            try:
                return self._through(node)
            except errors.RedisError:
                self._nodes = sorted(self._nodes, key=node.__eq__)  # next time, ask it last
        return self._through(last)

    def _through(self, node: Node) -> tuple[AbstractConnection, Server]:
        if self._address.kind == "sentinel":
            node = self._named_by(node)
        try:
            return self._checked(self._open(node))
        except errors.MovedError as moved:
            if self._address.kind != "cluster":
                raise
            return self._checked(self._open(Node(moved.host or node.host, moved.port)))

    def _named_by(self, sentinel: Node) -> Node:
        connection = self._open(sentinel, "sentinel_")
        try:
            named = ask(connection, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", self._address.path)
        finally:
            hang_up(connection)
        if not named:
            raise errors.ResponseError(f"the sentinel at {sentinel} watches no primary of that name")
        return Node(named[0].decode(), int(named[1]))

    def _checked(self, connection: AbstractConnection) -> tuple[AbstractConnection, Server]:
        with hanging_up_on_error(connection):
            if self._address.kind == "cluster":  # any other node answers with where the namespace is
                ask(connection, "EXISTS", self._address.key("format"))
            return connection, self.check(connection)

    def check(self, connection: AbstractConnection) -> Server:
        server = describe(connection)
        if server.is_replica and server.info.get("cluster_enabled") != "1":
            raise errors.ReadOnlyError("it is a replica, not the primary")
        require_fit(server, self._address)
        return server

    def _open(self, node: Node | None, credentials: str = "") -> AbstractConnection:
        address = self._address
        options: dict[str, Any] = {
            "username": address.options.get(f"{credentials}username"),
            "password": address.options.get(f"{credentials}password"),
            "db": 0 if credentials else address.db,
            "socket_timeout": self._timeout,
            "socket_connect_timeout": self._timeout,
            "protocol": 2,
            "driver_info": None,
        }
        options |= node._asdict() if node else {"path": address.path}
        options |= {name: address.options[name] for name in TLS_FILES if name in address.options}
        kind: Any = SSLConnection if address.tls else Connection if node else UnixDomainSocketConnection
        connection: AbstractConnection = kind(**options)
        return connection


def hang_up(connection: AbstractConnection) -> None:
    connection.disconnect()  # type: ignore[no-untyped-call]


@contextmanager
def hanging_up_on_error(connection: AbstractConnection) -> Iterator[None]:
    try:
        yield
    except BaseException:
        hang_up(connection)
        raise
