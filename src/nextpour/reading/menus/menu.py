"""A menu, as it was read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from nextpour.beer.drink import Drink
from nextpour.errors import Message
from nextpour.reading.tables import DRINK_SCHEMA, ReadReport

HEADING, NO_DRINK, NOT_ON_OFFER = (
    "a heading",
    "not a drink",
    "not on offer",
)  # why a line is skipped
MENU_SCHEMA: dict[str, Any] = DRINK_SCHEMA | {
    "description": pl.String,
    "line": pl.String,
    "price": pl.Float64,
    "currency": pl.String,
    "size_ml": pl.Float64,
    "diet": pl.List(pl.String),
    "section": pl.String,
    "confidence": pl.Float64,
}


@dataclass(frozen=True)
class Skipped:
    """A line of a menu that is not a drink on offer."""

    line: str
    reason: str


@dataclass(frozen=True)
class Menu:
    """What is on offer, in the menu's order."""

    records: Sequence[Drink]
    skipped: Sequence[Skipped]
    site: str | None
    report: ReadReport
    notes: Sequence[Message] = ()
    unsure: bool = False  # whether the reading should be checked against the menu

    @cached_property
    def drinks(self) -> pl.DataFrame:
        """The records as a frame, with a column for each of their fields."""
        return pl.DataFrame(self.records, schema=MENU_SCHEMA, orient="row")
