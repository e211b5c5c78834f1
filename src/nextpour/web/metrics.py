"""What Prometheus is told: the requests' times, and what the server's processes use."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress

import psutil
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextpour.web.settings import METRICS_VARIABLE

_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)


class Metrics:
    """Labels come from the routes, never from a request, so they stay few."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        if several := METRICS_VARIABLE in os.environ:
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
            registry.register(_AllProcesses())
        else:
            ProcessCollector(registry=registry)
        self._seconds = Histogram(
            "nextpour_request_seconds",
            "Time taken to answer a request.",
            ("route", "status"),
            buckets=_BUCKETS,
            registry=None if several else registry,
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


class _AllProcesses(Collector):
    """The sums over a worker's parent and all that it has started."""

    def collect(self) -> Iterator[Metric]:
        parent, seconds, resident = psutil.Process(os.getppid()), 0.0, 0
        for process in (parent, *parent.children()):
            with suppress(psutil.Error):  # it has just ended
                seconds += sum(process.cpu_times()[:4])  # with the children that have ended
                resident += process.memory_info().rss
        yield CounterMetricFamily("process_cpu_seconds", "User and system time.", seconds)
        yield GaugeMetricFamily("process_resident_memory_bytes", "Resident memory.", resident)
        yield GaugeMetricFamily("process_start_time_seconds", "Unix time.", parent.create_time())
