"""Feeding a child process and reading from it, without ever blocking on it."""

import os
import selectors
import subprocess
import threading
import time
from collections.abc import Callable
from typing import IO

Child = subprocess.Popen[bytes]
Sink = Callable[[bytes], None]

_CHUNK_BYTES = 64 * 1024
_LARGEST_PIPE_BYTES = 1024 * 1024


class Pipes:
    """The child's exit is one more pipe, so nothing is polled."""

    def __init__(self, child: Child, input: bytes, on_stdout: Sink, on_stderr: Sink) -> None:
        self._stdin, self._unsent = child.stdin, memoryview(input)
        self._sinks = {
            pipe: sink for pipe, sink in [(child.stdout, on_stdout), (child.stderr, on_stderr)] if pipe
        }
        self._selector = selectors.DefaultSelector()
        for pipe in self._sinks:
            os.set_blocking(pipe.fileno(), False)
            self._selector.register(pipe, selectors.EVENT_READ, pipe)
        if self._stdin:
            os.set_blocking(self._stdin.fileno(), False)
            self._selector.register(self._stdin, selectors.EVENT_WRITE, self._stdin)
        self._exit, held_until_exit = os.pipe()
        self._selector.register(self._exit, selectors.EVENT_READ)
        threading.Thread(target=_close_on_exit, args=(child, held_until_exit), daemon=True).start()

    def pump(self, until: float) -> bool:
        """Returns True as soon as the child has exited."""
        while (left := until - time.monotonic()) > 0:
            for key, _ in self._selector.select(left):
                if key.fd == self._exit:
                    return True
                if key.events == selectors.EVENT_WRITE:
                    self._write(key.data)
                else:
                    self._read(key.data, _CHUNK_BYTES)
        return False

    def close(self) -> None:
        for pipe in list(self._sinks):
            self._read(pipe, _LARGEST_PIPE_BYTES)  # once only: a background process may write for ever
        for pipe in self._sinks:
            threading.Thread(target=_discard, args=(pipe,), daemon=True).start()
        if self._stdin:
            self._stdin.close()
        self._selector.close()
        os.close(self._exit)

    def _write(self, pipe: IO[bytes]) -> None:
        try:
            self._unsent = self._unsent[os.write(pipe.fileno(), self._unsent) :]
        except BlockingIOError:
            return
        except BrokenPipeError:
            self._unsent = memoryview(b"")
        if not self._unsent:
            self._selector.unregister(pipe)
            pipe.close()

    def _read(self, pipe: IO[bytes], size: int) -> None:
        try:
            chunk = os.read(pipe.fileno(), size)
        except BlockingIOError:
            return
        if chunk:
            self._sinks[pipe](chunk)
        else:
            self._selector.unregister(pipe)
            del self._sinks[pipe]
            pipe.close()


def _close_on_exit(child: Child, descriptor: int) -> None:
    child.wait()
    os.close(descriptor)


def _discard(pipe: IO[bytes]) -> None:
    """A background process would block on a full pipe and die on a closed one."""
    with pipe:
        os.set_blocking(pipe.fileno(), True)
        while os.read(pipe.fileno(), _CHUNK_BYTES):
            pass
