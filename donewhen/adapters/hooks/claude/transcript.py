"""Claude Code's transcript, as evidence and as news of what no hook reports.

The format is the host's own and changes between versions: what is unknown is passed over.
"""

import re
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from donewhen.adapters.agents.claude import stream
from donewhen.adapters.agents.claude.sessions import BULKY
from donewhen.adapters.agents.claude.tally import Tally
from donewhen.adapters.agents.tail import Tail
from donewhen.adapters.hooks.claude.meter import Meter
from donewhen.adapters.hooks.host import RECALLED, RECALLED_CALLS, CutShort, Rewound, time_in
from donewhen.adapters.loose_json import Json
from donewhen.domain.values import Failure
from donewhen.service.ports import TurnResult, TurnWatch

NOTIFICATION = "<task-notification>"
RECALLED_EVENTS = 2 * RECALLED_CALLS

_TASK = re.compile(
    r"<tool-use-id>(.*?)</tool-use-id>.*?<status>(.*?)</status>\s*<summary>(.*?)</summary>", re.S
)
_QUEUE_MOVES = {"enqueue": 1, "dequeue": -1, "remove": -1}  # any other empties it
_OUR_SKILL_FAILED = re.compile(r"<local-command-stderr>.*hook\.sh\" probe")
_CAP = "CLAUDE_CODE_STOP_HOOK_BLOCK_CAP"


class _Place(NamedTuple):
    time: float
    prompt: str  # the newest prompt on this record's branch


class ClaudeTranscript:
    def __init__(self, path: Path) -> None:
        self.failure: Failure | None = None
        self.cut_short: CutShort | None = None
        self.queued = 0
        self.rewinds: list[Rewound] = []
        self.results = 0
        self.has_own_goal = False
        self._tail, self._meter, self._tally = Tail(path, BULKY), Meter(path), Tally()
        self._places: dict[str, _Place] = {}
        self._prompt = ""
        self._untold: deque[stream.Event] = deque()
        self._last_words: str | None = None
        self._under_way = False

    def read(self) -> None:
        for fields in self._tail.records():
            record = Json(fields)
            if record["uuid"].text in self._places:
                continue
            self._meter.count(record)
            if not record["isSidechain"]:
                self._place(record)
                self._take_in(record, fields)

    def skip(self, *, recall: bool) -> None:
        self.read()
        self._meter.read_subagents()
        recalled = list(self._untold)[-RECALLED_EVENTS:] if recall else []
        self._untold = deque(map(_marked_as_recalled, filter(_is_worth_recalling, recalled)))
        self._meter.reset()
        self.take()
        self.queued = 0

    def time_of(self, record: str) -> float:
        self.read()
        return self._places[record].time if record in self._places else 0.0

    def ends_with(self, last_words: str) -> bool:
        said = self._last_words
        return said is not None and bool(said) == bool(last_words) and last_words.strip().endswith(said)

    def tell(self, watch: TurnWatch) -> None:
        while self._untold:
            self._tally.add(self._untold.popleft(), watch)
        self._meter.read_subagents()
        watch.spent(self._meter.spend())

    def take(self) -> TurnResult:
        result = replace(self._tally.take(), spend=self._meter.spend(), failure=self.failure, mode=None)
        self._meter.reset()
        self.failure = self.cut_short = self._last_words = None
        self._under_way = False
        return result

    def _place(self, record: Json) -> None:
        """Records form a tree. A prompt that does not descend from the one before it follows a rewind."""
        if not (name := record["uuid"].text):
            return
        time, parent = time_in(record["timestamp"].text), self._places.get(record["parentUuid"].text)
        if parent is None:
            is_root = not (record["parentUuid"] or record["subtype"].text == "compact_boundary")
            parent = _Place(0.0, "") if is_root else _Place(time, self._prompt)
        if _is_prompt(record):
            if parent.prompt != self._prompt:
                self.rewinds.append(Rewound(parent.time, self._places[self._prompt].time))
            self._prompt = name
        # Hooks' notes are added under the kept record after a rewind, so their own time would mislead.
        is_spoken = record["message"] or record["subtype"].text in ("stop_hook_summary", "turn_duration")
        self._places[name] = _Place(
            time if is_spoken else parent.time, name if self._prompt == name else parent.prompt
        )

    def _take_in(self, record: Json, fields: dict[str, Any]) -> None:
        match record["type"].text:
            case "assistant":
                self._hear_reply(record, stream.events_of(_as_streamed(record, fields)))
            case "user":
                events = stream.events_of(_as_streamed(record, fields))
                self._untold += events
                self.results += len(events)
                self._last_words = None
                self._hear_of_tasks(record["message"]["content"].text)
            case "attachment":
                self._hear_attachment(record["attachment"])
            case "system" if _CAP in record["content"].text and record["level"].text == "warning":
                self.cut_short = "cap"
            case "system" if record["preventedContinuation"]:
                self.cut_short = "hook"
            # A refused prompt ends no turn that is under way. It may even be another window's.
            case "system" if record["preventContinuation"] and not self._under_way:
                self.cut_short = "hook"
            case "system" if _OUR_SKILL_FAILED.match(record["content"].text):
                self.cut_short = "error"
            case "queue-operation":
                self.queued = max(0, self.queued + _QUEUE_MOVES.get(record["operation"].text, -self.queued))

    def _hear_reply(self, record: Json, events: list[stream.Event]) -> None:
        self._under_way = True
        for event in events:
            match event:
                case stream.Errored(error):
                    self.failure, self._last_words = error.failure(), error.message.strip()
                case stream.Replied():
                    is_over = record["message"]["stop_reason"].text not in ("", "tool_use")
                    self.failure, self._last_words = None, "" if is_over else None
                case stream.Said(text):
                    self._last_words = text.strip()
                    self._untold.append(event)
                case stream.Called():
                    self._last_words = None
                    self._untold.append(event)

    def _hear_attachment(self, attachment: Json) -> None:
        match attachment["type"].text:
            case "goal_status":
                self.has_own_goal = not (attachment["met"] or attachment["failed"])
            case "hook_additional_context" if attachment["hookEvent"].text == "Stop":
                self._under_way = True
            case "hook_stopped_continuation":
                self.cut_short = "hook"
            case "queued_command":
                self._hear_of_tasks(attachment["prompt"].text)

    def _hear_of_tasks(self, text: str) -> None:
        if text.startswith(NOTIFICATION) and (task := _TASK.search(text)):
            self._untold.append(stream.task_ended(*task.groups()))


