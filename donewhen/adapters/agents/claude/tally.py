"""Adds Claude Code's events up to the evidence and the spend of a turn."""

from donewhen.adapters.agents.claude import stream
from donewhen.adapters.agents.claude.tools import Tool
from donewhen.domain.values import Item, Spend
from donewhen.service.ports import TurnResult, TurnWatch

_NOTHING = Spend(0, 0.0)


class Tally:
    """Outlives turns and processes, so that what happens between two turns counts towards the next."""

    def __init__(self) -> None:
        self.mode: str | None = None
        self._host_total = _NOTHING
        self._open_calls: dict[str, Tool] = {}
        self._background_calls: dict[str, Tool] = {}
        self._items: list[Item] = []
        self._refused: dict[str, str] = {}
        self._reported = _NOTHING
        self._tokens_by_message: dict[str, int] = {}

    @property
    def spend(self) -> Spend:
        """At least this much so far: the host's total comes late, and messages understate their output."""
        tokens = max(self._reported.tokens or 0, sum(self._tokens_by_message.values()))
        return Spend(tokens, self._reported.usd)

    def add(self, event: stream.Event, watch: TurnWatch) -> None:
        match event:
            case stream.Said(text):
                self._keep(Item("agent", text), watch)
            case stream.Called(call_id, tool):
                self._open_calls[call_id] = tool
                watch.doing(tool.title)
            case stream.Denied(call_id, tool) if call_id not in self._refused:
                self._refused[call_id] = self._open_calls.pop(call_id, tool).title
                watch.refused(self._refused[call_id])
            case stream.Returned(call_id, text, failed, goes_on) if call_id in self._open_calls:
                tool = self._open_calls.pop(call_id)
                if goes_on:
                    self._background_calls[call_id] = tool
                self._keep(tool.item(text, failed=failed), watch)
            case stream.TaskEnded(call_id, outcome) if call_id in self._background_calls:
                tool = self._background_calls.pop(call_id)
                self._keep(tool.item(f"Ended in the background: {outcome}"), watch)
            case stream.Replied(message_id, _, tokens) if self._tokens_by_message.get(message_id) != tokens:
                self._tokens_by_message[message_id] = tokens
                watch.spent(self.spend)
            case stream.Total(total, opening=True):
                self._host_total = total
            case stream.Total(total) if (more := total.beyond(self._host_total)) != _NOTHING:
                self._host_total += more
                self._reported += more
                watch.spent(self.spend)
            case stream.Mode(name):
                self.mode = name
            case stream.Notice(text):
                watch.doing(text)

    def take(self) -> TurnResult:
        """Everything since the last time."""
        result = TurnResult(
            tuple(self._items), self.spend, refused=tuple(self._refused.values()), mode=self.mode
        )
        # Tokens that only the messages showed are charged now, so not again when the total catches up.
        self._host_total += self.spend.beyond(self._reported)
        self._items, self._refused, self._reported, self._tokens_by_message = [], {}, _NOTHING, {}
        return result

    def _keep(self, item: Item, watch: TurnWatch) -> None:
        self._items.append(item)
        watch.saw(item)
