"""What reading takes and what it gives."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import polars as pl

from nextpour.errors import Message
from nextpour.text import counted, printable


@dataclass(frozen=True)
class Upload:
    """A file's content from somewhere other than the disk: a request, a paste, standard input."""

    name: str
    data: bytes
    was_text: bool = False  # so that it is known to be UTF-8

    @classmethod
    def of_text(cls, name: str, text: str) -> "Upload":
        return cls(name, text.encode(errors="replace"), was_text=True)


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
    encoding: str | None = None  # of any text that is not UTF-8
    default_scale: float | None = None  # in place of a guess, where the file states no scale
    shared: bool = False  # `column` serves other files too, so this one may lack its headings
    unrated: bool = False  # a history may be of orders or check-ins alone, with no rating at all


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
    notes: Sequence[Message] = ()  # what the user should hear: all of the above, and each guess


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
    where the file has them. `user` or `rating` is absent only if the caller did not need it. Read
    with `unrated`, a rating may be null, and there may be a `quantity`.
    """

    rows: pl.DataFrame
    users: pl.Series  # ids, sorted
    beers: pl.DataFrame  # BEER_SCHEMA, sorted by id; may hold beers with no rating
    scale: Scale
    site: str | None
    report: ReadReport
    id_types: Mapping[str, str] = field(default_factory=dict)  # see `values.restore_ids`


@dataclass(frozen=True)
class History:
    """One drinker's check-ins, oldest first where there are times.

    `rows` always has the drink's details, then `rating` (null: had, but not rated) and `time`.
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
    id_types: Mapping[str, str] = field(default_factory=dict)


def as_written(ratings: pl.Series) -> pl.Series:
    """Ratings out of single precision, in which 4.1 is 4.0999999."""
    return ratings.cast(pl.Float64).round(5)


@dataclass
class Omissions:
    """Rows left out, and cells ignored in rows that were kept, each by reason."""

    left_out: Counter[str] = field(default_factory=Counter)
    ignored: Counter[str] = field(default_factory=Counter)

    def notes(self, label: str) -> list[Message]:
        parts = (("left out", "row", self.left_out), ("ignored", "cell", self.ignored))
        return [
            Message(f"{label}: {done} {counted(count, unit)}: {reason}.")
            for done, unit, counts in parts
            for reason, count in (+counts).items()
        ]


def exemplified(reason: str, cells: pl.Series) -> Counter[str]:
    """The count of `cells`, under `reason` with the first of them as an example."""
    if cells.is_empty():
        return Counter()
    example = f"{cells[0]:g}" if cells.dtype.is_float() else f"'{printable(str(cells[0]))[:40]}'"
    return Counter({f"{reason}, such as {example}": len(cells)})


def without_blank_rows(cells: pl.DataFrame) -> pl.DataFrame:
    """A spreadsheet may save a million empty rows below its table."""
    if not all(cells.null_count().row(0)):
        return cells
    return cells.filter(pl.any_horizontal(pl.all().is_not_null()))


@dataclass(frozen=True)
class Grid:
    """A table whose header is known, and whose rows are read on request."""

    form: str
    header: Sequence[str]
    batches: Callable[[Sequence[str], Omissions], Iterator[pl.DataFrame]]  # of these columns alone
    typed: bool = False  # columns have types, and a row of nulls is a row
