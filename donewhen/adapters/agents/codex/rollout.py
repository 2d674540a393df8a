"""A thread's rollout, and its subagents', as the evidence and the spend of a turn.

`codex exec --json` would not do: it leaves out subagents and refused calls, and counts tokens only at the
end. The format is the host's own and changes between versions, so what is unknown is passed over.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from donewhen.adapters.agents.codex.errors import error_from
from donewhen.adapters.agents.codex.items import call_title, item_of, refusal_in, text_of
from donewhen.adapters.agents.codex.threads import rollout_of
from donewhen.adapters.agents.tail import Tail
from donewhen.adapters.loose_json import Json
from donewhen.domain.values import Failure, Item, Spend
from donewhen.service.ports import TurnResult, TurnWatch

NO_ROLLOUT = "Codex keeps no record of its work under --ephemeral, so there would be no evidence. Drop it."


@dataclass
class _Thread:
    tail: Tail
    id: str = ""
    calls: dict[str, str] = field(default_factory=dict)  # titles of those that have not returned
    ran_into_denial: bool = False  # a command that did run has said so, since the last call


class Rollout:
    def __init__(self, path: Path, env: Mapping[str, str]) -> None:
        self.failure: Failure | None = None
        self._env = env
        self._main = _Thread(Tail(path))
        self._subagents: dict[str, _Thread | None] = {}  # None until its file appears
        self._untold: deque[Item | str] = deque()  # a string is a refused call
        self._items: list[Item] = []
        self._refused: list[str] = []
        self._tokens = 0
        self._resets_at: float | None = None

    def read(self) -> None:
        for record in map(Json, self._main.tail.records()):
            self._take_in(record, self._main)
            self._follow(record["payload"])
        for name, thread in list(self._subagents.items()):
            if thread is None and (path := rollout_of(name, self._env)):
                thread = self._subagents[name] = _Thread(Tail(path))
            if thread:
                for record in map(Json, thread.tail.records()):
                    self._take_in(record, thread)

    def forget(self) -> list[Item]:
        """What has happened so far is no part of the next turn. Returns what had not been told of it."""
        self.read()
        untold = [news for news in self._untold if isinstance(news, Item)]
        self._untold.clear()
        self.take()
        return untold

    def tell(self, watch: TurnWatch) -> None:
        while self._untold:
            news = self._untold.popleft()
            if isinstance(news, Item):
                self._items.append(news)
                watch.saw(news)
            else:
                self._refused.append(news)
                watch.refused(news)
        watch.spent(Spend(self._tokens))

    def take(self) -> TurnResult:
        """All that has been told since the last time."""
        result = TurnResult(
            tuple(self._items), Spend(self._tokens), failure=self.failure, refused=tuple(self._refused)
        )
        self._items, self._refused, self._tokens, self.failure = [], [], 0, None
        return result

    def _follow(self, event: Json) -> None:
        """How the main thread's turn stands."""
        match event["type"].text:
            case "token_count":
                windows = (event["rate_limits"][name] for name in ("primary", "secondary"))
                full = (w["resets_at"].number for w in windows if w["used_percent"].number >= 100)
                self._resets_at = max(full, default=None) or None
            case "task_complete" if event["error"]:
                self.failure = error_from(event["error"]["message"].text, self._resets_at).failure()

    def _take_in(self, record: Json, thread: _Thread) -> None:
        event = record["payload"]
        if event["thread_id"].text not in ("", thread.id):  # copied from the thread that it was forked from
            return
        match event["type"].text or record["type"].text:
            case "session_meta":
                thread.id = thread.id or event["id"].text
            case "token_usage_record":
                self._tokens += int(event["usage"]["total_tokens"].number)
            case "item_completed":
                self._completed(event["item"], thread)
            case "function_call" | "custom_tool_call":
                thread.calls[event["call_id"].text], thread.ran_into_denial = call_title(event), False
            case "function_call_output" | "custom_tool_call_output":
                # A call that the sandbox stops leaves no item, only these words to the model.
                call = thread.calls.pop(event["call_id"].text, None)
                if call and not thread.ran_into_denial and refusal_in(text_of(event["output"])):
                    self._untold.append(call)

    def _completed(self, done: Json, thread: _Thread) -> None:
        for subagent in (done["agent_thread_id"], *done["receiver_thread_ids"]):
            if subagent.text not in ("", self._main.id):
                self._subagents.setdefault(subagent.text, None)
        if item := item_of(done):
            self._untold.append(item)
            thread.ran_into_denial |= item.origin == "tool" and bool(refusal_in(item.text))
