"""One line of a menu on its own: its figures, its cells and its role.

The work is cached in two steps, before and after asking which breweries are known, so that a
server reads a line once however many drinkers send it.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from nextpour.beer.drink import Drink
from nextpour.beer.folding import CACHED
from nextpour.beer.names import is_generic
from nextpour.reading.menus.brewery_spans import cut_after, marked_brewery, starts_like_brewery
from nextpour.reading.menus.cells import FUSED, Cell, Kind, split
from nextpour.reading.menus.facts import BREAK, Facts, strip
from nextpour.reading.menus.known import Known
from nextpour.reading.menus.roles import Role, role_of
from nextpour.reading.menus.style_spans import style_at_end
from nextpour.reading.menus.wording import Phrase, phrase

_MORE_INFO = re.compile(r"(?i)\s*(?:more info|tasting notes?:)\W*")
_GOES_ON = re.compile(r" (?:at|of|in|and|to|on|for) ")  # "Victory at Sea" is not by Victory
_LONGEST_BREWERY = 6  # words in a cell that is worth looking up


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    raw: str
    text: str  # without figures and decoration
    facts: Facts
    marked: bool  # set off like a heading
    listed: bool  # after a bullet or a tap's number
    cells: tuple[Cell, ...]
    role: Role

    def has(self, kind: Kind) -> bool:
        return any(cell.kind is kind for cell in self.cells)

    def with_cells(self, cells: tuple[Cell, ...]) -> "Line":
        return replace(self, cells=cells, role=role_of(self.raw, self.text, cells, self.facts))


def read_line(raw: str, known: Known) -> Line:
    line, opening, names = _scanned(raw)
    leading, breweries = known.leading(opening.words), tuple(filter(known.is_brewery, names))
    doubtful = line.role in (Role.NOISE, Role.HEADING) or breweries
    if doubtful and len(names) == 1 and known.beer(Drink(name=names[0])):
        return _as_named(line)  # "Guinness", "Black Tuesday"
    return _with_breweries(raw, leading, breweries)


@lru_cache(CACHED)
def _scanned(raw: str) -> tuple[Line, Phrase, tuple[str, ...]]:
    """The line, its words up to any sure break, and the cells that might be a brewery."""
    text, facts, marked, listed = strip(raw)
    if more := _MORE_INFO.match(raw):
        cells: tuple[Cell, ...] = (Cell(raw[more.end() :], Kind.PROSE),)
        return Line(raw, text, Facts(facts.abv), False, False, cells, Role.PROSE), phrase(""), ()
    cells = split(text)
    line = Line(raw, text, facts, marked, listed, cells, role_of(raw, text, cells, facts))
    names = (c.text for c in cells if c.kind is Kind.NAME and c.text.count(" ") < _LONGEST_BREWERY)
    return line, phrase(text.partition(BREAK)[0]), tuple(names)


@lru_cache(CACHED)
def _as_named(line: Line) -> Line:
    return replace(line, role=Role.NAMED)


@lru_cache(CACHED)
def _with_breweries(raw: str, leading: int, breweries: tuple[str, ...]) -> Line:
    line, opening, _ = _scanned(raw)
    if not opening.words or line.role is Role.HEADING:
        return line
    cells = tuple(c._replace(kind=Kind.KNOWN) if c.text in breweries else c for c in line.cells)
    cells = _with_brewery_apart(line.text, opening, cells, leading)
    return line if cells == line.cells else line.with_cells(cells)


def brewery_length(opening: Phrase, known: int) -> int:
    """How many of the first words are the brewery, given that `known` of them name a known one."""
    marked = marked_brewery(opening.words)
    if known and marked <= known:
        goes_on = _GOES_ON.match(opening.text, opening.end_of(known))
        return marked if goes_on or is_generic(" ".join(opening.words[:known])) else known
    return known if known and marked > known + 3 else marked


def _with_brewery_apart(
    text: str, opening: Phrase, cells: tuple[Cell, ...], known: int
) -> tuple[Cell, ...]:
    """Part 'Sierra Nevada Pale Ale' after its brewery, unless another cell is the brewery."""
    count = brewery_length(opening, known)
    if not count or not cells:
        return cells
    first, others = cells[0], cells[1:]
    length = len(phrase(first.text).words)
    if count > length and count != known:
        return cells
    if count <= length and any(cell.kind in (Kind.BREWERY, Kind.KNOWN) for cell in others):
        return cells
    # "Brasserie du Bas Pays - Avril" has a longer name than its first word can show.
    foreign = starts_like_brewery(opening.words) and not known and style_at_end(first.text) is None
    if foreign and others and others[0].kind is Kind.NAME:
        return (first._replace(kind=Kind.BREWERY), *others)
    end = cut_after(opening, count) if count != length else None
    rest = split(text[end:].lstrip()) if end else ()
    if not rest:
        return cells
    name = rest[0].text if any(map(str.isalpha, rest[0].text)) else first.text  # "Heineken 0.0"
    return (Cell(text[:end], Kind.BREWERY), Cell(name, Kind.NAME, FUSED), *rest[1:])
