"""Every state that a goal can reach within small bounds, with every guarantee checked on the way.

Two sessions take the goal from each other. Beside its driver, one earlier driver may still report.
"""

from collections import defaultdict, deque
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from msgspec.structs import replace

from donewhen.domain import commands as c
from donewhen.domain.decide import decide
from donewhen.domain.errors import Refused
from donewhen.domain.events import Event
from donewhen.domain.evolve import replay
from donewhen.domain.goal import Goal, Status
from donewhen.domain.limits import amounts
from donewhen.domain.steps import Wait, Work
from donewhen.domain.values import NO_SPEND, Limits
from donewhen.projections.audit import guarantees
from donewhen.projections.audit.moments import Moment
from donewhen.testing.samples import NEWS, moves

Cell = tuple[type[c.Command], Status]

# With only these, nobody steps in, so the goal must come to a stop by itself.
_UNATTENDED = {news for of_step in NEWS.values() for news in of_step} - {"asks_permission"}


@dataclass
class Findings:
    states: int = 0
    transitions: int = 0
    answers: dict[Cell, set[str]] = field(default_factory=lambda: defaultdict(set))
    leads_to: dict[Cell, set[Status]] = field(default_factory=lambda: defaultdict(set))


class Search:
    def __init__(self, findings: Findings, most: Limits, only: Collection[str] | None = None) -> None:
        """No limit or total passes `most`. Each state gets every move, and `only` those are followed."""
        self._findings, self._most, self._only = findings, most, only
        self._unattended: dict[Hashable, set[Hashable]] = {}  # every state seen, and where it can drift to
        self._queue: deque[tuple[Hashable, Moment, tuple[str, ...]]] = deque()

    def run(self, start: c.Set) -> None:
        """Breadth first, so a broken guarantee comes with a shortest way to it."""
        self._visit(guarantees.check_history(decide(None, start)), ())
        while self._queue:
            state, at, path = self._queue.popleft()
            for name, command in moves(at.after, at.after.updated_at).items():
                try:
                    self._try(state, at, command, (*path, name))
                except Exception as error:
                    error.add_note(f"After: set, {', '.join((*path, name))}")
                    raise
        try:
            TopologicalSorter(self._unattended).prepare()
        except CycleError as error:
            raise guarantees.Broken(f"Guarantee 14: a goal can go round for ever: {error.args[1]}") from None

    def _try(self, state: Hashable, at: Moment, command: c.Command, path: tuple[str, ...]) -> None:
        goal, events = at.after, self._decide(at.after, command)
        guarantees.stale_input_changes_nothing(goal, command, events)
        after = guarantees.check_history(events, at) if events else at
        if after.after.status is not goal.status:
            self._findings.leads_to[type(command), goal.status].add(after.after.status)
        if isinstance(command, c.Set):
            guarantees.one_open_goal_per_session([after.after, replay(decide(None, command))])
        if events and self._follows(path[-1]):
            following = self._visit(after, path)
            if following and path[-1] in _UNATTENDED:
                self._unattended[state].add(following)
            if self._follows("fork"):
                for child in self._forks(at, events):
                    self._visit(child, (*path, f"fork at version {child.before.version}"))

    def _decide(self, goal: Goal, command: c.Command) -> list[Event]:
        self._findings.transitions += 1
        cell = type(command), goal.status
        try:
            events = decide(goal, command)
        except Refused:
            self._findings.answers[cell].add("refused")
            return []
        self._findings.answers[cell].add("events" if events else "nothing")
        return events

    def _follows(self, name: str) -> bool:
        return self._only is None or name in self._only

    def _forks(self, at: Moment, events: list[Event]) -> Iterator[Moment]:
        """A fork at each new version, even one in the middle of a command."""
        last_open = at
        for event in events if at.after.status.is_open else ():
            at = at.then(event)
            goal = at.after
            last_open = at if goal.status.is_open else last_open
            forked = self._decide(goal, c.Fork("fork", goal.owner, time=goal.updated_at))
            yield guarantees.check_history(forked, last_open)

    def _visit(self, at: Moment, path: tuple[str, ...]) -> Hashable | None:
        if not self._in_bounds(at.after):
            return None
        state = _essence(at)
        if state not in self._unattended:
            self._unattended[state] = set()
            self._findings.states += 1
            self._queue.append((state, at, path))
        return state

    def _in_bounds(self, goal: Goal) -> bool:
        used = amounts(goal.used_at(goal.updated_at))
        return len(goal.abandoned) <= 1 and all(
            max(cap, used.get(name, 0)) <= getattr(self._most, name)
            for name, cap in amounts(goal.limits).items()
        )


def _essence(at: Moment) -> Hashable:
    """The goal without what no decision reads: ids, dates, prose, and totals that have no limit.

    Which session owns it makes no difference either, as each session has the same moves.
    """
    goal, now = at.after, at.after.updated_at
    limits, used = goal.limits, goal.used_at(now)
    if not goal.status.is_open:
        return goal.status, _bare(goal.work, now), tuple(step.kind for step in goal.abandoned)
    return (
        replace(
            goal,
            **dict.fromkeys(("version", "created_at", "updated_at", "fence", "revision", "seconds"), 0),
            **dict.fromkeys(
                ("id", "parent", "owner", "reason", "guidance", "ticking_since", "used_before_run")
            ),
            agent_spend=NO_SPEND,
            judge_spend=NO_SPEND,
            tree=goal.tree == goal.baseline.tree,
            work=_bare(goal.work, now),
            wait=_bare(goal.wait, now),
            abandoned=tuple(_bare(step, None) for step in goal.abandoned),
            waiting_since=_ago(goal.waiting_since, now),
        ),
        limits.tokens and used.tokens,
        limits.time and used.time,
        limits.usd and used.usd,
        at.facts._replace(waiting_since=_ago(at.facts.waiting_since, now)),
    )


def _bare(step: Work | Wait | None, now: float | None) -> Hashable:
    return step and replace(step, id=0, deadline=None if now is None else _ago(step.deadline, now))


def _ago(time: float | None, now: float) -> float | None:
    return None if time is None else now - time
