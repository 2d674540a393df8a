"""Claude Code's stream-json output, as events.

The format is the host's own and changes between versions, so nothing here raises. What is unknown is
passed over, and a field of the wrong shape counts as absent: one odd field must not lose the end of a turn.
"""

import json
import re
from collections.abc import Iterator

from donewhen.adapters.agents.claude.tools import Tool, describe
from donewhen.adapters.loose_json import Json
from donewhen.adapters.model_errors import ModelError
from donewhen.adapters.prices import Usage
from donewhen.domain.values import Spend, Value

# Ids for our control requests, by which their answers are told apart.
OPENING_USAGE, USAGE, SET_MODE = "opening-usage", "usage", "set-mode"

_TOTAL_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")
_EXIT_CODE = re.compile(r"exit code (\d+)\)?$")


class Began(Value, frozen=True):
    """A turn began, at our prompt or unasked."""


class Ended(Value, frozen=True):
    error: ModelError | None = None
    out_of_budget: bool = False
    unasked: bool = False
    structured_output: str | None = None


class PromptMoved(Value, frozen=True):
    id: str
    state: str  # queued, started, completed or cancelled


class Replied(Value, frozen=True):
    """Repeated for each block of a message, and before its output tokens are all counted."""

    message_id: str
    model: str
    tokens: int


class Said(Value, frozen=True):
    text: str


class Called(Value, frozen=True):
    id: str
    tool: Tool


class Returned(Value, frozen=True):
    id: str
    text: str
    failed: bool = False
    goes_on: bool = False  # in the background


class Denied(Value, frozen=True):
    id: str
    tool: Tool


class TaskEnded(Value, frozen=True):
    call_id: str
    outcome: str


class Background(Value, frozen=True):
    tasks: tuple[str, ...]


class Total(Value, frozen=True):
    """The host's running total. It opens above zero when a resumed conversation's is restored."""

    spend: Spend
    opening: bool = False


class Mode(Value, frozen=True):
    name: str


class Notice(Value, frozen=True):
    text: str


class Errored(Value, frozen=True):
    """Comes before a failed turn's end, and knows more about the cause."""

    error: ModelError


Event = (
    Began | Ended | PromptMoved | Replied | Said | Called | Returned | Denied
    | TaskEnded | Background | Total | Mode | Notice | Errored
)  # fmt: skip


def parse(line: bytes) -> list[Event]:
    try:
        return events_of(Json(json.loads(line.decode(errors="replace"))))
    except (ValueError, RecursionError):
        return []


def events_of(record: Json) -> list[Event]:
    return list(_events(record))


def task_ended(call_id: str, status: str, summary: str) -> TaskEnded:
    """Beyond its exit code, the summary is the model's own description, which is no evidence."""
    code = _EXIT_CODE.search(summary)
    return TaskEnded(call_id, status + (f", exit code {code[1]}" if code else ""))


def _events(record: Json) -> Iterator[Event]:
    match record["type"].text:
        case "assistant":
            yield from _assistant(record)
        case "user":
            yield from _tool_results(record)
        case "system":
            yield from _system(record)
        case "result":
            yield from _result(record)
        case "control_response":
            yield from _control_response(record["response"])
        case "command_lifecycle":
            yield PromptMoved(record["command_uuid"].text, record["state"].text)


def _assistant(record: Json) -> Iterator[Event]:
    message = record["message"]
    if record["error"] or record["is_api_error_message"]:  # the host's words, dressed as the model's
        yield Errored(_error(record, _content(message["content"])))
        return
    if message["model"].text == "<synthetic>":
        return
    tokens = Usage.from_anthropic(message["usage"]).tokens
    yield Replied(message["id"].text, message["model"].text, tokens)
    for block in message["content"]:
        if block["type"].text == "text" and block["text"].text.strip():
            yield Said(block["text"].text)
        elif block["type"].text == "tool_use":
            yield Called(block["id"].text, _tool(block["name"], block["input"]))


