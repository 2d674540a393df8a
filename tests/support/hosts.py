"""Environments for real hosts and SDKs, built from nothing so that no test can reach a real account."""

import os
import sys
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".tools" / "bin"
DUMMY_KEY = "dummy-key-for-the-stub"


def host_environment(scratch: Path, url: str, **more: str) -> dict[str, str]:
    """Everything that the host writes goes under `scratch`, and every model call goes to `url`.

    Root may not bypass permissions: pass `--allowedTools` or `--permission-mode acceptEdits` instead.
    """
    # Without this check, PATH could fall through to somebody's own installation.
    assert (TOOLS / "claude").exists(), f"the pinned Claude Code is not installed in {TOOLS}"
    folders = {
        "HOME": scratch / "home",
        "CLAUDE_CONFIG_DIR": scratch / "home" / ".claude",
        "TMPDIR": scratch / "tmp",
    }
    for folder in folders.values():
        folder.mkdir(parents=True, exist_ok=True)
    return {
        **{name: str(folder) for name, folder in folders.items()},
        "PATH": os.pathsep.join([str(TOOLS), str(Path(sys.executable).parent), "/usr/bin", "/bin"]),
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        **more,
    }
