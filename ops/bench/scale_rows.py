"""Whole commands on 100,000 goals, and on one goal of 100,000 events, beside the same on a small store."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from donewhen.adapters.stores.sqlite import open_sqlite
from donewhen.domain import events as e
from donewhen.domain.values import Owner
from donewhen.projections.evidence.digests import blobs_of
from donewhen.service.goals import new_goal_id
from donewhen.service.storage.log import SNAPSHOT_EVERY, Log
from donewhen.service.storage.records import Pointer, SessionPointed, begin, extend
from donewhen.testing import Stage, Turn
from ops.bench.table import Row
from ops.bench.timing import median_ms
from ops.bench.workload import DONEWHEN

MANY, SOME, BATCH = 100_000, 10_000, 1000
COMMANDS = ("status", "list", "list --here --state achieved --state open", "list --search nowhere")
# A child's peak starts from its parent's size, so a small process starts it.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024 ** (1 + (sys.platform == "darwin")))
"""


class Site:
    """A home with goals set in it. Each copies one scripted run: a turn, its check and its evidence."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stage = Stage([Turn(writes={"auth.py": "fixed"})], None, checks={"pytest -q": bool})
        self._stage.run()
        self._history = self._stage.history

    def fill(self, log: Log, goals: int) -> str:
        """Returns the newest goal's id."""
        for first in range(0, goals, BATCH):
            self._add(log, range(first, min(first + BATCH, goals)))
        return self._newest

    def holding(self, goals: int) -> "Site":
        with closing(open_sqlite(self._folder)) as store:
            self.fill(Log(store), goals)
        return self

    def _add(self, log: Log, numbers: range) -> None:
        changes, pointings = [], []
        source, digests = self._stage.goals.log, blobs_of(self._history)
        for number in numbers:
            first, *rest = (replace(event, time=event.time - MANY + number) for event in self._history)
            self._newest = goal_id = new_goal_id()
            owner = Owner(goal_id, "machine", str(self._folder))
            terms = replace(first.terms, condition=f"the tests of module {number} pass, and lint is clean")
            goal_set = replace(first, id=goal_id, owner=owner, terms=terms)
            changes.append(begin(goal_id, [goal_set, *rest]))
            pointings += Pointer(owner.machine, owner.session).moved(SessionPointed(goal_id))
            for digest in digests:
                log.put_blob(goal_id, source.get_blob(first.id, digest))
        log.append(changes, pointings)

    def lengthen(self, events: int) -> "Site":
        """The newest goal then ends just before a snapshot is due, which is the worst case."""
        with closing(open_sqlite(self._folder)) as store:
            log, late = Log(store), e.StaleReport(0, "guards")
            for version in events, events + SNAPSHOT_EVERY - 1:
                stream = log.load(self._newest)
                log.append([extend(stream, [late] * (version - stream.originator_version))])
        return self

    def run(self, command: str, *launcher: str) -> bytes:
        env = {"PATH": os.defpath, "HOME": str(self._folder), "DONEWHEN_HOME": str(self._folder)}
        argv = [*launcher, DONEWHEN, *command.split()]
        return subprocess.run(argv, cwd=self._folder, env=env, check=True, capture_output=True).stdout

    def peak_megabytes(self, command: str) -> float:
        return float(self.run(command, sys.executable, "-S", "-c", _PEAK))


def scale(scratch: Path) -> Iterator[Row]:
    scratch = scratch.resolve()
    tiny, some, many = (Site(scratch / str(goals)).holding(goals) for goals in (1, SOME, MANY))
    long = Site(scratch / "long").holding(1).lengthen(MANY)
    for site, size, commands in (many, "goals", COMMANDS), (long, "events", COMMANDS[:2]):
        for command in commands:
            peer, ours = median_ms(partial(tiny.run, command), partial(site.run, command))
            yield Row(f"{command}, {MANY:,} {size}", peer, ours, "ms", at_most=1.25)
    for command in "verify", "export":
        peaks = some.peak_megabytes(command), many.peak_megabytes(command)
        yield Row(f"{command}: peak memory, {MANY:,} goals against {SOME:,}", *peaks, "MB", at_most=1.1)


ROWS = {"scale": scale}
