"""The hosts that donewhen can work inside."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from donewhen.adapters.hooks.claude import plugin as claude_plugin
from donewhen.adapters.hooks.claude.dialect import Claude
from donewhen.adapters.hooks.host import Host
from donewhen.adapters.wiring import App


class Integration(NamedTuple):
    title: str
    host: Callable[[str, Mapping[str, str]], Host]  # for a session's id, in its environment
    folder: Callable[[App], Path]
    install: Callable[[App], bool]  # these two return whether anything changed
    uninstall: Callable[[App], bool]


HOSTS = {
    "claude": Integration(
        "Claude Code", Claude, claude_plugin.folder, claude_plugin.install, claude_plugin.uninstall
    )
}
