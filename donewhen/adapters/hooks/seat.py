"""One window's place in the log: its session, the person at it, and its goal."""

from pathlib import Path

from donewhen.adapters.hooks.host import Host
from donewhen.adapters.hooks.markers import Marker
from donewhen.adapters.hooks.window import Window
from donewhen.adapters.wiring import App
from donewhen.domain.commands import Actor
from donewhen.domain.goal import Goal
from donewhen.domain.values import Owner
from donewhen.projections.hosts import command_in


class Seat:
    def __init__(self, app: App, host: Host, session: str, host_pid: int, folder: Path) -> None:
        self.app, self.host, self.session, self.host_pid = app, host, session, host_pid
        self.window, self.marker = Window(host), Marker(folder / session)
        self.command = command_in(host.name)

    @property
    def person(self) -> Actor:
        return self.app.person(self.session)

    def owner(self, directory: str) -> Owner:
        return Owner(self.session, self.app.machine, directory, self.host.name)

    def goal(self) -> Goal | None:
        return self.app.goals.of_session(self.app.machine, self.session)

    def open_goal(self) -> Goal | None:
        """Not one that `donewhen run` set in this conversation: that stays its own until it is taken."""
        goal = self.goal()
        return goal if goal and goal.status.is_open and goal.owner.host else None
