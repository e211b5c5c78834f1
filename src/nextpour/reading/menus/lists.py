"""Lines that hold several drinks: 'Big Bend: pale ale, porter and cider'."""

import re
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from nextpour.beer.drink import Drink
from nextpour.beer.folding import CACHED
from nextpour.reading.menus.cells import FUSED, LABEL, Cell, Kind
from nextpour.reading.menus.facts import count_strengths
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import Line, read_line
from nextpour.reading.menus.roles import STARTS, Role
from nextpour.reading.menus.style_spans import style_at_end
from nextpour.reading.menus.wording import phrase

_OWNER = re.compile(r"[^:,\t|%]{2,50}:(?=\s+\S)")
_COMMA = re.compile(r"(?:;|,(?!\d)|(?<!\d),|、)(?![^()]{0,80}\))\s*(?:and |& )?")


class _Listing(NamedTuple):
    owner: str | None  # what stands before a colon: a brewery or a heading
    items: tuple[str, ...]


def read_lines(raws: list[str], known: Known) -> list[Line]:
    """A Line for each line, or for each drink of a line that lists several."""
    listings = list(map(_listing, raws))
    several = [len(one.items) > 1 and _are_drinks(one, known) for one in listings]
    by_brewery = any(one.owner for one, is_list in zip(listings, several, strict=True) if is_list)
    lines = []
    for raw, listing, is_list in zip(raws, listings, several, strict=True):
        if is_list or (listing.owner and _owns_one(listing, by_brewery, known)):
            lines += _spread(listing, known)
        else:
            lines.append(read_line(raw, known))
    return lines


@lru_cache(CACHED)
def _listing(raw: str) -> _Listing:
    owner = _OWNER.match(raw)
    rest = raw[owner.end() :] if owner else raw
    items = [item.strip() for part in _COMMA.split(rest) for item in _at_and(part)]
    items = list(filter(None, items))
    if 0 < count_strengths(rest) < len(items):  # one drink's details
        items = [rest]
    return _Listing(owner[0] if owner else None, tuple(items))


def _at_and(text: str) -> list[str]:
    """'IPA and porter' is two drinks, and 'Rum and Raisin Stout' one."""
    left, joint, right = text.partition(" and ")
    ended = joint and (left.endswith("%") or any(p.is_noun for p in phrase(left).pieces[-1:]))
    return [left, right] if ended else [text]


def _are_drinks(listing: _Listing, known: Known) -> bool:
    """Whether the items are drinks, and not one drink's name, brewery and style."""
    lines = [read_line(item, known) for item in listing.items]
    owner = read_line(listing.owner, known).role if listing.owner else None
    if owner not in (None, Role.HEADING, *STARTS) or any(line.role not in STARTS for line in lines):
        return False
    if all(line.facts.abv is not None for line in lines):
        return True
    if any(line.role is Role.BREWERY and line.has(Kind.BREWERY) for line in lines):
        return False
    styled = [style_at_end(line.cells[-1].text) is not None for line in lines]
    styles = [line.role is Role.STYLE for line in lines]
    if owner in (Role.HEADING, Role.STYLE):
        return True
    if owner is Role.BREWERY or (owner and sum(styled) > 1):
        return len(lines) > 2 or styled[0] or not styles[1]
    if any(cell.joint != FUSED for line in lines for cell in line.cells[1:]):
        return False
    sure = sum(
        is_styled != is_style or known.beer(Drink(name=line.text)) is not None
        for line, is_styled, is_style in zip(lines, styled, styles, strict=True)
    )
    return all(styles) or sure > 1


def _owns_one(listing: _Listing, by_brewery: bool, known: Known) -> bool:
    """'Coming soon: Foo Stout', or a brewery's one beer in a menu that is listed by brewery."""
    if len(listing.items) != 1 or read_line(listing.items[0], known).role not in STARTS:
        return False
    owner = read_line(listing.owner or "", known)
    owns = owner.role is Role.HEADING or (by_brewery and owner.role in STARTS)
    return owns and not LABEL.fullmatch(owner.raw.strip())


def _spread(listing: _Listing, known: Known) -> list[Line]:
    drinks = [
        replace(read_line(item, known), role=Role.NAMED, listed=True) for item in listing.items
    ]
    if listing.owner is None:
        return drinks
    owner = read_line(listing.owner, known)
    if owner.role in (Role.HEADING, Role.STYLE):
        return [replace(owner, role=Role.HEADING), *drinks, replace(owner, role=Role.END)]
    brewery = Cell(owner.text.rstrip(": "), Kind.BREWERY)
    return [replace(d, raw=f"{owner.raw} {d.raw}", cells=(brewery, *d.cells)) for d in drinks]
