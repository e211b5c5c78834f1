"""Keeping a server's memory level, through many threads and many models."""

import ctypes
import gc
import sys
import time
import weakref
from threading import Thread
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nextpour.models.model import Model

_PAUSES = (0.1, 1, 5, 30, 120)  # seconds, for the answers that are still using it
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # in malloc.h


def let_go(model: "Model | None") -> None:
    """Its indexes refer to it, so it would otherwise stay for hours, with any deleted user."""
    if model:
        Thread(target=_collect, args=(weakref.ref(model),), name="collector", daemon=True).start()


def tune_allocator() -> None:
    """Call it before threads start. glibc gives each a heap, which grows to its own peak."""
    _call_glibc("mallopt", _M_ARENA_MAX, 1)
    # One answer's arrays are kept for the next, since fresh pages take a tenth of its time.
    _call_glibc("mallopt", _M_MMAP_THRESHOLD, 8 << 20)
    _call_glibc("mallopt", _M_TRIM_THRESHOLD, 32 << 20)


def trim() -> None:
    """glibc keeps freed memory, which after a swap is much."""
    _call_glibc("malloc_trim", 0)


def _call_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)


def _collect(model: "weakref.ref[Model]") -> None:
    for pause in _PAUSES:
        time.sleep(pause)
        gc.collect()
        if model() is None:
            break
    trim()
