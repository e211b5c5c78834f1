"""What a pick gives back: plain records, and a frame or JSON on request."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import polars as pl

from nextpour.reading.menus.menu import Skipped
from nextpour.reading.tables import Scale

PICK_SCHEMA = pl.Schema(
    {
        "position": pl.Int64(),
        "name": pl.String(),
        "brewery": pl.String(),
        "style": pl.String(),
        "abv": pl.Float64(),
        "predicted": pl.Float64(),
        "low": pl.Float64(),
        "high": pl.Float64(),
        "had": pl.Boolean(),
        "reasons": pl.List(pl.String),
        "beer": pl.String(),
    }
)


class Pick(NamedTuple):
    position: int  # among the drinks of the menu, from 1
    name: str | None
    brewery: str | None
    style: str | None
    abv: float | None
    predicted: float
    low: float | None  # an 80% interval for the rating, if the model has one
    high: float | None
    had: bool
    reasons: list[str]
    beer: str | None  # its id in the model's catalogue, or else on the menu


@dataclass(frozen=True)
class Picks:
    rows: list[Pick]  # best first
    skipped: Sequence[Skipped]  # lines of the menu that are not drinks
    notes: list[str]  # what the drinker should know about this answer
    scale: Scale
    offered: int  # drinks that there were to choose from

    def frame(self) -> pl.DataFrame:
        columns = {name: [row[at] for row in self.rows] for at, name in enumerate(PICK_SCHEMA)}
        return pl.DataFrame(columns, PICK_SCHEMA)

    def as_json(self) -> dict[str, Any]:
        return {
            "picks": [row._asdict() for row in self.rows],
            "skipped": [asdict(line) for line in self.skipped],
            "notes": self.notes,
        }
