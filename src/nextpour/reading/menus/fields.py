"""Which of an entry's cells is the name, the brewery and the style."""

from collections.abc import Sequence
from functools import lru_cache

from nextpour.beer.drink import Drink
from nextpour.beer.folding import CACHED, fold
from nextpour.reading.cells import tidy
from nextpour.reading.columns import candidates
from nextpour.reading.menus.cells import FUSED, Cell, Kind
from nextpour.reading.menus.entries import Entry
from nextpour.reading.menus.facts import BREAK, Facts
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.roles import Role
from nextpour.reading.menus.style_spans import style_at_end
from nextpour.reading.menus.wording import phrase

_NEW_LINE = "\n"
_NAMING = (Kind.NAME, Kind.KNOWN, Kind.BREWERY)
_BEFORE_BREWERY = ("(", "[", "by", "BY", "brewed by", "from")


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
    named = [cell for cell in _cells(lines) if cell.kind in _NAMING]
    if len(named) < 2 or named[1].joint.strip() in _BEFORE_BREWERY or named[1].joint == FUSED:
        return None
    return _vote(named[0], named[1]), fold(named[0].text), fold(named[1].text)


def _vote(first: Cell, second: Cell) -> int:
    """Above zero if the first cell looks more like the brewery."""

    def like_brewery(cell: Cell) -> int:
        if cell.kind is Kind.NAME:
            return -(style_at_end(cell.text) is not None)
        return 3 if cell.kind is Kind.BREWERY else 2

    return like_brewery(first) - like_brewery(second)


@lru_cache(CACHED)
def drink_of(lines: tuple[Line, ...], facts: Facts, brewery_first: bool | None) -> Drink:
    """What the lines say outright. A style that is only part of the name is left there."""
    cells = _cells(lines)
    brewery = _brewery(cells, brewery_first)
    rest = [cell for cell in cells if cell is not brewery]
    name = _name(rest) or brewery or cells[0]
    rest = [cell for cell in rest if cell is not name]
    return Drink(
        name=tidy(name.text),
        brewery=tidy(brewery.text) if brewery and brewery is not name else None,
        style=_style(rest),
        abv=facts.abv,
        ibu=facts.ibu,
        crowd_rating=facts.crowd_rating,
        description=tidy(" ".join(cell.text for cell in rest if cell.kind is Kind.PROSE)),
        line=tidy(lines[0].raw),
    )


def _cells(lines: tuple[Line, ...]) -> list[Cell]:
    """The entry's cells, with a name that has punctuation of its own put back together."""
    cells = list(lines[0].cells)
    for first, *others in (line.cells for line in lines[1:] if line.cells):
        cells += [first._replace(joint=_NEW_LINE), *others]
    fused = len(cells) > 2 and cells[0].kind is Kind.BREWERY and cells[1].joint == FUSED
    if fused and any(cell.kind in (Kind.BREWERY, Kind.KNOWN) for cell in cells[2:]):
        cells[:2] = [cells[0].joined(cells[1])._replace(kind=Kind.NAME)]  # only named after it
    joined = cells[:1]
    for cell in cells[1:]:
        if joined[-1].kind in (Kind.NAME, Kind.KNOWN) and _continues(cell, joined):
            joined[-1] = joined[-1].joined(cell)._replace(kind=Kind.NAME)
        else:
            joined.append(cell)
    return joined


def _continues(cell: Cell, before: list[Cell]) -> bool:
    if cell.kind is not Kind.NAME or cell.joint in (BREAK, _NEW_LINE, FUSED):
        return False
    found, joint = phrase(cell.text), cell.joint.strip()
    if joint in _BEFORE_BREWERY and found.all_style_words:  # "(Nitro)", "Death by Chocolate"
        return True
    if joint in (")", "]") or (joint == "," and found.words[:1] in (("and",), ("but",))):
        return True
    if style_at_end(cell.text) is not None:
        return False
    if joint == "," and before[-1].kind is Kind.NAME and len(before) > 1:
        return before[-1].joint.strip() in ("", "-", "–", "—")  # commas do not part this line
    has_brewery = before[0].kind is Kind.BREWERY and before[-1].joint == FUSED
    return has_brewery or (joint in ("(", "[") and any(map(str.isdigit, found.words)))


def _brewery(cells: list[Cell], brewery_first: bool | None) -> Cell | None:
    named = [cell for cell in cells if cell.kind in _NAMING]
    marked = [cell for cell in named if cell.kind is Kind.BREWERY]
    known = [cell for cell in named if cell.kind is Kind.KNOWN]
    if marked or not named:
        return next(iter(marked), None)
    if len(named) == 1:
        styles = sum(cell.kind is Kind.STYLE for cell in cells)
        return named[0] if styles > 1 or (known and styles) else None
    first, second = named[:2]
    if len(known) == 1 and known[0] not in (first, second):
        return known[0]
    if len(named) == 2 and _is_style_of(second, first, cells):
        return None
    return first if _is_first(first, second, cells, brewery_first) else second


def _is_style_of(second: Cell, first: Cell, cells: list[Cell]) -> bool:
    """'Sun Dog (Down Under Pale)' gives a style in words that the vocabulary lacks."""
    styled = style_at_end(second.text) is not None and second.joint.strip() in ("(", ",")
    return styled and first.kind is Kind.NAME and all(c.kind is not Kind.STYLE for c in cells)


def _is_first(first: Cell, second: Cell, cells: list[Cell], usual: bool | None) -> bool:
    """Whether the brewery is the first of the two."""
    joint, vote = second.joint.strip(), _vote(first, second)
    if joint in _BEFORE_BREWERY:
        return False
    if joint == ":" and vote > -2:
        return True
    if usual is not None and abs(vote) < 3:
        return usual
    if vote:
        return vote > 0
    adjacent = cells.index(second) == cells.index(first) + 1
    return adjacent and second.joint != _NEW_LINE and joint != ","


def _name(cells: list[Cell]) -> Cell | None:
    styles = [cell for cell in cells if cell.kind is Kind.STYLE]
    if len(styles) > 1 and styles[0] is cells[0]:  # "Belgian White | Witbier"
        return styles[0]
    return next((cell for cell in cells if cell.kind in _NAMING), styles[0] if styles else None)


def _style(cells: list[Cell]) -> str | None:
    styles = [cell.text for cell in cells if cell.kind is Kind.STYLE]
    styles += [c.text for c in cells if c.kind is Kind.NAME and style_at_end(c.text) is not None]
    return next(iter(styles), None)
