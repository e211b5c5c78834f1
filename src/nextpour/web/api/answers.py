"""What the API gives back."""

from typing import Any

from pydantic import BaseModel


class Problem(BaseModel):
    detail: str


class Pick(BaseModel):
    position: int
    name: str | None
    brewery: str | None
    style: str | None
    abv: float | None
    predicted: float
    low: float | None
    high: float | None
    had: bool
    reasons: list[str]
    beer: str | None


class SkippedLine(BaseModel):
    line: str
    reason: str


class Picks(BaseModel):
    picks: list[Pick]
    skipped: list[SkippedLine]
    notes: list[str]


class Prediction(BaseModel):
    user: str
    beer: str
    predicted: float
    low: float | None
    high: float | None
    fallback: str | None


class Stored(BaseModel):
    stored: int
    notes: list[str]


class UserRating(BaseModel):
    beer: str
    name: str | None
    rating: float
    time: str | None


class Listed(BaseModel):
    beer: str
    name: str | None
    brewery: str | None
    style: str | None
    abv: float | None


class BeerDetails(Listed):
    ratings: int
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
