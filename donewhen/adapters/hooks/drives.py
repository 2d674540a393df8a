"""Running the one loop for a window's goal. A drive that is asked for during another follows it."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from donewhen.adapters.hooks.agent import SessionAgent
from donewhen.adapters.hooks.screen import Screen
from donewhen.adapters.hooks.seat import Seat
from donewhen.adapters.prices import load_prices_meanwhile
from donewhen.adapters.rigging import rig_for
from donewhen.domain import commands as c
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal, Status
from donewhen.domain.steps import RunTurn
from donewhen.domain.values import Crew, Owner
from donewhen.service import launch
from donewhen.service.driver import Rig

if TYPE_CHECKING:
    from donewhen.adapters.carry.arrival import Arrival


class _Drive(NamedTuple):
    goal_id: str
    agent: SessionAgent
    resources: ExitStack
    run: Callable[[], Goal]
    is_new: bool


class Drives:
    def __init__(self, seat: Seat, screen: Screen, serve: Callable[[float], None]) -> None:
        self._seat, self._window, self._screen, self._serve = seat, seat.window, screen, serve
        self._current: _Drive | None = None
        self._next: _Drive | None = None
        self.is_setting = False  # a new goal's checks are having their first run
        self._called_off = False

    @property
    def goal(self) -> Goal | None:
        """The goal that this window drives or is about to, as it is now."""
        drive = self._next or self._current
        goal = self._seat.app.goals.get(drive.goal_id) if drive else None
        return goal if goal and goal.owner.session == self._seat.session else None

    @property
    def is_running(self) -> bool:
        return self._current is not None

    @property
    def is_aborting(self) -> bool:
        return self._current is not None and self._current.agent.aborting

    def set(self, command: c.Set) -> None:
        """Until the checks have had their first run, and perhaps refused the goal, the old goal stands."""
        self.is_setting = self._screen.announces_checks = True
        self._called_off = False
        try:
            with ExitStack() as resources:
                agent, rig = self._rig(command.id, command.owner, command.crew, resources)
                self._seat.marker.put("driven")
                driver = resources.enter_context(launch.begun(self._seat.app.goals, command, rig))
                self._queue(_Drive(command.id, agent, resources.pop_all(), driver.run, is_new=True))
        except launch.Interrupted:
            raise Refused("Stopped during the first run of the checks. No goal was set.") from None
        finally:
            self.is_setting = self._screen.announces_checks = self._called_off = False
        self._window.remembers = True
        self._supersede()

    def resume(self, goal: Goal, command: c.Resume | c.Prompt, arrival: "Arrival | None" = None) -> None:
        crew = command.crew if isinstance(command, c.Resume) and command.crew else goal.crew
        resources = ExitStack()
        agent, rig = self._rig(goal.id, goal.owner, crew, resources, arrival)
        run = partial(launch.resume, self._seat.app.goals, goal.id, command, rig)
        self._queue(_Drive(goal.id, agent, resources, run, is_new=False))
        self._window.remembers = goal.conversation == self._seat.session or not goal.turns_used
        if isinstance(command, c.Prompt):
            self._supersede()

    def call_off(self) -> None:
        """A pause or a clear also ends a set or a resume that has not taken effect yet."""
        self._called_off = self.is_setting or (self.is_running and not self._screen.has_begun)
        if self._next and not self._next.is_new:
            self._next.resources.close()
            self._next = None

    def run(self) -> None:
        while drive := self._next:
            self._current, self._next, self._called_off = drive, None, False
            self._screen.has_begun = False
            try:
                with drive.resources:
                    self._seat.marker.put("driven")
                    self._window.transcript.skip(recall=drive.is_new)
                    self._screen.finish(drive.run())
            except Refused as refusal:
                self._window.show(str(refusal))
            except launch.Interrupted:
                self._window.show("Stopped before the goal had been resumed.")
            finally:
                self._current = None
        if self._window.ending == "interrupted":
            self._window.ending = None

    def record_ending(self) -> None:
        """Left to itself, the loop would put any ending down to an interrupt."""
        goals, ending, transcript = self._seat.app.goals, self._window.ending, self._window.transcript
        if not (ending and self._screen.has_begun and (goal := self.goal)):
            return
        if ending == "crash":
            goals.send(goal.id, c.Crash(goal.fence, goals.clock.now(), actor=c.SYSTEM))
        # An error or a cap that came just before the host's exit is the truer cause, and the turn reports it.
        elif not (isinstance(goal.work, RunTurn) and (transcript.failure or transcript.cut_short)):
            goals.send(goal.id, c.Halt(goal.fence, ending))

    def _queue(self, drive: _Drive) -> None:
        if earlier := self._next:
            earlier.resources.close()
        self._next = drive

    def _supersede(self) -> None:
        if self._current:
            self._current.agent.superseded = True

    def _rig(
        self, goal_id: str, owner: Owner, crew: Crew, resources: ExitStack, arrival: "Arrival | None" = None
    ) -> tuple[SessionAgent, Rig]:
        app = self._seat.app
        load_prices_meanwhile()
        agent = SessionAgent(
            self._window,
            self._seat.session,
            self._serve,
            is_active=lambda: app.goals.get(goal_id).status is Status.ACTIVE,
        )
        rig = rig_for(
            app, goal_id, owner, crew, self._screen, self._is_interrupted, agent=agent, arrival=arrival
        )
        return agent, resources.enter_context(rig)

    def _is_interrupted(self) -> bool:
        """Whatever blocks asks this every pulse, so this is where hooks are served in the meantime."""
        self._serve(0.0)
        return self._window.ending is not None or self._called_off
