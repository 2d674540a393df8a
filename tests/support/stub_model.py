"""A stand-in for the Anthropic Messages API on loopback, for tests and benchmarks.

    with StubModel(agent=[bash("pytest -q"), Say("All green.")], judge=[Json(verdict)]) as model:
        ...  # point a host or an SDK at model.url
        assert len(model.requests("judge")) == 1

A script is a list of replies, whose last one repeats, or a function from request to reply.
"""

import json
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal, Self

Kind = Literal["agent", "judge", "other"]

USAGE = {
    "input_tokens": 100,
    "output_tokens": 20,
    "cache_read_input_tokens": 7,
    "cache_creation_input_tokens": 3,
}
TOKENS_PER_REPLY = sum(USAGE.values())
STRUCTURED_OUTPUT = "StructuredOutput"
INERT_TOOLS = {STRUCTURED_OUTPUT, "DeferredToolPlaceholder"}


@dataclass
class Request:
    path: str
    headers: dict[str, str]  # names in lower case
    body: dict[str, Any]
    size: int
    received: float  # time.perf_counter()
    connection: int  # the client's port: equal on a reused connection
    answered: float | None = None

    @property
    def tools(self) -> list[str]:
        return [tool.get("name") for tool in self.body.get("tools", ())]

    @property
    def kind(self) -> Kind:
        """Agents have tools that act. Judges have none."""
        if "messages" not in self.body or "count_tokens" in self.path:
            return "other"
        return "agent" if set(self.tools) - INERT_TOOLS else "judge"

    @property
    def text(self) -> str:
        """Every message's text and tool results."""
        return _text(self.messages)

    @property
    def news(self) -> str:
        """The text and tool results since the model last spoke."""
        return _text(self._since_the_model_spoke())

    @property
    def follows_tool_call(self) -> bool:
        contents = (message["content"] for message in self._since_the_model_spoke())
        return any(b["type"] == "tool_result" for c in contents if isinstance(c, list) for b in c)

    @property
    def messages(self) -> list[dict[str, Any]]:
        return self.body["messages"]

    def response(self, reply: "Say | Call | Json") -> "Http":
        return _response(self, reply)

    def _since_the_model_spoke(self) -> list[dict[str, Any]]:
        messages = self.messages
        spoke = max((i for i, m in enumerate(messages) if m["role"] == "assistant"), default=-1)
        return messages[spoke + 1 :]


def _text(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(_text(part.get("text") or part.get("content") or "") for part in content)
    return content if isinstance(content, str) else ""


@dataclass
class Say:
    text: str
    stop_reason: str = "end_turn"
    thinking: str = ""


@dataclass
class Call:
    tool: str
    input: Mapping[str, Any]
    saying: str = ""


@dataclass
class Json:
    """A structured answer, given the way that the request asks for one: as text or as a tool call."""

    value: Any


@dataclass
class Http:
    """Any response at all."""

    status: int
    body: str = ""
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Hang:
    """Answers with `then` once released, or when the stub closes."""

    then: "Reply" = field(default_factory=lambda: Say("Released."))
    released: threading.Event = field(default_factory=threading.Event)

    def release(self) -> None:
        self.released.set()


Reply = Say | Call | Json | Http | Hang
Script = Sequence[Reply] | Callable[[Request], Reply]


def bash(command: str, **more: Any) -> Call:
    return Call("Bash", {"command": command, "description": "Run a command", **more})


def api_error(
    status: int, kind: str, message: str, headers: Mapping[str, str] | None = None, **more: Any
) -> Http:
    body = {"type": "error", "error": {"type": kind, "message": message, **more}}
    return Http(status, json.dumps(body), headers or {})


class StubModel:
    dialects: Mapping[str, type[Request]] = {}  # other APIs, by the end of their path

    def __init__(self, agent: Script | None = None, judge: Script | None = None) -> None:
        self._changed = threading.Condition()
        self._requests: list[Request] = []
        self._hangs: list[Hang] = []
        self._scripts: dict[Kind, Callable[[Request], Reply]] = {"other": lambda _: Http(404, "{}")}
        self.script(agent=agent or [Say("Done.")], judge=judge or [Say("No script.")])
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *, agent: Script | None = None, judge: Script | None = None) -> None:
        """Replace either script, from the next request on."""
        if agent is not None:
            self._scripts["agent"] = _player(agent)
        if judge is not None:
            self._scripts["judge"] = _player(judge)

    def requests(self, kind: Kind | None = None) -> list[Request]:
        with self._changed:
            return [request for request in self._requests if kind in (None, request.kind)]

    def wait_until(self, condition: Callable[[], object], timeout: float = 20) -> None:
        """The condition is tried whenever a request arrives or is answered."""
        with self._changed:
            if not self._changed.wait_for(condition, timeout):
                raise TimeoutError(f"still waiting after {[r.kind for r in self._requests]}")

    def wait_for(self, kind: Kind, count: int = 1, timeout: float = 20) -> Request:
        """The `count`th request of this kind, once it has arrived."""
        self.wait_until(lambda: len(self.requests(kind)) >= count, timeout)
        return self.requests(kind)[count - 1]

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
        for hang in self._hangs:
            hang.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _serve(self, request: Request, send: Callable[[bytes], object]) -> None:
        with self._changed:
            self._requests.append(request)
            self._changed.notify_all()
        reply = self._scripts[request.kind](request)
        while isinstance(reply, Hang):
            self._hangs.append(reply)
            reply.released.wait()
            reply = reply.then
        wire = _wire(reply if isinstance(reply, Http) else request.response(reply))
        with self._changed:
            request.answered = time.perf_counter()
            self._changed.notify_all()
        send(wire)


