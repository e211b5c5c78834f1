"""The one Numba decorator. Importing it is slow, so only kernel modules do, and late."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from nextpour.progress import log

Function = TypeVar("Function", bound=Callable[..., Any])

_SETTINGS = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered for SIMD. NaN keeps its meaning, since it marks missing values.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
}


def kernel(function: Function) -> Function:
    """Compile `function` on first use, and keep the result on disk where that is possible.

    The cache misses edits to helpers in other files, so keep a kernel and its helpers together.
    """
    try:
        return cast(Function, numba.njit(function, cache=True, **_SETTINGS))
    except RuntimeError:  # no folder is writable
        return cast(Function, numba.njit(function, **_SETTINGS))


@cache
def _announce() -> None:
    log.info("Compiling for this machine. That takes some seconds, on the first run only.")


class _Announcer(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("nextpour."):
            _announce()

    def on_end(self, ended: Any) -> None:
        """Numba requires both hooks."""


event.register("numba:compile", _Announcer())
