"""A menu in plain text, as bars type it or as it pastes from a web page."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from nextpour.beer.drink import Drink
from nextpour.beer.folding import CACHED
from nextpour.reading import limits
from nextpour.reading.cells import tidy
from nextpour.reading.menus.blocks import joined
from nextpour.reading.menus.cells import Kind
from nextpour.reading.menus.entries import gather
from nextpour.reading.menus.fields import breweries_come_first, drink_of
from nextpour.reading.menus.headings import headings_among, section_of
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.lists import read_lines
from nextpour.reading.menus.menu import Skipped
from nextpour.reading.menus.offers import HEADING, NOT_ON_OFFER, offer
from nextpour.reading.menus.roles import Role
from nextpour.reading.menus.run_on import reread
from nextpour.reading.menus.sections import Section

PRICE = "a price"
_OPENING, _ENDING = 400, 100  # characters of a line that are read
_NO_SECTION = Section()
_NUMBERED = re.compile(r"\s*(\d{1,3}) +(?=[^\s%])")


def read_text(
    text: str, label: str, known: Known, section: Section = _NO_SECTION
) -> Iterator[Drink | Skipped]:
    """Each drink, and each line that is none, in order. `section` holds at the top."""
    raws = _with_taps_marked(_within_limits(text, label))
    entries = joined(gather(reread(read_lines(raws, known), known)))
    brewery_first = breweries_come_first(entries)
    headings = headings_among(entries, known)
    outer = section
    for at, entry in enumerate(entries):
        if at in headings:
            outer, section = section, section_of(entry, section)
            yield _skipped(entry.title, HEADING)
        elif entry.title.role is Role.END:
            section = outer
        elif not entry.could_be_drink:
            yield _skipped(entry.title)
        elif any(map(_is_gone, entry.lines)):
            yield _skipped(entry.title, NOT_ON_OFFER)
        else:
            yield offer(drink_of(tuple(entry.lines), entry.facts, brewery_first), section, known)
        yield from map(_skipped, entry.passed)


def _within_limits(text: str, label: str) -> list[str]:
    remedy = "Keep only the drinks on offer, one to a line."
    raws = text.rstrip().split("\n", limits.MENU_LINES)
    limits.check(len(raws), limits.MENU_LINES, label, "lines", remedy)
    limits.check(
        max(map(len, raws)), limits.MENU_LINE_LENGTH, label, "characters in a line", remedy
    )
    return [raw.rstrip() if len(raw) <= _OPENING + _ENDING else _shortened(raw) for raw in raws]


def _shortened(raw: str) -> str:
    """The middle of a long line is description, and reading all of it would be slow."""
    line = re.sub(r"([ .])\1{5,}", r"\1\1\1\1", raw.rstrip())
    return line[:_OPENING] + line[max(_OPENING, len(line) - _ENDING) :]


def _with_taps_marked(raws: list[str]) -> list[str]:
    """'3 Floyds' starts with a name, unless the lines' numbers count up the taps."""
    found = [(at, tap) for at, tap in enumerate(map(_NUMBERED.match, raws)) if tap]
    steps = sum(int(other[1]) - int(one[1]) == 1 for (_, one), (_, other) in pairwise(found))
    enough = steps > 1 or (steps and 2 * len(found) > sum(map(bool, raws)))
    if enough and 3 * steps >= 2 * (len(found) - 1):
        for at, tap in found:
            raws[at] = f"{tap[1]}. {raws[at][tap.end() :]}"
    return raws


@lru_cache(CACHED)
def _is_gone(line: Line) -> bool:
    return line.has(Kind.GONE)


@lru_cache(CACHED)
def _skipped(line: Line, reason: str | None = None) -> Skipped:
    if reason is None:
        priced = line.role is Role.FIGURES and line.facts.served
        reason = PRICE if priced else HEADING if line.role is Role.COLUMNS else "not a drink"
    return Skipped(tidy(line.raw) or "", reason)
