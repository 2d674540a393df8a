"""One headless Claude Code process, as lines in and events out."""

import json
import os
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from subprocess import PIPE, TimeoutExpired

from donewhen.adapters.agents.claude.stream import Event, parse
from donewhen.adapters.processes import Processes

HEADLESS = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")
GRACE_SECONDS = 2.0
_STDERR_TAIL_BYTES = 8192


def user_line(text: str, *, verbatim: bool, **fields: object) -> bytes:
    """Unless `verbatim`, the host runs a leading "/command" and pastes in any "@file"."""
    return _line(type="user", message={"role": "user", "content": text}, client_composed=verbatim, **fields)


def control_line(request_id: str, subtype: str, **fields: object) -> bytes:
    return _line(type="control_request", request_id=request_id, request={"subtype": subtype, **fields})


def child_environment(env: Mapping[str, str], **more: str) -> dict[str, str]:
    # CLAUDECODE would make the host take itself for a session nested in the one that started us.
    return {name: value for name, value in env.items() if name != "CLAUDECODE"} | more


def _line(**record: object) -> bytes:
    return json.dumps(record).encode() + b"\n"


class ClaudeProcess:
    """`on_event`, and last of all `on_exit(code, stderr)`, are called on a thread of its own."""

    def __init__(
        self,
        processes: Processes,
        args: Sequence[str],
        cwd: Path,
        env: Mapping[str, str],
        on_event: Callable[[Event], None],
        on_exit: Callable[[int, str], None],
    ) -> None:
        self._processes = processes
        self._outbox: SimpleQueue[bytes | None] = SimpleQueue()
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (the reader closes it)
        try:
            self._child = processes.spawn(
                ["claude", *HEADLESS, *args], cwd=cwd, env=env, stdin=PIPE, stdout=PIPE, stderr=self._stderr
            )
        except OSError:
            self._stderr.close()
            raise
        self._reader = threading.Thread(target=self._read, args=(on_event, on_exit), daemon=True)
        self._sweeper = threading.Thread(target=self._sweep, daemon=True)
        for thread in (self._reader, self._sweeper, threading.Thread(target=self._write, daemon=True)):
            thread.start()

    def send(self, line: bytes) -> None:
        """Never blocks, even if the host has stopped reading."""
        self._outbox.put(line)

    def close(self) -> None:
        """Asks first, because the host writes the end of its transcript late."""
        self._child.terminate()
        with suppress(TimeoutExpired):
            self._child.wait(GRACE_SECONDS)
        self.kill()

    def kill(self) -> None:
        self._child.kill()
        self._sweeper.join()
        self._reader.join(GRACE_SECONDS)

    def _sweep(self) -> None:
        """However the host ends, what it started goes with it: nothing could report on that work now."""
        self._child.wait()
        self._outbox.put(None)
        self._processes.kill(self._child)

    def _write(self) -> None:
        assert self._child.stdin
        with suppress(BrokenPipeError), self._child.stdin as stdin:
            for line in iter(self._outbox.get, None):
                stdin.write(line)
                stdin.flush()

    def _read(self, on_event: Callable[[Event], None], on_exit: Callable[[int, str], None]) -> None:
        assert self._child.stdout
        with self._child.stdout as stdout, self._stderr as stderr:
            for line in stdout:
                for event in parse(line):
                    on_event(event)
            code = self._child.wait()
            stderr.seek(max(0, stderr.seek(0, os.SEEK_END) - _STDERR_TAIL_BYTES))
            on_exit(code, stderr.read().decode(errors="replace"))
