"""What the API takes and gives, beyond a site's own records. A field is named as Site's keyword."""

from datetime import datetime
from typing import Annotated, Any, TypeVar

from fastapi import Body
from pydantic import BaseModel, BeforeValidator, Field, create_model

from nextpour.picks import results
from nextpour.picks.filters import USUAL_TOP
from nextpour.reading.menus.menu import Skipped
from nextpour.reading.tables import DateOrder
from nextpour.site.records import Id, Record, Strength, TopOfScale, Words, example

Top = Annotated[int, Field(ge=1, le=1_000)]
Rows = list[dict[str, Any]]
Item = TypeVar("Item")
OneOrMany = Annotated[
    list[Item],
    BeforeValidator(lambda given: [given] if isinstance(given, dict) else given),
    Body(),
]


class Narrowing(Record):
    new_only: bool = False
    """Leave out what the drinker has had."""
    style: Words | None = None
    """Only these styles, as in "stout, porter"."""
    max_abv: Strength | None = None
    """Nothing stronger than this."""
    beer_only: bool = False
    """No cider, mead, seltzer or soft drinks."""
    varied: bool = False
    """Keep near-twins out of the top picks."""


class Asking(Narrowing):
    user: Id | None = None
    """One of the site's users. This needs the key."""
    likes: Words | list[Words] | None = None
    """Styles or flavours, as in "stout, smoky"."""
    dislikes: Words | list[Words] | None = None
    at: Words | None = None
    """When the beer will be drunk. Default: now."""
    dates: DateOrder | None = None
    """How to read a date such as 03/04/2020."""


class AskingWithHistory(Asking):
    history: Rows | None = None
    """Ratings: rating with name or beer, and perhaps brewery, style, abv and time. With a user,
    they are added to that user's own for this answer alone."""
    scale: TopOfScale | None = None
    column: dict[Words, Words] | None = None
    """What the rows call a field, as in {"rating": "stars"}."""


class PickRequest(AskingWithHistory):
    model_config = example(
        menu="Night Shift, Imperial Stout, 10%\nFirst Light, Pilsner, 4.8%",
        history=[{"name": "Black Harbour", "style": "Stout", "rating": 4.5}],
        top=3,
    )

    menu: str | Rows
    """The tap list as text, or as rows with name or beer, and perhaps brewery, style and abv."""
    top: Top | None = USUAL_TOP
    """How many picks; null for every drink."""


class RecommendRequest(AskingWithHistory):
    model_config = example(likes="stout", top=5)

    among: list[Id] | None = None
    """Only these beers."""
    top: Top = 10


class FileOptions(Record):
    column: list[Annotated[Words, Field(pattern="^[a-z_]+=.+$")]] = Field(default=[])
    """Name a column, as in rating=stars. It may be repeated."""
    encoding: Words | None = None
    """The text's encoding, such as cp1250, if it is not UTF-8."""

    def keywords(self) -> dict[str, Any]:
        return dict(self) | {"column": dict(pair.split("=", 1) for pair in self.column) or None}


class PickFileRequest(Asking, FileOptions):
    likes: Words | None = None
    dislikes: Words | None = None
    top: Top = USUAL_TOP


class ImportRequest(FileOptions):
    scale: TopOfScale | None = None
    dates: DateOrder | None = None
    """How to read a date such as 03/04/2020."""


class Stock(Record):
    model_config = example(beers=["42"], in_stock=False)

    beers: list[Id]
    in_stock: bool


_PICK_FIELDS: dict[str, Any] = results.Pick.__annotations__
Pick = create_model("Pick", **_PICK_FIELDS)


class Picks(BaseModel):
    picks: list[Pick]  # type: ignore[valid-type]
    skipped: list[Skipped]
    notes: list[str]
    unsure: bool = Field(description="Whether the reading of the menu should be checked.")


class Problem(BaseModel):
    detail: str


class Stored(BaseModel):
    stored: int
    notes: list[str]


class Prediction(BaseModel):
    user: str
    beer: str
    predicted: float
    low: float | None
    high: float | None
    fallback: str | None


class UserRating(BaseModel):
    beer: str
    name: str | None
    rating: float
    time: datetime | None


class Listed(BaseModel):
    beer: str
    name: str | None
    brewery: str | None
    style: str | None
    abv: float | None


class BeerDetails(Listed):
    ratings: int | None
    in_stock: bool
    family: str | None
    notes: list[str]


class SimilarBeer(Listed):
    similarity: float
    shared_notes: list[str] = []


class SimilarUser(BaseModel):
    user: str
    similarity: float


class Status(BaseModel):
    status: str


class Loaded(BaseModel):
    model: dict[str, Any] | None
    erasing: bool
