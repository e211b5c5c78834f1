"""Text with tables in it: each is read by its own header, and what is above them as lines."""

from collections.abc import Sequence
from dataclasses import replace

from nextpour.beer.drink import Drink
from nextpour.reading import limits
from nextpour.reading.files import File
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import read_line
from nextpour.reading.menus.menu import Skipped
from nextpour.reading.menus.offers import HEADING
from nextpour.reading.menus.roles import Role
from nextpour.reading.menus.sections import Section, section_under
from nextpour.reading.menus.style_spans import style_at_end
from nextpour.reading.menus.table import FIELDS, read_table
from nextpour.reading.menus.text import read_text
from nextpour.reading.sources import open_table
from nextpour.reading.tables import ReadReport

_MOST_TABLES = 100


def read_stacked(
    file: File, lines: Sequence[str], starts: Sequence[int], known: Known
) -> tuple[list[Drink | Skipped], ReadReport, str | None]:
    """The items of `lines`, whose tables begin at `starts`; how they were read; and their site."""
    limits.check(len(starts), _MOST_TABLES, file.label, "tables", "Put the drinks in one table.")
    found = _above(lines[: starts[0]], file.label, known)
    alone = len(starts) == 1 and not any(isinstance(item, Drink) for item in found)
    accounts, sites = [], set()
    for start, stop in zip(starts, [*starts[1:], len(lines)], strict=True):
        content = "\n".join(lines[start:stop]).encode()
        table = open_table(replace(file, content=content, unpack=None))
        section = Section() if alone else _section_over(lines[:start], known)
        items, site = read_table(table, known, section)
        found += items
        accounts.append(table.report(FIELDS))
        sites.add(site)
    report = accounts[0] if alone else ReadReport(file.label, "text with tables")
    return found, report, sites.pop() if len(sites) == 1 else None


def _above(lines: Sequence[str], label: str, known: Known) -> list[Drink | Skipped]:
    """What is above the first table is its title, unless some of it is plainly drinks."""
    found = list(read_text("\n".join(lines), label, known))
    if any(isinstance(item, Drink) and _is_plain(item, known) for item in found):
        return found
    return [
        Skipped(item.line or "", HEADING) if isinstance(item, Drink) else item for item in found
    ]


def _is_plain(drink: Drink, known: Known) -> bool:
    line = read_line(drink.line or "", known)
    styled = any(style_at_end(cell.text) is not None for cell in line.cells)
    return styled or drink.abv is not None


def _section_over(lines: Sequence[str], known: Known) -> Section:
    """What the last of `lines` says of the table beneath it, if it is a heading."""
    last = next((line for line in reversed(lines) if line.strip(",;|\t\r ")), "")
    heading = read_line(last[: limits.MENU_LINE_LENGTH], known)
    return section_under(heading.text) if heading.role is Role.HEADING else Section()
