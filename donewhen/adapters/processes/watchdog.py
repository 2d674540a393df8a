"""Kills process trees, for a live driver or, run as a script, for one that has died.

As a script this is the driver's watchdog. It reads process group ids from a pipe that only the driver
can write to, so the pipe ends exactly when the driver does. It starts with every driver: hence it
imports nothing from the package, and psutil only when there is killing to do.
"""

import os
import select
import signal
import sys
import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

IsMarked = Callable[[Mapping[str, str]], bool]

# The id of an empty group may be given to a stranger, so it is forgotten long before ids wrap around.
FORGET_SECONDS = 0.5


def kill_trees(groups: Collection[int], is_marked: IsMarked, *, younger_only: bool = False) -> None:
    """Kill the groups, each process whose environment is marked, and all their descendants.

    Everything is frozen first: a frozen process cannot fork, and cannot exit and orphan its children.
    `younger_only` saves reading the environment of processes that are older than this one.
    """
    whole_groups = {-group for group in groups}  # kill(2) takes a group as a negative pid
    frozen: set[int] = set()
    try:
        _send(signal.SIGSTOP, whole_groups)
        while found := _find(groups, is_marked, younger_only) - frozen:
            frozen |= found
            if not _send(signal.SIGSTOP, found):
                break
    finally:
        _send(signal.SIGKILL, frozen | whole_groups)


def _find(groups: Collection[int], is_marked: IsMarked, younger_only: bool) -> set[int]:
    import psutil

    me = psutil.Process()
    # Whoever asks may itself carry an old mark, as in a terminal that an agent once opened.
    spared = {me.pid, *(parent.pid for parent in me.parents())}
    oldest = me.create_time() if younger_only else 0
    children: dict[int, list[int]] = {}
    members: dict[int, list[int]] = {}
    doomed: list[int] = []
    for pid in set(psutil.pids()) - spared:
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if process.create_time() >= oldest:
                group = os.getpgid(pid)
                children.setdefault(process.ppid(), []).append(pid)
                members.setdefault(group, []).append(pid)
                if group in groups or is_marked(process.environ()):
                    doomed.append(pid)
    for pid in doomed:  # grows as it is read: a process takes its children, and any group that it leads
        doomed += children.pop(pid, []) + members.pop(pid, [])
    return set(doomed)


def _send(signal_number: int, pids: Collection[int]) -> set[int]:
    """Returns the pids that the signal reached."""
    reached = set()
    for pid in pids:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(pid, signal_number)
            reached.add(pid)
    return reached


def _groups_left_when_driver_ends() -> set[int]:
    """A line is a group's id, or "+SECONDS": how long the driver's lease is now certain to last."""
    groups: set[int] = set()
    deadline = float("inf")
    with os.fdopen(sys.stdin.fileno(), "rb", buffering=0) as pipe:
        while True:
            if select.select([pipe], [], [], max(0, min(FORGET_SECONDS, deadline - time.monotonic())))[0]:
                if not (line := pipe.readline()):
                    return groups
                if line.startswith(b"+"):
                    deadline = time.monotonic() + float(line)
                else:
                    groups.add(int(line))
            elif time.monotonic() >= deadline:
                return groups
            groups = {group for group in groups if _send(0, [-group])}


def _guard(marker: str, driver: str, psutil_folder: str) -> None:
    # What politely ends the driver, such as a logout, often reaches its watchdog too.
    for polite in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(polite, signal.SIG_IGN)
    sys.path.append(psutil_folder)
    kill_trees(_groups_left_when_driver_ends(), lambda env: env.get(marker, "").startswith(driver))


if __name__ == "__main__":
    _guard(*sys.argv[1:])
