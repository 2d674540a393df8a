"""The hosts that donewhen can work inside."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from donewhen.adapters import checkup, crews
from donewhen.adapters.hooks.claude import checks as claude_checks
from donewhen.adapters.hooks.claude import plugin
from donewhen.adapters.hooks.claude.dialect import Claude
from donewhen.adapters.hooks.codex import checks as codex_checks
from donewhen.adapters.hooks.codex import hooks_file, skill
from donewhen.adapters.hooks.codex.dialect import Codex
from donewhen.adapters.hooks.host import Host
from donewhen.adapters.hooks.installing import Files
from donewhen.adapters.wiring import App


class Integration(NamedTuple):
    host: Callable[[str, int, Mapping[str, str]], Host]  # for a session's id, process and environment
    files: Files
    install: Callable[[App], bool]  # these two return whether anything changed
    uninstall: Callable[[App], bool]
    before_use: str  # what is left for the person to do
    checks: dict[str, checkup.Check]


HOSTS = {
    "claude": Integration(
        Claude,
        plugin,
        plugin.install,
        plugin.uninstall,
        "Start Claude Code anew",
        {"plugin": plugin.check, "hooks": claude_checks.hooks},
    ),
    "codex": Integration(
        Codex,
        skill,
        hooks_file.install,
        hooks_file.uninstall,
        "Codex silently skips hooks until you trust them, and `donewhen doctor` tells whether you have.\n"
        'Start Codex anew, trust them at "Hooks need review" or with /hooks',
        {"skill": skill.check, "trust": codex_checks.hooks, "secrets": codex_checks.secrets},
    ),
}


def checks_for(app: App) -> dict[str, checkup.Check]:
    """Of the hosts that donewhen is installed in, or else of those that it could be."""
    in_use = [name for name, integration in HOSTS.items() if integration.files.is_installed(app)]
    checks: dict[str, checkup.Check] = {}
    for name in in_use or crews.installed_hosts(app.env) or HOSTS:
        checks |= {name: partial(checkup.command, name), **HOSTS[name].checks}
    return checks
