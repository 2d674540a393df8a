"""Hypothesis strategies for commands, and for the histories that they can lead to."""

from contextlib import suppress

from hypothesis import strategies as st

from donewhen.domain import commands as c
from donewhen.domain.decide import decide
from donewhen.domain.errors import Refused
from donewhen.domain.events import Event
from donewhen.domain.evolve import replay
from donewhen.domain.goal import Goal
from donewhen.testing.samples import NEWS, moves, owner, person, set_goal

_GAPS = st.sampled_from([0.0, 1.0, 45.0, 7200.0])
_TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=30)
_FORK_ONE_TIME_IN = 25


def conditions() -> st.SearchStrategy[str]:
    return _TEXT.map(lambda text: f"the tests pass{text}")


def set_commands() -> st.SearchStrategy[c.Set]:
    """Goals that are accepted, with every kind of guard, limit and policy."""
    return st.builds(
        set_goal,
        conditions(),
        checks=st.sampled_from([("pytest",), ()]),
        protect=st.sampled_from([(), ("tests/**",)]),
        judge=st.sampled_from(["anthropic", None]),
        turns=st.integers(1, 8) | st.none(),
        tokens=st.sampled_from([None, 10, 55]),
        seconds=st.sampled_from([None, 60.0, 9000.0]),
        usd=st.sampled_from([None, 1.0]),
        mode=st.sampled_from([None, "default", "plan", "auto"]),
        stall_after=st.integers(1, 3),
        retries=st.integers(0, 3),
        checkin_minutes=st.sampled_from([30.0, 0.0]),
        on_fatal_error=st.sampled_from(["pause", "clear"]),
        wait_on_limit=st.booleans(),
        trust_agent=st.booleans(),
        auto_permissions=st.booleans(),
    ).filter(lambda command: command.crew.judge or command.terms.checks)


@st.composite
def commands(draw: st.DrawFn, goal: Goal) -> c.Command:
    """What could reach this goal next. Some of it is stale, and some is refused."""
    offered = moves(goal, goal.updated_at + draw(_GAPS))
    step = goal.wait or goal.work
    # Most of a goal's life is its driver's ordinary reports. Drawn evenly, few goals would see a second turn.
    news = list(NEWS[step.kind]) if step else ["resume"]
    names = draw(st.sampled_from([news[:1], news, list(offered)]))
    return offered[draw(st.sampled_from(names))]


@st.composite
def histories(draw: st.DrawFn, max_commands: int = 40) -> list[Event]:
    """One goal's events as `decide` would have written them. It may be a fork, or a fork's fork."""
    events = decide(None, draw(set_commands()))
    goal = replay(events)
    for _ in range(draw(st.integers(0, max_commands))):
        if draw(st.integers(1, _FORK_ONE_TIME_IN)) == _FORK_ONE_TIME_IN:
            events = events[: draw(st.integers(1, goal.last_open_version or goal.version))]
            goal, bob = replay(events), person("bob")
            command: c.Command = c.Fork(f"{goal.id}f", owner("bob"), time=goal.updated_at, actor=bob)
        else:
            command = draw(commands(goal))
        with suppress(Refused):
            added = decide(goal, command)
            events, goal = [*events, *added], replay(added, goal)
    return events