def _player(script: Script) -> Callable[[Request], Reply]:
    if callable(script):
        return script
    replies, last = iter(script), script[-1]
    return lambda _: next(replies, last)


class _Server(ThreadingHTTPServer):
    def __init__(self, model: StubModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server
    connection: socket.socket

    def handle(self) -> None:
        with suppress(ConnectionError):  # interrupted clients hang up
            super().handle()

    def do_POST(self) -> None:
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        received = time.perf_counter()
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = json.loads(raw or "{}")
        dialects = self.server.model.dialects.items()
        dialect = next((dialect for end, dialect in dialects if self.path.endswith(end)), Request)
        request = dialect(self.path, headers, body, len(raw), received, self.client_address[1])
        self.server.model._serve(request, self.connection.sendall)

    do_GET = do_CONNECT = do_POST

    def do_HEAD(self) -> None:
        self.connection.sendall(_wire(Http(200)))

    def log_message(self, format: str, *args: Any) -> None:
        pass


def _wire(response: Http) -> bytes:
    body = response.body.encode()
    headers = {"content-type": "application/json", **response.headers, "content-length": len(body)}
    phrase = next((status.phrase for status in HTTPStatus if status == response.status), "Error")
    lines = [f"HTTP/1.1 {response.status} {phrase}", *(f"{k}: {v}" for k, v in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode() + body


def _response(request: Request, reply: Say | Call | Json) -> Http:
    if isinstance(reply, Json):
        by_tool = STRUCTURED_OUTPUT in request.tools
        reply = Call(STRUCTURED_OUTPUT, reply.value) if by_tool else Say(json.dumps(reply.value))
    message = {
        "id": f"msg_{uuid.uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request.body.get("model", "stub"),
        "content": list(_blocks(reply)),
        "stop_reason": reply.stop_reason if isinstance(reply, Say) else "tool_use",
        "stop_sequence": None,
        "usage": USAGE,
    }
    if not request.body.get("stream"):
        return Http(200, json.dumps(message))
    events = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _events(message))
    return Http(200, events, {"content-type": "text/event-stream"})


def _blocks(reply: Say | Call) -> Iterator[dict[str, Any]]:
    if isinstance(reply, Say) and reply.thinking:
        yield {"type": "thinking", "thinking": reply.thinking, "signature": "stub"}
    if text := reply.text if isinstance(reply, Say) else reply.saying:
        yield {"type": "text", "text": text}
    if isinstance(reply, Call):
        call_id = f"toolu_{uuid.uuid4().hex}"
        yield {"type": "tool_use", "id": call_id, "name": reply.tool, "input": reply.input}


def _events(message: dict[str, Any]) -> Iterator[dict[str, Any]]:
    # As with the real API, the count of output tokens is only known at the end.
    opening = {"content": [], "stop_reason": None, "usage": USAGE | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    for index, block in enumerate(message["content"]):
        kind = block["type"]
        if kind == "tool_use":
            empty = {"input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        else:
            empty, delta = {kind: ""}, {"type": f"{kind}_delta", kind: block[kind]}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": USAGE["output_tokens"]}}
    yield {"type": "message_stop"}
