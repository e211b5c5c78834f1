"""One drinker's check-ins, from an Untappd export or a sheet of their own."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from nextpour.errors import InputError, Message, Option
from nextpour.reading import limits, values
from nextpour.reading.beers import DRINK_FIELDS, UNTAPPD, column, read_drinks
from nextpour.reading.columns import is_untappd, is_venue_feed, key, require_headings
from nextpour.reading.formats import Table, open_table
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
from nextpour.reading.values import Scores, read_rating_column
from nextpour.text import counted, listed

HISTORY_SCHEMA: dict[str, pl.DataType | type] = {**DRINK_SCHEMA, "rating": pl.Float64, "time": TIME}
_FIELDS = (*DRINK_FIELDS, "rating", "time")
_TOTALS = (
    r"(?i)^(?:(?:grand|sub|overall|my) ?)?(?:totals?|averages?|avg|mean|median|sum|count)"
    r"(?: (?:rating|score|beers)s?)?[.:]?$"
)
_REMARK = r"(?i)^(?:# |notes?:|source:|[^\w]*$)"
_CODE = r"^\S*[\d_-]\S*$"  # a number, a stock code or a slug
_WISH_LIST = "An Untappd wish list holds no ratings: export your check-in history instead. "
_MENU = "If it is the tap list, it was swapped with your history. "


def read_history(
    source: Source | History | Sequence[Source | History], hints: Hints = NO_HINTS
) -> History:
    """Read the beers, ratings and times alone: places, friends and comments are never kept.

    A list of sources is merged as one drinker's.
    """
    given: Any = source
    if not isinstance(given, list | tuple) or not given or any(map(_is_row, given)):
        return _read_one(given, hints)
    return _read_several(given, hints) if given[1:] else _read_one(given[0], hints)


def _read_one(source: Source | History, hints: Hints) -> History:
    if isinstance(source, History):
        return source
    table = open_table(source, hints, what="history", prefer="rating")
    no_rows = table.grid.typed and not table.grid.header
    return _empty(table, hints) if no_rows else _read(table, hints)


def _is_row(item: object) -> bool:
    return isinstance(item, Mapping) and not all(isinstance(v, list) for v in item.values() or [0])


def _empty(table: Table, hints: Hints) -> History:
    if table.grid.form != "list of rows":  # a program knows that it gave none
        table.notes.append(Message(f"{table.label} has no check-ins."))
    scale = Scale(0.0, hints.scale or hints.default_scale or 5.0)
    return History(pl.DataFrame(schema=HISTORY_SCHEMA), scale, None, table.report(_FIELDS))


def _read(table: Table, hints: Hints) -> History:
    if "rating" not in table.columns and (not hints.unrated or table.rival_ratings()):
        table.require("rating", advice=_WISH_LIST if is_untappd(table.grid.header) else _MENU)
    table.require("beer")
    raw = table.read((*_FIELDS, "user"), most=limits.HISTORY_ROWS)
    if "rating" not in raw:
        raw = raw.with_columns(rating=pl.lit(None, pl.String))
    if "name" not in (hints.column or {}) and _name_is_the_drinkers(table, raw):
        columns = {"user" if ours == "name" else ours: v for ours, v in table.columns.items()}
        table, raw = replace(table, columns=columns), raw.rename({"name": "user"})
    drinks, site = read_drinks(table, raw)
    if not (wanted := _check_ins(table, drinks, raw["rating"])).all():
        raw, drinks = raw.filter(wanted), drinks.filter(wanted)
    if raw.is_empty() and not table.omissions.left_out.total():
        return _empty(table, hints)
    _require_one_drinker(raw, table)

    heading, untappd = table.columns.get("rating", ""), site == UNTAPPD
    scores = read_rating_column(
        raw["rating"], heading, hints, table.label, untappd=untappd, many_people=False
    )
    if hints.unrated and not (scores.values.count() or scores.faults):
        table.notes.append(Message(f"{table.label} has no ratings, so each row counts as had."))
    else:
        _require_own_ratings(scores, table, untappd)
    times, faults = past_times(column(raw, "time"), hints.dates, table.label)
    table.omissions.ignored.update(scores.faults + faults)
    table.notes.extend(scores.notes)

    rows = drinks.hstack([scores.values.cast(pl.Float64), times.alias("time")])
    if times.null_count() < len(times):
        rows = rows.sort("time", maintain_order=True)
    return History(rows, Scale(0.0, scores.top), site, table.report(_FIELDS))


def _name_is_the_drinkers(table: Table, raw: pl.DataFrame) -> bool:
    """A form has "Name, Beer, Rating", where a site's table has an id and the beer's name."""
    headings = [key(table.columns.get(field, "")) for field in ("name", "beer", "user")]
    if headings != ["name", "beer", ""]:
        return False
    pairs = pl.DataFrame([values.ids(raw["name"]), values.ids(raw["beer"])]).drop_nulls("beer")
    pairs = pairs.fill_null(strategy="forward").drop_nulls().unique()  # a name may be written once
    worded = 2 * pairs["beer"].str.contains(_CODE).sum() <= pairs.height
    return worded and min(pairs["name"].n_unique(), pairs["beer"].n_unique()) < pairs.height


def _check_ins(table: Table, drinks: pl.DataFrame, ratings: pl.Series) -> pl.Series:
    """Which rows are check-ins. The others are counted, unless they are blank."""
    heading, ratings = table.columns.get("rating", "rating"), values.as_strings(ratings)
    if not (drinks["name"].has_nulls() or drinks["brewery"].has_nulls() or heading in ratings):
        return pl.repeat(True, len(ratings), eager=True)  # as in any export
    name, rating = pl.col("name"), pl.col("rating")
    bare = pl.all_horizontal(pl.col("brewery", "style").is_null())
    nameless = name.is_null() & pl.col("beer").is_null()
    reason = (
        pl.when(nameless & bare & rating.str.contains(values.NOTHING).fill_null(True))
        .then(pl.lit(""))
        .when(nameless)
        .then(pl.lit("no beer"))
        .when(rating == heading)
        .then(pl.lit("the header again"))
        .when(bare & name.str.contains(_TOTALS))
        .then(pl.lit("a total, not a beer"))
        .when(bare & rating.is_null() & name.str.contains(_REMARK))
        .then(pl.lit("a note, not a beer"))
    )
    reasons = drinks.hstack([ratings]).select(reason).to_series()
    if reasons.null_count() < len(reasons):
        table.omissions.left_out.update(filter(None, reasons.drop_nulls().to_list()))
    return reasons.is_null()


def _require_own_ratings(scores: Scores, table: Table, untappd: bool) -> None:
    if not scores.values.count():
        cause = f" ({next(iter(scores.faults))})" if scores.faults else ""
        advice = _WISH_LIST if untappd else "Give each beer a number, such as 4.5. "
        raise InputError(
            f"{table.label} has no ratings{cause}.",
            advice + "If you have none, say what you like with {option} in place of a history.",
            Option("likes"),
        )
    if untappd and ("time" not in table.columns or is_venue_feed(table.grid.header)):
        steps = scores.values.drop_nulls().to_numpy() * 20  # drinkers rate in tenths and quarters
        if np.mean(np.abs(steps - steps.round()) > 0.01) > 0.5:
            raise InputError(f"{table.label} has the crowd's ratings, not yours.", _MENU.strip())


def _require_one_drinker(raw: pl.DataFrame, table: Table) -> None:
    if "user" in raw and (people := values.ids(raw["user"]).drop_nulls().n_unique()) > 1:
        raise InputError(
            f"{table.label} holds the ratings of {people:,} people, by its column "
            f"'{table.columns['user']}'.",
            "Keep one drinker's rows, or train a model on it and name yourself with {option}.",
            Option("user"),
        )


def _read_several(sources: Sequence[Any], hints: Hints) -> History:
    histories = [_read_one(source, replace(hints, shared=True)) for source in sources]
    if not hints.shared:
        require_headings(hints, [history.report for history in histories])
    filled = [history for history in histories if history.rows.height] or histories
    scale = filled[0].scale
    site = next((history.site for history in filled if history.site), None)
    rows = pl.concat(
        history.rows.with_columns(
            rating=pl.col("rating") * scale.high / history.scale.high,
            # A sheet's own numbering must not pass for the site's.
            name=pl.col("name") if history.site == site else pl.coalesce("name", "beer"),
            beer=pl.col("beer") if history.site == site else pl.lit(None, pl.String),
            source=pl.lit(number),
        )
        for number, history in enumerate(filled)
    )
    kept = _without_overlap(rows, site).select(*HISTORY_SCHEMA).sort("time", maintain_order=True)
    labels = listed([history.report.label for history in histories])
    limits.check(kept.height, limits.HISTORY_ROWS, labels, "rows", "Give fewer files.")
    said = f"Merged {labels} as one drinker's {counted(kept.height, 'check-in')}"
    if any(history.scale != scale for history in filled):
        said += f", out of {scale.high:g}"
    if repeated := rows.height - kept.height:
        said += f", counting once the {repeated:,} that they share"
    return History(kept, scale, site, _merged_report(histories, labels, Message(f"{said}.")))


def _without_overlap(rows: pl.DataFrame, site: str | None) -> pl.DataFrame:
    """A check-in that several sources hold, as an older export does, is taken from the last."""
    name = pl.concat_str("brewery", "name", separator="\n", ignore_nulls=True).str.to_lowercase()
    only_id = pl.when(pl.col("beer").drop_nulls().n_unique() == 1).then(pl.col("beer").max())
    rows = rows.with_columns(beer=pl.coalesce("beer", only_id.over(name)))
    if site == UNTAPPD and rows.height:
        held, *others = rows.partition_by("source")
        for new in others:
            held = pl.concat([held, new.with_columns(on_one_clock(held, new))])
        rows = held
    check_in = (
        pl.coalesce("beer", name).alias("identity"),
        pl.col("time").dt.truncate("1m").alias("minute"),  # a spreadsheet drops the seconds
        pl.when(pl.col("time").is_null()).then("rating").alias("undated rating"),
    )
    rows = rows.with_columns(check_in)
    keys = [part.meta.output_name() for part in check_in]
    rows = rows.with_columns(round=pl.int_range(pl.len()).over(*keys, "source"))
    return rows.unique([*keys, "round"], keep="last", maintain_order=True)


def on_one_clock(held: pl.DataFrame, new: pl.DataFrame) -> pl.Series:
    """The times of `new`, but that of `held` for a check-in which it has in another time zone.

    Untappd's API gives UTC, and its export local time. Zones are whole quarter hours apart.
    """
    time, twin = pl.col("time"), pl.col("twin")
    ours, theirs = (
        rows.select("beer", "time", minute=time.dt.truncate("1m"), phase=time.dt.minute() % 15)
        .with_columns(second=time.dt.second())
        .with_row_index("row")
        .drop_nulls()
        .sort("time")
        for rows in (new, held)
    )
    ours, theirs = (
        one.join(other, on=["beer", "minute"], how="anti", maintain_order="left")
        for one, other in ((ours, theirs), (theirs, ours))
    )
    times, theirs = new["time"].clone(), theirs.with_columns(twin=time, twin_row="row")
    seconds_agree = (time.dt.second() == twin.dt.second()) | (time == pl.col("minute"))
    seconds_agree |= twin.dt.second() == 0  # a spreadsheet drops them
    # Twice to the second, since two check-ins may be nearest to the same one.
    for also in (["second"], ["second"], []):
        pairs = ours.join_asof(
            theirs,
            on="minute",
            by=["beer", "phase", *also],
            strategy="nearest",
            tolerance="14h",
            check_sortedness=False,
        )
        pairs = pairs.drop_nulls("twin").filter(seconds_agree)
        pairs = pairs.unique("twin_row", keep="first").sort("row")
        times.scatter(pairs["row"], pairs["twin"])
        ours = ours.join(pairs, on="row", how="anti", maintain_order="left")
        theirs = theirs.join(pairs, on="twin_row", how="anti", maintain_order="left")
    return times


def _merged_report(histories: Sequence[History], label: str, note: Message) -> ReadReport:
    reports = [history.report for history in histories]
    columns = {ours: v for report in reversed(reports) for ours, v in report.columns.items()}
    headings = (name for report in reports for name in (*report.columns.values(), *report.unused))
    return ReadReport(
        label,
        "; ".join(dict.fromkeys(report.form for report in reports)),
        columns,
        sum((Counter(report.left_out) for report in reports), Counter()),
        sum((Counter(report.ignored) for report in reports), Counter()),
        [name for name in dict.fromkeys(headings) if name not in columns.values()],
        (*(said for report in reports for said in report.notes), note),
    )
