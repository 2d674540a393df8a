"""Runs checks, and tells one that fails from one that could never pass on this machine."""

import re
import time
from collections.abc import Mapping
from pathlib import Path

from donewhen.adapters.processes import Processes
from donewhen.service.ports import CheckRun, Watch

# The check's shell goes by this name ($0), which sets its complaints apart from those of any shell below it.
_SHELL_NAME = "check"
_COMPLAINT = re.compile(
    rf"^{_SHELL_NAME}: (?:(?:line )?\d+: )?(?:exec: )?"
    r"(?P<program>.+): (?P<what>(?:command )?not found|No such file or directory)$",
    re.MULTILINE,
)
_NOT_FOUND = 127


def run_check(
    command: str,
    timeout: float,
    watch: Watch,
    *,
    processes: Processes,
    directory: Path,
    env: Mapping[str, str],
) -> CheckRun | None:
    started = time.monotonic()
    argv = ["/bin/sh", "-c", command, _SHELL_NAME]
    ran = processes.run(argv, cwd=directory, env=env, watch=watch, timeout=timeout, kill_leftovers=True)
    return None if ran.stopped else CheckRun(ran.exit_code, ran.output, time.monotonic() - started)


def missing_program(command: str, run: CheckRun, directory: Path) -> str | None:
    """The program that the check itself calls and that is not installed, if there is one.

    A path in the workspace may be the agent's to create. So may whatever an installed program, such as
    `make`, fails to find.
    """
    for complaint in _COMPLAINT.finditer(run.output):
        # Any other exit code may hide a missing program too, as in `pytset | tail`. But the check may
        # have a fallback, and bash says "No such file" of a redirection as well.
        if run.exit_code != _NOT_FOUND and ("||" in command or "not found" not in complaint["what"]):
            continue
        if not _may_be_in_workspace(complaint["program"], command, directory):
            return complaint["program"]
    return None


def _may_be_in_workspace(program: str, command: str, directory: Path) -> bool:
    if "/" not in program:
        return False
    if not program.startswith("/") and re.search(r"\bcd\s", command):
        return True  # only the shell knew what it was relative to
    return (directory / program).parent.resolve().is_relative_to(directory.resolve())
