"""What reading takes and what it gives."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import polars as pl


@dataclass(frozen=True)
class Upload:
    """A file's content from somewhere other than the disk: a request, a paste, standard input."""

    name: str
    data: bytes


class ArrowStream(Protocol):
    """A Polars, pandas or Arrow frame."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> object: ...


Source = str | os.PathLike[str] | Upload | ArrowStream | pl.LazyFrame | Sequence[Mapping[str, Any]]
DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True)
class Hints:
    """What the user says about a file, where it cannot say so itself."""

    column: Mapping[str, str] | None = None  # our name -> the file's
    scale: float | None = None
    dates: DateOrder | None = None
    encoding: str | None = None


NO_HINTS = Hints()


@dataclass(frozen=True)
class Scale:
    """The range of possible ratings."""

    low: float
    high: float


@dataclass(frozen=True)
class ReadReport:
    """How a file was read."""

    label: str  # the file's name, for messages
    form: str = ""  # such as "CSV separated by ';'"
    columns: Mapping[str, str] = field(default_factory=dict)  # our name -> the file's
    left_out: Mapping[str, int] = field(default_factory=dict)  # reason -> rows
    ignored: Mapping[str, int] = field(default_factory=dict)  # reason -> cells, in rows kept
    unused: Sequence[str] = ()  # the file's other columns


BEER_SCHEMA = {
    "beer": pl.String,
    "name": pl.String,
    "brewery": pl.String,
    "style": pl.String,
    "abv": pl.Float64,
}
DRINK_SCHEMA = BEER_SCHEMA | {"ibu": pl.Float64, "crowd_rating": pl.Float64}


@dataclass(frozen=True)
class Ratings:
    """Many people's ratings, in the file's order, re-ratings included.

    `rows` has `user` and `beer` (Int32 positions in `users` and `beers`) and `rating` (Float32),
    then `time` (Datetime without a zone, perhaps null), `text` and any columns kept on request,
    where the file has them. `user` or `rating` is absent only if the caller did not need it.
    """

    rows: pl.DataFrame
    users: pl.Series  # ids, sorted
    beers: pl.DataFrame  # BEER_SCHEMA, sorted by id; may hold beers with no rating
    scale: Scale
    site: str | None
    report: ReadReport


@dataclass(frozen=True)
class History:
    """One drinker's check-ins, oldest first where there are times.

    `rows` always has DRINK_SCHEMA, then `rating` (null: had, but not rated) and `time`.
    `beer` is the id on `site`, or null.
    """

    rows: pl.DataFrame
    scale: Scale
    site: str | None
    report: ReadReport


@dataclass(frozen=True)
class Pairs:
    """What to predict. No row is ever dropped.

    `rows` always has `user`, BEER_SCHEMA and `time`. `given` is the caller's own table.
    """

    rows: pl.DataFrame
    given: pl.DataFrame
    report: ReadReport


def as_written(ratings: pl.Series) -> pl.Series:
    """Ratings out of single precision, in which 4.1 is 4.0999999."""
    return ratings.cast(pl.Float64).round(5)
