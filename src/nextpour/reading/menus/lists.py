"""Lines that hold several drinks: 'Big Bend: pale ale, porter and cider'."""

import re
from dataclasses import replace
from functools import lru_cache

from nextpour.beer.drink import Drink
from nextpour.beer.folding import CACHED
from nextpour.beer.words import BROAD
from nextpour.reading.menus.cells import Cell, Kind
from nextpour.reading.menus.facts import BREAK, count_strengths
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.lines import Line, Role, read_line
from nextpour.reading.menus.phrases import phrase, style_at_end

_COMMA = re.compile(r"(?:;|,(?!\d)|(?<!\d),|、)(?![^(]*\))\s*(?:and |& )?")
_AND = re.compile(r" (?:and|&|\+) ")
_OWNER = re.compile(r"([^:,\t|%]{2,50}):\s+(?=\S)")


def read_lines(raws: list[str], known: Known) -> list[Line]:
    """A Line for each line, or for each drink of a line that lists several."""
    listed = [_listed(raw, known) for raw in raws]
    grouped = any(
        len(lines) > 1 and lines[0].role is Role.NAMED and ": " in lines[0].raw
        for lines in listed
        if lines
    )
    found = []
    for raw, lines in zip(raws, listed, strict=True):
        if not lines and (owner := _cut(raw)[0]):
            lines = _single(raw, owner, grouped, known)
        found += lines or [read_line(raw, known)]
    return found


@lru_cache(CACHED)
def _cut(raw: str) -> tuple[str | None, tuple[str, ...]]:
    """Whatever stands before a colon, and the items after it."""
    owner = _OWNER.match(raw)
    rest = raw[owner.end() :] if owner else raw
    items = [item.strip() for part in _COMMA.split(rest) for item in _at_and(part)]
    return owner[1].strip(" *-•") if owner else None, tuple(filter(None, items))


def _at_and(text: str) -> list[str]:
    """'IPA and porter' is two drinks, and 'Rum and Raisin Stout' one."""
    for joint in _AND.finditer(text):
        left, right = text[: joint.start()], text[joint.end() :]
        last = phrase(left).pieces[-1:]
        named = last and (last[0].weight >= BROAD or last[0].meaning == ("ale",))
        if (named and left.islower() == right.islower() and joint[0] == " and ") or left.endswith(
            "%"
        ):
            return [left, right]
    return [text]


def _listed(raw: str, known: Known) -> list[Line]:
    owner, items = _cut(raw)
    if len(items) < 2:
        return []
    strengths = count_strengths(raw)
    if 0 < strengths < len(items):
        return []
    lines = [read_line(item, known) for item in items]
    heading = read_line(f"{owner}:", known) if owner else None
    if not _are_drinks(lines, heading, known):
        return []
    if heading is None:
        return [replace(line, role=Role.NAMED, listed=True) for line in lines]
    return _under(heading, lines, known)


def _are_drinks(lines: list[Line], owner: Line | None, known: Known) -> bool:
    """Whether the items are drinks, and not one drink's name, brewery and style."""
    if any(line.role not in (Role.NAMED, Role.STYLE, Role.BREWERY) for line in lines):
        return False
    if all(line.facts.abv is not None for line in lines):
        return True
    if any(line.role is Role.BREWERY and line.has(Kind.BREWERY) for line in lines):
        return False
    if owner is None and any(len(line.cells) > 1 and line.cells[1].joint != " " for line in lines):
        return False
    styled = [style_at_end(line.cells[-1].text) is not None for line in lines]
    styles = [line.role is Role.STYLE for line in lines]
    if owner is not None and owner.role is Role.NOISE:
        return False
    if owner is not None and (owner.role is not Role.NAMED or all(styled) or sum(styled) > 1):
        return len(lines) > 2 or styled[0] or not styles[1] or owner.role is Role.HEADING
    sure = [
        (is_styled and not is_style) or known.beer(Drink(name=line.text)) is not None
        for line, is_styled, is_style in zip(lines, styled, styles, strict=True)
    ]
    return all(styles) or sum(sure) >= 2


def _single(raw: str, owner: str, grouped: bool, known: Known) -> list[Line]:
    """'Coming soon: Foo Stout', or a brewery's one beer in a menu that is listed by brewery."""
    heading = read_line(f"{owner}:", known)
    line = read_line(raw.partition(":")[2], known)
    is_section = heading.role is Role.HEADING and heading.text.lower() not in ("beer:", "bier:")
    if line.role in (Role.NAMED, Role.STYLE, Role.BREWERY) and (
        is_section or (grouped and heading.role is not Role.NOISE)
    ):
        return _under(heading, [line], known)
    return []


def _under(owner: Line, lines: list[Line], known: Known) -> list[Line]:
    if owner.role in (Role.HEADING, Role.STYLE):
        drinks = [replace(line, role=Role.NAMED, listed=True) for line in lines]
        return [replace(owner, role=Role.HEADING), *drinks, replace(owner, role=Role.END)]
    brewery = Cell(owner.text.rstrip(": "), Kind.BREWERY, BREAK)
    return [
        replace(
            line,
            raw=f"{owner.raw} {line.raw.strip()}",
            role=Role.NAMED,
            cells=(brewery, *line.cells),
        )
        for line in lines
    ]
