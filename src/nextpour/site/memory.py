"""Giving back the memory of a model that has been replaced."""

import ctypes
import gc
import sys
import time
import weakref
from threading import Thread

from nextpour.models.model import Model

_PAUSES = (0.1, 1, 5, 30, 120)  # seconds, for the answers that are still using it


def let_go(model: Model | None) -> None:
    """Its indexes refer to it, so it would otherwise stay for hours, with any deleted user."""
    if model:
        Thread(target=_collect, args=(weakref.ref(model),), name="collector", daemon=True).start()


def trim() -> None:
    """glibc keeps freed memory for the thread that had it, which after a swap is much."""
    if sys.platform == "linux" and (malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        malloc_trim(0)


def _collect(model: "weakref.ref[Model]") -> None:
    for pause in _PAUSES:
        time.sleep(pause)
        gc.collect()
        if model() is None:
            break
    trim()
