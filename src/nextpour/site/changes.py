"""Ratings that were given, singly or in a file, as the changes that a site stores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from nextpour.beer.drink import Drink
from nextpour.beer.matching import drinks_of
from nextpour.errors import InputError, Message, Option
from nextpour.reading.beers import qualified
from nextpour.reading.columns import stated_top
from nextpour.reading.tables import Ratings, Scale, as_written
from nextpour.reading.values import USUAL_TOPS
from nextpour.site.catalogue import DESCRIBED, LiveCatalogue
from nextpour.site.ratings import (
    CHANGE_SCHEMA,
    DeletedUserError,
    Written,
    latest_possible,
    milliseconds,
)
from nextpour.site.records import Pair, Rating
from nextpour.site.schema import UNDATED
from nextpour.text import counted

_UNRATED = "Leave out what was not rated."
# A model knows the bottom of its scale only from its ratings, so a stated scale may go lower.
_IF_MEANT = "If so low a rating is meant, state its scale with {option}."
_ENOUGH_TO_SHOW_A_SCALE = 20  # ratings


def changes_of(given: Sequence[Pair], scale: Scale) -> pl.DataFrame:
    """Rows with or without a rating, or pairs to delete. One that is wrong refuses them all."""
    changes, latest = [], latest_possible()
    for one in given:
        rating, top, when = None, None, milliseconds(one.time)
        if when is not None and when > latest:
            raise _refusal(one, f"is dated {one.time:%Y-%m-%d}, in the future", "Correct the time.")
        quantity = one.quantity if isinstance(one, Rating) else None
        if isinstance(one, Rating) and one.rating is not None:
            rating, top = one.rating, one.scale or scale.high
            if rating > top:
                fault = f"is {rating:g}, but ratings are out of {top:g}"
                raise _refusal(one, fault, "Give another scale as {option}.", Option("scale"))
            if rating == 0 < scale.low:
                raise _refusal(one, f"is 0, but this site's start at {scale.low:g}", _UNRATED)
            if rating < scale.low and one.scale is None:
                fault = f"is {rating:g}, but this site's start at {scale.low:g}"
                raise _refusal(one, fault, _IF_MEANT, Option("scale"))
        changes.append((one.user, one.beer, rating, top, when, quantity))
    return pl.DataFrame(changes, CHANGE_SCHEMA, orient="row")


def _refusal(one: Pair, fault: str, remedy: str, option: Option | None = None) -> InputError:
    cause = f"The rating of '{one.beer}' by user '{one.user}' {fault}. Nothing was stored."
    return InputError(cause, remedy, option)


class Import(NamedTuple):
    changes: pl.DataFrame
    new_beers: pl.DataFrame  # those that the file describes
    unknown_beers: list[str]  # those of which it has only an id
    notes: list[Message]

    @property
    def has_undated(self) -> bool:
        return bool((self.changes["time"] == UNDATED).any())


def import_of(read: Ratings, catalogue: LiveCatalogue, scale: Scale, scale_given: bool) -> Import:
    """A file's rows under the site's ids. One that cannot be right is left out, with a note."""
    usual = {"rating": pl.lit(None, pl.Float32), "quantity": pl.lit(1.0)}
    missing = {name: fill for name, fill in usual.items() if name not in read.rows}
    read = replace(read, rows=read.rows.with_columns(**missing))
    stated = scale_given or stated_top(read.report.columns.get("rating", "")) is not None
    if not stated:
        _refuse_smaller_scale(read, scale)
    beers = read.beers.with_columns(beer=_own_ids(read, catalogue))
    rows = read.rows.sort("user", "beer", maintain_order=True)  # the order of the database's key
    table = rows.select(
        read.users.gather(rows["user"]).alias("user"),
        beers["beer"].gather(rows["beer"]),
        as_written(rows["rating"]),
        scale=read.scale.high,
        time=pl.col("time").dt.epoch("ms").fill_null(UNDATED) if "time" in rows else UNDATED,
        quantity=pl.col("quantity").cast(pl.Float64),
    )
    # A file's lines of one moment are one order, so that a second import of it adds nothing.
    if table["rating"].has_nulls():
        unrated = pl.col("rating").is_null()
        order = pl.col("quantity").sum().over("user", "beer", "time", unrated)
        table = table.with_columns(quantity=pl.when(unrated).then(order).otherwise("quantity"))
    rating, start = pl.col("rating"), f"since this site's start at {scale.low:g}"
    faults = [
        (pl.col("beer").is_null(), "whose beer's name fits several", "Give its brewery or its id."),
        (pl.col("time") > latest_possible(), "dated in the future", "Correct the times."),
        ((rating == 0) & (scale.low > 0), f"of 0, {start}", _UNRATED),
        ((rating < scale.low) & (not stated), f"under {scale.low:g}, {start}", _IF_MEANT),
    ]
    notes = list(read.report.notes)
    for wrong, fault, remedy in faults:
        if left_out := table.select(wrong.sum()).item():
            cause = f"Left out {counted(left_out, 'rating')} {fault}."
            notes.append(Message(cause, remedy, Option("scale") if remedy == _IF_MEANT else None))
            table = table.remove(wrong)
    new = beers.join(table, on="beer", how="semi").unique("beer", keep="first", maintain_order=True)
    new = new.join(
        catalogue.beers.remove(pl.col("beer").is_in(catalogue.never_added)), on="beer", how="anti"
    )
    is_beer = DESCRIBED | (pl.col("name").is_not_null() & ("beer" not in read.report.columns))
    return Import(table, new.filter(is_beer), catalogue.unknown(new.remove(is_beer)["beer"]), notes)


def _refuse_smaller_scale(read: Ratings, scale: Scale) -> None:
    """Five stars would pass for poor marks out of ten."""
    if read.rows["rating"].count() < _ENOUGH_TO_SHOW_A_SCALE or read.scale.high != scale.high:
        return
    for top in USUAL_TOPS:
        if 2 * top <= scale.high and (read.rows["rating"] <= top).all():
            raise InputError(
                f"{read.report.label} has no rating above {top:g}, but this site's are out of "
                f"{scale.high:g}. Nothing was stored.",
                "Say what they are out of, as in {option}.",
                Option("scale", int(top)),
            )


def _own_ids(read: Ratings, catalogue: LiveCatalogue) -> pl.Series:
    """Where a file's ids are only names, the ids of the beers so named. Null if several are."""
    name, with_brewery = pl.col("name"), qualified(pl.col("name"), pl.col("brewery"))
    by_name = (pl.col("beer") == name) | pl.col("beer").str.starts_with(name + " (")
    has_ids = "beer" in read.report.columns
    by_name = by_name.fill_null(False) if has_ids else name.is_not_null()
    table = read.beers.with_columns(by_name=by_name, with_brewery=with_brewery)
    if not table["by_name"].any():
        return table["beer"]
    namesakes = catalogue.namesakes(table["name"])

    def own_id(drink: Drink, with_brewery: str) -> str | None:
        name, taken = drink.name or "", catalogue.find(drink.beer or "")
        if taken and name.isdigit() and not has_ids and taken.name != name:
            fresh = with_brewery if drink.brewery else None  # a beer called 312 is not id 312
        elif taken and not (drink.brewery and taken.name == name):
            return taken.beer
        else:  # another brewery may have a beer of this name
            fresh = with_brewery if taken and taken.brewery else drink.beer
        called = namesakes.get(name.lower(), [])
        same: list[str] = [beer for beer, brewery in called if drink.brewery in (None, brewery)]
        if len(same) == 1:
            return same[0]
        return catalogue.named(drink) or (None if same else fresh)

    rows = zip(drinks_of(table), *table[:, -2:], strict=True)
    ids = [own_id(drink, longer) if is_name else drink.beer for drink, is_name, longer in rows]
    return pl.Series("beer", ids, pl.String)


def notes_on(
    written: Written, unknown_beers: Sequence[str], noun: str = "rating", undated: bool = False
) -> list[Message]:
    """Refuses changes that were all of deleted users."""
    notes = []
    if written.of_deleted_users:
        left_out = counted(written.of_deleted_users, noun)
        notes.append(Message(f"Left out {left_out} of deleted users, who stay gone."))
        if written.of_deleted_users == sum(written) and noun == "rating":
            raise DeletedUserError(notes[0].cause)
    if written.outdated:
        cause = f"Left out {counted(written.outdated, noun)} older than the site's own."
        remedy = "A row with no time counts as the oldest. Give it one to replace a dated rating."
        notes.append(Message(cause, remedy if undated else ""))
    if unknown_beers:
        cause = f"The catalogue lacks {counted(len(unknown_beers), 'rated beer')}"
        remedy = "The ratings are kept, but a beer is not listed or recommended until it is added."
        notes.append(Message(f"{cause}, such as '{unknown_beers[0]}'.", remedy))
    return notes