def _as_streamed(record: Json, fields: dict[str, Any]) -> Json:
    """The same message under the names that it has in the host's stream-json output."""
    calls = (block["tool_use_id"].value for block in record["message"]["content"])
    interrupted = record["toolUseResult"].text == "User rejected tool use"
    note = {"permission_decision": fields.get("permissionDecision"), "call_ended": interrupted}
    return Json(
        fields
        | {
            "is_api_error_message": fields.get("isApiErrorMessage"),
            "api_error": fields.get("apiError"),
            "api_error_code": fields.get("apiErrorCode"),
            "api_error_status": fields.get("apiErrorStatus"),
            "api_error_params": fields.get("apiErrorParams"),
            "tool_use_result": fields.get("toolUseResult"),
            "tool_result_meta": [note | {"id": call} for call in calls],
        }
    )


def _is_prompt(record: Json) -> bool:
    """Tool results, and what the host adds on its own, branch off as they please."""
    is_result = any(block["type"].text == "tool_result" for block in record["message"]["content"])
    by_host = record["isMeta"] or record["isCompactSummary"] or record["rowSource"].text == "harness"
    return record["type"].text == "user" and not (is_result or by_host)


def _is_worth_recalling(event: stream.Event) -> bool:
    return isinstance(event, stream.Called | stream.Returned)


def _marked_as_recalled(event: stream.Event) -> stream.Event:
    if isinstance(event, stream.Called):
        return replace(event, tool=replace(event.tool, title=RECALLED + event.tool.title))
    return event
