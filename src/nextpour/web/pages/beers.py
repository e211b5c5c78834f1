"""The model's beers: those for this drinker, searching them, and one with its neighbours."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from nextpour.reading.menus.menu import Menu
from nextpour.reading.tables import ReadReport
from nextpour.site.records import Id, Words
from nextpour.web.pages.ratings import site_beer
from nextpour.web.pages.visitor import MaybeVisitor
from nextpour.web.rendering import page
from nextpour.web.service import Served

router = APIRouter()
_FOUND, _NEIGHBOURS = 25, 10


@router.get("/beers")
def search(request: Request, service: Served, profile: MaybeVisitor, q: Words = "") -> Response:
    drinker, ours = service.profiles.drinker(profile), []
    if profile and drinker.personal and not q.strip():
        diet, avoid = profile.diet or None, profile.avoid or None
        ours = service.site.recommend(history=drinker, public=True, diet=diet, avoid=avoid).rows
    found = service.site.search(q, top=_FOUND, public=True).to_dicts()
    return page(request, "beers", words=q, beers=found, ours=ours, drinker=drinker)


@router.get("/beer")
def beer_page(
    request: Request, service: Served, profile: MaybeVisitor, beer: Annotated[Id, Query(alias="id")]
) -> Response:
    drink, site = site_beer(service, beer)
    drinker, alone = (
        service.profiles.drinker(profile),
        Menu([drink], [], site, ReadReport("A beer")),
    )
    return page(
        request,
        "beer",
        beer=service.site.beer(beer, public=True),
        pick=service.site.pick(alone, drinker, public=True).rows[0],
        given=profile and service.profiles.ratings.latest_of(profile.id, beer, site),
        drinker=drinker,
        neighbours=service.site.similar(beer, top=_NEIGHBOURS, public=True).to_dicts(),
    )
