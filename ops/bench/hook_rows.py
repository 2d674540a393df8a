"""What the plugin costs: between two turns of a goal, and in a session that has none."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path
from statistics import median

from donewhen.adapters.hooks.claude import plugin
from donewhen.adapters.wiring import App
from ops.bench.table import Row
from ops.bench.timing import median_ms
from ops.bench.workload import Workload, with_goal_command, with_plugin


def plugin_pause(scratch: Path) -> Iterator[Row]:
    """The rivals take turns, so that a busy moment slows them alike."""
    rounds = [
        [run(Workload(30), scratch).pauses for run in (with_goal_command, with_plugin)] for _ in range(3)
    ]
    peer, ours = (median(chain(*runs)) * 1000 for runs in zip(*rounds, strict=True))
    yield Row("pause between turns through the plugin, median of 3 x 30 turns", peer, ours, "ms", at_most=3)


def idle_hook(scratch: Path) -> Iterator[Row]:
    """The Stop hook, started as the host starts it."""
    app = App({"CLAUDE_CONFIG_DIR": str(scratch / "claude"), "DONEWHEN_HOME": str(scratch / "donewhen")})
    plugin.install(app)
    hooks = json.loads((plugin.folder(app) / "hooks/hooks.json").read_text())["hooks"]
    command = hooks["Stop"][0]["hooks"][0]["command"]
    env = {
        "PATH": "/usr/bin:/bin",
        "CLAUDE_PLUGIN_ROOT": str(plugin.folder(app)),
        "CLAUDE_CODE_SESSION_ID": "a-session-with-no-goal",
    }
    run = partial(subprocess.run, env=env, input=b'{"hook_event_name": "Stop"}', check=True)
    peer, ours = median_ms(partial(run, [sys.executable, "-c", "pass"]), partial(run, ["sh", "-c", command]))
    yield Row("a hook in a session with no goal, against `python -c pass`", peer, ours, "ms", at_most=2)


ROWS = {"plugin-pause": plugin_pause, "idle-hook": idle_hook}
