"""One site in several processes: a leader keeps the model, and its followers answer with it.

All else that changes is in the database, where each process sees it at once. A new model goes
out in two steps, so that the followers warm it up beside the old one and then switch together.
"""

import gc
import os
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle, send_handle
from pathlib import Path
from threading import Lock, Thread
from typing import IO, Any

from nextpour.errors import NextpourError
from nextpour.models.model import Model
from nextpour.site.cache import clear_caches
from nextpour.site.database import Database
from nextpour.site.keeper import Keeper, Keeping
from nextpour.site.memory import let_go, trim
from nextpour.site.retraining import Retrained
from nextpour.site.served import ServedModel
from nextpour.site.snapshot import Layout, read_snapshot, write_snapshot
from nextpour.site.warming import warm_up

_SWITCH, _FORGET = "switch", "forget"  # the orders other than a Layout, which is to be prepared


class Leader(Keeper):
    def __init__(self, model: Path | None, db: Path, lock_folder: Path) -> None:
        self._followers: dict[Connection, int] = {}  # with the answers that each still owes
        self._ordering = Lock()
        self._snapshot: tuple[Layout, IO[bytes]] | None = None
        super().__init__(model, db, lock_folder)
        trim()

    def add(self, follower: Connection) -> None:
        """It gets the model in use, whatever the model's file now holds."""
        with self._ordering:
            assert self._snapshot
            self._followers[follower] = 0
            self._send(follower, *self._snapshot)
            self._send(follower, _SWITCH)
        self.erase()  # the one that it replaces may have died before it could ask for that

    def _serve(self, model: Model | None) -> None:
        layout, file = write_snapshot(model)
        served = ServedModel(self.database, read_snapshot(file.fileno(), layout))
        with self._ordering:
            if failure := self._order(layout, file):
                raise NextpourError(f"A worker could not take the new model: {failure}.")
            self._order(_SWITCH)
            if self._snapshot:
                self._snapshot[1].close()
                let_go(self.served.model)
            self.served, self._snapshot = served, (layout, file)

    def _clear_caches(self) -> None:
        with self._ordering:
            self._order(_FORGET)

    def _order(self, order: Layout | str, file: IO[bytes] | None = None) -> str | None:
        """Returns when each follower has carried it out or has died, with any one's failure."""
        failure = None
        for follower in self._followers:
            self._send(follower, order, file)
        for follower, owed in list(self._followers.items()):
            try:
                for _ in range(owed):
                    failure = follower.recv() or failure
                self._followers[follower] = 0
            except (EOFError, OSError):
                del self._followers[follower]
                follower.close()
        return failure

    def _send(
        self, follower: Connection, order: Layout | str, file: IO[bytes] | None = None
    ) -> None:
        self._followers[follower] += 1
        with suppress(OSError):  # which shows again when its answer is awaited
            follower.send(order)
            if file:
                send_handle(follower, file.fileno(), None)


class Follower:
    """Stands in for the leader, of which `remote` is a proxy and `orders` the other end.

    It calls `stop` once it can no longer follow, as when the leader has been killed.
    """

    def __init__(
        self,
        remote: Keeping,
        orders: Connection,
        database: Database,
        path: Path | None,
        stop: Callable[[], None],
    ) -> None:
        self.database, self.path = database, path
        self._remote, self._orders, self._stop = remote, orders, stop
        self.served: ServedModel
        for _ in ("prepare", "switch"):
            self._obey(orders.recv())
            orders.send(None)
        trim()
        Thread(target=self._follow, name="follower", daemon=True).start()

    def reload(self) -> None:
        self._remote.reload()

    def retrain(self, algorithm: str | None, seed: int, options: dict[str, Any]) -> Model:
        return self._remote.retrain(algorithm, seed, options)

    def retrain_unless_worse(self, force: bool) -> Retrained:
        return self._remote.retrain_unless_worse(force)

    def erase(self) -> None:
        self._remote.erase()

    def warm_up(self) -> None:
        warm_up(self.served)

    def close(self) -> None:
        self.database.close()

    def _follow(self) -> None:
        old = self.served.model
        with suppress(EOFError, OSError):
            while True:
                order, failure = self._orders.recv(), None
                try:
                    self._obey(order)
                except Exception as error:  # the old model then stays
                    failure = repr(error)
                self._orders.send(failure)
                if order == _FORGET:
                    gc.collect()
                    trim()  # or memory would stay at the most that the caches ever held
                elif order == _SWITCH:
                    let_go(old)
                    old = self.served.model
        self._stop()

    def _obey(self, order: Layout | str) -> None:
        if isinstance(order, Layout):
            with os.fdopen(recv_handle(self._orders), "rb") as file:
                prepared = ServedModel(self.database, read_snapshot(file.fileno(), order))
            warm_up(prepared)
            self._prepared = prepared
        elif order == _SWITCH:
            self.served = self._prepared
        else:
            clear_caches()
