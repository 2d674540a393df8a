"""OpenAI's Responses and Chat Completions APIs, with the same server and scripts as Anthropic's."""

import json
import uuid
from collections.abc import Iterator
from typing import Any

from tests.support.stub_model import TOKENS_PER_REPLY, USAGE, Call, Http, Json, Request, Say, StubModel

_OUTPUT, _CACHED = USAGE["output_tokens"], USAGE["cache_read_input_tokens"]
_INPUT = TOKENS_PER_REPLY - _OUTPUT  # here, that includes what was cached
_FINISH_REASONS = {"end_turn": "stop", "max_tokens": "length", "refusal": "stop"}


class ResponsesRequest(Request):
    @property
    def kind(self):
        """Codex may offer a judge tools too, but only a judge is given a schema."""
        return "judge" if self.body.get("text", {}).get("format") else "agent"

    @property
    def tools(self) -> list[str]:
        offered = [*self.body.get("tools", ()), *(t for i in self.body["input"] for t in i.get("tools", ()))]
        return [t.get("name") or t["type"] for group in offered for t in group.get("tools") or [group]]

    @property
    def messages(self) -> list[dict[str, Any]]:
        return [_as_message(item) for item in self.body["input"]]

    def response(self, reply: Say | Call | Json) -> Http:
        reply, name = _plain(reply), {"id": f"resp_{uuid.uuid4().hex}"}
        usage = {
            "input_tokens": _INPUT,
            "input_tokens_details": {"cached_tokens": _CACHED},
            "output_tokens": _OUTPUT,
            "output_tokens_details": {"reasoning_tokens": 5},
            "total_tokens": TOKENS_PER_REPLY,
        }
        end = {"type": "response.completed", "response": name | {"usage": usage}}
        if isinstance(reply, Say) and reply.stop_reason != "end_turn":
            why = {"reason": "max_output_tokens" if reply.stop_reason == "max_tokens" else "content_filter"}
            end = {"type": "response.incomplete", "response": end["response"] | {"incomplete_details": why}}
        items = ({"type": "response.output_item.done", "item": item} for item in _output(reply))
        return _stream({"type": "response.created", "response": name}, *items, end)


class ChatRequest(Request):
    def response(self, reply: Say | Call | Json) -> Http:
        reply = _plain(reply)
        assert isinstance(reply, Say)
        words = (
            {"content": None, "refusal": "No."} if reply.stop_reason == "refusal" else {"content": reply.text}
        )
        choice = {
            "index": 0,
            "message": {"role": "assistant", "reasoning_content": reply.thinking, **words},
            "finish_reason": _FINISH_REASONS[reply.stop_reason],
        }
        usage = {
            "prompt_tokens": _INPUT,
            "prompt_tokens_details": {"cached_tokens": _CACHED},
            "completion_tokens": _OUTPUT,
            "total_tokens": TOKENS_PER_REPLY,
        }
        completion = {"id": "chatcmpl-1", "object": "chat.completion", "model": self.body["model"]}
        return Http(200, json.dumps(completion | {"choices": [choice], "usage": usage}))


class StubModels(StubModel):
    """Both vendors at one address. OpenAI's base URL is `url` + "/v1"."""

    dialects = {"/responses": ResponsesRequest, "/chat/completions": ChatRequest}  # noqa: RUF012


def failed_response(code: str, message: str) -> Http:
    """An error that the Responses API reports inside a stream that began well."""
    error = {"code": code, "message": message}
    return _stream({"type": "response.failed", "response": {"id": "resp_failed", "error": error}})


def patch(path: str, line: str) -> Call:
    """Codex's way to write a new file."""
    text = f"*** Begin Patch\n*** Add File: {path}\n+{line}\n*** End Patch"
    return Call("exec_command", {"cmd": f"apply_patch <<'END'\n{text}\nEND", "login": False})


def _plain(reply: Say | Call | Json) -> Say | Call:
    if isinstance(reply, Json):
        return Say(json.dumps(reply.value))
    if isinstance(reply, Call) and reply.tool == "Bash":
        return Call("exec_command", {"cmd": reply.input["command"], "login": False}, reply.saying)
    return reply


def _output(reply: Say | Call) -> Iterator[dict[str, Any]]:
    name = uuid.uuid4().hex
    if isinstance(reply, Say) and reply.thinking:
        summary = [{"type": "summary_text", "text": reply.thinking}]
        yield {"type": "reasoning", "id": f"rs_{name}", "summary": summary}
    if text := reply.text if isinstance(reply, Say) else reply.saying:
        content = [{"type": "output_text", "text": text}]
        yield {"type": "message", "role": "assistant", "id": f"msg_{name}", "content": content}
    if isinstance(reply, Call):
        namespace, _, tool = reply.tool.rpartition(".")
        call = {"call_id": f"call_{name}", "name": tool, "namespace": namespace or None}
        if "input" in reply.input:  # a tool that takes free text
            yield {"type": "custom_tool_call", **call, "input": reply.input["input"]}
        else:
            yield {"type": "function_call", **call, "arguments": json.dumps(reply.input)}


def _as_message(item: dict[str, Any]) -> dict[str, Any]:
    if "output" in item:
        return {"role": "user", "content": [{"type": "tool_result", "content": item["output"]}]}
    return {"role": item.get("role", "assistant"), "content": item.get("content") or ""}


def _stream(*events: dict[str, Any]) -> Http:
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Http(200, body, {"content-type": "text/event-stream"})
