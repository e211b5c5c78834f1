"""A menu with columns: a spreadsheet, a frame or rows of JSON."""

import re
from collections.abc import Iterator

import polars as pl

from nextpour.beer.drink import Drink
from nextpour.beer.styles import place
from nextpour.errors import InputError
from nextpour.reading import cells, limits
from nextpour.reading.columns import is_untappd, key
from nextpour.reading.drinks import DRINK_FIELDS, column, read_drinks
from nextpour.reading.menus.facts import BREAK, count_strengths, take_abv
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import read_line
from nextpour.reading.menus.menu import Skipped
from nextpour.reading.menus.offers import HEADING, offer
from nextpour.reading.menus.roles import Role
from nextpour.reading.menus.sections import COMING, Section, section_under
from nextpour.reading.menus.text import read_text
from nextpour.reading.sources import Table

# On a menu, a rating is the crowd's and notes are a description.
_STAND_INS = {"rating": "crowd_rating", "text": "description"}
FIELDS = (*DRINK_FIELDS, "description", *_STAND_INS)
_SECTIONS = ("section", "category", "menusection", "status", "availability")
_AVAILABLE = ("available", "instock", "ontap", "pouring")
_NO = ("no", "n", "false", "0")
_BARE_ABV = re.compile(r"^(\d\d?[.,]\d+) |[ ,](\d\d?[.,]\d+)$")


def read_table(
    table: Table, known: Known, section: Section
) -> tuple[list[Drink | Skipped], str | None]:
    """Each row as a drink or as skipped, and whose ids they have. `section` holds at the top."""
    _refuse_history(table)
    table.require("beer")
    extra = [heading for heading in table.grid.header if key(heading) in _SECTIONS + _AVAILABLE]
    only_names = not extra and table.columns.keys() & FIELDS <= {"name", "beer"}
    unknown = [heading for heading in table.grid.header if heading not in table.columns.values()]
    raw = table.read(FIELDS, unknown if only_names else extra, most=limits.MENU_LINES)
    raw = raw.rename({old: new for old, new in _STAND_INS.items() if old in raw and new not in raw})
    frame, site = read_drinks(table, raw)
    if only_names and frame["beer"].null_count() == frame.height:
        others = (_texts(raw, f"kept {heading}") for heading in unknown)
        text = "\n".join(map(_as_line, _texts(frame, "name"), *others))
        return list(read_text(text, table.label, known, section)), site
    drinks = map(_drink, frame.rows(), _texts(raw, "abv"), _texts(raw, "description"))
    sections = _sections({key(heading): _texts(raw, f"kept {heading}") for heading in extra})
    rows = zip(drinks, sections or [None] * raw.height, strict=True)
    return list(_offers(rows, table, known, site, section)), site


def _as_line(name: str, *others: str) -> str:
    """A name, with any cell under an unknown heading that is plainly its strength."""
    return " | ".join([name, *filter(count_strengths, others)])


def _texts(frame: pl.DataFrame, name: str) -> list[str]:
    return [text or "" for text in cells.as_strings(column(frame, name)).to_list()]


def _refuse_history(table: Table) -> None:
    if "rating" not in table.columns:
        return
    personal = key(table.columns["rating"]).startswith(("my", "your"))
    if personal or "time" in table.columns or is_untappd(table.grid.header):
        raise InputError(
            f"{table.label} is a history of ratings, not a menu. If the two files are swapped, "
            "put the tap list first and this file after --history."
        )


def _drink(row: tuple[object, ...], strength: str, description: str) -> Drink:
    """A row, with a style parted from a strength that shares its cell under either heading."""
    drink = Drink(*row, cells.tidy(description) if description else None)  # type: ignore
    style, abv = drink.style or (strength if place(strength) else None), None
    if style and any(map(str.isdigit, style)):
        rest, abv = take_abv(_BARE_ABV.sub(r" \1\2% ", style) if "%" not in style else style)
        if abv is not None:
            parts = (part.strip(" -–/|,;()").removeprefix("abv") for part in rest.split(BREAK))
            style = cells.tidy(" ".join(parts))
    abv = abv if drink.abv is None else drink.abv
    if abv == 0 and "%" not in strength and (placed := place(style)) and placed.abv > 3:
        abv = None  # a bare 0 is how Untappd and spreadsheets say "unknown"
    line = " ".join(filter(None, (drink.brewery, drink.name or drink.beer)))
    return drink._replace(style=style, abv=abv, line=line)


def _sections(columns: dict[str, list[str]]) -> list[Section | None]:
    """What columns such as 'Category' and 'Available' say of each row."""

    def section(heading: str, cell: str) -> Section | None:
        if heading in _AVAILABLE:
            return Section(COMING) if cell.strip().lower() in _NO else None
        return section_under(cell) if cell else None

    rows = (filter(None, map(section, columns, row)) for row in zip(*columns.values(), strict=True))
    return [
        max(row, key=lambda one: (bool(one.holds), bool(one.style)), default=None) for row in rows
    ]


def _offers(
    rows: Iterator[tuple[Drink, Section | None]],
    table: Table,
    known: Known,
    site: str | None,
    current: Section,
) -> Iterator[Drink | Skipped]:
    headings = (table.columns.get("name"), table.columns.get("beer"))
    for drink, section in rows:
        given = [value for value in drink[:8] if value is not None]
        # A row with one cell may be a heading or a note, whichever column it is in.
        lone = read_line(given[0], known) if len(given) == 1 and isinstance(given[0], str) else None
        if not given or (lone and lone.role is Role.BLANK):
            continue
        if lone and lone.role is Role.HEADING:
            current = section_under(lone.text)
            yield Skipped(lone.raw, HEADING)
        elif (drink.name or drink.beer) in (None, *headings) or (
            lone and not drink.beer and lone.role in (Role.NOISE, Role.PROSE)
        ):
            yield Skipped(drink.line or str(given[0]), "not a drink")
        else:
            yield offer(drink, section or current, known, site)
