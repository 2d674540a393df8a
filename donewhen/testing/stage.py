"""The real service and driver, wired to scripted ports and a fake clock.

>>> turns = [Turn("All done!"), Turn(writes={"fix.py": "pass"})]
>>> goal = Stage(turns, checks={"pytest": lambda files: "fix.py" in files}).run("the tests pass")
>>> goal.status.label, goal.turns_used
('Achieved', 2)
"""

from collections.abc import Mapping, Sequence
from typing import Any

from donewhen.adapters.stores.memory import open_memory
from donewhen.domain import commands as c
from donewhen.domain.events import Event
from donewhen.domain.goal import Goal
from donewhen.domain.values import Crew, Limits, Owner, Policy, Terms
from donewhen.service import launch
from donewhen.service.driver import Rig
from donewhen.service.evidence.masking import Masker
from donewhen.service.goals import Goals
from donewhen.service.ports import Children
from donewhen.service.storage.log import Log
from donewhen.service.storage.store import Store
from donewhen.testing.scripted import (
    Check,
    FakeClock,
    RecordingObserver,
    Reply,
    ScriptedAgent,
    ScriptedJudge,
    ScriptedWorkspace,
    Turn,
)

PERSON = c.Actor("person", "ada", "machine")
OWNER = Owner("session", PERSON.machine, "/workspace")
USUAL_LIMITS = Limits(turns=50)


class _NoChildren:
    def sweep(self) -> None:
        pass

    def close(self) -> None:
        pass


class Stage:
    """`verdicts=None` makes a goal with no judge. The store is a new one in memory unless one is given."""

    def __init__(
        self,
        turns: Sequence[Turn] = (),
        verdicts: Sequence[Reply] | None = ("met",),
        *,
        checks: Mapping[str, Check] | None = None,
        store: Store | None = None,
        clock: FakeClock | None = None,
        goal_id: str = "0123456789abcdef",
    ) -> None:
        self.goal_id, self.clock = goal_id, clock or FakeClock()
        self.store = store or open_memory(self.clock)
        self.goals = Goals(Log(self.store), self.clock)
        self.workspace = ScriptedWorkspace(self.clock, checks)
        self.agent = ScriptedAgent(self.clock, self.workspace, turns)
        self.judge = ScriptedJudge(self.clock, verdicts or ())
        self.observer = RecordingObserver()
        self.masker = Masker({})
        self.children: Children = _NoChildren()
        self._interrupted = False

    @property
    def rig(self) -> Rig:
        return Rig(
            self.agent,
            self.judge,
            self.workspace,
            self.children,
            self.masker,
            self.observer,
            lambda: self._interrupted,
        )

    @property
    def goal(self) -> Goal:
        return self.goals.look(self.goal_id)

    @property
    def history(self) -> list[Event]:
        return [record.event for record in self.goals.log.records(self.goal_id)]

    def set_command(
        self,
        condition: str = "the work is done",
        *,
        protect: Sequence[str] = (),
        limits: Limits = USUAL_LIMITS,
        owner: Owner = OWNER,
        **policy: Any,
    ) -> c.Set:
        """Any other keyword is a field of `Policy`, such as `stall_after=2`."""
        return c.Set(
            id=self.goal_id,
            terms=Terms(condition, tuple(self.workspace.checks), tuple(protect)),
            limits=limits,
            crew=Crew("scripted", judge="scripted" if self.judge.script else None),
            owner=owner,
            policy=Policy(**policy),
            actor=PERSON,
        )

    def run(self, condition: str = "the work is done", **options: Any) -> Goal:
        """As `donewhen run`. The options are those of `set_command`."""
        self._interrupted = False
        return launch.start(self.goals, self.set_command(condition, **options), self.rig)

    def resume(self, **grant: Any) -> Goal:
        """As `donewhen resume`. The keywords are the fields of `Limits`."""
        self._interrupted = False
        return launch.resume(self.goals, self.goal_id, c.Resume(Limits(**grant), actor=PERSON), self.rig)

    def interrupt(self) -> None:
        """As Ctrl+C."""
        self._interrupted = True

    def pause(self) -> Goal:
        return self.goals.send(self.goal_id, c.Pause(actor=PERSON))

    def clear(self) -> Goal:
        return self.goals.send(self.goal_id, c.Clear(actor=PERSON))

    def edit(self, condition: str = "something else is done") -> Goal:
        return self.goals.send(self.goal_id, c.Edit(condition, actor=PERSON))

    def take(self, session: str = "another session") -> Goal:
        return self.goals.take(
            self.goal_id, c.Take(Owner(session, OWNER.machine, OWNER.directory), actor=PERSON)
        )
