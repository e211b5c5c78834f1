"""The parent of several workers. It answers no request, and holds all that must exist once.

That is the model's keeper, the schedule and `Shared`. Uvicorn starts and replaces the workers.
"""

import os
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from itertools import count
from multiprocessing.connection import Listener
from multiprocessing.managers import BaseManager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import uvicorn
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from nextpour.errors import NextpourError
from nextpour.site.locks import ProcessLock
from nextpour.site.replication import Leader
from nextpour.site.site import KeptSite, Site
from nextpour.web.schedule import scheduled
from nextpour.web.settings import METRICS_VARIABLE, UVICORN, Settings, tune_interpreter
from nextpour.web.shared import Shared
from nextpour.web.worker import Parent, Rebalancing, start_worker

_HUNG_SECONDS = 15  # for which a worker may hold the interpreter before it is replaced


class _Manager(BaseManager):
    """Serves this process's objects to those that it starts, which alone have its key."""


def supervise(
    workers: int,
    listeners: list[socket.socket],
    model: Path | None,
    db: Path,
    settings: Settings,
    retrain_every: float | None,
    announce: Callable[[Site], None],
) -> None:
    """Serve until interrupted. The model and the database are opened before any worker starts."""
    with _folder() as folder, KeptSite(leader := Leader(model, db, folder)) as site:
        shared, started = Shared(), count(1)

        def ready() -> None:
            if next(started) == workers:
                announce(site)

        for name, give in {"leader": lambda: leader, "shared": lambda: shared}.items():
            _Manager.register(name, give)
        _Manager.register("ready", ready)
        manager, followers = _Manager().get_server(), Listener(backlog=workers)
        Thread(target=manager.serve_forever, name="manager", daemon=True).start()
        Thread(target=_admit, args=(followers, leader), name="leader", daemon=True).start()
        parent = Parent(manager.address, followers.address, folder, site.database.path, leader.path)
        config = uvicorn.Config(
            partial(start_worker, parent, settings),
            factory=True,
            workers=workers,
            http=Rebalancing,
            timeout_worker_healthcheck=_HUNG_SECONDS,
            **UVICORN,
        )
        tune_interpreter()
        with closing(shared), scheduled(site, settings.exposed, retrain_every):
            (supervisor := _supervisor(config, listeners)).run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise NextpourError("A worker could not start, so the server has stopped.")


def _supervisor(config: uvicorn.Config, listeners: list[socket.socket]) -> Multiprocess:
    """Closing the terminal stops the server, unless under nohup. Uvicorn's would restart it."""
    ignored = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
    supervisor = Multiprocess(config, listeners)
    stop = partial(signal.raise_signal, signal.SIGTERM)
    signal.signal(signal.SIGHUP, signal.SIG_IGN if ignored else lambda *_: stop())
    return supervisor


@contextmanager
def _folder() -> Iterator[Path]:
    """For the locks and the metrics. systemd clears old files from no folder that is locked."""
    with TemporaryDirectory(prefix="nextpour-") as folder, ProcessLock(Path(folder)):
        os.environ[METRICS_VARIABLE] = folder
        try:
            yield Path(folder)
        finally:
            del os.environ[METRICS_VARIABLE]


def _admit(followers: Listener, leader: Leader) -> None:
    while True:
        with suppress(OSError, NextpourError):
            leader.add(followers.accept())
