"""Given this history, when this command, then exactly these events, or nothing, or a refusal."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain.decide import decide
from donewhen.domain.draft import stamp
from donewhen.domain.errors import Refused
from donewhen.domain.events import Event
from donewhen.domain.goal import Goal
from donewhen.projections.audit.guarantees import check_history, stale_input_changes_nothing
from donewhen.projections.audit.moments import Moment


def given(*past: Event | c.Command) -> "Given":
    """A history, told as its events or as the commands that led to them."""
    return Given().after(*past)


class Given(NamedTuple):
    """Immutable, so that tests can share one. Every event that joins it is checked against the guarantees."""

    events: tuple[Event, ...] = ()
    latest: Moment | None = None

    @property
    def goal(self) -> Goal:
        assert self.latest, "Nothing has happened yet."
        return self.latest.after

    def after(self, *more: Event | c.Command) -> "Given":
        history = self
        recorded: list[Event] = []  # events in a row are checked together: a goal may rest only after them
        for entry in more:
            if isinstance(entry, Event):
                recorded.append(entry)
            else:
                history, recorded = history._with(recorded), []
                history = history._with(history.when(entry).events())
        return history._with(recorded)

    def when(self, command: c.Command) -> "When":
        """A command with no time comes as the last event did. A report with no step is of the one in hand."""
        if self.latest is None:
            return When(self, command)
        goal = self.goal
        command = replace(command, time=command.time or goal.updated_at)
        if isinstance(command, c.Report):
            step = (goal.wait or goal.work) if isinstance(command, c.Wake) else goal.work
            step_id = command.step_id or (step.id if step else 0)
            command = replace(command, fence=command.fence or goal.fence, step_id=step_id)
        return When(self, command)

    def _with(self, events: Sequence[Event]) -> "Given":
        return Given((*self.events, *events), check_history(events, self.latest)) if events else self


class When(NamedTuple):
    given: Given
    command: c.Command

    def events(self) -> list[Event]:
        if self.given.latest is None:
            return decide(None, self.command)
        events = decide(self.given.goal, self.command)
        stale_input_changes_nothing(self.given.goal, self.command, events)
        return events

    def then(self, *expected: Event) -> Given:
        """Exactly these events, each with the command's time and actor. Returns the longer history."""
        wanted, got = [stamp(event, self.command) for event in expected], self.events()
        if got != wanted:
            raise AssertionError(f"Expected:{_listed(wanted)}\nGot:{_listed(got)}")
        return self.given.after(*got)

    def then_nothing(self) -> Given:
        return self.then()

    def then_refused(self, message: str) -> None:
        """A refusal with exactly this message."""
        try:
            events = self.events()
        except Refused as refusal:
            if str(refusal) != message:
                raise AssertionError(f"Expected the refusal: {message}\nGot: {refusal}") from None
        else:
            raise AssertionError(f"Expected the refusal: {message}\nGot:{_listed(events)}")


def _listed(events: Sequence[Event]) -> str:
    return "".join(f"\n  {event}" for event in events) or " nothing"
