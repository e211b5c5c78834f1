"""Who is at the browser. The cookie holds a profile's token, and is its only credential."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response

from nextpour.web.invitations import require_invitation
from nextpour.web.profiles.store import Profile
from nextpour.web.rate_limits import charge
from nextpour.web.service import service_of

_SHARED_COOKIE = "nextpour"  # which version 0.1.0 gave, whatever the server
_LIFETIME = 400 * 86_400  # the longest that browsers allow


def find_profile(request: Request) -> Profile | None:
    """Leaves `profile` and `token` in the request's state."""
    for name in (_cookie(request), _SHARED_COOKIE):
        token = request.cookies.get(name)
        if profile := service_of(request).profiles.store.find(token) if token else None:
            request.state.profile, request.state.token = profile, token
            if profile.example:
                service_of(request).profiles.examples.note_visit(profile.id)
            return profile
    return None


MaybeVisitor = Annotated[Profile | None, Depends(find_profile)]


def _invited(request: Request, profile: MaybeVisitor) -> Profile | None:
    if profile is None:
        require_invitation(request)
    return profile


InvitedVisitor = Annotated[Profile | None, Depends(_invited)]  # for a form that starts a profile


def _required(profile: MaybeVisitor) -> Profile:
    if profile is None:
        raise HTTPException(303, "There is no profile on this device yet.", {"Location": "/start"})
    return profile


Visitor = Annotated[Profile, Depends(_required)]


def ensure_profile(request: Request, profile: Profile | None, own_taste: bool = False) -> Profile:
    """A new profile if need be, for `remember`. The visitor's own taste replaces the example's."""
    store = service_of(request).profiles.store
    if profile is None:
        require_invitation(request)
        charge(request, "new profiles")
        profile, request.state.token = store.create()
    elif own_taste and profile.example:
        # A link to the example may have been passed round, and must not open their own ratings.
        profile, request.state.token = store.leave_example(profile), store.new_token(profile.id)
    return profile


def remember(request: Request, response: Response) -> Response:
    secure, token = request.url.scheme == "https", request.state.token
    response.set_cookie(
        _cookie(request), token, _LIFETIME, secure=secure, httponly=True, samesite="lax"
    )
    return response


def forget(request: Request, response: Response) -> Response:
    """The cookie, and the picks and ratings that the browser keeps for when it has no signal."""
    if request.cookies.get(_SHARED_COOKIE) == request.state.token:
        response.delete_cookie(_SHARED_COOKIE)
    response.delete_cookie(_cookie(request))
    response.headers["Clear-Site-Data"] = '"storage"'
    return response


def _cookie(request: Request) -> str:
    """Browsers share a host's cookies between its ports, so each database has a name of its own."""
    return f"nextpour-{service_of(request).profiles.store.server_id}"
