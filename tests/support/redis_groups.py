"""Redis servers that work together, and a network that fails."""

import select
import socket
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support.redis_servers import HOST, RedisServer, free_port, new_namespace
from tests.support.waiting import wait_until

SLOTS = 16384


def replica_of(primary: RedisServer, folder: Path) -> RedisServer:
    primary.client.config_set("repl-diskless-sync-delay", 0)
    replica = RedisServer(folder, f"replicaof {HOST} {primary.port}")
    with ExitStack() as started:
        started.enter_context(replica)
        wait_until(lambda: primary.client.set("synced", 1) and primary.client.wait(1, 100))
        started.pop_all()
    return replica


class Watched(ExitStack):
    """A primary and its replica, under a sentinel that has a password of its own."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        with ExitStack() as started:
            self.primary = started.enter_context(RedisServer(folder / "primary"))
            self.replica = started.enter_context(replica_of(self.primary, folder / "replica"))
            lines = (
                "requirepass watchword",
                f"sentinel monitor goals {HOST} {self.primary.port} 1",
                "sentinel down-after-milliseconds goals 1000",
                "sentinel failover-timeout goals 3000",
            )
            self.sentinel = started.enter_context(
                RedisServer(folder / "sentinel", *lines, sentinel=True, password="watchword")
            )
            wait_until(self._knows_the_replica)
            self.push(started.pop_all())
        # The first sentinel is down.
        self.url = (
            f"redis+sentinel://{HOST}:{free_port()},{self.sentinel.address}/goals?sentinel_password=watchword"
        )

    def _knows_the_replica(self) -> bool:
        return any(
            known["master-link-status"] == "ok" for known in self.sentinel.client.sentinel_slaves("goals")
        )

    def has_failed_over(self) -> bool:
        return self.sentinel.client.sentinel_master("goals")["port"] == self.replica.port


class Cluster(ExitStack):
    """Three primaries."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        with ExitStack() as started:
            buses = [free_port() for _ in range(3)]
            self.nodes = [
                started.enter_context(
                    RedisServer(folder / str(bus), "cluster-enabled yes", f"cluster-port {bus}")
                )
                for bus in buses
            ]
            for number, node in enumerate(self.nodes):
                ask = node.client.execute_command
                ask("CLUSTER", "SET-CONFIG-EPOCH", number + 1)
                ask("CLUSTER", "ADDSLOTSRANGE", SLOTS * number // 3, SLOTS * (number + 1) // 3 - 1)
                for other, bus in zip(self.nodes[:number], buses, strict=False):
                    ask("CLUSTER", "MEET", HOST, other.port, bus)
            wait_until(self.is_up)
            self.push(started.pop_all())

    def is_up(self) -> bool:
        return all(
            b"cluster_state:ok" in node.client.execute_command("CLUSTER", "INFO") for node in self.nodes
        )

    def url(self, namespace: str | None = None) -> str:
        nodes = ",".join(node.address for node in self.nodes)
        return f"redis+cluster://{nodes}?namespace={namespace or new_namespace()}"

    def holders(self, namespace: str) -> list[RedisServer]:
        return [node for node in self.nodes if node.client.keys(f"*{{{namespace}}}*")]

    def move(self, namespace: str, target: RedisServer) -> None:
        """As a resharding does, a key at a time."""
        (source,) = self.holders(namespace)
        source_id, target_id = (node.client.execute_command("CLUSTER", "MYID") for node in (source, target))
        ask = source.client.execute_command
        slot = ask("CLUSTER", "KEYSLOT", namespace)
        target.client.execute_command("CLUSTER", "SETSLOT", slot, "IMPORTING", source_id)
        ask("CLUSTER", "SETSLOT", slot, "MIGRATING", target_id)
        while keys := ask("CLUSTER", "GETKEYSINSLOT", slot, 1):
            ask("MIGRATE", HOST, target.port, keys[0], 0, 10_000)
        for node in sorted(self.nodes, key=lambda node: node is not target):
            node.client.execute_command("CLUSTER", "SETSLOT", slot, "NODE", target_id)


class Cable:
    """A way to one server. It can be unplugged, and hangs up in place of each reply that `drops` picks."""

    def __init__(self, server: RedisServer, drops=lambda request: False) -> None:
        self._server, self._drops, self._plugged = server, drops, True
        self.dropped = self.refused = 0
        self._listener = socket.create_server((HOST, 0))
        self.address = f"{HOST}:{self._listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception) -> None:
        self.unplug()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def url(self, namespace: str) -> str:
        return f"redis://{self.address}?namespace={namespace}"

    def unplug(self) -> None:
        self._plugged = False

    def plug_in(self) -> None:
        self._plugged = True

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                threading.Thread(target=self._relay, args=(self._listener.accept()[0],), daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        with suppress(OSError), client, socket.create_connection((HOST, self._server.port)) as server:
            for end in client, server:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            doomed = False
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    return
                if not self._plugged:
                    self.refused += 1
                    return
                if source is client:
                    doomed = doomed or self._drops(data)
                    server.sendall(data)
                elif doomed:
                    self.dropped += 1
                    return
                else:
                    client.sendall(data)
