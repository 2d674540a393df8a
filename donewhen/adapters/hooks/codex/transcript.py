"""A session's rollout, as evidence and as news of what no hook reports."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from donewhen.adapters.agents.codex.items import text_of
from donewhen.adapters.agents.codex.rollout import Rollout
from donewhen.adapters.agents.codex.threads import heading_of, is_revert, last_kept_by
from donewhen.adapters.hooks.host import RECALLED, RECALLED_CALLS, CutShort, Rewound, time_in
from donewhen.adapters.loose_json import Json
from donewhen.domain.values import Item
from donewhen.service.ports import TurnResult


class CodexTranscript(Rollout):
    def __init__(self, path: Path, env: Mapping[str, str]) -> None:
        super().__init__(path, env)
        self.cut_short: CutShort | None = None
        self.queued = 0  # what the person types reaches its hook between any two calls to the model
        self.rewinds: list[Rewound] = []
        self.results = 0
        self.has_own_goal = False
        self.is_planning = False
        self.asks_the_person = True  # for permissions, rather than its own reviewer
        self.turn_under_way = ""  # the newest that has got beyond its first prompt
        self._last_words, self._is_counted = "", False
        if is_revert(path):
            kept, heading = last_kept_by(path, env), heading_of(path)
            self.rewinds.append(Rewound(time_in(kept["timestamp"].text), time_in(heading["timestamp"].text)))

    def skip(self, *, recall: bool) -> None:
        results = [item for item in self.forget() if item.origin == "tool"]
        if recall:
            self._untold += map(_marked_as_recalled, results[-RECALLED_CALLS:])

    def time_of(self, record: str) -> float:
        """No hook names a record."""
        return 0.0

    def ends_with(self, last_words: str) -> bool:
        return self._is_counted and self._last_words.endswith(last_words.strip())

    def take(self) -> TurnResult:
        self.cut_short, self._last_words, self._is_counted = None, "", False
        return super().take()

    def _follow(self, event: Json) -> None:
        super()._follow(event)
        if reviewer := event["approvals_reviewer"].text:
            self.asks_the_person = reviewer == "user"
        match event["type"].text:
            case "task_started":
                self.failure = self.cut_short = None
                self.is_planning = event["collaboration_mode_kind"].text == "plan"
                # Clearing it leaves no record. But while it is active, it is what starts the turns.
                self.has_own_goal &= event["turn_attribution"]["turn_trigger"].text != "user"
            case "task_complete" | "turn_aborted":
                self.cut_short = "error" if event["error"] or event["reason"] else "hook"
            case "item_completed":
                self.turn_under_way, self._is_counted = event["turn_id"].text, False
                if event["item"]["type"].text == "AgentMessage":
                    self._last_words = text_of(event["item"]["content"]).strip()
            case "token_count":
                self._is_counted = True
            case "function_call_output" | "custom_tool_call_output":
                self.results += 1
            case "thread_goal_updated":
                self.has_own_goal = event["goal"]["status"].text == "active"


def _marked_as_recalled(item: Item) -> Item:
    return replace(item, title=RECALLED + item.title)
