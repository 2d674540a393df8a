"""What the plugin costs a session that has no goal."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from donewhen.adapters.hooks.claude import plugin
from donewhen.adapters.wiring import App
from ops.bench.table import Row
from ops.bench.timing import median_ms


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


ROWS = {"idle-hook": idle_hook}
