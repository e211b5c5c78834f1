"""Rating a beer, from a list or by its name, and the check-ins that come of it."""

from datetime import timedelta
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import JSONResponse
from pydantic import Field

from nextpour.beer.drink import Drink
from nextpour.beer.matching import classics, drinks_of
from nextpour.drinker.ratings import identity
from nextpour.errors import InputError
from nextpour.reading.times import parse_moment
from nextpour.site.records import TopOfScale, Words
from nextpour.web.pages.lines import Typed
from nextpour.web.pages.visitor import (
    InvitedVisitor,
    MaybeVisitor,
    Visitor,
    ensure_profile,
    remember,
)
from nextpour.web.profiles.checkins import Checkin, details_of
from nextpour.web.profiles.store import Profile
from nextpour.web.rendering import BLANK_IS_NONE, PageNumber, RowId, go_back, page
from nextpour.web.service import Served, Service

router = APIRouter()
_ON_A_PAGE, _FOUND = 50, 8
_LONGEST_WAIT = 366 * 86_400


class Tap(Typed):
    """A rating of a `line`, of the site's `beer`, or else of the drink described."""

    line: RowId | None = None
    beer: Words = ""
    rating: Annotated[Annotated[float, Field(ge=0)] | None, BLANK_IS_NONE] = None  # None: only had
    scale: TopOfScale = 5
    at: Annotated[int, Field(ge=0)] | None = None  # the card's place among the picks
    own_taste: bool = False  # whether this ends the example
    # For a rating that waits on the phone:
    owner: Words = ""
    once: Words | None = None
    waited: Annotated[float, Field(ge=0)] = 0  # seconds


@router.post("/rate")
def rate(
    request: Request, service: Served, profile: MaybeVisitor, tap: Annotated[Tap, Form()]
) -> Response:
    profiles = service.profiles
    if tap.owner not in ("", profiles.mark(profile)):
        raise InputError("That rating was given under another profile, so it was not saved.")
    if (tap.rating or 0) > tap.scale:
        raise InputError(
            f"A rating of {tap.rating:g} is off the scale, which ends at {tap.scale:g}."
        )
    drink, site, links = _rated(service, profile, tap)
    profile = ensure_profile(request, profile, tap.own_taste)
    when = parse_moment(None) - timedelta(seconds=round(min(tap.waited, _LONGEST_WAIT)))
    checkin = Checkin(
        **details_of(drink, site),
        rating=tap.rating,
        time=when.isoformat(),
        scale=tap.scale,
        tapped=True,
    )
    change = profiles.ratings.rate(profile.id, checkin, links, tap.once)
    profiles.contribute(profile)
    kept = {} if tap.at is None else {"keep": tap.line, "at": tap.at}
    onward = go_back(request, "/picks", f"line-{tap.line}" if tap.line else "", done=change, **kept)
    if "application/json" in request.headers.get("accept", ""):
        return remember(request, JSONResponse({"location": onward.headers["location"]}))
    return remember(request, onward)


def _rated(
    service: Service, profile: Profile | None, tap: Tap
) -> tuple[Drink, str | None, dict[str, int]]:
    """The drink, whose id it has, and its ties to a place. A line may have gone off since."""
    if profile and tap.line and (found := service.profiles.places.with_line(profile.id, tap.line)):
        place, line = found
        return *place.identified(line.drink), {"line": line.id, "example": place.example}
    if tap.beer:
        return *site_beer(service, tap.beer), {}
    return service.profiles.looked_up(profile, tap.drink()), None, {}


def site_beer(service: Service, beer: str) -> tuple[Drink, str | None]:
    """One of the catalogue's beers, and the site whose id it has."""
    found, model = service.site.beer(beer, public=True), service.site.model
    drink = Drink(beer, found["name"] or beer, found["brewery"], found["style"], found["abv"])
    return drink, model.catalogue.site if model else None


@router.post("/undo")
def undo(
    request: Request, service: Served, profile: Visitor, change: Annotated[RowId, Form()]
) -> Response:
    service.profiles.changes.undo(profile.id, change)
    service.profiles.contribute(profile)
    return go_back(request, "/", said="undone")


@router.get("/ratings")
def ratings(
    request: Request,
    service: Served,
    profile: MaybeVisitor,
    number: PageNumber = 1,
    q: Words = "",
    removed: bool = False,
) -> Response:
    found = service.profiles.ratings.search(profile.id, q, removed) if profile else {}
    first = _ON_A_PAGE * (number - 1)
    return page(
        request,
        "ratings",
        checkins=list(islice(found.items(), first, first + _ON_A_PAGE)),
        count=len(found),
        more=len(found) > first + _ON_A_PAGE,
        number=number,
        words=q,
        removed=removed,
    )


@router.post("/ratings/remove")
def remove_rating(
    request: Request,
    service: Served,
    profile: Visitor,
    checkin: Annotated[RowId, Form()],
    removed: Annotated[bool, Form()] = True,
    near: Annotated[int | None, Form()] = None,
) -> Response:
    change = service.profiles.ratings.set_removed(profile.id, checkin, removed)
    service.profiles.contribute(profile)
    return go_back(request, "/ratings", f"checkin-{near}" if near else "", done=change)


@router.get("/ratings/add")
def find_to_rate(
    request: Request, service: Served, profile: InvitedVisitor, q: Words = ""
) -> Response:
    drinker, found = service.profiles.drinker(profile), []
    if q.strip():
        own = [drinker.beers.matcher] if profile and drinker.history and not profile.example else []
        found = drinks_of(service.site.search(q, top=_FOUND, public=True))
        others = (m[row] for m in (*own, classics()) for row in m.search(q, _FOUND))
        found += [drink._replace(beer=None) for drink in others if drink.name]
    distinct = {identity(drink): drink for drink in reversed(found)}
    beers = [drink for drink in dict.fromkeys(found) if distinct[identity(drink)] == drink]
    return page(request, "add_rating", words=q, beers=beers, scale=drinker.scale)
