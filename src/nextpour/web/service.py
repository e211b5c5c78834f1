"""What a running server holds, and how a route reaches it."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, TypeVar

from anyio import CapacityLimiter, Lock, to_thread
from fastapi import Depends, Request

from nextpour.errors import InputError
from nextpour.web.site import Site
from nextpour.web.store.database import Database
from nextpour.web.store.profiles import ProfileStore
from nextpour.web.store.site import SiteStore

Result = TypeVar("Result")
_SHORT_JOBS, _LONG_JOBS = 16, 2
_TURN_SECONDS = 0.01


class Service:
    """A request reads `site` once and keeps it, so a swap of models never shows half done."""

    def __init__(self, db: Path, model: Path | None, key: str | None, host: str) -> None:
        self.key, self.host = key, host
        self.database = Database(db)
        self.profiles = ProfileStore(self.database)
        self.site = Site.open(SiteStore(self.database), model)
        self._model_path = model
        self._threads = ThreadPoolExecutor(_SHORT_JOBS)
        self._long_jobs = CapacityLimiter(_LONG_JOBS)
        self._swapping, self._turn = Lock(), Lock(fast_acquire=True)

    async def short_job(self, work: Callable[[], Result]) -> Result:
        """Picks take turns, since threads that fight for the interpreter serve a third fewer.

        One that outlasts its turn runs on beside the others, and so holds nobody up.
        """
        async with self._turn:
            job = asyncio.get_running_loop().run_in_executor(self._threads, work)
            await asyncio.wait([job], timeout=_TURN_SECONDS)
        return await job

    async def long_job(self, work: Callable[[], Result]) -> Result:
        """Uploads and exports queue for threads of their own, and leave the rest to picks."""
        return await to_thread.run_sync(work, limiter=self._long_jobs)

    async def reload_model(self) -> Site:
        """The old model answers until the new one is warm, and stays if that one is refused."""
        if self._model_path is None:
            raise InputError("The server has no model file to reload. Start it with --model FILE.")
        async with self._swapping:
            self.site = await self.long_job(lambda: Site.open(self.site.store, self._model_path))
        return self.site


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _service(request: Request) -> Service:  # async, or FastAPI would spend a thread on it
    return service_of(request)


Served = Annotated[Service, Depends(_service)]
