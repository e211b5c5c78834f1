"""The one Numba decorator. Importing it is slow, so only kernel modules do, and late."""

import inspect
import sys
import zlib
from collections.abc import Callable
from functools import cache
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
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
    """Compile `function` on first use, and keep the result on disk where that is possible."""
    # Numba compiles in what a kernel takes from other files, but watches only the kernel's own.
    # It names its cache files after the function, so a digest in the name covers the rest.
    taken = _description([_SETTINGS, function.__globals__], function.__module__)
    function.__qualname__ += f"_{zlib.crc32(taken.encode()):08x}"
    try:
        return cast(Function, numba.njit(function, cache=True, **_SETTINGS))
    except RuntimeError:  # no folder is writable
        return cast(Function, numba.njit(function, **_SETTINGS))


def compiled_for(plain: Callable[..., Any]) -> Callable[[Function], Function]:
    """Kernels that call the `plain` function run the decorated one in its place."""

    def register(body: Function) -> Function:
        numba.extending.overload(plain, jit_options=_SETTINGS, strict=False)(lambda *_: body)
        return body

    return register


def compiled_within(module: ModuleType) -> None:
    """Let kernels call the functions of a module that can also run without Numba."""
    for _, function in inspect.getmembers(module, inspect.isfunction):
        if function.__module__ == module.__name__:
            compiled_for(function)(function)


def _description(value: Any, module: str) -> str:
    """Text that changes with any constant, named tuple or kernel that `module` gets by `value`."""
    match value:
        case int() | float() | str() | bytes() | np.generic():
            return repr(value)
        case np.ndarray():
            return f"{value.dtype}{value.shape}{zlib.crc32(value.tobytes())}"
        case dict():
            own = [item for item in value.items() if not str(item[0]).startswith("__")]
            return _description(own, module)
        case set() | frozenset():
            return repr(sorted(_description(item, module) for item in value))
        case list() | tuple():
            return f"({','.join(_description(item, module) for item in value)})"
        case ModuleType() if value.__name__.partition(".")[0] == module.partition(".")[0]:
            members = {k: v for k, v in vars(value).items() if not isinstance(v, ModuleType)}
            return _description(members, module) + inspect.getsource(value)
        case _ if numba.extending.is_jitted(value) and value.__module__ != module:
            return f"{value.py_func.__qualname__}{inspect.getsource(sys.modules[value.__module__])}"
    return repr(getattr(value, "_fields", "")) if isinstance(value, type) else ""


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
