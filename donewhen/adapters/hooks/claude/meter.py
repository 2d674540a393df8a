"""What a session's replies cost, its subagents' included. The transcript has tokens; prices are looked up."""

from pathlib import Path

from donewhen.adapters.agents.claude.sessions import BULKY
from donewhen.adapters.agents.tail import Tail
from donewhen.adapters.loose_json import Json
from donewhen.adapters.prices import Usage, price_of
from donewhen.domain.values import Spend

MESSAGES_REMEMBERED = 4096
_FREE = Spend(0, 0.0)


class Meter:
    def __init__(self, transcript: Path) -> None:
        self._subagents_folder = transcript.parent / transcript.stem / "subagents"
        self._subagents: dict[Path, Tail] = {}
        self._counted: dict[str, Usage] = {}
        self._unpriced: list[tuple[str, Usage, Usage]] = []
        self._spend = _FREE

    def count(self, record: Json) -> None:
        """A message has a record for each block, and each repeats its usage so far."""
        message = record["message"]
        now, name = Usage.from_anthropic(message["usage"]), message["id"].text
        before = self._counted.get(name, Usage())
        if record["type"].text == "assistant" and now.tokens > before.tokens:
            self._counted[name] = now
            self._unpriced.append((message["model"].text, before, now))
            if len(self._counted) > MESSAGES_REMEMBERED:
                del self._counted[next(iter(self._counted))]

    def read_subagents(self) -> None:
        for path in self._subagents_folder.rglob("*.jsonl"):
            for record in self._subagents.setdefault(path, Tail(path, BULKY)).records():
                self.count(Json(record))

    def spend(self) -> Spend:
        """Since the last reset. One reply from a model with no known price makes the dollars unknown."""
        for model, before, now in self._unpriced:
            usd, price = self._spend.usd, price_of(now, model)
            charged = (before.tokens and price_of(before, model)) or 0.0
            tokens = (self._spend.tokens or 0) + now.tokens - before.tokens
            self._spend = Spend(tokens, None if usd is None or price is None else usd + price - charged)
        self._unpriced.clear()
        return self._spend

    def reset(self) -> None:
        self._unpriced.clear()
        self._spend = _FREE
