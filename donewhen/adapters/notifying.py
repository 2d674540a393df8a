"""The person's notification command, run when a goal ends or needs them."""

import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress

import msgspec

from donewhen.domain import events as e
from donewhen.domain.goal import Goal
from donewhen.domain.values import Item, PauseCause, Spend
from donewhen.projections.advice import headline
from donewhen.projections.status import status_of
from donewhen.service.ports import Observer

PATIENCE_SECONDS = 1.0  # a slower command is left to finish by itself

_THE_PERSONS_OWN_DOING: set[PauseCause] = {
    "user",
    "interrupted",
    "session_closed",
    "history_moved",
    "handed_over",
}


def is_news(event: e.Event) -> bool:
    match event:
        case e.Paused(cause):
            return cause not in _THE_PERSONS_OWN_DOING or (cause == "user" and event.actor == "agent")
        case e.Cleared("fatal_error") | e.WaitStarted("permission"):
            return True
    return isinstance(event, e.Achieved | e.Failed | e.TurnLimited)


class Notifying:
    """An observer that passes everything on."""

    def __init__(self, observer: Observer, command: str, env: Mapping[str, str]) -> None:
        self._observer, self._command, self._env = observer, command, env

    def event(self, event: e.Event, goal: Goal) -> None:
        self._observer.event(event, goal)
        if not is_news(event):
            return
        try:
            if code := self._run(goal, event.time):
                self.notice(f"The notify command exited {code}.")
        except OSError as error:
            self.notice(f"The notify command could not be run: {error}.")

    def _run(self, goal: Goal, now: float) -> int | None:
        """The goal's text goes by environment and stdin, so no shell ever reads it."""
        facts = {
            "ID": goal.id,
            "STATUS": goal.status.value,
            "CAUSE": goal.cause or "",
            "CONDITION": goal.terms.condition,
            "REASON": goal.wait.note if goal.wait else goal.reason,
            "MESSAGE": headline(goal),
        }
        env = {**self._env, **{f"GOAL_{name}": text.replace("\0", "") for name, text in facts.items()}}
        with tempfile.TemporaryFile() as status:
            status.write(msgspec.json.encode(status_of(goal, now)) + b"\n")
            status.seek(0)
            quiet = subprocess.DEVNULL
            # Not in the workspace, where a relative path would name a file that the agent can write.
            process = subprocess.Popen(
                self._command,
                shell=True,
                cwd="/",
                env=env,
                stdin=status,
                stdout=quiet,
                stderr=quiet,
                start_new_session=True,
            )
        with suppress(subprocess.TimeoutExpired):
            return process.wait(PATIENCE_SECONDS)
        return None

    def doing(self, what: str) -> None:
        self._observer.doing(what)

    def saw(self, item: Item) -> None:
        self._observer.saw(item)

    def refused(self, call: str) -> None:
        self._observer.refused(call)

    def spent(self, so_far: Spend) -> None:
        self._observer.spent(so_far)

    def notice(self, text: str) -> None:
        self._observer.notice(text)