def _tool_results(record: Json) -> Iterator[Event]:
    notes = {note["id"].text: note for note in record["tool_result_meta"]}
    for block in record["message"]["content"]:
        if block["type"].text != "tool_result":
            continue
        call_id = block["tool_use_id"].text
        note = notes.get(call_id, Json(None))
        if note["permission_decision"]["decision"].text == "reject":
            yield Denied(call_id, describe("", {}))
        # The host tells the model that "the user rejected" a call that we merely cut short.
        text = "Interrupted before it finished." if note["call_ended"] else _content(block["content"])
        yield Returned(
            call_id, text, bool(block["is_error"]), bool(record["tool_use_result"]["backgroundTaskId"])
        )


def _system(record: Json) -> Iterator[Event]:
    if mode := record["permissionMode"].text:
        yield Mode(mode)
    match record["subtype"].text:
        case "init":
            yield Began()
        case "permission_denied":
            yield Denied(record["tool_use_id"].text, _tool(record["tool_name"], record["tool_input"]))
        case "background_tasks_changed":
            yield Background(tuple(task["description"].text or "a task" for task in record["tasks"]))
        case "task_notification":
            yield task_ended(record["tool_use_id"].text, record["status"].text, record["summary"].text)
        case "api_retry":
            yield Notice(
                f"Retrying after an API error ({record['error'].text or 'unknown'}): "
                f"attempt {record['attempt'].number:.0f} of {record['max_retries'].number:.0f}"
            )
        case "model_fallback" if record["content"].text:
            yield Notice(record["content"].text)
        case "status" if record["status"].text == "compacting":
            yield Notice("Compacting the conversation")


def _result(record: Json) -> Iterator[Event]:
    for denial in record["permission_denials"]:
        yield Denied(denial["tool_use_id"].text, _tool(denial["tool_name"], denial["tool_input"]))
    # Not `usage`, which leaves out subagents and reads zero when the budget ends a turn.
    yield Total(_spend(record["modelUsage"], record["total_cost_usd"]))
    subtype, structured = record["subtype"].text, record["structured_output"].value
    message = record["result"].text or "; ".join(error.text for error in record["errors"]) or subtype
    failed = record["is_error"] and subtype != "error_max_turns"  # --max-turns only makes a turn short
    yield Ended(
        error=_error(record, message or "Claude Code reported an error") if failed else None,
        out_of_budget=subtype == "error_max_budget_usd",
        unasked=record["origin"]["kind"].text not in ("", "human"),
        structured_output=None if structured is None else json.dumps(structured),
    )


def _control_response(response: Json) -> Iterator[Event]:
    request_id, session = response["request_id"].text, response["response"]["session"]
    if request_id in (OPENING_USAGE, USAGE):
        yield Total(_spend(session["model_usage"], session["total_cost_usd"]), request_id == OPENING_USAGE)
    elif request_id == SET_MODE and response["error"]:
        yield Notice(f"The permission mode is unchanged. {response['error'].text}")


def _spend(by_model: Json, usd: Json) -> Spend:
    tokens = sum(usage[kind].number for usage in by_model.fields.values() for kind in _TOTAL_TOKENS)
    return Spend(int(tokens), float(usd.number))


def _error(record: Json, message: str) -> ModelError:
    codes = (record[name].text for name in ("error", "api_error", "api_error_code", "subtype"))
    return ModelError(
        message,
        status=int(record["api_error_status"].number) or None,
        codes=tuple(filter(None, codes)),
        resets_at=record["api_error_params"]["rate_limit_info"]["resetsAt"].number or None,
    )


def _tool(name: Json, arguments: Json) -> Tool:
    texts = {
        Json(key).text: value.text if isinstance(value.value, str) else json.dumps(value.value)
        for key, value in arguments.fields.items()
    }
    return describe(name.text, texts)


def _content(content: Json) -> str:
    return content.text or "\n".join(block["text"].text or f"[{block['type'].text}]" for block in content)
