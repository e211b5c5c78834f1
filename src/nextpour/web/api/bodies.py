"""What the API takes."""

from datetime import datetime
from typing import Annotated, Any, Self, TypeVar

from fastapi import Body as InBody
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from nextpour.picks.filters import USUAL_TOP, Filters
from nextpour.reading.cells import as_id
from nextpour.reading.tables import DateOrder
from nextpour.web.limits import LONGEST_TEXT, MAX_TOP


def _one_spelling(text: str) -> str:
    if (spelled := as_id(text)) is None:
        raise ValueError("an id cannot be blank")
    return spelled


def _plausible(time: datetime) -> datetime:
    if not 1900 < time.year < 2200:
        raise ValueError(f"the year {time.year} cannot be right")
    return time


Words = Annotated[str, Field(max_length=LONGEST_TEXT)]
Id = Annotated[Words, AfterValidator(_one_spelling)]
Top = Annotated[int, Field(ge=1, le=MAX_TOP)]
TopOfScale = Annotated[float, Field(ge=1, le=1_000, description="The best possible rating.")]
Strength = Annotated[float, Field(ge=0, le=100)]
Rows = list[dict[str, Any]]
Item = TypeVar("Item")
OneOrMany = Annotated[
    list[Item],
    BeforeValidator(lambda given: [given] if isinstance(given, dict) else given),
    InBody(),
]


class Body(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )


class Narrowing(Body):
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

    def filters(self) -> Filters:
        return Filters(self.new_only, self.style, self.max_abv, self.beer_only, self.varied)


class Asking(Narrowing):
    user: Id | None = None
    """One of the site's users. This needs the key."""
    likes: Words | None = None
    """Styles or flavours, as in "stout, smoky"."""
    dislikes: Words | None = None
    at: Words | None = None
    """When the beer will be drunk. Default: now."""


class AskingWithHistory(Asking):
    history: Rows | None = None
    """A stranger's ratings: rating with name or beer, and perhaps brewery, style, abv and time."""
    scale: TopOfScale | None = None
    dates: DateOrder | None = None
    """How to read a date such as 03/04/2020 in the history."""

    @model_validator(mode="after")
    def _one_drinker(self) -> Self:
        if self.user and self.history:
            raise ValueError("give user or history, not both; post a user's ratings instead")
        return self


class PickRequest(AskingWithHistory):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "menu": "Night Shift, Imperial Stout, 10%\nFirst Light, Pilsner, 4.8%",
                    "history": [{"name": "Black Harbour", "style": "Stout", "rating": 4.5}],
                    "top": 3,
                }
            ]
        }
    )

    menu: str | Rows
    """The tap list as text, or as rows with name or beer, and perhaps brewery, style and abv."""
    top: Top | None = USUAL_TOP
    """How many picks; null for every drink."""


class PickFileRequest(Asking):
    top: Top = USUAL_TOP


class RecommendRequest(AskingWithHistory):
    model_config = ConfigDict(json_schema_extra={"examples": [{"likes": "stout", "top": 5}]})

    among: list[Id] | None = None
    """Only these beers."""
    top: Top = 10


class Pair(Body):
    user: Id
    beer: Id
    time: Annotated[datetime, AfterValidator(_plausible)] | None = None
    """ISO 8601 or Unix time. Default: now."""


class Rating(Pair):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"user": "7", "beer": "42", "rating": 4.5}]}
    )

    rating: Annotated[float, Field(ge=0, strict=True)]
    scale: TopOfScale | None = None
    """The best possible rating. Default: the model's, or else 5."""


class Beer(Body):
    beer: Id
    name: Words | None = None
    brewery: Words | None = None
    style: Words | None = None
    abv: Strength | None = None


class Stock(Body):
    beers: list[Id]
    in_stock: bool


class FileOptions(Body):
    scale: TopOfScale | None = None
    dates: DateOrder | None = None
    """How to read a date such as 03/04/2020."""
    column: list[Annotated[Words, Field(pattern="^[a-z_]+=.+$")]] = []
    """Name a column, as in rating=stars. It may be repeated."""

    def columns(self) -> dict[str, str]:
        return dict(pair.split("=", 1) for pair in self.column)


FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
"""For the spec of a route that takes a file's bytes as its whole body."""
