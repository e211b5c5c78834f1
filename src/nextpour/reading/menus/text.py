"""A menu in plain text, as bars type it or as it pastes from a web page."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from nextpour.beer.drink import Drink
from nextpour.reading import limits
from nextpour.reading.cells import tidy
from nextpour.reading.menus.cells import Kind
from nextpour.reading.menus.entries import Entry, gather
from nextpour.reading.menus.fields import drink_of, habits_of
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import Line, Role
from nextpour.reading.menus.lists import read_lines
from nextpour.reading.menus.offers import NOT_ON_OFFER, offer
from nextpour.reading.menus.phrases import style_within
from nextpour.reading.menus.sections import Section, section_under
from nextpour.reading.tables import Skipped

HEADING = "a heading"
_REASONS = {Role.HEADING: HEADING, Role.PROSE: "a remark"}
_NUMBERED = re.compile(r"\s*(\d{1,3}) +(?=[^\s%])")


def menu_lines(text: str, label: str) -> list[str]:
    """The lines of `text`, if it is within the limits."""
    remedy = "Keep only the drinks on offer, one to a line."
    raws = text.split("\n", limits.MENU_LINES + 1)
    limits.check(len(raws) - (not raws[-1]), limits.MENU_LINES, label, "lines", remedy)
    longest = max(map(len, raws))
    limits.check(longest, limits.MENU_LINE_LENGTH, label, "characters in a line", remedy)
    return [raw.rstrip() for raw in raws]


def read_text(raws: list[str], known: Known) -> Iterator[Drink | Skipped]:
    entries = gather(read_lines(_with_plain_taps(raws), known))
    habits = habits_of(entries)
    drinks = [entry for entry in entries if entry.could_be_drink]
    detailed = 2 * sum(not entry.bare for entry in drinks) >= len(drinks)
    section = outer = Section()
    for at, entry in enumerate(entries):
        title = entry.title
        if title.role is Role.END:
            section = outer
        elif title.role is Role.HEADING or (
            entry.could_be_drink and _heads(entries, at, detailed, known)
        ):
            outer, section = section, _section(entry, section)
            yield _skipped(title, HEADING)
        elif not entry.could_be_drink:
            yield _skipped(title)
        elif any(line.has(Kind.GONE) for line in entry.lines):
            yield _skipped(title, NOT_ON_OFFER)
        else:
            yield offer(drink_of(tuple(entry.lines), entry.facts, habits), section, known)
        yield from map(_skipped, entry.passed)


def _skipped(line: Line, reason: str | None = None) -> Skipped:
    priced = line.role is Role.FIGURES and line.facts.served
    return Skipped(
        tidy(line.raw) or "",
        reason or ("a price" if priced else _REASONS.get(line.role, "not a drink")),
    )


def _with_plain_taps(raws: list[str]) -> list[str]:
    """'3 Floyds' starts with a name, unless the numbers count up the taps."""
    found = [(at, tap) for at, tap in enumerate(map(_NUMBERED.match, raws)) if tap]
    steps = sum(int(other[1]) - int(one[1]) == 1 for (_, one), (_, other) in pairwise(found))
    filled = sum(map(bool, raws))
    if 3 * steps < 2 * (len(found) - 1) or not (steps > 2 or (steps and 2 * len(found) > filled)):
        return raws
    marked = list(raws)
    for at, tap in found:
        marked[at] = f"{tap[1]}. {raws[at][tap.end() :]}"
    return marked


def _heads(entries: Sequence[Entry], at: int, detailed: bool, known: Known) -> bool:
    """Whether a line that could be a drink is a heading, by how it stands among the others."""
    entry, title = entries[at], entries[at].title
    if entry.facts or (title.listed and not title.marked):
        return False
    if title.role is Role.BREWERY and title.has(Kind.BREWERY) and not title.has(Kind.STYLE):
        return len(entry.lines) == 1 or all(line.role is not Role.STYLE for line in entry.lines)
    if len(title.cells) > 1 or any(
        line.role in (Role.STYLE, Role.BREWERY, Role.NAMED) for line in entry.lines[1:]
    ):
        return False
    after = entries[at + 1] if at + 1 < len(entries) else None
    if after is None:
        return False
    if title.marked and not (
        title.role is Role.NAMED and style_within(title.text) and len(entry.lines) > 1
    ):
        return True
    below = after.title
    if after.could_be_drink and (below.listed or _indent(below) > _indent(title)):
        return True
    if title.role is not Role.STYLE and known.beer(Drink(name=title.text)):
        return False
    if title.role is Role.NAMED and style_within(title.text):
        return False
    stands_out = title.text.isupper() and not below.text.isupper() and after.could_be_drink
    first = (
        not any(old.could_be_drink and not old.bare for old in entries[max(0, at - 4) : at])
        and at < 4
    )
    if not detailed:
        return (stands_out and (first or entry.spaced)) or (
            at == 0
            and len(entries) > 2
            and (after.spaced or below.role is Role.HEADING)
            and not entries[2].spaced
        )
    return (
        (first and len(entries) > 2)
        or stands_out
        or (entry.spaced and not after.spaced)
        or title.role is not Role.NAMED
        or (len(after.lines) > 1 and entry.bare)
    )


def _indent(line: Line) -> int:
    return len(line.raw) - len(line.raw.lstrip())


def _section(entry: Entry, current: Section) -> Section:
    title = entry.title
    if title.role is Role.BREWERY:
        return Section(brewery=title.cells[0].text)
    if (
        title.role is Role.NAMED
        and title.raw.endswith(":")
        and section_under(title.text) == Section()
    ):
        return Section(brewery=title.cells[0].text)
    return section_under(title.text, current.brewery)
