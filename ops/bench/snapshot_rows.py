"""A snapshot of a large repository, beside `git status`."""

import os
import subprocess
import time
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from donewhen.adapters.processes import Processes
from donewhen.adapters.workspace.local import LocalWorkspace
from ops.bench.table import Row
from ops.bench.timing import median_ms

FILES = 20_000
_SETTINGS = ("-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0")


def snapshot(scratch: Path) -> Iterator[Row]:
    work, data = scratch / "work", scratch / "data"
    env = {"PATH": os.environ["PATH"], "HOME": str(scratch)}
    paths = large_repository(work)
    edits = count()
    with Processes("bench") as processes:
        workspace = LocalWorkspace(
            work, private=data / "snapshots", exclude=data, processes=processes, env=env
        )
        rivals = (lambda: git_in(work, "status"), workspace.snapshot)
        yield Row(f"snapshot of {FILES:,} files against git status", *median_ms(*rivals), "ms", at_most=2.5)
        _, peer, ours = median_ms(lambda: paths[0].write_text(f"edit = {next(edits)}\n"), *rivals)
        yield Row("the same, just after an edit", peer, ours, "ms", at_most=2.5)


def git_in(folder: Path, *args: str) -> None:
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    subprocess.run(["git", *_SETTINGS, *args], cwd=folder, env=env, check=True, capture_output=True)


def large_repository(work: Path) -> list[Path]:
    paths = [work / f"package{number // 100}" / f"module{number}.py" for number in range(FILES)]
    earlier = time.time() - 3600  # git reads a file anew each time while it is as new as the index
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"name = {path.stem!r}\n")
        os.utime(path, (earlier, earlier))
    for command in ("init",), ("add", "."), ("commit", "-m", "All"):
        git_in(work, *command)
    return paths


ROWS = {"snapshot": snapshot}
