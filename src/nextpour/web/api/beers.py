"""The catalogue: searching it, a beer's neighbours, new beers and stock."""

from typing import Any

from fastapi import APIRouter

from nextpour.web.api.access import OPERATOR_ONLY
from nextpour.web.api.answers import BeerDetails, Listed, SimilarBeer, Stored
from nextpour.web.api.bodies import Beer, Id, OneOrMany, Stock, Top, Words
from nextpour.web.service import Served

router = APIRouter(tags=["Beers"])


@router.get("/api/beers/search", response_model=list[Listed])
def search_beers(service: Served, q: Words = "", top: Top = 10) -> Any:
    """Beers by the words of their name and brewery. With no words, the most rated."""
    return service.site.cellar().search(q, top)


@router.get("/api/beers", response_model=BeerDetails)
def beer_details(service: Served, beer: Id) -> Any:
    """One beer, with its flavour family and tasting notes if the model learned from text."""
    site = service.site
    return site.cellar().details(beer, site.store.out_of_stock())


@router.get("/api/beers/similar", response_model=list[SimilarBeer])
def alike_beers(service: Served, beer: Id, top: Top = 10) -> Any:
    """The beers in stock that are most like this one. An added beer has none until training."""
    site = service.site
    return site.cellar().neighbours(beer, top, site.store.out_of_stock())


@router.post("/api/beers", dependencies=OPERATOR_ONLY)
def add_beers(service: Served, beers: OneOrMany[Beer]) -> Stored:
    """Add a beer, or a list of them. They can be recommended at once."""
    service.site.store.add_beers([(b.beer, b.name, b.brewery, b.style, b.abv) for b in beers])
    return Stored(stored=len(beers), notes=[])


@router.post("/api/beers/stock", dependencies=OPERATOR_ONLY)
def set_stock(service: Served, stock: Stock) -> Stored:
    """Mark beers as out of stock, or as back in. Those out of stock are never recommended."""
    site = service.site
    cellar = site.cellar()
    site.store.set_stock(stock.beers, stock.in_stock)
    unknown = [beer for beer in stock.beers if cellar.find(beer) is None]
    notes = [f"There is no beer '{beer}' yet." for beer in unknown]
    return Stored(stored=len(stock.beers), notes=notes)
