"""A menu with columns: a spreadsheet, a frame or rows of JSON."""

import re
from collections.abc import Iterator

from nextpour.beer.drink import Drink
from nextpour.beer.styles import place
from nextpour.errors import InputError
from nextpour.reading import cells, limits
from nextpour.reading.columns import is_untappd, key
from nextpour.reading.drinks import DRINK_FIELDS, column, read_drinks
from nextpour.reading.menus.facts import BREAK, take_abv
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import Role, read_line
from nextpour.reading.menus.offers import offer
from nextpour.reading.menus.sections import COMING, Section, section_under
from nextpour.reading.menus.text import HEADING
from nextpour.reading.sources import Table
from nextpour.reading.tables import Skipped

FIELDS = (*DRINK_FIELDS, "description")
_SECTIONS = ("section", "category", "menusection", "menu", "list", "status", "availability")
_AVAILABLE = ("available", "instock", "ontap", "pouring")
_NO = ("no", "n", "false", "0")
_BARE_ABV = re.compile(r"^(\d\d?[.,]\d+) |[ ,](\d\d?[.,]\d+)$")


def read_table(table: Table, known: Known) -> tuple[list[Drink | Skipped], str | None]:
    """Each row as a drink or as skipped, and whose ids they have."""
    _refuse_history(table)
    table.require("beer")
    extra = [heading for heading in table.grid.header if key(heading) in (*_SECTIONS, *_AVAILABLE)]
    raw = table.read((*FIELDS, "rating", "text"), extra, most=limits.MENU_LINES)
    # On a menu, a rating is the crowd's and notes are a description.
    standing_in = {"rating": "crowd_rating", "text": "description"}
    raw = raw.rename(
        {old: new for old, new in standing_in.items() if old in raw and new not in raw}
    )
    frame, site = read_drinks(table, raw)
    notes = [cells.as_strings(column(raw, name)).to_list() for name in ("description", "abv")]
    labels = [
        (key(heading), cells.as_strings(raw[f"kept {heading}"]).to_list()) for heading in extra
    ]
    rows = [
        (
            _unfused(Drink(*row, description=cells.tidy(description or "")), abv),
            _section(labels, at),
        )
        for at, (row, description, abv) in enumerate(zip(frame.rows(), *notes, strict=True))
    ]
    return list(_offers(rows, known, site)), site


def _refuse_history(table: Table) -> None:
    dated = "rating" in table.columns and "time" in table.columns
    own = key(table.columns.get("rating", "")) in ("myrating", "myscore", "yourrating")
    if dated or own or ("rating" in table.columns and is_untappd(table.grid.header)):
        raise InputError(
            f"{table.label} is a history of ratings, not a menu. If the two files are swapped, "
            "put the tap list first and this file after --history."
        )


def _unfused(drink: Drink, strength: str | None) -> Drink:
    """Part a style from a strength that shares its cell, under either heading."""
    fused = drink.style or (strength if strength and place(strength) else None)
    if fused and any(map(str.isdigit, fused)):
        rest, abv = take_abv(fused)
        if abv is None and (bare := _BARE_ABV.search(fused)):
            rest, abv = _BARE_ABV.sub("", fused), cells.parse_number(bare[0].strip(" ,"))
        fused = (
            cells.tidy(" ".join(part.strip(" -–/|,;()") for part in rest.split(BREAK)))
            if abv is not None
            else fused
        )
        drink = drink._replace(abv=abv if drink.abv is None else drink.abv)
    line = " ".join(filter(None, (drink.brewery, drink.name or drink.beer)))
    return drink._replace(style=fused, line=line)


def _section(labels: list[tuple[str, list[str | None]]], row: int) -> Section | None:
    found = None
    for heading, values in labels:
        value = values[row] or ""
        if heading in _AVAILABLE:
            found = Section(COMING) if value.lower() in _NO else found
        elif value and not (found and found.holds):
            found = section_under(value)
    return found


def _offers(
    rows: list[tuple[Drink, Section | None]], known: Known, site: str | None
) -> Iterator[Drink | Skipped]:
    current = Section()
    for drink, section in rows:
        if not (drink.name or drink.beer):
            if drink.line:
                yield Skipped(drink.line, "no name")
            continue
        if drink.name and drink[2:8] == (None,) * 6 and not drink.beer:
            role = read_line(drink.name, known).role
            if role in (Role.HEADING, Role.NOISE, Role.BLANK):
                current = section_under(drink.name) if role is Role.HEADING else current
                yield Skipped(drink.name, HEADING)
                continue
        yield offer(drink, section or current, known, site)
