"""Any shell command as an agent: it is started afresh for each turn, with the prompt on stdin."""

import os
import re
import shutil
import signal
import subprocess
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

from donewhen.adapters.processes import Processes, Ran
from donewhen.domain.errors import Refused
from donewhen.domain.values import Failure, Item
from donewhen.service.ports import TurnRequest, TurnResult, TurnWatch, Watch

_CANNOT_RUN = (126, 127)  # how a shell says "not executable" and "not found"
_LINE_BYTES = 4096
_PLAIN_PROGRAM = re.compile(
    r"""\s* (?: (?!PATH=) \w+=[\w./:,-]* [ \t]+ )*          # variables that are set for it
        (?: ([\w./+@-]+) | '([^']+)' | "([^"$`\\]+)" )      # a word with nothing to expand
        (?=[\s;&|]|$) (?!\s*\()                             # that does not define a function
    """,
    re.VERBOSE,
)


class CommandAgent:
    def __init__(
        self,
        processes: Processes,
        command: str,
        *,
        args: Sequence[str],
        directory: Path,
        env: Mapping[str, str],
    ) -> None:
        self._processes = processes
        self._argv = ["/bin/sh", "-c", f'{command.rstrip()} "$@"' if args else command, "sh", *args]
        self._directory = directory
        self._env = env

    def remembers(self) -> bool:
        return False

    def take_turn(self, request: TurnRequest, watch: TurnWatch) -> TurnResult:
        progress = _Progress(watch)
        try:
            ran = self._processes.run(
                self._argv,
                cwd=self._directory,
                env={**self._env, "DONEWHEN_GOAL": request.goal_id, "DONEWHEN_TURN": str(request.number)},
                watch=progress,
                input=request.prompt.encode(errors="replace"),
                on_output=progress.hear,
            )
        except OSError as error:
            return TurnResult(failure=Failure("needs_fix", f"The agent command could not start: {error}"))
        items = (Item(origin="agent", title="output", text=ran.output),) if ran.output.strip() else ()
        for item in items:
            watch.saw(item)
        return TurnResult(items, ending="stopped" if ran.stopped else "finished", failure=_failure(ran))

    def await_background(self, watch: Watch) -> Literal["work_ended"]:
        return "work_ended"

    def hold(self) -> None:
        """A command never begins a turn unasked."""

    def close(self) -> None:
        """What a turn left running ends with the driver's `Processes`."""


def ensure_runnable(command: str, directory: Path, env: Mapping[str, str]) -> None:
    """Refuse a command that plainly cannot run. What only running it can tell is let through."""
    if not command.strip():
        raise Refused("The agent command is empty. Give --agent a command that reads a prompt on stdin.")
    if "||" in command or not (plain := _PLAIN_PROGRAM.match(command)):
        return
    program = next(filter(None, plain.groups()))
    if "/" not in program:
        # The shell is asked, as it alone knows its keywords and builtins.
        lookup = ["/bin/sh", "-c", 'command -v -- "$1"', "sh", program]
        if subprocess.run(lookup, cwd=directory, env=env, capture_output=True).returncode:
            raise Refused(f"The agent's program {program} is not on PATH. Install it, or give its full path.")
    elif not os.path.lexists(directory / program):
        raise Refused(f"The agent's program {directory / program} does not exist. Check the path in --agent.")
    elif not shutil.which(directory.absolute() / program):
        raise Refused(f"The agent's program {program} is not an executable file. Try: chmod +x {program}")


class _Progress:
    """A watch that passes the latest whole line on, each time it is asked whether to stop."""

    def __init__(self, watch: TurnWatch) -> None:
        self._watch = watch
        self._unfinished = b""
        self._untold = b""

    def hear(self, chunk: bytes) -> None:
        lines, _, rest = (self._unfinished + chunk).replace(b"\r", b"\n").rpartition(b"\n")
        self._unfinished = rest[:_LINE_BYTES]
        self._untold = lines.strip() or self._untold

    def should_stop(self) -> bool:
        if self._untold:
            self._watch.doing(_last_line(self._untold.decode(errors="replace")))
            self._untold = b""
        return self._watch.should_stop()


def _failure(ran: Ran) -> Failure | None:
    if not (code := ran.exit_code):
        return None
    how = f"exited with code {code}" if code > 0 else f"died of signal {-code} ({signal.strsignal(-code)})"
    message = f"The agent command {how}: {_last_line(ran.output) or 'it printed nothing'}"
    return Failure("needs_fix" if code in _CANNOT_RUN else "transient", message)


def _last_line(output: str) -> str:
    """Shortened between words, because half a secret can no longer be masked."""
    line = output.rstrip().rpartition("\n")[2][:_LINE_BYTES]
    return textwrap.shorten(line, 300, placeholder=" …", break_long_words=False, break_on_hyphens=False)
