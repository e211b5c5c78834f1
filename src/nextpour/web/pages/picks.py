"""The picks, and rating one."""

from typing import Annotated
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Query, Request, Response
from pydantic import ConfigDict, Field

from nextpour.beer.styles import place
from nextpour.errors import InputError
from nextpour.picks.notes import NOT_PERSONAL, UNSURE
from nextpour.reading.tables import DRINK_SCHEMA
from nextpour.reading.times import parse_moment
from nextpour.site.records import Strength, TopOfScale, Words
from nextpour.web.checkins import Checkin
from nextpour.web.pages.menu import current_menu, edition_of, line_at
from nextpour.web.pages.visitor import Visitor, drinker_of
from nextpour.web.rendering import BLANK_IS_NONE, RowId, go_to, page
from nextpour.web.schemas import Narrowing
from nextpour.web.service import Served

router = APIRouter()
_STARS = (1, 2, 2.5, 3, 3.5, 4, 4.5, 5)  # few enough for a thumb, and finer where ratings gather
_EXPLAINED = 100


class View(Narrowing):
    model_config = ConfigDict(extra="ignore")

    style: Annotated[Words | None, BLANK_IS_NONE] = None
    max_abv: Annotated[Strength | None, BLANK_IS_NONE] = None
    rated: RowId | None = Field(None, exclude=True)  # the check-in just made

    def query(self, **more: int) -> str:
        return urlencode(self.model_dump(exclude_defaults=True) | more)


Viewed = Annotated[View, Query()]


@router.get("/picks")
def picks(request: Request, service: Served, profile: Visitor, view: Viewed) -> Response:
    menu = current_menu(service, profile)
    drinker = drinker_of(service, profile)
    ranked = service.site.pick(
        menu, drinker, top=None, explain=_EXPLAINED, public=True, **view.model_dump()
    )
    placed = [*(place(drink.style) for drink in menu.records), place(view.style)]
    return page(
        request,
        "picks",
        profile=profile,
        menu=menu,
        edition=edition_of(menu),
        picks=ranked.rows,
        # The page says these two itself, with links, and the menu's own are beside its lines.
        notes=[note for note in ranked.notes if note not in (NOT_PERSONAL, UNSURE, *menu.notes)],
        scale=drinker.scale,
        personal=drinker.personal,
        steps=[f"{stars * drinker.scale.high / 5:g}" for stars in _STARS],
        families=sorted({style.family for style in placed if style}, key=lambda style: style.key),
        filters=view,
        query=view.query(),
        rated=view.rated and service.profiles.checkin(profile.id, view.rated),
    )


@router.post("/rate")
def rate(
    service: Served,
    profile: Visitor,
    view: Viewed,
    edition: Annotated[int, Form()],
    position: Annotated[int, Form()],
    rating: Annotated[float, Form()],
    scale: Annotated[TopOfScale, Form()],
) -> Response:
    if not 0 <= rating <= scale:
        raise InputError(f"A rating of {rating:g} is off the scale. Give one up to {scale:g}.")
    menu = current_menu(service, profile, edition)
    drink = menu.records[line_at(len(menu.records), position)]
    now = parse_moment(None).isoformat()
    checkin = Checkin._make((*drink[: len(DRINK_SCHEMA)], rating, now, scale, menu.site))
    return go_to(f"/picks?{view.query(rated=service.profiles.rate(profile.id, checkin))}")


@router.post("/rate/undo")
def undo(
    service: Served, profile: Visitor, view: Viewed, checkin: Annotated[RowId, Form()]
) -> Response:
    service.profiles.remove_checkin(profile.id, checkin)
    return go_to(f"/picks?{view.query()}")
