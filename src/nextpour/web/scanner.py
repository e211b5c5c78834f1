"""Reading menus' photos and PDFs in one process of low priority, so that picks come first."""

import os
import signal
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from io import BytesIO
from multiprocessing import get_context, parent_process
from threading import Lock, Thread
from typing import NamedTuple
from weakref import WeakValueDictionary

from nextpour.errors import InputError
from nextpour.reading.files import open_file
from nextpour.reading.menus.sources import Opened, open_scan
from nextpour.reading.tables import Upload

_PIXELS = 1_400  # across a preview


class Scan(NamedTuple):
    opened: Opened
    preview: bytes | None  # of a photo, to keep beside its lines until they are checked


class Scanner:
    """Clients take turns, a file at a time. The process starts with the first file."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._pool: Executor | None = None
        self._turns: WeakValueDictionary[str, Lock] = WeakValueDictionary()

    def scan(self, client: str, upload: Upload) -> Scan:
        with self._lock:
            turn = self._turns.setdefault(client, Lock())
        with turn:
            for _ in range(2):  # the process may have died while idle, or of another's file
                with suppress(BrokenProcessPool):
                    return self._in_pool(upload)
        raise InputError(f"{upload.name} could not be read.", "Type or paste the menu.")

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _in_pool(self, upload: Upload) -> Scan:
        with self._lock:
            pool = self._pool = self._pool or _new_pool()
        try:
            return pool.submit(_scan, upload).result()
        except BrokenProcessPool:
            with self._lock:
                if self._pool is pool:
                    self._pool = None
            raise


def _new_pool() -> Executor:
    return ProcessPoolExecutor(1, get_context("spawn"), _prepare_process)


def _prepare_process() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # its parent stops it
    if hasattr(os, "nice"):
        os.nice(10)
    Thread(target=_stop_with_parent, daemon=True).start()


def _stop_with_parent() -> None:
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _scan(upload: Upload) -> Scan:
    file = open_file(upload)
    opened = open_scan(file)
    return Scan(opened, _preview(file.data(), upload.name) if file.kind == "image" else None)


def _preview(data: bytes, name: str) -> bytes:
    """A JPEG, which any browser shows, without the tags that say where it was taken."""
    from nextpour.reading.menus.photo import open_picture

    picture, saved = open_picture(data, name), BytesIO()
    picture.thumbnail((_PIXELS, 3 * _PIXELS))
    picture.save(saved, "JPEG", quality=70)
    return saved.getvalue()
