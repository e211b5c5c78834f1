"""The model's beers: searching them, and one beer with its neighbours."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from nextpour.models.data import PUBLIC_RATERS
from nextpour.site.records import Id, Words
from nextpour.web.rendering import page
from nextpour.web.service import Served

router = APIRouter()
_FOUND, _NEIGHBOURS = 25, 10


@router.get("/beers")
def search(request: Request, service: Served, q: Words = "") -> Response:
    found = service.site.search(q, top=_FOUND, public=True)
    return page(request, "beers", words=q, beers=found.to_dicts())


@router.get("/beer")
def beer_page(
    request: Request, service: Served, beer: Annotated[Id, Query(alias="id")]
) -> Response:
    details = service.site.beer(beer, public=True)
    alike = service.site.similar(beer, top=_NEIGHBOURS, public=True)
    return page(request, "beer", beer=details, neighbours=alike.to_dicts(), few=PUBLIC_RATERS)
