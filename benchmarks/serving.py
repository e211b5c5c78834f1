"""A real server on a free loopback port, for the HTTP benchmark and the tests."""

import os
import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
import psutil

from benchmarks.harness import NEXTPOUR

KEY = "a-key-for-this-run-only"
OPERATOR = {"Authorization": f"Bearer {KEY}"}
EXPOSED = ["--allow-host", "beer.example"]  # which turns the limits on


@dataclass(frozen=True)
class Server:
    url: str
    process: subprocess.Popen[bytes]
    log: Path

    def client(self) -> httpx2.Client:
        return httpx2.Client(base_url=self.url, headers=OPERATOR, timeout=120, trust_env=False)

    def stranger(self, address: str) -> httpx2.Client:
        """With no key, as if through a proxy on this machine."""
        headers = {"X-Forwarded-For": address}
        return httpx2.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def processes(self) -> list[psutil.Process]:
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def workers(self) -> list[psutil.Process]:
        """The children that listen."""
        return [one for one in self.processes()[1:] if one.net_connections("tcp")]

    def megabytes(self) -> float:
        """Of all its processes, with each page that they share counted once (PSS, on Linux)."""
        total = 0
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 1e6


@contextmanager
def serving(
    folder: Path, model: Path | None = None, options: Sequence[str] = ()
) -> Iterator[Server]:
    """Keeps its database and its log in `folder`. It has `serve`'s own number of workers."""
    log = folder / "server.log"
    command = [*NEXTPOUR, "serve", "--port", "0", "--db", str(folder / "nextpour.db"), *options]
    command += ["--model", str(model)] if model else []
    with log.open("wb") as output:
        environment = os.environ | {"NEXTPOUR_API_KEY": KEY}
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
    try:
        while not (opened := re.search(r"Open (http://\S+)\n", log.read_text())):
            if process.poll() is not None:
                raise RuntimeError(f"The server did not start:\n{log.read_text()}")
            time.sleep(0.05)
        yield Server(opened[1], process, log)
    finally:
        process.terminate()
        process.wait()
