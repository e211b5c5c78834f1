"""The operator's key, which opens the routes that read or change a site's users."""

from hmac import compare_digest
from typing import Any

from fastapi import Depends, HTTPException, Request, Security
from fastapi.security import HTTPBearer

from nextpour.web.service import service_of
from nextpour.web.store.database import digest

KEY_VARIABLE = "NEXTPOUR_API_KEY"
_BEARER = HTTPBearer(
    auto_error=False, scheme_name="key", description=f"The server's {KEY_VARIABLE}."
)


async def require_key(request: Request) -> None:
    key = service_of(request).key
    if key is None:
        raise HTTPException(403, f"This is closed until the server is started with {KEY_VARIABLE}.")
    given = await _BEARER(request)
    if given is None or not compare_digest(digest(given.credentials), digest(key)):
        raise HTTPException(
            401,
            "This needs the operator's key. Send it as 'Authorization: Bearer KEY'.",
            {"WWW-Authenticate": "Bearer"},
        )


OPERATOR_ONLY = [Security(_BEARER), Depends(require_key)]
KEY_OPTIONAL: dict[str, Any] = {"security": [{}, {"key": []}]}
"""For the spec of a route that needs the key only when it names a user."""
