"""One of several workers. This imports little, so that a new one soon answers its supervisor."""

import gc
import os
import random
import shutil
import signal
import sys
import traceback
from functools import partial
from multiprocessing import parent_process
from multiprocessing.connection import Client, wait
from multiprocessing.managers import BaseManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from uvicorn.config import STARTUP_FAILURE
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from nextpour.site.memory import tune_allocator
from nextpour.web.settings import Settings, tune_interpreter

if TYPE_CHECKING:
    from fastapi import FastAPI

_CHANCE_FOR_EACH_OTHER, _GREATEST_CHANCE = 1 / 400, 1 / 20


class Parent(NamedTuple):
    """How to reach it, and what it has opened."""

    manager: Any
    leader: Any
    folder: Path
    db: Path
    model: Path | None


class Rebalancing(HttpToolsProtocol):
    """Now and then ends a kept-alive connection after an answer, the more often the more it has.

    The client's next one goes to any worker. Otherwise a proxy's whole pool may stay with one,
    and a worker that was replaced would get nothing.
    """

    def on_message_complete(self) -> None:
        super().on_message_complete()
        chance = min((len(self.connections) - 1) * _CHANCE_FOR_EACH_OTHER, _GREATEST_CHANCE)
        if random.random() < chance and self.cycle and not self.cycle.response_started:
            self.cycle.keep_alive = False


class _Manager(BaseManager):
    """Gives proxies of the parent's objects."""


def start_worker(parent: Parent, settings: Settings) -> "FastAPI":
    try:
        return _app(parent, settings)
    except (EOFError, ConnectionError):  # the parent has died
        sys.exit(STARTUP_FAILURE)
    except Exception:
        traceback.print_exc()
        sys.exit(STARTUP_FAILURE)  # which stops the server, where any other status would repeat


def _app(parent: Parent, settings: Settings) -> "FastAPI":
    tune_allocator()
    gc.set_threshold(200_000)  # as for every command
    from nextpour.site.database import Database
    from nextpour.site.replication import Follower
    from nextpour.site.site import KeptSite
    from nextpour.web.app import app_for
    from nextpour.web.service import Service

    gc.freeze()  # the modules stay, so the collection after a swap need not scan them
    for name in ("leader", "shared", "ready"):
        _Manager.register(name)
    manager: Any = _Manager(parent.manager)
    manager.connect()
    database = Database(parent.db, lock_folder=parent.folder)
    stop = partial(_stop, parent.folder)
    follower = Follower(manager.leader(), Client(parent.leader), database, parent.model, stop)
    app = app_for(Service(KeptSite(follower), manager.shared(), settings), settings)
    tune_interpreter()
    manager.ready()
    return app


def _stop(folder: Path) -> None:
    """Finish the requests in hand and exit. A parent that still lives starts another worker."""
    if (parent := parent_process()) and wait([parent.sentinel], 1):
        shutil.rmtree(folder, ignore_errors=True)
    os.kill(os.getpid(), signal.SIGTERM)
