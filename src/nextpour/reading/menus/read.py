"""Any menu, as the drinks on offer and the lines that were skipped."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher
from nextpour.errors import InputError, needs_extra
from nextpour.reading import limits
from nextpour.reading.files import File, open_file
from nextpour.reading.menus.headers import table_starts
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.menu import Menu, Skipped
from nextpour.reading.menus.offers import HEADING
from nextpour.reading.menus.sections import Section
from nextpour.reading.menus.stacked import read_stacked
from nextpour.reading.menus.table import FIELDS, read_table
from nextpour.reading.menus.text import PRICE, read_text
from nextpour.reading.menus.vendors import feed_rows
from nextpour.reading.records import load_json
from nextpour.reading.sources import Table, open_table
from nextpour.reading.tables import NO_HINTS, Hints, ReadReport, Source, Upload
from nextpour.text import counted


def read_menu(
    source: Source | Sequence[str | os.PathLike[str] | Upload] | Menu,
    hints: Hints = NO_HINTS,
    *,
    known: Sequence[Matcher] = (),
    fetch: bool = False,
) -> Menu:
    """Read text, a table, a vendor's feed or a photo. A string of several lines is the text itself.

    `known` beers help to part a line's brewery from its name, and fill in what it leaves out.
    """
    if isinstance(source, Menu):
        return source
    helpers = Known(known)
    if isinstance(source, list | tuple) and source and not isinstance(source[0], Mapping):
        parts = [read_menu(part, hints, known=known, fetch=fetch) for part in source]
        drinks = [drink for part in parts for drink in part.records]
        skipped = [line for part in parts for line in part.skipped]
        return replace(parts[0], records=drinks, skipped=skipped)
    if isinstance(source, str) and "\n" in source:
        source = Upload("The menu", source.encode(errors="replace"))
    if not isinstance(source, str | os.PathLike | Upload):
        return _from_table(open_table(source, hints, what="menu"), helpers)  # type: ignore[arg-type]
    file = open_file(source)
    if file.kind == "image":
        with needs_extra("photo"):
            from nextpour.reading.menus.photo import photo_text

        return _menu(
            read_text(photo_text(file), file.label, helpers), ReadReport(file.label, "photo")
        )
    if file.kind == "text" and not hints.column:
        return _from_text(file, helpers)
    return _from_table(_feed(file, hints) or open_table(file, hints), helpers)


def _from_text(file: File, known: Known) -> Menu:
    text = file.text()
    lines = text.split("\n", limits.MENU_LINES)
    if starts := list(table_starts(lines)):
        return _menu(*read_stacked(file, lines, starts, known))
    return _menu(read_text(text, file.label, known), ReadReport(file.label, "plain text"))


def _feed(file: File, hints: Hints) -> Table | None:
    rows = []
    if file.kind == "json" and not hints.column:
        with suppress(InputError):  # the table reader takes JSON Lines, and explains broken JSON
            rows = feed_rows(load_json(file))
    if not rows:
        return None
    table = open_table(rows)
    return replace(table, label=file.label, grid=replace(table.grid, form="a menu board's JSON"))


def _from_table(table: Table, known: Known) -> Menu:
    found, site = read_table(table, known, Section())
    return _menu(found, table.report(FIELDS), site)


def _menu(found: Iterable[Drink | Skipped], report: ReadReport, site: str | None = None) -> Menu:
    items = list(found)
    drinks = [item for item in items if isinstance(item, Drink)]
    skipped = [item for item in items if isinstance(item, Skipped)]
    # A few bare names among dishes or opening hours are more of the same.
    only_names = not any(d.beer or d.brewery or d.style or d.abv is not None for d in drinks)
    if only_names and len(drinks) <= sum(s.reason not in (HEADING, PRICE) for s in skipped):
        reasons = Counter(line.reason for line in skipped).most_common(3)
        tally = "; ".join(f"{reason}: {counted(count, 'line')}" for reason, count in reasons)
        raise InputError(
            f"{report.label} has no drinks to rank{f' ({tally})' if tally else ''}. "
            "Give a beer or cider on each line, as in 'Foo Brewing Pale Ale 5.2%'."
        )
    return Menu(drinks, skipped, site, report)
