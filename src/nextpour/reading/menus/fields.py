"""Which of an entry's cells is the name, the brewery and the style."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from nextpour.beer.drink import Drink
from nextpour.beer.folding import CACHED, fold
from nextpour.reading.cells import tidy
from nextpour.reading.menus.cells import Cell, Kind, rejoin
from nextpour.reading.menus.entries import Entry
from nextpour.reading.menus.facts import BREAK, Facts
from nextpour.reading.menus.lines import Line
from nextpour.reading.menus.phrases import phrase, style_at_end

_NEW_LINE = "\n"
_NAMING = (Kind.NAME, Kind.KNOWN, Kind.BREWERY)
_NO_STYLE = " Other"  # how a catalogue files what it cannot place


class Habits(NamedTuple):
    """How a menu writes its lines, which settles those that could be read two ways."""

    brewery_first: bool | None
    appends_styles: bool  # a catalogue's style follows each name, with nothing between


def habits_of(entries: Sequence[Entry]) -> Habits:
    clues = [_clues(tuple(entry.lines)) for entry in entries if entry.could_be_drink]
    votes = sum(clue.vote for clue in clues)
    # Breweries repeat down a menu, and beers do not.
    if pairs := {clue.pair for clue in clues if clue.pair}:
        firsts, seconds = map(Counter, zip(*pairs, strict=True))
        votes += 2 * (len(seconds) - len(firsts))
    appended = sum(clue.appended for clue in clues)
    return Habits(votes > 0 if votes else None, 4 * appended >= len(clues) > 0)


class _Clues(NamedTuple):
    vote: int  # above zero if the brewery seems to come first
    pair: tuple[str, str] | None
    appended: bool


@lru_cache(CACHED)
def _clues(lines: tuple[Line, ...]) -> _Clues:
    cells = _cells(lines)
    appended = any(cell.kind is Kind.STYLE and cell.joint == " " for cell in cells)
    named = [cell for cell in cells if cell.kind in _NAMING]
    if len(named) < 2 or named[1].joint == " ":
        return _Clues(0, None, appended)
    return _Clues(_vote(*named[:2]), (fold(named[0].text), fold(named[1].text)), appended)


def _vote(first: Cell, second: Cell) -> int:
    def like_brewery(cell: Cell) -> int:
        styled = style_at_end(cell.text) is not None
        return 3 if cell.kind is Kind.BREWERY else 2 if cell.kind is Kind.KNOWN else -styled

    return like_brewery(first) - like_brewery(second)


def _cells(lines: tuple[Line, ...]) -> list[Cell]:
    later = (
        cell if at else cell._replace(joint=_NEW_LINE)
        for line in lines[1:]
        for at, cell in enumerate(line.cells)
    )
    return [*lines[0].cells, *later]


@lru_cache(CACHED)
def drink_of(lines: tuple[Line, ...], facts: Facts, habits: Habits) -> Drink:
    """What the lines say outright. A style that is only part of the name is left there."""
    cells = _cells(lines)
    run_on = habits.appends_styles and any(cell.joint == " " for cell in cells)
    cells = _rejoined(cells, run_on or (habits.appends_styles and len(lines) == 1))
    brewery = _brewery(cells, habits)
    rest = [cell for cell in cells if cell is not brewery]
    styles = [cell for cell in rest if cell.kind is Kind.STYLE]
    name = _name(rest, styles) or brewery or cells[0]
    style = next((cell.text for cell in styles if cell is not name), None)
    text = name.text
    if style is None and habits.appends_styles:
        text, style = _without_style(text)
    prose = " ".join(cell.text for cell in rest if cell.kind is Kind.PROSE and cell is not name)
    return Drink(
        name=tidy(text),
        brewery=tidy(brewery.text) if brewery and brewery is not name else None,
        style=style,
        abv=facts.abv,
        ibu=facts.ibu,
        crowd_rating=facts.crowd_rating,
        description=tidy(prose),
        line=tidy(lines[0].raw),
    )


def _name(cells: list[Cell], styles: list[Cell]) -> Cell | None:
    named = next((cell for cell in cells if cell.kind in _NAMING), None)
    if len(styles) > 1 and styles[0] is cells[0]:  # "Belgian White | Witbier | Golden, CO"
        return styles[0]
    return named or next(iter(styles), None)


def _rejoined(cells: list[Cell], run_on: bool) -> list[Cell]:
    """Put back together a name that has punctuation of its own."""
    joined = cells[:1]
    for cell in cells[1:]:
        last = joined[-1]
        if last.kind in (Kind.NAME, Kind.KNOWN) and _continues(cell, run_on, joined):
            joined[-1] = Cell(rejoin(last.text, cell.joint, cell.text), Kind.NAME, last.joint)
        else:
            joined.append(cell)
    return joined


def _continues(cell: Cell, run_on: bool, before: list[Cell]) -> bool:
    if cell.joint in (BREAK, _NEW_LINE, " "):
        return False
    has_brewery = any(old.kind is Kind.BREWERY for old in before)
    if run_on:
        return has_brewery or cell.kind is not Kind.BREWERY
    if cell.kind is not Kind.NAME:
        return False
    words = phrase(cell.text)
    joint = cell.joint.strip()
    if joint in ("(", "[", "by", "BY", "from") and all(piece.meaning for piece in words.pieces):
        return True  # "Porter (Nitro)", "Death by Chocolate"
    if joint in ("(", "["):
        return has_brewery or any(map(str.isdigit, words.words))
    return joint in (")", "]") or (joint == "," and words.words[:1] in (("and",), ("but",)))


def _brewery(cells: list[Cell], habits: Habits) -> Cell | None:
    named = [cell for cell in cells if cell.kind in _NAMING]
    if marked := [cell for cell in named if cell.kind is Kind.BREWERY]:
        return marked[0]
    styles = [cell for cell in cells if cell.kind is Kind.STYLE]
    known = [cell for cell in named if cell.kind is Kind.KNOWN]
    if len(named) < 2:
        return named[0] if named and (len(styles) > 1 or (known and styles)) else None
    if len(known) == 1 and known[0] not in named[:2]:
        return known[0]
    return named[0] if _brewery_first(cells, named[0], named[1], habits) else named[1]


def _brewery_first(cells: list[Cell], first: Cell, second: Cell, habits: Habits) -> bool:
    joint = second.joint.strip()
    if joint.lower() in ("(", "[", "by", "brewed by", "from"):
        return False
    vote = _vote(first, second)
    if (abs(vote) > 1 and habits.brewery_first is None) or abs(vote) > 2:
        return vote > 0
    if habits.brewery_first is not None:
        return habits.brewery_first
    if vote:
        return vote > 0
    adjacent = cells.index(second) == cells.index(first) + 1
    return adjacent and second.joint != _NEW_LINE and joint != ","


def _without_style(name: str) -> tuple[str, str | None]:
    if name.endswith(_NO_STYLE):
        return name.removesuffix(_NO_STYLE), _NO_STYLE.strip()
    start = style_at_end(name)
    if not start or name[start - 1] != " ":
        return name, None
    return name[:start].rstrip(" -–") or name, name[start:]
