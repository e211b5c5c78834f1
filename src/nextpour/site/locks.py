"""A lock between processes, for Linux and macOS."""

import os
import threading
from pathlib import Path


class ProcessLock:
    """Waiters are woken at once, and the lock ends with its holder, however that dies."""

    def __init__(self, path: Path) -> None:
        self._threads = threading.Lock()  # to flock, a process's threads are one holder
        self._handle = os.open(path, os.O_RDONLY | os.O_CREAT * (not path.is_dir()), 0o600)

    def __enter__(self) -> None:
        import fcntl

        self._threads.acquire()
        try:
            fcntl.flock(self._handle, fcntl.LOCK_EX)
        except BaseException:
            self._threads.release()
            raise

    def __exit__(self, *_: object) -> None:
        import fcntl

        fcntl.flock(self._handle, fcntl.LOCK_UN)
        self._threads.release()
