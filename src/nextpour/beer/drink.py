"""One drink as a plain record, for paths where a frame would cost too much."""

from typing import NamedTuple

ALCOHOL_FREE = 0.5  # % ABV, at most


class Drink(NamedTuple):
    beer: str | None = None  # its id on some site
    name: str | None = None
    brewery: str | None = None
    style: str | None = None
    abv: float | None = None
    ibu: float | None = None
    crowd_rating: float | None = None
    description: str | None = None
    line: str | None = None  # the text that it was read from
