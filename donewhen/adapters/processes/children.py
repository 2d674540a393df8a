"""Child processes that never outlive their driver, however it ends.

Each child leads a session of its own and carries a mark in its environment, which its descendants
inherit even when they detach. A watchdog (`watchdog.py`) kills them all once the driver is gone. Only
a process that sheds its group, its parent and its environment, all three, gets away.
"""

import importlib.util
import math
import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT
from typing import IO, Self
from weakref import WeakKeyDictionary

from donewhen.adapters.processes.kept_output import KeptOutput
from donewhen.adapters.processes.pipes import Child, Pipes, Sink
from donewhen.adapters.processes.watchdog import kill_trees
from donewhen.domain.values import Value
from donewhen.service.ports import PULSE_SECONDS, Watch

Stream = int | IO[bytes] | None

_WATCHDOG = Path(__file__).with_name("watchdog.py")


class Ran(Value, frozen=True):
    exit_code: int | None  # None: it timed out or was stopped. Negative: a signal ended it.
    output: str
    errors: str = ""
    stopped: bool = False


class Processes:
    """Everything that one driver starts. `spawn` and `run` raise `OSError` if a program cannot start."""

    def __init__(self, goal_id: str) -> None:
        # The goal is in the name so that a goal run inside another goal carries the marks of both.
        self._marker = "DONEWHEN_CHILD_OF_" + re.sub(r"[^A-Za-z0-9]", "_", goal_id)
        self._driver = f"{os.getpid()}-{os.urandom(6).hex()}-"
        self._marks: WeakKeyDictionary[Child, str] = WeakKeyDictionary()
        self._children: list[Child] = []
        self._watchdog: Child | None = None
        self._deadline = 0.0
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def spawn(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        stdin: Stream = DEVNULL,
        stdout: Stream = DEVNULL,
        stderr: Stream = DEVNULL,
    ) -> Child:
        mark = self._driver + os.urandom(4).hex()
        with self._lock:
            watchdog = self._live_watchdog()  # first, so that no child is ever unguarded
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env={**env, self._marker: mark},
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            self._marks[child] = mark
            self._children = [*self._unreaped(), child]
            _entrust(watchdog, child)
        return child

    def run(
        self,
        argv: Sequence[str],
        *,
        cwd: Path,
        env: Mapping[str, str],
        watch: Watch,
        input: bytes = b"",
        timeout: float | None = None,
        on_output: Sink | None = None,
        separate_stderr: bool = False,
        kill_leftovers: bool = False,
    ) -> Ran:
        """Run until the process itself exits. What it leaves in the background lives until `close`."""
        output, errors = KeptOutput(on_output), KeptOutput()
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        stdin, stderr = PIPE if input else DEVNULL, PIPE if separate_stderr else STDOUT
        child = self.spawn(argv, cwd=cwd, env=env, stdin=stdin, stdout=PIPE, stderr=stderr)
        pipes = Pipes(child, input, output.add, errors.add)
        exited = stopped = False
        try:
            while not (exited or stopped) and (now := time.monotonic()) < deadline:
                exited = pipes.pump(until=min(now + PULSE_SECONDS, deadline))
                stopped = not exited and watch.should_stop()
        finally:
            if kill_leftovers or not exited:
                self.kill(child)
            pipes.close()
        return Ran(child.returncode if exited else None, output.text(), errors.text(), stopped)

    def kill(self, process: Child) -> None:
        """Kill a child, if it still runs, and everything that it started."""
        mark = self._marks[process]
        groups = [] if process.returncode is not None and _is_taken(process.pid) else [process.pid]
        kill_trees(groups, lambda env: env.get(self._marker) == mark, younger_only=True)
        process.wait()

    def sweep(self) -> None:
        """Kill whatever an earlier driver of this goal left running."""
        kill_trees([], lambda env: not env.get(self._marker, self._driver).startswith(self._driver))

    def end_in(self, seconds: float) -> None:
        """Have everything killed then, even if this process is frozen, unless this is called again first."""
        with self._lock:
            self._deadline = time.monotonic() + seconds
            self._pass_on_deadline()

    def _pass_on_deadline(self) -> None:
        # Once it has passed, the driver still needs git to record the turn that was cut short.
        if self._watchdog is not None and (left := self._deadline - time.monotonic()) > 0:
            _tell(self._watchdog, b"+%f" % left)

    def close(self) -> None:
        """Kill everything, the same way as after a crash: by hanging up on the watchdog."""
        with self._lock:
            if self._watchdog is not None:
                self._live_watchdog().communicate()
                self._watchdog = None
            for child in self._unreaped():
                child.kill()
                child.wait()

    def _unreaped(self) -> list[Child]:
        return [child for child in self._children if child.returncode is None]

    def _live_watchdog(self) -> Child:
        if self._watchdog is not None:
            if self._watchdog.poll() is None:
                return self._watchdog
            self._watchdog.communicate()
        # -I and -S: it starts fast, and imports nothing from the workspace or from PYTHONPATH.
        self._watchdog = subprocess.Popen(
            [sys.executable, "-I", "-S", _WATCHDOG, self._marker, self._driver, _psutil_folder()],
            cwd="/",
            env={name: value for name, value in os.environ.items() if name != self._marker},
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
            bufsize=0,
            start_new_session=True,
        )
        for child in self._unreaped():
            _entrust(self._watchdog, child)
        self._pass_on_deadline()
        return self._watchdog


def _entrust(watchdog: Child, child: Child) -> None:
    _tell(watchdog, b"%d" % child.pid)


def _tell(watchdog: Child, line: bytes) -> None:
    assert watchdog.stdin
    with suppress(BrokenPipeError):  # it has just died; its successor will be told
        watchdog.stdin.write(line + b"\n")


def _psutil_folder() -> str:
    spec = importlib.util.find_spec("psutil")
    assert spec
    assert spec.origin
    return str(Path(spec.origin).parents[1])


def _is_taken(pid: int) -> bool:
    try:
        os.getpgid(pid)
    except ProcessLookupError:
        return False
    return True
