"""What each of a server's processes is told as it starts."""

import gc
import sys
from collections.abc import Sequence
from typing import Any, NamedTuple

from nextpour.web.addresses import is_loopback

KEY_VARIABLE = "NEXTPOUR_API_KEY"
METRICS_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

UVICORN: dict[str, Any] = {
    "access_log": False,  # query strings hold users' ids
    "log_level": "warning",
    "server_header": False,
    "ws": "none",
    # Caddy reuses an idle connection for two minutes, and answers 502 if we close it just then.
    "timeout_keep_alive": 130,
    "timeout_graceful_shutdown": 10,
}


class Settings(NamedTuple):
    key: str | None
    host: str
    allow_host: Sequence[str]
    invite: bool

    @property
    def exposed(self) -> bool:
        """Whether strangers may reach the server."""
        return bool(self.allow_host) or not is_loopback(self.host)


def tune_interpreter() -> None:
    """For a process that answers from many threads. Call it from the main one, once warmed up."""
    from nextpour.compute import serial_blas

    # A pick hands over the interpreter many times, and by default would wait 5 ms to get it back
    # each time while an upload is being read.
    sys.setswitchinterval(0.0005)
    # While caches fill, one collection of 200,000 new objects would stall every request for 90 ms.
    gc.set_threshold(20_000, 100)
    serial_blas.__enter__()  # for good, which spares each answer from setting it
