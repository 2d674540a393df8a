"""Environments for real hosts and SDKs, built from nothing so that no test can reach a real account."""

import os
import sys
from pathlib import Path

TOOLS = Path(__file__).parents[2] / ".tools" / "bin"
DUMMY_KEY = "dummy-key-for-the-stub"
_CODEX_CONFIG = """
model_provider = "stub"
chatgpt_base_url = "{url}"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ plugins = false, shell_snapshot = false, daemon_auto_start = false }}
skills.bundled.enabled = false
tui = {{ animations = false, show_tooltips = false }}

[model_providers.stub]
name = "stub"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
stream_max_retries = 0
"""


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


def codex_environment(scratch: Path, url: str, **more: str) -> dict[str, str]:
    """The same, with Codex and the OpenAI SDK set up as well."""
    assert (TOOLS / "codex").exists(), f"the pinned Codex is not installed in {TOOLS}"
    home = scratch / "home" / ".codex"
    home.mkdir(parents=True, exist_ok=True)
    (home / "config.toml").write_text(_CODEX_CONFIG.format(url=url))
    codex = {
        "CODEX_HOME": str(home),
        "DONEWHEN_HOME": str(scratch / "donewhen"),
        "OPENAI_BASE_URL": f"{url}/v1",
        "OPENAI_API_KEY": DUMMY_KEY,
        # Whatever else Codex tries to fetch ends at the stub too.
        "HTTPS_PROXY": url,
        "NO_PROXY": "127.0.0.1",
    }
    return host_environment(scratch, url, **codex | more)
