"""Clearing what a deletion leaves on the disk, in the background and until it succeeds."""

import atexit
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from nextpour.errors import OutputError
from nextpour.progress import log
from nextpour.site.database import Database

_PAUSE, _PAUSE_FOR_A_READER, _LONGEST_PAUSE = 0.05, 0.5, 60.0  # seconds
_REST = 20  # times as long as the database took to write anew, for which it is then left alone


def pending_erasures(database: Database) -> int:
    return int(database.read("SELECT erasures FROM state")[0][0])


class Eraser:
    """The database counts the deletions still to be cleared, so a restart takes up the work.

    Deletions that come while it is busy or resting are cleared together in its next round, so
    however many there are, writers wait for it a twentieth of the time at most.
    """

    def __init__(self, database: Database, clear_model: Callable[[], None]) -> None:
        self._database, self._clear_model = database, clear_model
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._rested_at = 0.0

    @staticmethod
    def record(connection: sqlite3.Connection) -> None:
        """Call this in the deletion's own transaction, and `start` after it."""
        connection.execute("UPDATE state SET erasures = erasures + 1")

    @property
    def pending(self) -> int:
        return pending_erasures(self._database)

    def start(self) -> None:
        if not self.pending:
            return
        with suppress(OutputError):  # this alone clears nearly all, and the thread tries again
            self._database.empty_log()
        with self._lock:
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="eraser", daemon=True)
                self._thread.start()
                atexit.register(self.close)

    def close(self) -> None:
        """Wait for one last try."""
        self._closing.set()
        if thread := self._thread:
            thread.join()

    def _run(self) -> None:
        pause, last = _PAUSE, False
        while True:
            with self._lock:
                if last or not self.pending:
                    self._thread = None
                    return atexit.unregister(self.close)
            last = self._closing.wait(max(pause, self._rested_at - time.monotonic()))
            try:
                self._clear(self.pending)
                pause = _PAUSE
            except Exception as error:  # such as a full disk, which may pass
                if pause == _PAUSE:
                    log.warning("A deletion is not yet cleared from the disk: %s", error)
                pause = min(2 * pause, _LONGEST_PAUSE)

    def _clear(self, count: int) -> None:
        try:
            self._clear_model()
        finally:  # a model that cannot be written must not keep the database from its turn
            seconds = self._database.rewrite()
            self._rested_at = time.monotonic() + _REST * seconds
            emptied = self._database.empty_log()
        while not emptied:
            if self._closing.wait(_PAUSE_FOR_A_READER) or self.pending > count:
                return
            emptied = self._database.empty_log()
        with self._database.writing() as connection:
            connection.execute("UPDATE state SET erasures = erasures - ?", (count,))
