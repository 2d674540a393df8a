"""One run of a harness beside the model, with every guarantee checked after every command."""

from collections.abc import Callable
from dataclasses import dataclass

from donewhen.domain import commands as c
from donewhen.domain.errors import Refused
from donewhen.domain.events import Event, Forked
from donewhen.domain.goal import Goal, Status
from donewhen.projections.audit import guarantees
from donewhen.projections.audit.moments import Moment
from donewhen.testing.harness import Harness
from donewhen.testing.model import OPEN, Model


@dataclass
class _Watched:
    events: list[Event]
    latest: Moment
    model: Model


class Trial:
    def __init__(self, harness: Harness) -> None:
        self.harness = harness
        self.commands = 0
        self._watched: dict[str, _Watched] = {}

    @property
    def goals(self) -> list[Goal]:
        """Newest first."""
        return [watched.latest.after for watched in reversed(self._watched.values())]

    def goal(self, goal_id: str) -> Goal:
        return self._watched[goal_id].latest.after

    def set(self, command: c.Set) -> None:
        replaced = self._open_goal_of(command.owner.session)
        self._attempt(lambda: self.harness.send(command.id, command), command, refused=False)
        if replaced:
            self._watched[replaced].model.apply(command)
        goal = self._watch(command.id).latest.after
        as_set = (goal.status, goal.terms, goal.limits) == (Status.ACTIVE, command.terms, command.limits)
        _expect(as_set and not goal.turns_used, f"goal {goal.id} is not as it was set")
        self._check(*self._watched)

    def send(self, goal_id: str, command: c.Command) -> None:
        watched = self._watched[goal_id]
        before, model = watched.latest.after, watched.model
        busy = isinstance(command, c.Take) and self._open_goal_of(command.owner.session) not in (
            None,
            goal_id,
        )
        refused = model.refuses(command) or busy
        self._attempt(lambda: self.harness.send(goal_id, command), command, refused=refused)
        if refused:
            guarantees.refusal_appends_nothing([], self.harness.history(goal_id, before.version))
        elif getattr(command, "fence", before.fence) == before.fence or isinstance(command, c.Report):
            model.apply(command)
        self._check(goal_id)
        guarantees.stale_input_changes_nothing(before, command, watched.events[before.version :])

    def fork(self, goal_id: str, command: c.Fork, version: int) -> None:
        parent = self._watched[goal_id]
        refused = self._open_goal_of(command.owner.session) is not None
        self._attempt(lambda: self.harness.fork(goal_id, command, version), command, refused=refused)
        if not refused:
            *copied, forked = self._watch(command.id).events
            inherited = parent.events[: min(version, parent.latest.after.last_open_version or version)]
            is_a_copy = copied == inherited and isinstance(forked, Forked) and forked.parent.id == goal_id
            _expect(is_a_copy, f"fork {command.id} is not a copy of {goal_id} at version {version}")
        self._check(*self._watched)

    def kill_driver(self, goal_id: str) -> None:
        self.commands += 1
        self.harness.kill_driver(goal_id)
        self._watched[goal_id].model.apply(c.Crash(self.goal(goal_id).fence))
        self._check(goal_id, goal_id)  # a second look must find nothing new
        _expect(self.goal(goal_id).cause == "crash", f"goal {goal_id} does not read as crashed")

    def audit(self) -> None:
        """Every goal, read from cold, is as it was last seen, and the listing says the same."""
        self.harness.restart()
        for goal_id, watched in self._watched.items():
            guarantees.views_agree(watched.latest.after, reloaded=self.harness.goal(goal_id))
            _expect(list(self.harness.history(goal_id, 0)) == watched.events, f"{goal_id}'s past changed")
        for status in {Status.ACTIVE, *(goal.status for goal in self.goals)}:
            listed = sorted(self.harness.listed(status))
            expected = sorted(goal.id for goal in self.goals if goal.status is status)
            _expect(listed == expected, f"{listed} are listed as {status}, and it should be {expected}")

    def _attempt(self, action: Callable[[], None], command: c.Command, *, refused: bool) -> None:
        self.commands += 1
        try:
            action()
        except Refused as refusal:
            _expect(refused, f"{command} was refused: {refusal}")
        else:
            if refused:
                _expect(False, f"{command} should have been refused")

    def _open_goal_of(self, session: str) -> str | None:
        models = ((goal_id, watched.model) for goal_id, watched in self._watched.items())
        return next((goal_id for goal_id, it in models if it.session == session and it.status in OPEN), None)

    def _watch(self, goal_id: str) -> _Watched:
        events = list(self.harness.history(goal_id, 0))
        latest = guarantees.check_history(events)
        return self._watched.setdefault(goal_id, _Watched(events, latest, Model.starting_as(latest.after)))

    def _check(self, *goal_ids: str) -> None:
        for goal_id in goal_ids:
            watched, live = self._watched[goal_id], self.harness.goal(goal_id)
            added = self.harness.history(goal_id, len(watched.events))
            watched.events += added
            watched.latest = guarantees.check_history(added, watched.latest)
            guarantees.views_agree(live, replay=watched.latest.after)
            fault = watched.model.disagreement(live)
            _expect(not fault, f"in goal {goal_id}, {fault}")
        guarantees.one_open_goal_per_session(self.goals)


def _expect(holds: bool, fault: str) -> None:
    if not holds:
        raise guarantees.Broken(f"The model disagrees: {fault}")
