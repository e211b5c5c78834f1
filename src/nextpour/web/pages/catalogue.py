"""The model's beers: searching them, and one beer with its neighbours."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from nextpour.web.api.bodies import Id, Words
from nextpour.web.pages.rendering import page
from nextpour.web.service import Served

router = APIRouter()
_FOUND, _NEIGHBOURS = 25, 10


@router.get("/beers")
def search(request: Request, service: Served, q: Words = "") -> Response:
    return page(request, "beers", words=q, beers=service.site.cellar().search(q, _FOUND))


@router.get("/beer")
def beer_page(
    request: Request, service: Served, beer: Annotated[Id, Query(alias="id")]
) -> Response:
    site = service.site
    cellar, gone = site.cellar(), site.store.out_of_stock()
    details, alike = cellar.details(beer, gone), cellar.neighbours(beer, _NEIGHBOURS, gone)
    return page(request, "beer", beer=details, neighbours=alike)
