"""Any menu, as the drinks on offer and the lines that were skipped."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from nextpour.beer.drink import Drink
from nextpour.beer.matching import Matcher
from nextpour.errors import InputError
from nextpour.reading.columns import HEADER_ROWS, candidates, find_header
from nextpour.reading.files import File, open_file
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.table import FIELDS, read_table
from nextpour.reading.menus.text import menu_lines, read_text
from nextpour.reading.menus.vendors import feed_rows
from nextpour.reading.records import load_json
from nextpour.reading.sources import Table, open_table
from nextpour.reading.tables import NO_HINTS, Account, Hints, Menu, Skipped, Source, Upload
from nextpour.text import counted

_SEPARATOR = re.compile(r"[,;\t|]")


def read_menu(
    source: Source | Menu, hints: Hints = NO_HINTS, *, known: Sequence[Matcher] = ()
) -> Menu:
    """Read text, a table, a vendor's feed or a photo.

    `known` beers help to part a line's brewery from its name, and fill in what it leaves out.
    """
    if isinstance(source, Menu):
        return source
    helpers = Known(known)
    if not isinstance(source, str | os.PathLike | Upload):
        return _from_table(open_table(source, hints, what="menu"), helpers)
    file = open_file(source)
    if file.kind == "image":
        from nextpour.reading.menus.photo import photo_lines

        return _menu(read_text(photo_lines(file), helpers), Account(file.label, "photo"))
    if file.kind == "text" and not hints.column and not _has_header(file):
        lines = menu_lines(file.text(), file.label)
        return _menu(read_text(lines, helpers), Account(file.label, "plain text"))
    return _from_table(_feed(file, hints) or open_table(file, hints), helpers)


def _has_header(file: File) -> bool:
    """Whether a line near the top names columns, one of them the beer's."""
    lines = file.head.split(b"\n", HEADER_ROWS)[:HEADER_ROWS]
    merits = [_header_merit(line) for line in lines]
    return max(merits) > 1 or merits[0] == 1


@lru_cache(4096)
def _header_merit(line: bytes) -> int:
    text = line.decode(errors="ignore").strip()
    row = [cell.strip('" ') for cell in _SEPARATOR.split(text)]
    if (
        text.startswith("|")
        or ": " in text
        or not (candidates("name", row) or candidates("beer", row))
    ):
        return 0
    if len(row) == 1 and candidates("beer", row) and row[0] != "beer":
        return 0  # a heading
    return find_header([row], None)[0][0]


def _feed(file: File, hints: Hints) -> Table | None:
    if file.kind != "json" or hints.column or re.match(rb"\s*\{[^\n]*\}\s*\n\s*\{", file.head):
        return None
    rows = feed_rows(load_json(file))
    if not rows:
        return None
    table = open_table(rows)
    return replace(table, label=file.label, grid=replace(table.grid, form="a menu board's JSON"))


def _from_table(table: Table, known: Known) -> Menu:
    found, site = read_table(table, known)
    return _menu(found, table.account(FIELDS), site)


def _menu(found: Iterable[Drink | Skipped], account: Account, site: str | None = None) -> Menu:
    drinks: list[Drink] = []
    skipped: list[Skipped] = []
    for item in found:
        drinks.append(item) if isinstance(item, Drink) else skipped.append(item)
    if not drinks:
        raise InputError(
            f"{account.label} has no drinks to rank{_because(skipped)}. "
            "Give a beer or cider on each line, as in 'Foo Brewing Pale Ale 5.2%'."
        )
    return Menu(drinks, skipped, site, account)


def _because(skipped: Sequence[Skipped]) -> str:
    reasons = Counter(line.reason for line in skipped).most_common(3)
    said = "; ".join(f"{counted(count, 'line')}: {reason}" for reason, count in reasons)
    return f" ({said})" if said else ""
