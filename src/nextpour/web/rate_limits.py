"""How much one client may ask of a server that strangers can reach."""

import math
from collections.abc import Sequence
from ipaddress import IPv6Address, ip_address, ip_network
from typing import Literal

from limits import RateLimitItemPerHour, RateLimitItemPerMinute
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from nextpour.reading.files import open_file
from nextpour.reading.tables import Upload
from nextpour.text import counted
from nextpour.web.failures import failure
from nextpour.web.service import has_key, service_of

Counted = Literal["requests", "new profiles", "photos", "links"]

# A whole bar's guests may share one address.
RATES = {
    "requests": RateLimitItemPerMinute(1_200),
    "new profiles": RateLimitItemPerHour(120),
    "photos": RateLimitItemPerMinute(60, 10),
    "links": RateLimitItemPerMinute(60, 10),
}


class RateLimits:
    """Counts each request, and leaves its client in the state for `charge`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["path"].startswith("/static/"):
            return await self._app(scope, receive, send)
        if not await has_key(request := Request(scope)):
            address = request.client.host if request.client else ""
            request.state.limited = client_at(address)
        try:
            charge(request, "requests")
        except HTTPException as refusal:
            response = failure(request, refusal.status_code, refusal.detail, refusal.headers)
            return await response(scope, receive, send)
        return await self._app(scope, receive, send)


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
    wait = counted(math.ceil(seconds / 60), "minute")
    raise HTTPException(
        429,
        f"Too many {what} have come from your network. Try again in {wait}.",
        {"Retry-After": str(seconds)},
    )


def charge_for_photos(request: Request, uploads: Sequence[Upload]) -> None:
    """A PDF counts as one, since it may be a scan."""
    if hasattr(request.state, "limited"):
        charge(request, "photos", sum(open_file(one).kind in ("image", "pdf") for one in uploads))
