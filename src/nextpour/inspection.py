"""How a file is read: its kind, columns, counts, and what is left out."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

import polars as pl

from nextpour.errors import InputError, LimitError, Message, Option, as_keyword
from nextpour.reading.beers import open_beers, read_beers
from nextpour.reading.columns import is_venue_feed
from nextpour.reading.files import File, open_file
from nextpour.reading.formats import Table, open_table
from nextpour.reading.history import read_history
from nextpour.reading.pairs import read_pairs
from nextpour.reading.ratings import read_ratings
from nextpour.reading.tables import (
    BEER_SCHEMA,
    DateOrder,
    Hints,
    Ratings,
    ReadReport,
    Source,
    Upload,
)
from nextpour.text import listed

FileKind = Literal["history", "menu", "ratings", "pairs", "beers", "model"]
_SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Inspection:
    kind: FileKind
    report: ReadReport
    facts: Mapping[str, Any]  # counts, scale, span and site, whichever apply
    sample: pl.DataFrame = field(default_factory=pl.DataFrame)  # first rows as read; all of a menu
    skipped: Sequence[Mapping[str, str]] = ()  # a menu's lines that are not drinks

    @property
    def notes(self) -> Sequence[Message]:
        return self.report.notes

    def as_json(self, word: Callable[[Option], str] = as_keyword) -> dict[str, Any]:
        report = vars(self.report) | {"notes": [note.worded(word) for note in self.notes]}
        return {
            "file": report.pop("label"),
            "kind": self.kind,
            **report,
            **self.facts,
            "sample": self.sample.to_dicts(),
            "skipped": list(self.skipped),
        }


def inspect(
    file: Source,
    *,
    kind: FileKind | None = None,
    column: Mapping[str, str] | None = None,
    scale: float | None = None,
    dates: DateOrder | None = None,
    encoding: str | None = None,
) -> Inspection:
    """Read `file` as the other commands would, as the `kind` that it looks like unless given."""
    hints = Hints(column, scale, dates, encoding)
    if kind not in (None, *get_args(FileKind)):
        raise InputError(
            f"There is no kind '{kind}'.", f"Choose {listed([*get_args(FileKind)], 'or')}."
        )
    if isinstance(file, str | os.PathLike) and Path(file).is_fifo():  # it can be read only once
        file = Upload(os.fspath(file), open_file(file).data())
    if kind is None and isinstance(file, str) and file.lower().startswith(("http://", "https://")):
        kind = "menu"  # nothing else is read from an address
    if kind:
        return _READERS[kind](file, hints)
    guess = _guess(file, hints)
    try:
        found = _READERS[guess](file, hints)
        if guess == "ratings" and found.facts["users"] == 1 and found.facts["site"]:
            return _history(file, hints)  # Untappd's API names the drinker in every check-in
        return found
    except LimitError:
        if guess != "history" or isinstance(file, Upload):
            raise
    return _ratings(file, hints)  # too many for one drinker: a site's, with the users withheld


def _guess(source: Source, hints: Hints) -> FileKind:
    is_file = isinstance(source, str | os.PathLike) and not os.path.isdir(source)  # noqa: PTH112
    if not (is_file or isinstance(source, Upload)):
        return _table_kind(open_table(source, hints, large=True))
    file: File = open_file(source, True, hints.encoding)  # type: ignore[arg-type]
    if file.kind in ("model", "image", "pdf") or file.head.lstrip().startswith(b"<"):
        return "model" if file.kind == "model" else "menu"
    table = open_table(file, hints, prefer="rating")
    # A vendor's feed has a rating too, but it is the crowd's.
    feed = table.grid.form == "JSON" and file.head.lstrip().startswith(b"{")
    personal = {"time", "user"} & table.columns.keys() and not is_venue_feed(table.grid.header)
    return "menu" if feed and not personal else _table_kind(table)


def _table_kind(table: Table) -> FileKind:
    has = table.columns.keys()
    if "user" in has:
        return "ratings" if has & {"rating", "text"} else "pairs"
    if "rating" in has or table.rival_ratings():
        return "history"
    if table.grid.form.endswith(("Parquet", "Parquet files")):
        return "ratings" if "text" in has else "beers"
    return "menu"


def _span(rows: pl.DataFrame) -> dict[str, Any]:
    times = rows.get_column("time", default=pl.Series())
    if not times.count():
        return {}
    return {"first": times.min(), "last": times.max(), "undated": times.null_count()}


def _rated(rows: pl.DataFrame, top: float) -> dict[str, Any]:
    if "rating" not in rows:
        return {}
    mean = rows.select(pl.col("rating").cast(pl.Float64).mean().round(2)).item()
    return {"ratings": rows["rating"].count(), "scale": top, "mean_rating": mean}


def _described(beers: pl.DataFrame) -> dict[str, Any]:
    from nextpour.beer.styles import place

    styles = Counter(beers["style"].drop_nulls().to_list())
    return {
        "breweries": beers["brewery"].drop_nulls().n_unique(),
        "styles": len(styles),
        "unknown_styles": [style for style, _ in styles.most_common() if place(style) is None],
    }


def _history(source: Source, hints: Hints) -> Inspection:
    history = read_history(source, hints)
    rows = history.rows
    identity = pl.coalesce(
        "beer", pl.concat_str("brewery", "name", separator="\n", ignore_nulls=True)
    )
    facts = {
        "rows": rows.height,
        **_rated(rows, history.scale.high),
        "unrated": rows["rating"].null_count(),
        "beers": rows.select(identity.n_unique()).item(),
        **_described(rows),
        **_span(rows),
        "site": history.site,
    }
    sample = rows.select("name", "brewery", "style", "abv", "rating").head(_SAMPLE_ROWS)
    return Inspection("history", history.report, facts, sample)


def _ratings(source: Source, hints: Hints) -> Inspection:
    ratings = read_ratings(source, hints, need=("beer",))
    rows = ratings.rows
    facts = {
        "rows": rows.height,
        **_rated(rows, ratings.scale.high),
        "users": len(ratings.users),
        "beers": ratings.beers.height,
        **_described(ratings.beers),
        **_span(rows),
        "site": ratings.site,
    }
    return Inspection("ratings", ratings.report, facts, _with_ids(ratings))


def _with_ids(ratings: Ratings) -> pl.DataFrame:
    first = ratings.rows.head(_SAMPLE_ROWS)
    shown = ratings.beers[first["beer"]].select("beer", "name").to_dict()
    if "user" in first:
        shown = {"user": ratings.users.gather(first["user"])} | shown
    if "rating" in first:
        shown["rating"] = first["rating"].cast(pl.Float64).round(4)
    if "time" in first:
        shown["time"] = first["time"]
    return pl.DataFrame(shown)


def _pairs(source: Source, hints: Hints) -> Inspection:
    pairs = read_pairs(source, hints)
    rows = pairs.rows
    counts = {f"{name}s": rows[name].drop_nulls().n_unique() for name in ("user", "beer")}
    sample = rows.select("user", "beer", "name", "time").head(_SAMPLE_ROWS)
    return Inspection("pairs", pairs.report, {"rows": rows.height, **counts, **_span(rows)}, sample)


def _beers(source: Source, hints: Hints) -> Inspection:
    beers = read_beers(source, hints)
    report = open_beers(source, hints).report(BEER_SCHEMA)
    facts = {"beers": beers.height, **_described(beers)}
    return Inspection("beers", report, facts, beers.head(_SAMPLE_ROWS))


def _menu(source: Source, hints: Hints) -> Inspection:
    from nextpour.reading.menus.read import read_menu

    menu = read_menu(source, hints, fetch=True)
    facts = {"drinks": menu.drinks.height, **_described(menu.drinks), "site": menu.site}
    facts["unsure"] = menu.unsure
    drinks = menu.drinks.select("name", "brewery", "style", "abv", "price")
    return Inspection("menu", menu.report, facts, drinks, [asdict(line) for line in menu.skipped])


def _model(source: Source, _: Hints) -> Inspection:
    from nextpour.models.file import load_model

    if not isinstance(source, str | os.PathLike):
        raise InputError("A model is read from a file on disk. Save it, and give its path.")
    model = load_model(source)
    facts = model.summary() | {"scale": model.scale.high}
    return Inspection("model", ReadReport(os.fspath(source), "nextpour model"), facts)


_READERS = {
    "history": _history,
    "menu": _menu,
    "ratings": _ratings,
    "pairs": _pairs,
    "beers": _beers,
    "model": _model,
}
