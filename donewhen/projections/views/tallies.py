"""The view behind `stats`. It reads whole histories, so it is kept apart from the index that `list` needs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from donewhen.domain import events as e
from donewhen.domain.errors import Damaged
from donewhen.domain.evolve import evolve
from donewhen.domain.goal import Goal, Status
from donewhen.domain.values import Proof, Value
from donewhen.projections.views.view import DAMAGED, Reader, Row, View


class Tally(Value, frozen=True):
    """What one goal adds to the statistics. A fork's inherited turns and spend are its parent's."""

    version: int
    created_at: float
    directory: str
    status: Status
    proof: Proof | None
    turns: int
    seconds: float
    tokens: int | None
    usd: float | None
    stops: dict[str, int]  # each time that it left Active short of an outcome, by cause
    counts: dict[str, int]  # see `counted_as`


def tally_of(events: Iterable[e.Event]) -> Tally:
    goal: Goal | None = None
    start: Goal | None = None
    stops: Counter[str] = Counter()
    counts: Counter[str] = Counter()
    for event in events:
        before, goal = goal, evolve(goal, event)
        if before is None or isinstance(event, e.Forked):
            start, stops, counts = goal, Counter(), Counter()
            continue
        if isinstance(event, e.Paused | e.TurnLimited | e.Cleared) and before.status is Status.ACTIVE:
            stops[f"{goal.status}:{event.cause}"] += 1
        counts.update(counted_as(event, goal))
    if goal is None or start is None:
        raise Damaged("The store is damaged: a goal in its log has no events.")
    agent = goal.agent_spend.beyond(start.agent_spend)
    spend = agent + goal.judge_spend.beyond(start.judge_spend)
    return Tally(
        version=goal.version,
        created_at=goal.created_at,
        directory=goal.owner.directory,
        status=goal.status,
        proof=goal.proof,
        turns=goal.turns_used - start.turns_used,
        seconds=goal.seconds_at(goal.updated_at) - start.seconds,
        # A part, such as the judge's alone, would pass for the whole.
        tokens=None if agent.tokens is None or goal.uncounted else spend.tokens,
        usd=None if agent.usd is None or goal.unpriced else spend.usd,
        stops=dict(stops),
        counts=dict(counts),
    )


def counted_as(event: e.Event, goal: Goal) -> list[str]:
    """A claim is a judge's `met`. A guard overrules it, or else the lack of proof does, or it stands."""
    match event:
        case e.Judged(verdict, counts_as) if counts_as and verdict.verdict == "met":
            overruled = "overruled_by_guard" if goal.veto else "overruled_for_proof"
            return ["claims"] if counts_as == "met" else ["claims", overruled]
        case e.GuardsRan(guards):
            return ["guard_runs", *["vetoes"] * bool(guards.veto), *["tamperings"] * bool(guards.tampered)]
    return []


_decode = msgspec.json.Decoder(Tally).decode


class Tallies(View):
    SUFFIX = ".tallies.db"
    SCHEMA = (
        f"""CREATE TABLE goals (id TEXT PRIMARY KEY, version INTEGER, created REAL, directory TEXT,
            tally BLOB /* {" ".join(Tally.__struct_fields__)} */) WITHOUT ROWID""",
    )

    def _row(self, goal_id: str, reader: Reader) -> Row:
        try:
            tally = tally_of(reader.events(goal_id))
        except Damaged:
            return goal_id, DAMAGED, None, None, None
        return goal_id, tally.version, tally.created_at, tally.directory, msgspec.json.encode(tally)

    def find(
        self, *, since: float | None = None, until: float | None = None, directory: str | None = None
    ) -> Iterator[Tally]:
        given = {"created >= ?": since, "created < ?": until, "directory = ?": directory}
        filters: dict[str, Sequence[Any]] = {
            test: [value] for test, value in given.items() if value is not None
        }
        return (_decode(tally) for (tally,) in self._select("tally", {"version > ?": [DAMAGED], **filters}))
