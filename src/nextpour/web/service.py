"""What a running server holds, and how a route reaches it."""

from collections.abc import Callable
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
_LONG_JOBS = 2


class Service:
    """A request reads `site` once and keeps it, so a swap of models never shows half done."""

    def __init__(self, db: Path, model: Path | None, key: str | None, host: str) -> None:
        self.key, self.host = key, host
        self.database = Database(db)
        self.profiles = ProfileStore(self.database)
        self.site = Site.open(SiteStore(self.database), model)
        self._model_path = model
        self._long_jobs = CapacityLimiter(_LONG_JOBS)
        self._swapping = Lock()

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
