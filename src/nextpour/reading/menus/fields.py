"""Which of an entry's parts is the name, and which the brewery."""

from collections.abc import Sequence
from functools import lru_cache, reduce

from nextpour.beer.drink import Drink
from nextpour.beer.folding import CACHED, fold
from nextpour.reading.cells import tidy
from nextpour.reading.columns import candidates
from nextpour.reading.menus.cells import FUSED, Cell, Kind
from nextpour.reading.menus.entries import Entry
from nextpour.reading.menus.facts import BREAK, Facts
from nextpour.reading.menus.grouping import (
    ACROSS_STYLE,
    BEFORE_BREWERY,
    NEW_LINE,
    Parts,
    parts_of,
    strength,
)
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.roles import Role
from nextpour.reading.menus.style_spans import style_at_end

_LIKE_BREWERY = {Kind.BREWERY: 4, Kind.KNOWN: 2, Kind.STYLE: -4}
_parts = lru_cache(CACHED)(parts_of)


def breweries_come_first(entries: Sequence[Entry]) -> bool | None:
    """The order of this menu's cells, which settles lines that could be read either way."""
    for header in (entry.title for entry in entries if entry.title.role is Role.COLUMNS):
        headings = [cell.text for cell in header.cells]
        brewery = candidates("brewery", headings)
        name = candidates("name", headings) or candidates("beer", headings)
        if brewery and name:
            return headings.index(brewery[0]) < headings.index(name[0])
    found = (_ballot(tuple(entry.lines)) for entry in entries if entry.could_be_drink)
    ballots = set(filter(None, found))
    if not ballots:
        return None
    votes, firsts, seconds = zip(*ballots, strict=True)
    total = sum(votes) + 2 * (len(set(seconds)) - len(set(firsts)))  # breweries repeat
    return total > 0 if total else None


@lru_cache(CACHED)
def _ballot(lines: tuple[Line, ...]) -> tuple[int, str, str] | None:
    first, *others = _parts(lines).named
    if not others or others[0].joint.strip() in BEFORE_BREWERY or others[0].joint == FUSED:
        return None
    return _like_brewery(first) - _like_brewery(others[0]), fold(first.text), fold(others[0].text)


def _like_brewery(cell: Cell) -> int:
    return _LIKE_BREWERY.get(cell.kind) or -(style_at_end(cell.text) is not None)


@lru_cache(CACHED)
def drink_of(lines: tuple[Line, ...], facts: Facts, brewery_first: bool | None) -> Drink:
    """What the lines say outright. A style that is only part of the name is left there."""
    named, style, description = _with_loose_style(_parts(lines))
    at = _brewery_position(named, brewery_first)
    brewery = None if at is None else named[at].text
    if at is None and style and named[0].kind in (Kind.BREWERY, Kind.KNOWN):  # "Lagunitas - IPA"
        brewery, name = named[0].text, style
    else:
        name = _name(named[1:] if at == 0 else named[:at])
    return Drink(
        name=tidy(name),
        brewery=tidy(brewery or ""),
        style=style,
        abv=facts.abv,
        ibu=facts.ibu,
        crowd_rating=facts.crowd_rating,
        description=tidy(description),
        line=tidy(lines[0].raw),
    )


def _with_loose_style(parts: Parts) -> Parts:
    """In 'Sun Dog (Down Under Pale)' the last part is a style, in words of the bar's own."""
    *others, last = parts.named
    if parts.style or not others or last.kind is not Kind.NAME or style_at_end(last.text) is None:
        return parts
    is_aside = last.joint.strip() in ("(", ",") and others[0].kind is Kind.NAME
    return parts._replace(named=others, style=last.text) if is_aside or others[1:] else parts


def _brewery_position(named: list[Cell], usual: bool | None) -> int | None:
    """`usual` says whether this menu puts the brewery first."""
    likeness = list(map(_like_brewery, named))
    if len(named) < 2 or (all(cell.kind is Kind.STYLE for cell in named[1:]) and likeness[0] < 0):
        return None
    if max(likeness[2:], default=0) > max(0, *likeness[:2]):
        return likeness.index(max(likeness))
    joint, lead = named[1].joint, likeness[0] - likeness[1]
    if joint.strip() in BEFORE_BREWERY and lead < 4:
        return 1
    if joint == FUSED or (joint.strip() == ":" and lead > -2):
        return 0
    if usual is not None and abs(lead) < 4:
        return 0 if usual else 1
    if lead:
        return 0 if lead > 0 else 1
    return 1 if joint in (NEW_LINE, ACROSS_STYLE) or joint.strip() == "," else 0


def _name(cells: list[Cell]) -> str:
    """The first cell, with those that only a dash parts from it: it may be one of a series."""
    count = 1
    while count < len(cells) and strength(cells[count].joint) < strength(BREAK):
        count += 1
    return reduce(Cell.joined, cells[:count]).text
