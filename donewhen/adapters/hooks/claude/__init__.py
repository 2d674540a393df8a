"""Claude Code as a host. Its plugin is one folder, and no setting is touched."""

from pathlib import Path

from donewhen.adapters.agents.claude.sessions import config_folder
from donewhen.adapters.hooks.installing import Files

plugin = Files(
    "claude", Path(__file__).with_name("plugin_files"), lambda app: config_folder(app.env) / "skills/donewhen"
)
