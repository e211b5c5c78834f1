"""What stands before every route: the checks that a request must pass."""

from collections.abc import Iterable

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextpour.web.addresses import answers_to, own_names
from nextpour.web.failures import failure
from nextpour.web.service import MAX_BODY, MAX_UPLOAD, MEGABYTE

UPLOAD_PATHS = frozenset({"/history", "/menu", "/shared", "/api/pick/file", "/api/ratings/file"})

_POLICY = (
    b"default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self' data:; "
    b"connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; "
    b"frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),  # no-referrer would blank our own forms' Origin
    (b"x-content-type-options", b"nosniff"),
]


class Guards:
    def __init__(self, app: ASGIApp, hosts: Iterable[str]) -> None:
        self._app = app
        self._names = own_names(hosts)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        caching = b"no-cache" if scope["path"].startswith("/static/") else b"no-store"

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS, (b"cache-control", caching)]
            await send(message)

        headers = Headers(scope=scope)
        limit = MAX_UPLOAD if scope["path"] in UPLOAD_PATHS else MAX_BODY
        if refusal := self._refusal(scope["method"], headers, limit):
            response = failure(Request(scope), refusal.status_code, refusal.detail)
            return await response(scope, receive, send_guarded)
        return await self._app(scope, _limited(receive, limit), send_guarded)

    def _refusal(self, method: str, headers: Headers, limit: int) -> HTTPException | None:
        if not answers_to(headers.get("host", ""), self._names):
            return HTTPException(
                421,
                "This server does not answer to that name. Use its IP address, or have its "
                "operator allow the name.",
            )
        if method not in ("GET", "HEAD") and _from_elsewhere(headers):
            return HTTPException(403, "Another site's page sent this request, so it was refused.")
        return _too_large(limit) if int(headers.get("content-length", 0)) > limit else None


def _from_elsewhere(headers: Headers) -> bool:
    """Browsers send Sec-Fetch-Site over TLS and to localhost, and Origin with any write."""
    if "sec-fetch-site" in headers:
        return headers["sec-fetch-site"] not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers["host"]


def _limited(receive: Receive, limit: int) -> Receive:
    """Count the bytes as they come, since a chunked request declares no length."""
    received = 0

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise _too_large(limit)
        return message

    return counting


def _too_large(limit: int) -> HTTPException:
    remedy = "Zip a file, or use a smaller photo." if limit == MAX_UPLOAD else "Send it in parts."
    return HTTPException(413, f"That is over the limit of {limit // MEGABYTE} MB. {remedy}")
