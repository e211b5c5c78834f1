"""Prometheus metrics. Labels come from the routes, never from a request, so they stay few."""

import time

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        ProcessCollector(registry=registry)
        self._seconds = Histogram(
            "nextpour_request_seconds",
            "Time taken to answer a request.",
            ("route", "status"),
            buckets=_BUCKETS,
            registry=registry,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started, status = time.perf_counter(), 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, send_noting_status)
        finally:
            self._seconds.labels(_route(scope), status).observe(time.perf_counter() - started)


def _route(scope: Scope) -> str:
    route, method = scope.get("route"), scope["method"]
    return (
        f"{method} {route.path}" if route and method in getattr(route, "methods", ()) else "other"
    )
