"""One drinker's check-ins, from an Untappd export or a sheet of their own."""

from dataclasses import replace

import numpy as np
import polars as pl

from nextpour.errors import InputError
from nextpour.reading import cells, limits
from nextpour.reading.columns import is_untappd, key
from nextpour.reading.drinks import DRINK_FIELDS, UNTAPPD, column, read_drinks
from nextpour.reading.scales import Scored, read_scores
from nextpour.reading.sources import Table, open_table
from nextpour.reading.tables import (
    DRINK_SCHEMA,
    NO_HINTS,
    Hints,
    History,
    ReadReport,
    Scale,
    Source,
)
from nextpour.reading.times import TIME, past_times

HISTORY_SCHEMA: dict[str, pl.DataType | type] = {**DRINK_SCHEMA, "rating": pl.Float64, "time": TIME}
_FIELDS = (*DRINK_FIELDS, "rating", "time")
_TOTALS = (
    r"(?i)^(?:(?:grand|sub|overall|my) ?)?(?:totals?|averages?|avg|mean|median|sum|count)"
    r"(?: (?:rating|score|beers)s?)?[.:]?$"
)
_REMARK = r"(?i)^(?:# |notes?:|source:|[^\w]*$)"
_CODE = r"^\S*[\d_-]\S*$"  # a number, a stock code or a slug
_WISH_LIST = "An Untappd wish list holds no ratings: export your check-in history instead. "
_MENU = "If it is the tap list, the two files are swapped: your ratings go after --history. "


def read_history(source: Source | History, hints: Hints = NO_HINTS) -> History:
    """Read the beers, ratings and times alone: places, friends and comments are never kept."""
    if isinstance(source, History):
        return source
    if isinstance(source, list | tuple) and not source:
        nothing = pl.DataFrame(schema=HISTORY_SCHEMA)
        return History(nothing, Scale(0.0, hints.scale or 5.0), None, ReadReport("The history"))
    return _read(open_table(source, hints, what="history"), hints)


def _read(table: Table, hints: Hints) -> History:
    if "rating" not in table.columns:
        table.require("rating", advice=_WISH_LIST if is_untappd(table.grid.header) else _MENU)
    table.require("beer")
    raw = table.read((*_FIELDS, "user"), most=limits.HISTORY_ROWS)
    if "name" not in (hints.column or {}) and _name_is_the_drinkers(table, raw):
        columns = {"user" if ours == "name" else ours: v for ours, v in table.columns.items()}
        table, raw = replace(table, columns=columns), raw.rename({"name": "user"})
    drinks, site = read_drinks(table, raw)
    if not (wanted := _check_ins(table, drinks, raw["rating"])).all():
        raw, drinks = raw.filter(wanted), drinks.filter(wanted)
    _require_one_drinker(raw, table)

    scored = read_scores(raw["rating"], table.top(hints), table.label)
    ratings = scored.values.cast(pl.Float64)
    if site == UNTAPPD:
        ratings = ratings.set(ratings == 0, None)
    _require_own_ratings(ratings, table, scored, site)
    times, faults = past_times(column(raw, "time"), hints.dates, table.label)
    table.tally.ignored.update(scored.faults + faults)

    rows = drinks.hstack([ratings, times.alias("time")])
    if times.null_count() < len(times):
        rows = rows.sort("time", maintain_order=True)
    return History(rows, Scale(0.0, scored.top), site, table.report(_FIELDS))


def _name_is_the_drinkers(table: Table, raw: pl.DataFrame) -> bool:
    """A form has "Name, Beer, Rating", where a site's table has an id and the beer's name."""
    headings = [key(table.columns.get(field, "")) for field in ("name", "beer", "user")]
    if headings != ["name", "beer", ""]:
        return False
    pairs = pl.DataFrame([cells.ids(raw["name"]), cells.ids(raw["beer"])]).drop_nulls("beer")
    pairs = pairs.fill_null(strategy="forward").drop_nulls().unique()  # a name may be written once
    worded = 2 * pairs["beer"].str.contains(_CODE).sum() <= pairs.height
    return worded and min(pairs["name"].n_unique(), pairs["beer"].n_unique()) < pairs.height


def _check_ins(table: Table, drinks: pl.DataFrame, ratings: pl.Series) -> pl.Series:
    """Which rows are check-ins. The others are counted, unless they are blank."""
    name, rating = pl.col("name"), pl.col("rating")
    bare = pl.all_horizontal(pl.col("brewery", "style").is_null())
    nameless = name.is_null() & pl.col("beer").is_null()
    reason = (
        pl.when(nameless & bare & rating.str.contains(cells.NOTHING).fill_null(True))
        .then(pl.lit(""))
        .when(nameless)
        .then(pl.lit("no beer"))
        .when(rating == table.columns["rating"])
        .then(pl.lit("the header again"))
        .when(bare & name.str.contains(_TOTALS))
        .then(pl.lit("a total, not a beer"))
        .when(bare & rating.is_null() & name.str.contains(_REMARK))
        .then(pl.lit("a note, not a beer"))
    )
    reasons = drinks.hstack([cells.as_strings(ratings)]).select(reason).to_series()
    if reasons.null_count() < len(reasons):
        table.tally.left_out.update(filter(None, reasons.drop_nulls().to_list()))
    return reasons.is_null()


def _require_own_ratings(
    ratings: pl.Series, table: Table, scored: Scored, site: str | None
) -> None:
    if not ratings.count():
        cause = f" ({next(iter(scored.faults))})" if scored.faults else ""
        advice = _WISH_LIST if site else "Give each beer a number, such as 4.5. "
        raise InputError(
            f"{table.label} has no ratings{cause}. {advice if len(ratings) else ''}"
            "If you have none, use --likes and --dislikes in place of a history."
        )
    if site == UNTAPPD and "time" not in table.columns:
        steps = ratings.drop_nulls().to_numpy() * 20  # its drinkers rate in tenths and quarters
        if np.mean(np.abs(steps - steps.round()) > 0.01) > 0.5:
            raise InputError(f"{table.label} has the crowd's ratings, not yours. {_MENU}".strip())


def _require_one_drinker(raw: pl.DataFrame, table: Table) -> None:
    if "user" in raw and (people := cells.ids(raw["user"]).drop_nulls().n_unique()) > 1:
        raise InputError(
            f"{table.label} holds the ratings of {people:,} people, by its column "
            f"'{table.columns['user']}'. Keep one drinker's rows, or train a model on it and "
            "pick with --model and --user."
        )
