"""Headings in a bar's own words, known only by how they stand among the drinks."""

from collections.abc import Sequence

from nextpour.beer.drink import Drink
from nextpour.beer.names import is_generic
from nextpour.reading.menus.cells import Kind
from nextpour.reading.menus.entries import Entry
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.roles import STARTS, Role
from nextpour.reading.menus.sections import Section, section_under
from nextpour.reading.menus.style_spans import style_within


def headings_among(entries: Sequence[Entry], known: Known) -> set[int]:
    """The positions of the entries that are headings or the menu's title."""
    drinks = [at for at, entry in enumerate(entries) if entry.could_be_drink]
    full = [at for at in drinks if not entries[at].bare]
    detailed = len(full) > 1 and 2 * len(full) >= len(drinks)
    stock = {at for at, entry in enumerate(entries) if entry.title.role is Role.HEADING}
    return stock | {
        at
        for at in drinks
        if not entries[at].facts
        and _is_heading(entries[at : at + 3], known, detailed, at < (full[0] if detailed else 1))
    }


def _is_heading(run: Sequence[Entry], known: Known, detailed: bool, at_top: bool) -> bool:
    """`run` is an entry with no figures, and those after it."""
    entry, title = run[0], run[0].title
    if (title.listed and not title.marked) or entry.has_later(*STARTS):
        return False
    if title.role is Role.BREWERY and title.has(Kind.BREWERY):
        return not title.has(Kind.STYLE)
    if len(title.cells) > 1 or len(run) == 1:
        return False
    after = run[1]
    indented = _indent(after.title.raw) > _indent(title.raw)
    if (title.marked and entry.bare) or (after.could_be_drink and (after.title.listed or indented)):
        return True
    generic = is_generic(title.text)
    if not generic and (style_within(title.text) or known.beer(Drink(name=title.text))):
        return False
    shouts = title.text.isupper() and len(title.text) > 4 and not after.title.text.isupper()
    if not detailed:
        stands_alone = after.title.role is Role.HEADING or (after.spaced and not run[-1].spaced)
        return (shouts and (at_top or entry.spaced)) or (at_top and stands_alone)
    opens_group = entry.spaced and not after.spaced
    among_blocks = entry.bare and len(after.lines) > 1
    return at_top or shouts or generic or opens_group or among_blocks or title.role is Role.BREWERY


def _indent(raw: str) -> int:
    return len(raw) - len(raw.lstrip())


def section_of(heading: Entry, current: Section) -> Section:
    """What holds from `heading` on."""
    title = heading.title
    if title.role is Role.BREWERY:
        return Section(brewery=title.cells[0].text)
    section = section_under(title.text, current.brewery)
    if title.role is not Role.NAMED or section.holds or section.style:
        return section
    # An unknown name is a brewery's if it owns a list, or follows another brewery's.
    is_brewery = title.raw.endswith(":") or current.brewery
    return Section(brewery=title.cells[0].text if is_brewery else None)
