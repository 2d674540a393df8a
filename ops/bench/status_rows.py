"""`donewhen status` as a whole process, beside importing the two libraries that it cannot do without."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from ops.bench.table import Row
from ops.bench.timing import median_ms
from ops.bench.workload import DONEWHEN


def status(scratch: Path) -> Iterator[Row]:
    work = scratch / "work"
    work.mkdir()
    env = {"PATH": os.defpath, "HOME": str(scratch), "DONEWHEN_HOME": str(scratch / "donewhen")}

    def run(*argv: str | Path) -> None:
        subprocess.run(argv, cwd=work, env=env, check=True, capture_output=True)

    run(DONEWHEN, "run", "--check", "test -f done", "--agent", "touch done")
    peer, ours = median_ms(
        lambda: run(sys.executable, "-c", "import eventsourcing.sqlite, msgspec"),
        lambda: run(DONEWHEN, "status"),
    )
    yield Row("donewhen status against importing eventsourcing and msgspec", peer, ours, "ms", at_most=2)


ROWS = {"status": status}
