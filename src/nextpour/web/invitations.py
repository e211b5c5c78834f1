"""Sign-up by invitation. One link serves everybody, until the operator replaces it."""

import secrets
from hmac import compare_digest

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel

from nextpour.errors import InputError
from nextpour.site.database import digest
from nextpour.site.site import Site
from nextpour.web.rendering import go_to
from nextpour.web.service import OPERATOR_ONLY, Served, Service, service_of

router = APIRouter(tags=["Operations"])
_LIFETIME = 30 * 86_400


class Invitation(BaseModel):
    path: str


def invitation_path(site: Site) -> str:
    return f"/invite/{_code(site)}"


def is_invited(request: Request) -> bool:
    service = service_of(request)
    return not service.invite or _is_code(service, request.cookies.get(_cookie(service), ""))


def require_invitation(request: Request) -> None:
    if not is_invited(request):
        raise HTTPException(403, "This server is by invitation. Ask its owner for the link.")


@router.get("/invite/{code}", include_in_schema=False)
def accept_invitation(request: Request, service: Served, code: str) -> Response:
    response = go_to("/")
    if _is_code(service, code):
        secure = request.url.scheme == "https"
        response.set_cookie(
            _cookie(service), code, _LIFETIME, secure=secure, httponly=True, samesite="lax"
        )
    return response


@router.post("/api/invite", dependencies=OPERATOR_ONLY)
def replace_invitation(service: Served) -> Invitation:
    """Make a new link for `--invite`. The old one stops working, and all profiles stay."""
    if not service.invite:
        raise InputError("Anyone may sign up.", "Start the server with --invite.")
    with service.site.database.writing() as connection:
        connection.execute("UPDATE app SET invitation = ?", (secrets.token_hex(16),))
    return Invitation(path=invitation_path(service.site))


def _code(site: Site) -> str:
    return str(site.database.read("SELECT invitation FROM app")[0][0])


def _is_code(service: Service, given: str) -> bool:
    return compare_digest(digest(given), digest(_code(service.site)))


def _cookie(service: Service) -> str:
    return f"nextpour-{service.profiles.store.server_id}-invitation"
