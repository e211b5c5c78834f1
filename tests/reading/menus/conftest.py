from textwrap import dedent

import polars as pl
import pytest

from nextpour.beer.matching import COLUMNS, Matcher
from nextpour.reading.menus.read import read_menu
from nextpour.reading.tables import Upload

KNOWN = [
    ("1", "Punk IPA", "BrewDog", "American IPA", 5.4),
    ("2", "Jaipur", "Thornbridge", "American IPA", 5.9),
    ("3", "Neck Oil", "Beavertown", "Session IPA", 4.3),
    ("4", "Guinness Draught", "Guinness", "Irish Dry Stout", 4.2),
    ("5", "Orval", "Brasserie d'Orval", "Belgian Pale Ale", 6.2),
    ("6", "Stout", "Low Tide Ales", "Oatmeal Stout", 5.5),
    ("7", "Seasonal", "Low Tide Ales", "Porter", 5.1),
    ("8", "Dark Side", "Low Tide Ales", "Porter", 5.2),
]


@pytest.fixture(scope="session", params=["no beers known", "beers known"])
def any_known(request):
    """Known beers take other paths through the reader."""
    frame = pl.DataFrame(KNOWN, list(COLUMNS), orient="row")
    return [Matcher(frame)] * (request.param == "beers known")


@pytest.fixture(scope="session")
def menu():
    def read(text, name="menu.txt", **options):
        return read_menu(Upload(name, dedent(text).strip("\n").encode()), **options)

    return read


@pytest.fixture(scope="session")
def drinks(menu):
    """A menu's drinks as (brewery, name, style, abv)."""

    def read(text, **options):
        return [(d.brewery, d.name, d.style, d.abv) for d in menu(text, **options).records]

    return read
