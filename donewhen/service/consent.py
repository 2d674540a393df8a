"""Nothing that a goal would execute runs on this machine until a person here has typed or confirmed it.

The record of that is this machine's own. The log has no say, as anyone who shares the store can write there.
"""

import json
import shlex
from collections.abc import Callable, Iterable
from hashlib import sha256
from typing import NamedTuple, Protocol

from donewhen.domain.commands import Command, Resume
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.domain.values import HARNESS, Crew, Policy, Terms

_HARMLESS_MODES = (None, "default", "plan")

Agrees = Callable[[str], bool]  # shows a request to the person, and gives their answer


class Runnable(NamedTuple):
    kind: str
    text: str

    def __str__(self) -> str:
        """One line that shows every character, so that no part can hide or pass for another line."""
        visible = (each if each.isprintable() else ascii(each)[1:-1] for each in self.text)
        return f"{self.kind}: {''.join(visible)}"


class Confirmations(Protocol):
    def __contains__(self, digest: str, /) -> bool: ...

    def add(self, digest: str, /) -> None: ...


def runnables_of(terms: Terms, crew: Crew, policy: Policy) -> list[Runnable]:
    found = [] if crew.agent == HARNESS else [Runnable("agent", crew.agent)]  # a harness is the caller itself
    if crew.agent_args:
        found.append(Runnable("agent arguments", shlex.join(crew.agent_args)))
    if policy.auto_permissions:
        found.append(Runnable("permissions", "auto mode while the goal is Active"))
    return found + _checks_of(terms)


class Consent(NamedTuple):
    """A goal and its forks share their confirmations."""

    confirmations: Confirmations

    def give(self, first_id: str, runnables: Iterable[Runnable]) -> None:
        for runnable in runnables:
            self.confirmations.add(_digest(first_id, runnable))

    def require(self, goal: Goal, resume: Command, agrees: Agrees = lambda request: False) -> None:
        """For what came with the goal and would still run. What `resume` brings in was typed here."""
        before, after = _after(goal, None), _after(goal, resume)
        mode = [] if goal.mode in _HARMLESS_MODES else [Runnable("permission mode", str(goal.mode))]
        self._require(goal, [each for each in before if each in after], agrees, also_shown=mode)
        self.give(goal.first_id, set(after) - set(before))

    def require_checks(self, goal: Goal, agrees: Agrees) -> None:
        self._require(goal, _checks_of(goal.terms), agrees)

    def _require(
        self, goal: Goal, runnables: list[Runnable], agrees: Agrees, also_shown: Iterable[Runnable] = ()
    ) -> None:
        if lacking := [each for each in runnables if _digest(goal.first_id, each) not in self.confirmations]:
            heading = f"Goal {goal.short_id} would run these, which nobody has confirmed on this machine:"
            request = "\n".join([heading, *map(str, [*lacking, *also_shown])])
            if not agrees(request):
                raise Refused(f"{request}\nTo confirm all of this, add --yes.")
            self.give(goal.first_id, lacking)


def _checks_of(terms: Terms) -> list[Runnable]:
    return [Runnable("check", check) for check in terms.checks]


def _after(goal: Goal, command: Command | None) -> list[Runnable]:
    resume = command if isinstance(command, Resume) else Resume()
    return runnables_of(goal.terms, resume.crew or goal.crew, resume.policy or goal.policy)


def _digest(first_id: str, runnable: Runnable) -> str:
    return sha256(json.dumps([first_id, *runnable]).encode()).hexdigest()
