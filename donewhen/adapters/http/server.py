"""Putting the service together, and running it until a signal says stop."""

import asyncio
import logging
import socket
from collections.abc import Collection
from contextlib import closing
from functools import cache
from types import FrameType
from typing import Any

import uvicorn
from prometheus_client import generate_latest
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp

from donewhen.adapters.http import auditing, changing, openapi, pages, reading, stream
from donewhen.adapters.http.access import Tokens
from donewhen.adapters.http.gate import Gate
from donewhen.adapters.http.login import login_routes
from donewhen.adapters.http.monitoring import JsonHandler, Monitored, log
from donewhen.adapters.http.operations import Call, Operations
from donewhen.adapters.http.problems import kind_of, problem
from donewhen.adapters.http.replica import GRACE_SECONDS, Replica
from donewhen.adapters.http.replies import Health
from donewhen.adapters.http.wording import for_a_caller
from donewhen.adapters.wiring import App
from donewhen.domain.errors import DonewhenError, Refused

KEEP_ALIVE_SECONDS = 75  # longer than a proxy's, so that it is the proxy that hangs up

operation = Operations()


@operation("GET", "/healthz")
def check_health(call: Call) -> Health:
    """Whether this replica can reach the store. It alone needs no token."""
    events = call.replica.goals.log
    try:
        with events.store.hurried():
            events.end()
    except DonewhenError as error:
        log("unhealthy", error=str(error))
        raise DonewhenError("The store cannot be reached.") from None  # without saying where it is
    return Health(True)


@operation("GET", "/metrics", media_type="text/plain")
def read_metrics(call: Call) -> bytes:
    """This replica's metrics, for Prometheus."""
    return generate_latest(call.replica.metrics.registry)


@operation("GET", "/openapi.json")
def read_openapi(call: Call) -> dict[str, Any]:
    """This document."""
    return _document()


API = [*changing.operation, *reading.operation, *auditing.operation, *stream.operation, *operation]


@cache
def _document() -> dict[str, Any]:
    return openapi.document(API)


def application(replica: Replica, tokens: Tokens, hosts: Collection[str] = ()) -> ASGIApp:
    routes = [*(each.route(replica) for each in (*API, *pages.operation)), *login_routes(tokens)]
    errors = (DonewhenError, HTTPException, ClientDisconnect, Exception)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(errors, _explain))
    app.router.redirect_slashes = False
    return Monitored(Gate(app, tokens, hosts), replica.metrics)


async def _explain(request: Request, error: Exception) -> Response:
    headers = None
    match error:
        case DonewhenError():
            (status, code), detail = kind_of(error), str(error)
        case HTTPException():
            status, code, headers = error.status_code, "no_route", dict(error.headers or {})
            detail = "There is no such page or operation. They are listed at /openapi.json."
        case ClientDisconnect():
            status, code, detail = 400, "invalid", "The request was cut off."
        case _:
            status, code, detail = 500, "bug", "This is a bug in donewhen. The server's log has the details."
    if "text/html" in request.headers.get("accept", ""):
        return pages.error_page(status, detail)
    is_about_typed_options = request.scope["path"] == reading.PARSE
    return problem(status, code, detail if is_about_typed_options else for_a_caller(detail), headers)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise Refused(f"Cannot listen on {host} port {port}: {error}. Try another --port.") from None


class Server(uvicorn.Server):
    def __init__(self, app: App, tokens: Tokens, hosts: Collection[str] = ()) -> None:
        for token in tokens.of.values():  # every harness has one, so its agent may well print it
            app.masker.add(token, "a token of this service")
        self.replica = Replica(app)
        config = uvicorn.Config(
            application(self.replica, tokens, hosts),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=int(GRACE_SECONDS) + 5,
        )
        super().__init__(config)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        self.force_exit = self.replica.stopping.is_set()  # a second signal does not wait
        self.replica.stop()

    async def on_tick(self, counter: int) -> bool:
        return await super().on_tick(counter) or self.replica.stopping.is_set()

    async def main_loop(self) -> None:
        sweeping = asyncio.create_task(self.replica.sweep())
        await super().main_loop()
        sweeping.cancel()

    def serve_on(self, listener: socket.socket) -> None:
        logging.basicConfig(level=logging.WARNING, handlers=[JsonHandler()], format="%(message)s")
        log("started", port=listener.getsockname()[1], store=self.replica.goals.log.store.name)
        with closing(self.replica):
            self.run([listener])
        log("stopped")
        if self.replica.fault:
            raise self.replica.fault
