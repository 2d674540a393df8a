"""An operation is a plain, blocking function. Its annotations say how to read, answer and document it."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar, get_origin, get_type_hints

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from donewhen.adapters.http.problems import Invalid, TooLarge
from donewhen.adapters.http.replica import Replica
from donewhen.adapters.http.replies import GoalStatus, goal_status
from donewhen.adapters.http.requests import AnyReport
from donewhen.domain.goal import Goal
from donewhen.service.idempotency import Once

MAX_BODY_BYTES = 8 * 1024 * 1024
JSON = "application/json"
ETAG = r'^(\*|"[0-9]{1,12}")$'
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")


@dataclass
class Call:
    replica: Replica
    request: Request
    content: bytes
    headers: dict[str, str] = field(default_factory=_HEADERS.copy)  # of the reply

    @property
    def goal_id(self) -> str:
        return self.replica.resolve(self.request.path_params["id"])

    @property
    def goal(self) -> Goal:
        return self.replica.goals.look(self.goal_id)

    def tag(self, version: int) -> None:
        self.headers["ETag"] = f'"{version}"'

    def status(self, goal: Goal) -> GoalStatus:
        self.tag(goal.version)
        return goal_status(goal, self.replica.now())

    def once(self) -> Once:
        headers = self.request.headers
        etag = headers.get("If-Match", "*")
        if not re.fullmatch(ETAG, etag):
            raise Invalid('If-Match takes one ETag, such as "14", quotes included.')
        version = None if etag == "*" else int(etag.strip('"'))
        request = self.request.scope["path"].encode() + b" " + self.content
        return Once(self.replica.goals, headers.get("Idempotency-Key"), request, version)


class Operation(NamedTuple):
    method: str
    path: str
    function: Callable[..., Any]
    body: Any
    query: Any
    reply: Any
    status: int
    media_type: str
    once: bool  # it takes an idempotency key and If-Match

    def route(self, replica: Replica) -> Route:
        decode = msgspec.json.Decoder(self.body).decode if self.body else None

        def answer(call: Call) -> Response:
            given = {"query": query_of(call.request, self.query)} if self.query else {}
            if decode:
                given["body"] = _read(decode, call.content, mend=self.body is AnyReport)
            reply = self.function(call, **given)
            if isinstance(reply, Response):
                return reply
            content = msgspec.json.encode(reply) if self.media_type == JSON else reply
            return Response(content, self.status, call.headers, self.media_type)

        async def endpoint(request: Request) -> Response:
            content = await body_of(request) if decode else b""
            return await replica.run(answer, Call(replica, request, content))

        return Route(self.path, endpoint, methods=[self.method], name=self.function.__name__)


class Operations(list[Operation]):
    def __call__(
        self, method: str, path: str, *, status: int = 200, media_type: str = JSON, once: bool = False
    ) -> Callable[[F], F]:
        def register(function: F) -> F:
            hints = get_type_hints(function)
            types = hints.get("body"), hints.get("query"), hints["return"]
            self.append(Operation(method, path, function, *types, status, media_type, once))
            return function

        return register


def _read(decode: Callable[[bytes], T], content: bytes, *, mend: bool) -> T:
    """A turn must not be lost because its output was cut in the middle of a character."""
    try:
        return decode(content.removeprefix(BOM_UTF8) or b"{}")
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        fault = Invalid(f"The body does not fit: {error}.")
    if mend:
        with suppress(ValueError, RecursionError):
            text = json.dumps(json.loads(content.decode("utf-8-sig", "replace")), ensure_ascii=False)
            return _read(decode, text.encode(errors="replace"), mend=False)
    raise fault


async def body_of(request: Request, limit: int = MAX_BODY_BYTES) -> bytes:
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > limit:
            raise TooLarge(f"A body may have {limit:,} bytes. Send the start and the end of long output.")
    return bytes(content)


def query_of(request: Request, kind: type[T]) -> T:
    given, hints = request.query_params, get_type_hints(kind)
    values = {
        name: given.getlist(name) if get_origin(hints.get(name)) is tuple else given[name] for name in given
    }
    try:
        return msgspec.convert(values, kind, strict=False)
    except msgspec.ValidationError as error:
        raise Invalid(f"The query does not fit: {error}.") from None
