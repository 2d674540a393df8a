"""What a decision is built up in."""

from msgspec.structs import replace

from donewhen.domain.commands import Command
from donewhen.domain.events import Event
from donewhen.domain.evolve import evolve
from donewhen.domain.goal import Goal


class Draft:
    """The events that one command has led to so far, and the goal as they leave it."""

    def __init__(self, goal: Goal, command: Command) -> None:
        self.goal = goal
        self.now = command.time
        self.events: list[Event] = []
        self._command = command

    def add(self, event: Event) -> None:
        event = stamp(event, self._command)
        self.events.append(event)
        self.goal = evolve(self.goal, event)


def stamp(event: Event, command: Command) -> Event:
    return replace(event, time=command.time, actor=str(command.actor))
