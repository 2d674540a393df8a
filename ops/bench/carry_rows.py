"""Carrying one turn's work in a large repository, beside committing and pushing it."""

import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from donewhen.adapters.carry.seal import Key
from donewhen.adapters.carry.sender import Sender
from donewhen.adapters.carry.site import Machine
from donewhen.adapters.processes import Processes
from donewhen.adapters.stores.memory import open_memory
from donewhen.adapters.wiring import SystemClock
from donewhen.adapters.workspace.local import LocalWorkspace
from donewhen.domain.values import Baseline
from donewhen.service.carrying import Load
from donewhen.service.storage.log import Log
from ops.bench.snapshot_rows import FILES, git_in, large_repository
from ops.bench.table import Row
from ops.bench.timing import median_ms


def carry(scratch: Path) -> Iterator[Row]:
    work, peer, data = scratch / "work", scratch / "peer", scratch / "data"
    env, edits = {"PATH": os.environ["PATH"], "HOME": str(scratch)}, count()
    edited = large_repository(work)[0].relative_to(work)
    git_in(scratch, "clone", "--bare", "work", "remote")
    git_in(scratch, "clone", "remote", "peer")

    def edit() -> None:
        line = f"edit = {next(edits)}\n"
        for root in work, peer:
            (root / edited).write_text(line)

    def push() -> None:
        for command in ("add", "--all"), ("commit", "-m", "Turn"), ("push",):
            git_in(peer, *command)

    with Processes("bench") as processes:
        snapshots, log = data / "snapshots", Log(open_memory(SystemClock()))
        workspace = LocalWorkspace(work, private=snapshots, exclude=data, processes=processes, env=env)
        machine = Machine("bench", log, data, snapshots, processes, env, Key("a passphrase"))
        sender = Sender(machine, work, None, 10**8, str)
        baseline = Baseline(workspace.baseline(), checkout=workspace.checkout())
        parcels = [sender.pack(Load("goal", "goal", baseline, baseline.tree))]

        def pack() -> None:
            load = Load("goal", "goal", baseline, workspace.snapshot(), len(parcels), None, parcels[-1])
            parcels.append(sender.pack(load))

        _, *times = median_ms(edit, push, pack)
    yield Row(f"carrying an edit in {FILES:,} files against commit and push", *times, "ms")


ROWS = {"carry": carry}
