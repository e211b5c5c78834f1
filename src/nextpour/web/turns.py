"""Short jobs, such as picks, run in turns off the event loop."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from anyio import Lock

Result = TypeVar("Result")
_THREADS = 16
_BATCH_SECONDS = 0.02
_TURN_SECONDS = 0.05  # longer than a menu of new lines takes, or those would pile up


class ShortJobs:
    """Threads that fight for the interpreter serve a third fewer, so one thread works at a time.

    It takes all the jobs that wait, which spares a handover for each. A job that outlasts its turn
    runs on beside the others, and so holds nobody up.
    """

    def __init__(self) -> None:
        self._threads, self._turn = ThreadPoolExecutor(_THREADS), Lock(fast_acquire=True)
        self._waiting: deque[tuple[Callable[[], Any], Future[Any]]] = deque()

    async def run(self, work: Callable[[], Result]) -> Result:
        self._waiting.append((work, job := Future[Result]()))
        async with self._turn:
            while not (job.running() or job.done()):
                batch = asyncio.get_running_loop().run_in_executor(self._threads, self._batch)
                await asyncio.wait([batch], timeout=_TURN_SECONDS)
        return job.result() if job.done() else await asyncio.wrap_future(job)

    def _batch(self) -> None:
        end = time.monotonic() + _BATCH_SECONDS
        with suppress(IndexError):  # none is left
            while time.monotonic() < end:
                work, job = self._waiting.popleft()
                job.set_running_or_notify_cancel()
                try:
                    job.set_result(work())
                except BaseException as error:
                    job.set_exception(error)
