"""The driver's end of the socket: calls from hooks, which it may keep waiting for as long as it likes."""

import select
import socket
from contextlib import suppress

from donewhen.adapters.hooks.client import DONE, PRINT, WAKE, WAKE_EXIT_CODE
from donewhen.adapters.hooks.host import Host, Reply, Signal

_PATIENCE_SECONDS = 5.0  # with a hook that has stopped reading or writing


class Line:
    """One waiting hook."""

    def __init__(self, connection: socket.socket, payload: bytes, host: Host) -> None:
        self.connection, self._payload, self._host = connection, payload, host
        self.call = host.hear(payload)

    @property
    def is_open(self) -> bool:
        return self.connection.fileno() >= 0

    def signal(self, signal: Signal) -> None:
        self._send(PRINT, self._host.signal(signal))

    def answer(self, reply: Reply) -> None:
        text, wakes = self._host.answer(self.call, self._payload, reply)
        if text:
            self._send(WAKE if wakes else PRINT, text)
        self._send(DONE, str(WAKE_EXIT_CODE if wakes else 0))
        self.connection.close()

    def _send(self, mark: bytes, text: str) -> None:
        with suppress(OSError):  # the host has killed the hook, and `Switchboard.poll` will say so
            frames = text.encode(errors="replace").split(b"\n")
            self.connection.sendall(b"".join(mark + frame + b"\n" for frame in frames))


class Switchboard:
    def __init__(self, door: socket.socket, host: Host) -> None:
        self._door, self._host = door, host
        self._lines: list[Line] = []

    @property
    def waiting(self) -> list[Line]:
        self._lines = [line for line in self._lines if line.is_open]
        return self._lines

    def poll(self, timeout: float) -> Line | None:
        """A new call, if one comes. Lines whose hook has died are closed."""
        held = [line.connection for line in self.waiting]
        ready, _, _ = select.select([self._door, *held], [], [], timeout)
        for connection in set(ready).intersection(held):  # a hook sends nothing after its payload
            connection.close()
        return self._accept() if self._door in ready else None

    def _accept(self) -> Line | None:
        connection, _ = self._door.accept()
        connection.settimeout(_PATIENCE_SECONDS)
        with suppress(OSError), connection.makefile("rb") as reader:
            if (payload := reader.readline()).endswith(b"\n"):
                self._lines.append(Line(connection, payload, self._host))
                return self._lines[-1]
        connection.close()
        return None
