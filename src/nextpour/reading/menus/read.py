"""Any menu, as the drinks on offer and the lines that were skipped."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher
from nextpour.errors import InputError, needs_extra
from nextpour.reading.columns import HEADER_ROWS, candidates, find_header
from nextpour.reading.files import File, open_file
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.offers import HEADING
from nextpour.reading.menus.table import FIELDS, read_table
from nextpour.reading.menus.text import PRICE, read_text
from nextpour.reading.menus.vendors import feed_rows
from nextpour.reading.records import load_json
from nextpour.reading.sources import Table, open_table
from nextpour.reading.tables import NO_HINTS, Account, Hints, Menu, Skipped, Source, Upload
from nextpour.text import counted

_SEPARATOR = re.compile(r"[,;\t|]")
_LONE_HEADERS = (b"name", b"Name", b"beer", b"beer_name", b"Beer Name")  # "Beer" is a heading
_LONGEST_HEADER = 2_000  # bytes


def read_menu(
    source: Source | Menu, hints: Hints = NO_HINTS, *, known: Sequence[Matcher] = ()
) -> Menu:
    """Read text, a table, a vendor's feed or a photo. A string of several lines is the text itself.

    `known` beers help to part a line's brewery from its name, and fill in what it leaves out.
    """
    if isinstance(source, Menu):
        return source
    helpers = Known(known)
    if isinstance(source, str) and "\n" in source:
        source = Upload("The menu", source.encode(errors="replace"))
    if not isinstance(source, str | os.PathLike | Upload):
        return _from_table(open_table(source, hints, what="menu"), helpers)
    file = open_file(source)
    if file.kind == "image":
        with needs_extra("photo"):
            from nextpour.reading.menus.photo import photo_text

        text, form = photo_text(file), "photo"
    elif file.kind == "text" and not hints.column and not _has_header(file):
        text, form = file.text(), "plain text"
    else:
        return _from_table(_feed(file, hints) or open_table(file, hints), helpers)
    return _menu(read_text(text, file.label, helpers), Account(file.label, form))


def _has_header(file: File) -> bool:
    """Whether a line near the top names columns. A list of names may have just one."""
    lines = file.head.split(b"\n", HEADER_ROWS)[:HEADER_ROWS]
    return lines[0].strip() in _LONE_HEADERS or any(
        _is_header(line[:_LONGEST_HEADER]) for line in lines
    )


@lru_cache(4096)
def _is_header(line: bytes) -> bool:
    row = [cell.strip('"* \r') for cell in _SEPARATOR.split(line.decode(errors="ignore"))]
    if len(row) < 2 or find_header([row], None)[0][0] < 2:
        return False
    return any(candidates(field, row) for field in ("name", "beer", "brewery"))  # not "ABV | IBU"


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
    found, site = read_table(table, known)
    return _menu(found, table.account(FIELDS), site)


def _menu(found: Iterable[Drink | Skipped], account: Account, site: str | None = None) -> Menu:
    items = list(found)
    drinks = [item for item in items if isinstance(item, Drink)]
    skipped = [item for item in items if isinstance(item, Skipped)]
    # A few bare names among dishes or opening hours are more of the same.
    only_names = not any(d.beer or d.brewery or d.style or d.abv is not None for d in drinks)
    if only_names and len(drinks) <= sum(s.reason not in (HEADING, PRICE) for s in skipped):
        reasons = Counter(line.reason for line in skipped).most_common(3)
        tally = "; ".join(f"{reason}: {counted(count, 'line')}" for reason, count in reasons)
        raise InputError(
            f"{account.label} has no drinks to rank{f' ({tally})' if tally else ''}. "
            "Give a beer or cider on each line, as in 'Foo Brewing Pale Ale 5.2%'."
        )
    return Menu(drinks, skipped, site, account)
