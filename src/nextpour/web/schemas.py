"""What the API takes and gives, beyond a site's own records. A field is named as Site's keyword."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Body
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, create_model

from nextpour.picks import plan, results, share
from nextpour.picks.filters import USUAL_TOP
from nextpour.reading.menus.menu import Skipped
from nextpour.reading.tables import DateOrder
from nextpour.site.records import Id, Record, Strength, TopOfScale, Words, example

Top = Annotated[int, Field(ge=1, le=1_000)]
Amount = Annotated[float, Field(ge=0, le=1e9)]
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


class Evening(Record):
    want: Words | list[Words] | None = None
    """For tonight only, as in "dark, not too strong". It leaves the ratings as they are."""
    diet: Words | list[Words] | None = None
    """Of vegan, gluten-free and lactose-free."""
    avoid: Words | list[Words] | None = None
    """Leave out whatever has these, as in "nuts"."""
    max_price: Amount | None = None
    mood: Literal["usual", "adventurous"] | None = None
    """Lean to what the drinker orders, or to promising unknowns."""


class AtTheBar(Evening):
    menu: str | Rows
    """The tap list as text, or as rows with name or beer, and perhaps brewery, style and abv."""


_MENU = "Imperial Stout 10% $9\nGerman Pilsner 4.8% $6\nFruited Sour 5.5% $7"
_HISTORY: Any = [{"name": "Black Harbour", "style": "Stout", "rating": 4.5}]


class PickRequest(AskingWithHistory, AtTheBar):
    model_config = example(
        menu="Night Shift, Imperial Stout, 10%\nFirst Light, Pilsner, 4.8%", history=_HISTORY, top=3
    )

    top: Top | None = USUAL_TOP
    """How many picks; null for every drink."""


class ShareRequest(Asking, AtTheBar):
    model_config = example(menu=_MENU, histories={"me": _HISTORY}, people={"friend": "sour"})

    histories: dict[Words, Rows] | None = None
    """Each person's ratings, under their name."""
    user: Id | list[Id] | None = None  # type: ignore[assignment]
    """Users of the site. This needs the key."""
    people: dict[Words, Words | list[Words]] | None = None
    """Each person's tastes and diet in words, as in "sour, no IPA, vegan"."""
    scale: TopOfScale | None = None
    column: dict[Words, Words] | None = None
    top: Top | None = USUAL_TOP


class PlanRequest(AskingWithHistory, AtTheBar):
    model_config = example(menu=_MENU, history=_HISTORY, drinks=2, budget=15)

    drinks: Annotated[int, Field(ge=1, le=plan.MOST_DRINKS)] = plan.USUAL_DRINKS
    budget: Amount | None = None
    """The most to spend in all."""
    max_units: Amount | None = None
    """The most alcohol in all."""
    unit: Literal["uk", "us", "au"] = "uk"
    """Whose unit of alcohol, or standard drink."""
    pour: Annotated[float, Field(ge=10, le=2_000)] | None = None
    """The size of each drink in millilitres, in place of the menu's."""


class Shown(Record):
    model_config = ConfigDict(extra="ignore")

    user: Id
    beer: Id


class RecommendRequest(AskingWithHistory):
    model_config = example(likes="stout", top=5)

    user: Id | list[Id] | None = None  # type: ignore[assignment]
    """One user, or several, whose lists are rows of one table. This needs the key."""
    everyone: bool = False
    """A list for every user, as rows of one table. This needs the key."""
    by: Literal["choice", "rating"] = "choice"
    """The chance of trying and liking a beer, or its predicted rating."""
    repeats: bool = False
    """Offer what the drinker has had, too."""
    skip: list[Id] | list[Shown] | None = None
    """Leave out these beers, or each user's in the rows of an earlier answer."""
    reasons: bool = True
    """Whether lists for everyone have reasons."""
    among: list[Id] | None = None
    """Only these beers."""
    top: Top = 10

    def keywords(self) -> dict[str, Any]:
        skip = [one if isinstance(one, str) else dict(one) for one in self.skip or ()]
        return dict(self) | {"skip": skip or None}


class StockRequest(Record):
    model_config = example(top=5)

    among: list[Id] | None = None
    """What is in stock. Default: all that is not marked as out of stock."""
    offered: list[Id] | None = None
    """What could be stocked. Default: the whole catalogue."""
    style: Words | None = None
    max_abv: Strength | None = None
    beer_only: bool = False
    at: Words | None = None
    top: Top = 10


class FileOptions(Record):
    column: list[Annotated[Words, Field(pattern="^[a-z_]+=.+$")]] = Field(default=[])
    """Name a column, as in rating=stars. It may be repeated."""
    encoding: Words | None = None
    """The text's encoding, such as cp1250, if it is not UTF-8."""

    def keywords(self) -> dict[str, Any]:
        return dict(self) | {"column": dict(pair.split("=", 1) for pair in self.column) or None}


class PickFileRequest(Asking, Evening, FileOptions):
    want: Words | None = None
    diet: Words | None = None
    avoid: Words | None = None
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
    also: list[Pick] = Field(  # type: ignore[valid-type]
        default=[],
        description="The best of the drinker's usual strength, if every pick is stronger.",
    )


_PORTION_FIELDS: dict[str, Any] = share.Portion.__annotations__
_STOP_FIELDS: dict[str, Any] = plan.Stop.__annotations__
Portion = create_model("Portion", **_PORTION_FIELDS)
SharedPick = create_model("SharedPick", __base__=Pick, least_pleased=str, people=list[Portion])  # type: ignore[valid-type]
PlannedPick = create_model("PlannedPick", __base__=Pick, **_STOP_FIELDS)


class Shared(Picks):
    picks: list[SharedPick]  # type: ignore[valid-type]


class Plan(Picks):
    picks: list[PlannedPick]  # type: ignore[valid-type]


class Problem(BaseModel):
    detail: str


class Stored(BaseModel):
    stored: int
    notes: list[str]


class Prediction(BaseModel):
    user: str
    beer: str
    predicted: float | None
    low: float | None
    high: float | None
    fallback: str | None


class UserRating(BaseModel):
    beer: str
    name: str | None
    rating: float | None
    time: datetime | None
    quantity: float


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
    together: int | None = Field(default=None, description="How many people had both.")
    to: str | None = Field(default=None, description="With `all`, the beer that this one is like.")


class Recommended(Listed):
    user: str
    position: int
    predicted: float | None
    reasons: list[str] = []


class ToStock(Listed):
    position: int
    customers: int = Field(description="Those to whom it appeals and no beer above it does.")
    appeals_to: int = Field(description="The users in whose top three it would be.")


class SimilarUser(BaseModel):
    user: str
    similarity: float


class Status(BaseModel):
    status: str


class Loaded(BaseModel):
    model: dict[str, Any] | None
    erasing: bool


class Trial(BaseModel):
    ratings: int
    old_rmse: float
    new_rmse: float


class Retrained(Loaded):
    swapped: bool
    trial: Trial | None
