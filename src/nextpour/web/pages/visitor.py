"""Who is at the browser. The cookie holds a profile's token, and is its only credential."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request, Response

from nextpour.drinker.learning import Drinker
from nextpour.web.checkins import history_of
from nextpour.web.profiles import Profile
from nextpour.web.service import Service, service_of

COOKIE = "nextpour"
_LIFETIME = 400 * 86_400  # the longest that browsers allow


def find_profile(request: Request) -> Profile | None:
    token = request.cookies.get(COOKIE)
    return service_of(request).profiles.find(token) if token else None


def _required(request: Request) -> Profile:
    if (profile := find_profile(request)) is None:
        raise HTTPException(303, "There is no profile on this device yet.", {"Location": "/start"})
    return profile


Visitor = Annotated[Profile, Depends(_required)]
MaybeVisitor = Annotated[Profile | None, Depends(find_profile)]


def ensure_profile(request: Request, *, own_taste: bool) -> tuple[Profile, str]:
    """The visitor's profile and token, new if need be. Their own taste replaces the example's."""
    profiles, profile = service_of(request).profiles, find_profile(request)
    if profile is None:
        return profiles.create()
    if own_taste and profile.example:
        # A link to the example may have been passed round, and must not open their own ratings.
        return profiles.leave_example(profile), profiles.renew_token(profile.id)
    return profile, request.cookies[COOKIE]


def drinker_of(service: Service, profile: Profile) -> Drinker:
    def learned() -> Drinker:
        history = history_of(list(service.profiles.checkins(profile.id).values()))
        return service.site.learn(
            history, likes=profile.likes or None, dislikes=profile.dislikes or None, public=True
        )

    return service.site.cached_drinker(profile.id, profile.revision, learned)


def remember(request: Request, token: str, response: Response) -> Response:
    secure = request.url.scheme == "https"
    response.set_cookie(COOKIE, token, _LIFETIME, secure=secure, httponly=True, samesite="lax")
    return response
