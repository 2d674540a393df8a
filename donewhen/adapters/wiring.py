"""What every command needs: the settings, the store, and who is asking. `rigging.py` equips a driver."""

import os
import sys
import time
from collections.abc import Mapping, Set
from contextlib import ExitStack, closing
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from donewhen.adapters.config import load_settings
from donewhen.adapters.home import FileConfirmations, find_home
from donewhen.adapters.progress_bar import bar
from donewhen.adapters.stores.sqlite import open_sqlite
from donewhen.adapters.withholding import without_secrets
from donewhen.domain.commands import Actor
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.domain.values import Owner
from donewhen.projections.hosts import WORDS
from donewhen.service.finding import Finder
from donewhen.service.goals import Goals
from donewhen.service.settings import Settings
from donewhen.service.storage.log import Log
from donewhen.service.storage.store import Store

if TYPE_CHECKING:
    from donewhen.adapters.carry.site import Machine
    from donewhen.adapters.processes import Processes
    from donewhen.adapters.stores.outbox import FileOutbox
    from donewhen.adapters.stores.redis.address import Address
    from donewhen.service.consent import Consent
    from donewhen.service.evidence.masking import Masker


class SystemClock:
    def now(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)


def _warn(text: str) -> None:
    print(f"donewhen: {text}", file=sys.stderr)


class App:
    """donewhen as one process sees it. Nothing is opened until it is used."""

    def __init__(self, env: Mapping[str, str]) -> None:
        self.env = env
        self.home = find_home(env)
        self.clock = SystemClock()
        self._opened = ExitStack()
        self.driven: WeakValueDictionary[str, Processes] = WeakValueDictionary()

    def close(self) -> None:
        self._opened.close()

    def settings(self, flags: Mapping[str, Any] | None = None, only: Set[str] | None = None) -> Settings:
        return load_settings(self.home.config, self.env, flags or {}, only)

    @cached_property
    def shared(self) -> "Address | None":
        """Where the store is, unless it is this machine's own."""
        url = self.settings(only={"store"}).store
        if url.lower() == "sqlite":
            return None
        from donewhen.adapters.stores.redis.address import parse_address
        from donewhen.adapters.stores.redis.passwords import with_drivers_passwords

        return with_drivers_passwords(parse_address(url), self.env)

    @property
    def store_folder(self) -> Path:
        """This machine's files about the store in use."""
        return self.shared.folder(self.home.data) if self.shared else self.home.data

    @cached_property
    def goals(self) -> Goals:
        goals = Goals(Log(self._opened.enter_context(closing(self._open_store()))), self.clock)
        if self.outbox:
            self.outbox.deliver(goals, _warn)
        return goals

    @cached_property
    def outbox(self) -> "FileOutbox | None":
        if self.shared is None:
            return None
        from donewhen.adapters.stores.outbox import FileOutbox

        return FileOutbox(self.store_folder)

    def _open_store(self) -> Store:
        if self.shared is None:
            return open_sqlite(self.home.data)
        from donewhen.adapters.stores.redis.store import open_redis

        lease_seconds = self.settings(only={"lease_seconds"}).lease_seconds
        return open_redis(self.shared, self.home.data, lease_seconds, _warn, self._on_renewal)

    def _on_renewal(self, goal_id: str, seconds: float) -> None:
        """An agent never outlasts its driver's lease, even if the driver is frozen."""
        if processes := self.driven.get(goal_id):
            processes.end_in(seconds)

    @cached_property
    def masker(self) -> "Masker":
        from donewhen.service.evidence.masking import Masker

        passwords = self.shared.passwords if self.shared else ()
        named = zip(("DONEWHEN_STORE's password", "DONEWHEN_STORE's other password"), passwords, strict=False)
        return Masker({**self.env, **dict(named), "DONEWHEN_KEY": self.passphrase})

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.goals, self.store_folder / "views.db", bar)

    @cached_property
    def machine(self) -> str:
        return self.home.machine()

    @property
    def directory(self) -> str:
        try:
            return str(Path.cwd())
        except FileNotFoundError:
            raise Refused("The current folder no longer exists. Change to one that does.") from None

    @cached_property
    def own_goal(self) -> Goal | None:
        """The goal whose agent or check started this process, if there is one in this store."""
        goal_id = self.env.get("DONEWHEN_GOAL", "")
        if goal_id and goal_id in self.finder.find(prefix=goal_id, limit=1):
            return self.goals.look(goal_id)
        # A host gives its agent's shell no more than this.
        sessions = filter(None, (self.env.get(host.session_variable) for host in WORDS.values()))
        return next(filter(None, (self.goals.of_session(self.machine, name) for name in sessions)), None)

    @property
    def actor(self) -> Actor:
        goal = self.own_goal
        if goal and (goal.status.is_open or self.env.get("DONEWHEN_GOAL")):
            return Actor("agent", machine=self.machine, session=goal.owner.session)
        return self.person()

    def person(self, session: str | None = None) -> Actor:
        return Actor("person", self.env.get("USER") or self.env.get("LOGNAME", ""), self.machine, session)

    def new_owner(self, directory: str) -> Owner:
        from uuid import uuid4

        return Owner(str(uuid4()), self.machine, directory)

    @cached_property
    def consent(self) -> "Consent":
        from donewhen.service.consent import Consent

        return Consent(FileConfirmations(self.home.data / "confirmed"))

    @cached_property
    def passphrase(self) -> str:
        return self.settings(only={"key"}).key

    @cached_property
    def carrying(self) -> "Machine":
        """Its processes are not a driver's, so a turn is packed even once its driver has lost the lease."""
        from donewhen.adapters.carry.seal import Key
        from donewhen.adapters.carry.site import Machine
        from donewhen.adapters.processes import Processes

        home, processes = self.home, self._opened.enter_context(Processes("carrying"))
        env, key = self.environment_for_children(), Key(self.passphrase) if self.passphrase else None
        return Machine(self.machine, self.goals.log, home.data, home.snapshots, processes, env, key)

    def environment_for_children(self, **more: str) -> dict[str, str]:
        env = without_secrets(self.env, os.getpid()) | more
        if "DONEWHEN_HOME" in env:  # it may be relative, and the agent changes folders
            env["DONEWHEN_HOME"] = os.fspath(self.home.data)
        return env
