"""The log's peer: a goal's turn loop written the stock `eventsourcing` way, with the same events as ours."""

from pathlib import Path

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event


class StockGoal(Aggregate):
    def __init__(self, condition: str) -> None:
        self.condition, self.activity, self.reason = condition, "working", ""
        self.tree, self.turn, self.turns_used, self.tokens, self.usd = "", 1, 0, 0, 0.0

    def report_turn(self, tree: str, spend: dict, evidence: dict) -> None:
        assert self.activity == "working"
        self._end_turn(self.turn, "finished", tree, spend, evidence)
        self._start_guards()

    def report_guards(self, checks: list[dict], tree: str, evidence: dict) -> None:
        assert self.activity == "checking"
        self._record_guards(checks, tree, evidence)
        self._start_turn(self.turns_used + 1, "continue")

    @event("TurnEnded")
    def _end_turn(self, turn: int, outcome: str, tree: str, spend: dict, evidence: dict) -> None:
        self.turns_used, self.tree = turn, tree
        self.tokens += spend["tokens"]
        self.usd += spend["usd"]

    @event("GuardsStarted")
    def _start_guards(self) -> None:
        self.activity = "checking"

    @event("GuardsRan")
    def _record_guards(self, checks: list[dict], tree: str, evidence: dict) -> None:
        self.reason = " ".join(check["command"] for check in checks if check["exit_code"])

    @event("TurnStarted")
    def _start_turn(self, turn: int, why: str) -> None:
        self.turn, self.activity = turn, "working"


def stock_application(path: Path) -> Application:
    return Application(
        {
            "PERSISTENCE_MODULE": "eventsourcing.sqlite",
            "SQLITE_DBNAME": str(path),
            "AGGREGATE_CACHE_MAXSIZE": "2000",
        }
    )
