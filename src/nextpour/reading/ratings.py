"""Many people's ratings. Each batch is made compact as it is read, so that memory stays small."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_

import polars as pl

from nextpour.compute import in_parallel
from nextpour.errors import InputError, Message, Option
from nextpour.reading import values
from nextpour.reading.beers import (
    ATTRIBUTES,
    UNTAPPD,
    Descriptions,
    catalogue_of,
    has_untappd_ids,
    may_hold_namesakes,
    open_beers,
    told_apart,
    with_beers,
    written_ids,
)
from nextpour.reading.columns import find, is_untappd
from nextpour.reading.formats import Table, joined, open_table
from nextpour.reading.tables import (
    BEER_SCHEMA,
    NO_HINTS,
    Hints,
    Ratings,
    Scale,
    Source,
    exemplified,
)
from nextpour.reading.times import past_times, plain_times
from nextpour.reading.values import Numbering
from nextpour.text import listed

_FIELDS = ("user", *BEER_SCHEMA, "rating", "time")
_LARGEST_QUANTITY = 1e6
_JOINT = "\0\x1f"  # between a name and a brewery


def read_ratings(
    source: Source | Ratings,
    hints: Hints = NO_HINTS,
    *,
    beers: Source | None = None,
    site: str | None = None,
    text: bool = False,
    unrated: bool = False,
    need: Sequence[str] = ("user", "beer", "rating"),
    keep: Sequence[str] = (),
    label: str | None = None,
) -> Ratings:
    """Read ratings, with the reviews' `text` if asked, and `keep`'s columns as they are written.

    A row that lacks its user or rating is left out, unless `need` has "text" and not that column.
    With `unrated`, a row needs no rating and may have a `quantity`.
    `label` names the source in messages.
    """
    site = site.strip().lower() if site else None
    need = [name for name in need if not (unrated and name == "rating")]
    listing = None if beers is None else open_beers(beers, hints)
    if isinstance(source, Ratings):
        ratings = replace(source, site=site or source.site)
        if missing := [name for name in (*need, *keep) if name not in source.rows]:
            raise InputError(f"{source.report.label} has no {listed(missing, 'or')} column.")
    else:
        own = _own_hints(hints, listing)
        table = open_table(source, own, what="table of ratings", large=True, prefer="rating")
        table = replace(table, label=label or table.label)
        table.require(*dict.fromkeys([*need, "beer"]))
        fields = _FIELDS + ("text",) * (text or "text" in need) + ("quantity",) * unrated
        if unrated and "rating" not in table.columns:
            _note_no_ratings(table)
        ratings = _read(table, hints, site, fields, need, keep)
    return with_beers(ratings, listing) if listing else ratings


def _note_no_ratings(table: Table) -> None:
    if table.rival_ratings():
        table.require("rating")
    cause = f"{table.label} has no rating column, so each row counts as a beer that was had."
    if set(table.grid.header) <= set(table.columns.values()):
        table.notes.append(Message(cause))
    else:
        option = Option("column", {"rating": "HEADING"})
        table.notes.append(Message(cause, "If it has one, name it with {option}.", option))


def _own_hints(hints: Hints, listing: Table | None) -> Hints:
    """`hints` without the attributes that they name in the table of beers."""
    taken = listing.columns.keys() & ATTRIBUTES if listing else ()
    return replace(hints, column={k: v for k, v in (hints.column or {}).items() if k not in taken})


def _read(
    table: Table,
    hints: Hints,
    site: str | None,
    fields: Sequence[str],
    need: Sequence[str],
    keep: Sequence[str],
) -> Ratings:
    site = site or (UNTAPPD if has_untappd_ids(table) else None)
    kept = {name: find(table.grid.header, name, table.label) for name in keep}
    rows, described, numberings, types = _compact(table, fields, list(kept.values()))
    rows = rows.drop(n for n in {"user", "rating"} - set(need) if n in rows and not rows[n].count())
    numberings = {name: ids for name, ids in numberings.items() if name in rows}

    required = need if "text" in need else _FIELDS
    rows = _identified(rows, table, {n: ids for n, ids in numberings.items() if n in required})
    rows, scale = _rated(rows, table, hints, site, "rating" in required, "quantity" in fields)
    rows = _counted(rows, table)
    _require_rows(rows, table)
    rows = _timed(rows, table, hints)

    ids, positions = {"user": pl.Series("user", dtype=pl.String)}, {}
    for name, numbering in numberings.items():
        used = numbering.among(rows[name]) if table.omissions.left_out.total() else numbering
        ids[name], positions[name] = used.in_order()
        rows = rows.with_columns(positions[name].gather(rows[name]))
    described = described.with_columns(positions["beer"].gather(described["beer"]))
    rows = rows.select(
        *(name for name in fields if name in rows),
        **{name: rows[f"kept {heading}"] for name, heading in kept.items() if name not in rows},
    )
    beers = catalogue_of(ids["beer"], described, site)
    return Ratings(rows, ids["user"], beers, scale, site, table.report((*fields, "text")), types)


def _compact(
    table: Table, fields: Sequence[str], keep: Sequence[str]
) -> tuple[pl.DataFrame, pl.DataFrame, dict[str, Numbering], dict[str, str]]:
    """The rows with ids as codes, what the first rows say of each beer, the ids and their types."""
    coders = {name: Coder(name) for name in ("user", "beer")}
    shrinkers: dict[str, Callable[[pl.Series], pl.Series]] = {
        **{name: coder.codes for name, coder in coders.items()},
        "time": lambda written: written if (times := plain_times(written)) is None else times,
        "rating": lambda written: values.plain_numbers(written, pl.Float32),
        "text": values.prose,
    }

    def shrunk(written: pl.Series) -> pl.Series:
        return shrinkers[written.name](written).alias(written.name)

    parts: list[pl.DataFrame] = []
    descriptions, by_brewery, types = Descriptions(), False, {}
    for batch in table.batches(fields, keep):
        if not parts:
            by_brewery, types = may_hold_namesakes(batch), values.id_types(batch)
        batch = batch.with_columns(beer=written_ids(batch))
        if by_brewery:
            batch = batch.with_columns(name="beer", beer=pl.struct("beer", "brewery"))
        batch = batch.with_columns(in_parallel(shrunk, [batch[n] for n in shrinkers if n in batch]))
        descriptions.add(batch[[n for n in BEER_SCHEMA if n in batch]], coders["beer"].count)
        parts.append(batch.drop(ATTRIBUTES, strict=False))
    described = descriptions.rows()
    numberings = {name: coder.numbering() for name, coder in coders.items()}
    if by_brewery:
        numberings["beer"] = told_apart(numberings["beer"], described, table)
    return joined(parts), described, numberings, types


def _identified(rows: pl.DataFrame, table: Table, numberings: dict[str, Numbering]) -> pl.DataFrame:
    """The rows that have their ids. The others are counted, unless they are blank."""
    for name, numbering in numberings.items():
        if (gaps := numbering.blanks(rows[name])).any():
            empty = [ids.blanks(rows[other].filter(gaps)) for other, ids in numberings.items()]
            if "rating" in rows:
                empty.append(rows["rating"].filter(gaps).is_null())
            table.omissions.left_out[f"no {name}"] += int((~reduce(and_, empty)).sum())
            rows = rows.filter(~gaps)
    return rows


def _rated(
    rows: pl.DataFrame, table: Table, hints: Hints, site: str | None, required: bool, unrated: bool
) -> tuple[pl.DataFrame, Scale]:
    if "rating" not in rows:
        return rows, Scale(0.0, hints.scale or hints.default_scale or 5.0)
    heading, untappd = table.columns["rating"], site == UNTAPPD or is_untappd(table.grid.header)
    scored = values.read_rating_column(
        rows["rating"], heading, hints, table.label, untappd=untappd, many_people=True
    )
    table.notes.extend(scored.notes)
    written, ratings = rows["rating"], scored.values.cast(pl.Float32)
    rows = rows.with_columns(ratings)
    if unrated and scored.faults:  # a rating that cannot be read throws doubt on its whole row
        table.omissions.left_out.update(scored.faults)
        cells = values.as_strings(written).fill_null("")
        blank = cells.str.contains(values.NOTHING) | cells.str.contains(r"^\s*0*[.,]?0*\s*$")
        rows = rows.filter(ratings.is_not_null() | blank)
    elif required and not unrated and ratings.has_nulls():
        table.omissions.left_out.update(scored.faults)
        table.omissions.left_out["no rating"] += ratings.null_count() - scored.faults.total()
        rows = rows.drop_nulls("rating")
    return rows, Scale(1.0 if (ratings >= 1).all() and scored.top > 1 else 0.0, scored.top)


def _counted(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """With `quantity` as a number. A line that takes beer back, or orders none, is left out."""
    if "quantity" not in rows:
        return rows
    cells = rows["quantity"]
    if not cells.dtype.is_numeric():  # as in "6 x 330 ml", "1,200" or "2,0"
        text = values.as_strings(cells).str.normalize("NFKC").str.replace("−", "-")
        text = text.str.replace(r"^(\s*-?[1-9][0-9]{0,2})[,. ']([0-9]{3})(\D|$)", "${1}${2}${3}")
        cells = text.str.replace(",", ".").str.extract(r"^\s*x?\s*(-?[0-9]+(?:\.[0-9]+)?)")
    quantity = cells.cast(pl.Float32)
    quantity = quantity.set(~quantity.is_finite().fill_null(True), None)
    quantity = quantity.clip(upper_bound=_LARGEST_QUANTITY)
    unread = rows["quantity"].filter(quantity.is_null()).drop_nulls().cast(pl.String)
    unread = unread.filter(~unread.str.contains(values.NOTHING))
    table.omissions.ignored.update(exemplified("a quantity that is no number", unread))
    none = (quantity <= 0).fill_null(False)
    dropped = none & rows["rating"].is_null() if "rating" in rows else none
    table.omissions.left_out["a quantity of 0 or less"] += int(dropped.sum())
    return rows.with_columns(quantity.set(none, None).fill_null(1)).filter(~dropped)


def _require_rows(rows: pl.DataFrame, table: Table) -> None:
    if rows.is_empty():
        causes = "; ".join(+table.omissions.left_out) or "nothing is under its header"
        raise InputError(
            f"{table.label} has no usable rows ({causes}).",
            "Check that it is the right file, and name any misread column, as in {option}.",
            Option("column", {"rating": "HEADING"}),
        )


def _timed(rows: pl.DataFrame, table: Table, hints: Hints) -> pl.DataFrame:
    if "time" not in rows:
        return rows
    times, faults = past_times(rows["time"], hints.dates, table.label)
    table.omissions.ignored.update(faults)
    return rows.with_columns(time=times) if times.count() else rows.drop("time")


class Coder:
    """Gives each spelling in a column a code, the same in every batch.

    A struct of `beer` and `brewery` gets a code for each pair.
    """

    def __init__(self, name: str) -> None:
        # Polars forgets the categories that no column holds.
        self._held = pl.Series(name, dtype=pl.Categorical(pl.Categories.random()))
        self.count = 0

    def codes(self, written: pl.Series) -> pl.Series:
        if written.dtype == pl.Struct and written.struct.fields == ["beer", "brewery"]:
            return self._pair_codes(*map(values.as_strings, written.struct.unnest()))
        codes = values.as_strings(written).cast(self._held.dtype).to_physical()
        self.count = max(self.count, int(codes.to_frame().max().item() or 0) + (codes.count() > 0))
        return codes

    def _pair_codes(self, own: pl.Series, other: pl.Series) -> pl.Series:
        """Joining text is slow, and dumps list a beer's ratings together: a run is joined once."""
        starts = own.ne_missing(own.shift()) | other.ne_missing(other.shift())
        starts = starts.scatter(0, True) if len(starts) else starts
        pairs = own.filter(starts) + _JOINT + other.filter(starts).fill_null("")
        return self.codes(pairs).gather(starts.cum_sum() - 1)

    def numbering(self) -> "Numbering":
        """The ids behind the codes. Each spelling is cleaned once, however many rows it has."""
        every = pl.int_range(self.count, dtype=pl.UInt32).cat.to(self._held.dtype).cast(pl.String)
        spellings = pl.select(every.str.splitn(_JOINT, 2).struct[0]).to_series()
        return Numbering(values.ids(spellings).alias(self._held.name))
