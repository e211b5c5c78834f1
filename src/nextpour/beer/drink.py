"""One drink as a plain record, for paths where a frame would cost too much."""

from typing import NamedTuple

ALCOHOL_FREE = 0.5  # % ABV, at most
DOUBTFUL = 0.7  # a reading with less confidence is shown as one to check
DIET_MARKS = (
    "vegan",
    "not-vegan",
    "gluten-free",
    "gluten-reduced",
    "contains-gluten",
    "lactose-free",
    "contains-lactose",
)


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
    price: float | None = None  # of the usual pour
    currency: str | None = None  # as the menu writes it: "$", "€", "kr"
    size_ml: float | None = None
    diet: tuple[str, ...] = ()  # of DIET_MARKS, as the menu states them
    section: str | None = None
    confidence: float = 1.0  # the chance that the menu was read rightly here

    @property
    def is_doubtful(self) -> bool:
        return self.confidence < DOUBTFUL
