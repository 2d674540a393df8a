"""Codex as a host. Its skill is one folder, which also holds the script that our hooks run."""

from pathlib import Path

from donewhen.adapters.agents.codex.setup import codex_home
from donewhen.adapters.hooks.installing import Files

skill = Files(
    "codex", Path(__file__).with_name("skill_files"), lambda app: codex_home(app.env) / "skills/donewhen"
)
