"""What a running server holds, how a route reaches it, and who may ask for what."""

import asyncio
from collections.abc import Callable
from hmac import compare_digest
from typing import Annotated, TypeVar
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread
from fastapi import Depends, HTTPException, Request, Security
from fastapi.security import HTTPBearer

from nextpour.site.cache import Cache
from nextpour.site.database import digest
from nextpour.site.site import Site
from nextpour.web.held import Held
from nextpour.web.profiles import quota
from nextpour.web.profiles.profiles import Profiles
from nextpour.web.scanner import Scan
from nextpour.web.settings import KEY_VARIABLE, Settings
from nextpour.web.shared import Shared
from nextpour.web.turns import ShortJobs

MEGABYTE = 1_000_000

MAX_BODY = 2 * MEGABYTE  # parsed on the event loop, so it is kept small
MAX_UPLOAD = 32 * MEGABYTE

Result = TypeVar("Result")
_LONG_JOBS, _WAITING_JOBS = 2, 16
_BEARER = HTTPBearer(
    auto_error=False, scheme_name="key", description=f"The server's {KEY_VARIABLE}."
)


class Service:
    def __init__(self, site: Site, shared: Shared, settings: Settings) -> None:
        self.site, self.shared = site, shared
        self.key, self.host, self.invite = settings.key, settings.host, settings.invite
        self.profiles = Profiles(site, quota.QUOTA if settings.exposed else None)
        self.held = Held(shared)
        self.answers: Cache[bytes] = Cache(2 * MEGABYTE, len)
        self.scans: Cache[Scan] = Cache(4 * MEGABYTE, _size_of)
        self._waiting_jobs = CapacityLimiter(_WAITING_JOBS)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self.short_job = ShortJobs().run
        self._long_jobs, self._model_jobs = CapacityLimiter(_LONG_JOBS), CapacityLimiter(1)

    async def long_job(self, work: Callable[[], Result]) -> Result:
        """Uploads and exports queue for threads of their own, and leave the rest to picks."""
        return await to_thread.run_sync(work, limiter=self._long_jobs)

    async def waiting_job(self, client: str, work: Callable[[], Result]) -> Result:
        """For a link or the scanner, each client may keep one thread waiting."""
        async with self._turns.setdefault(client, asyncio.Lock()):
            return await to_thread.run_sync(work, limiter=self._waiting_jobs)

    async def model_job(self, work: Callable[[], Result]) -> Result:
        """Reloads and retraining queue apart, so that they hold up no upload, nor a stop."""
        return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=self._model_jobs)


def _size_of(scan: Scan) -> int:
    return 1_000 * (1 + len(scan.opened.lines)) + len(scan.preview or b"")


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def has_key(request: Request) -> bool:
    key, given = service_of(request).key, await _BEARER(request)
    return bool(key and given and compare_digest(digest(given.credentials), digest(key)))


async def require_key(request: Request) -> None:
    if service_of(request).key is None:
        raise HTTPException(403, f"This is closed until the server is started with {KEY_VARIABLE}.")
    if not await has_key(request):
        raise HTTPException(
            401,
            "This needs the operator's key. Send it as 'Authorization: Bearer KEY'.",
            {"WWW-Authenticate": "Bearer"},
        )


# These are async, or FastAPI would spend a thread on each.
async def _service(request: Request) -> Service:
    return service_of(request)


async def _is_stranger(request: Request) -> bool:
    return not await has_key(request)


Served = Annotated[Service, Depends(_service)]
IsStranger = Annotated[bool, Depends(_is_stranger)]
OPERATOR_ONLY = [Security(_BEARER), Depends(require_key)]
