"""Whether donewhen could have written a history. Right hashes show only that nobody was careless.

A rule that is tightened after a release must not be held against the histories that came before it.
"""

from collections.abc import Iterable, Iterator

from donewhen.domain import events as e
from donewhen.domain.goal import Status
from donewhen.domain.proof import objection_to, proof_of
from donewhen.domain.steps import AskJudge, RunGuards
from donewhen.domain.table import TABLE
from donewhen.domain.values import Proof
from donewhen.projections.audit.guarantees import Broken, checked_moments
from donewhen.projections.audit.moments import Moment
from donewhen.projections.evidence.ledger import Ledger

_MOVES = {
    (state, to) for row in TABLE.values() for state in Status for to in (state, *row.cell(state).leads_to)
}


class Illegal(Exception):
    """The message says what is wrong with the event that was read last."""


def legal_moments(events: Iterable[e.Event]) -> Iterator[Moment]:
    try:
        for at in checked_moments(events):
            if fault := _fault_in(at):
                raise Illegal(fault)
            yield at
    except Broken as broken:
        raise Illegal(broken.fault) from None
    except (
        AssertionError,
        KeyError,
        OverflowError,
    ):  # `evolve` takes it on trust that an event fits its goal
        raise Illegal("it cannot follow the events before it") from None


def _fault_in(at: Moment) -> str | None:
    before, event, after = at.before, at.event, at.after
    if (before.status, after.status) not in _MOVES and not isinstance(event, e.Forked):
        return f"nothing leads from {before.status.label} to {after.status.label}"
    match event:
        case e.GuardsRan() if not isinstance(before.work, RunGuards):
            return "no guards were running"
        case e.Judged() if not isinstance(before.work, AskJudge):
            return "the judge had not been asked"
        case e.Forgotten() if before.status.is_open:
            return "the goal was still open"
    return None


class Proofs:
    """What the domain takes on a driver's word: which checks ran, and the origins of what a `met` cites."""

    def __init__(self) -> None:
        self._ledger = Ledger()
        self._proof: Proof = "checks"  # what a goal with no judge has

    def follow(self, at: Moment) -> None:
        ledger, goal = self._ledger, at.before
        ledger.apply(at.event)
        match at.event:
            case e.GuardsRan(guards) if tuple(check.command for check in guards.checks) != goal.terms.checks:
                raise Illegal("it has other checks than the goal's")
            case e.Judged(verdict, "met"):
                names = (name for criterion in verdict.criteria for name in criterion.evidence)
                cited = {name: ledger.origin(number) for name in names if (number := ledger.number_of(name))}
                if objection_to(verdict, cited, goal):
                    raise Illegal("its `met` counts, though what it cites is no proof")
                self._proof = proof_of(verdict, cited, goal)
            case e.Achieved(proof) if proof != (self._proof if goal.crew.judge else "checks"):
                raise Illegal("the evidence does not give that proof")
