"""A conversation's history can fork or be rewound. The goal's follows it, by the clock."""

from itertools import takewhile

from donewhen.adapters.hooks.seat import Seat
from donewhen.domain import commands as c
from donewhen.domain.events import Event, HistoryMoved, PersonSpoke, Taken, TurnLimited
from donewhen.domain.evolve import replay
from donewhen.domain.goal import Goal, Status
from donewhen.service.goals import new_goal_id


def inherit(seat: Seat) -> Goal | None:
    """Give a forked session its own goal. Its marker keeps the time of the fork until the parent is known."""
    app, origin = seat.app, seat.host.parent_of(seat.window.transcript_path)
    if origin is None:
        return None
    forked_at = origin.left_at or seat.marker.time
    seat.marker.put("")
    parent = app.goals.of_session(app.machine, origin.session)
    then = _as_at(seat, parent, forked_at) if parent else None
    if parent is None or then is None or not then.status.is_open or seat.goal():
        return None
    fork = c.Fork(new_goal_id(), seat.owner(seat.window.directory), actor=seat.person)
    return app.goals.fork(parent.id, fork, then.version)


def rewind(seat: Seat, goal: Goal, to: float) -> Goal:
    then = _as_at(seat, goal, to)
    return seat.app.goals.send(goal.id, c.Rewind(then.items if then else 0, actor=seat.person))


def record_rewinds(seat: Seat, goal: Goal) -> Goal:
    """Those that only the transcript shows. Each counts once, and only if the goal was here by then."""
    rewinds = seat.window.transcript.rewinds
    while rewinds:
        to, dropped_at = rewinds.pop(0)
        moves = (event.time for event in _events(seat, goal) if isinstance(event, HistoryMoved | Taken))
        if dropped_at >= goal.created_at and all(time < dropped_at for time in moves):
            goal = rewind(seat, goal, to)
    return goal


def rests_at_a_limit(seat: Seat) -> bool:
    """The goal has used up an allowance, and the person has not spoken since."""
    goal = seat.open_goal()
    if goal is None or goal.status is not Status.TURN_LIMITED:
        return False
    marks = [event for event in _events(seat, goal) if isinstance(event, TurnLimited | PersonSpoke)]
    return isinstance(marks[-1], TurnLimited)


def _as_at(seat: Seat, goal: Goal, time: float) -> Goal | None:
    events = list(takewhile(lambda event: event.time <= time, _events(seat, goal)))
    return replay(events) if events else None


def _events(seat: Seat, goal: Goal) -> list[Event]:
    return [record.event for record in seat.app.goals.log.records(goal.id)]
