"""How much one client may ask of a server that strangers can reach."""

import asyncio
import math
from collections.abc import Sequence
from functools import partial
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Literal

from limits import RateLimitItemPerDay, RateLimitItemPerHour, RateLimitItemPerMinute
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextpour.reading.files import open_file
from nextpour.reading.menus.sources import SCANS
from nextpour.reading.tables import Upload
from nextpour.site.database import on_growth
from nextpour.text import counted
from nextpour.web.failures import failure
from nextpour.web.service import has_key, service_of

Counted = Literal["requests", "new profiles", "photos", "links", "deletions", "data"]

# A whole bar's guests may share one address.
RATES = {
    "requests": RateLimitItemPerMinute(1_200),
    "new profiles": RateLimitItemPerHour(120),
    "photos": RateLimitItemPerMinute(120, 10),
    "links": RateLimitItemPerMinute(60, 10),
    "deletions": RateLimitItemPerHour(120),
    "data": RateLimitItemPerDay(100_000_000),  # bytes by which the database grows
}
_LARGE_BYTES, _REFUSAL_SECONDS = 100_000, 1


class RateLimits:
    """Counts each request, and leaves its client in the state for `charge`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith("/static/"):
            return await self._app(scope, receive, send)
        if not await has_key(request := Request(scope)):
            request.state.limited = client_of(request)
            send = _slow_to_refuse(send) if _is_large(request) else send
        try:
            charge(request, "requests")
        except HTTPException as refusal:
            response = failure(request, refusal.status_code, refusal.detail, refusal.headers)
            return await response(scope, receive, send)
        # Set for the operator too, since a connection's next request may inherit this context.
        limited = hasattr(request.state, "limited")
        on_growth.set(partial(charge, request, "data") if limited else None)
        return await self._app(scope, receive, send)


def _is_large(request: Request) -> bool:
    headers = request.headers
    return "transfer-encoding" in headers or int(headers.get("content-length", 0)) > _LARGE_BYTES


def _slow_to_refuse(send: Send) -> Send:
    """Even a refused body must be read. Sent again at once, without end, that takes a core."""

    async def delayed(message: Message) -> None:
        if message.get("status") == 429:
            await asyncio.sleep(_REFUSAL_SECONDS)
        await send(message)

    return delayed


def client_of(request: Request) -> str:
    return client_at(request.client.host if request.client else "")


def client_at(address: str) -> str:
    """One IPv6 subscriber has a whole /64 to choose from."""
    try:
        parsed = ip_address(address)
    except ValueError:
        return ""
    if isinstance(parsed, IPv6Address):
        return str(parsed.ipv4_mapped or ip_network((int(parsed), 64), strict=False))
    return address


def charge(request: Request, what: Counted, cost: int = 1) -> None:
    """Call this before the work. It refuses with 429 if the client has had its share."""
    if not (cost and hasattr(request.state, "limited")):
        return
    shared, client = service_of(request).shared, request.state.limited
    if not (seconds := shared.count(RATES[what], what, client, cost)):
        return
    unit, length = ("hour", 3_600) if seconds > 3_600 else ("minute", 60)
    wait = counted(math.ceil(seconds / length), unit)
    cause = "Too much data has" if what == "data" else f"Too many {what} have"
    raise HTTPException(
        429, f"{cause} come from your network. Try again in {wait}.", {"Retry-After": str(seconds)}
    )


def charge_for_photos(request: Request, uploads: Sequence[Upload]) -> None:
    """A PDF counts as one, since it may be a scan."""
    if hasattr(request.state, "limited"):
        charge(request, "photos", sum(map(is_scan, uploads)))


def is_scan(upload: Upload) -> bool:
    return open_file(upload).kind in SCANS
