"""The thread pool on which serial `nogil` kernels run over ranges of rows."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ContextDecorator
from functools import cache, lru_cache, partial
from itertools import pairwise
from threading import Lock
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from nextpour.arrays import Ints
from nextpour.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Span = tuple[int, int]


def thread_count() -> int:
    """`NEXTPOUR_THREADS`, or else every core that this process may use."""
    if setting := os.environ.get("NEXTPOUR_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"NEXTPOUR_THREADS is {setting!r}. Set it to 1 or more.")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="nextpour-kernel")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of the threads


def in_parallel(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`work(item)` for each item, in order, on this thread and on any others that are free.

    This thread takes the first item, and never waits for a busy one to come. So calls may nest.
    """
    waiting = deque(enumerate(partial(work, item) for item in items))
    others = min(thread_count(), len(waiting)) - 1
    if others < 1:
        return [job() for _, job in waiting]
    found: dict[int, Result] = {}

    def take_turns(job: tuple[int, Callable[[], Result]] | None) -> None:
        try:
            while job := job or _next(waiting):
                found[job[0]], job = job[1](), None
        finally:
            waiting.clear()  # after a failure, no more are begun

    first, pool = waiting.popleft(), _pool(thread_count() - 1)
    offers = [pool.submit(take_turns, None) for _ in range(others)]
    try:
        take_turns(first)
    finally:
        begun = [offer for offer in offers if not offer.cancel()]
    for offer in begun:
        offer.result()
    # A cancelled offer stays in the queue of a busy pool, so leave it holding nothing large.
    return [found.pop(number) for number in range(len(found))]


def _next(waiting: deque[Item]) -> Item | None:
    try:
        return waiting.popleft()
    except IndexError:
        return None


@lru_cache(1)
def _blas(_modules: int) -> ThreadpoolController:
    """Looking for the libraries takes a millisecond, and only an import can bring another."""
    return ThreadpoolController().select(user_api="blas")


class _SerialBlas(ContextDecorator):
    """Holds NumPy's linear algebra to one thread, for as long as any of our threads is inside.

    Its own threads round differently, and they spin while they wait for each other: on a busy
    machine that makes a small product twenty times slower.
    """

    def __init__(self) -> None:
        self._lock, self._inside = Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = _blas(len(sys.modules)).limit(limits=1)
                self._hand_over()
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()
                self._hand_over()

    @staticmethod
    def _hand_over() -> None:
        """threadpoolctl heeds only the thread that set a limit, until that leaves such a block."""
        with _blas(len(sys.modules)).limit():
            pass


serial_blas = _SerialBlas()


def balanced_spans(start: Ints, count: int) -> list[Span]:
    """Cut the rows of a sparse matrix into at most `count` ranges with equal shares of entries.

    `start` is its row pointer. Where sums are taken per span, take `count` from the data and not
    from `thread_count`, so that the result is the same on any machine.
    """
    rows = len(start) - 1
    cuts = np.searchsorted(start, np.linspace(0, start[-1], count + 1)[1:-1])
    return list(pairwise(np.unique([0, *cuts, rows]).tolist()))


def spans(length: int, size: int) -> list[Span]:
    """Cut `range(length)` into ranges of at most `size`."""
    return [(first, min(first + size, length)) for first in range(0, length, size)]
