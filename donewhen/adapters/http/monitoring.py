"""Prometheus metrics, and logs of one JSON object a line. Neither has a goal's text, a query or a token."""

import logging
import sys
import time

import msgspec
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE")


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Histogram(
            "donewhen_request_seconds", "Requests.", ["method", "route", "status"], registry=registry
        )
        self.judgings = Histogram(
            "donewhen_judging_seconds",
            "Judging steps.",
            buckets=(0.5, 1, 2.5, 5, 10, 30, 60, 120),
            registry=registry,
        )
        self.judging = Gauge("donewhen_judging", "Judging steps under way.", registry=registry)
        self.active_goals = Gauge("donewhen_active_goals", "Active goals in the store.", registry=registry)
        self.stops = Counter(
            "donewhen_stops",
            "Reports that took a goal out of Active.",
            ["status", "cause"],
            registry=registry,
        )


def log(event: str, **fields: object) -> None:
    line = msgspec.json.encode({"time": round(time.time(), 3), "event": event, **fields})
    sys.stderr.write(line.decode() + "\n")


class JsonHandler(logging.Handler):
    """For what libraries have to say."""

    def emit(self, record: logging.LogRecord) -> None:
        log(record.levelname.lower(), logger=record.name, message=self.format(record))


class Monitored:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            await self._app(scope, receive, noting)
        finally:
            seconds = time.perf_counter() - started
            method = scope["method"] if scope["method"] in _METHODS else "other"
            route = getattr(scope.get("route"), "path", "other")  # callers must not be able to invent labels
            self._metrics.requests.labels(method, route, status).observe(seconds)
            if route not in ("/healthz", "/metrics") or status != 200:
                log("request", method=method, path=scope["path"], status=status, ms=round(seconds * 1000, 1))
