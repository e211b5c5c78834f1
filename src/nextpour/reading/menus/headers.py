"""Which lines of a menu's text are the headers of tables."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from nextpour.beer.folding import CACHED
from nextpour.reading.columns import candidates, find_header
from nextpour.reading.menus.wording import GOODS, phrase

_SEPARATORS = ",;\t|"
_SEPARATOR = re.compile(f"[{_SEPARATORS}]")
_QUOTED = re.compile(r'"[^"]*"')
_FIGURE = re.compile(r"[$£€]?[\d.]+ ?%?")
_LONGEST = 2_000  # characters of a line that are looked at
_NEAR = 3  # lines below a header, within which its first row comes


def table_starts(lines: Sequence[str]) -> Iterator[int]:
    """Where each table begins. A header that is only repeated begins none."""
    lines = [line[:_LONGEST].strip(" \r") for line in lines]
    if _is_one_column(lines):
        yield 0
        return
    current = ""
    for at, line in enumerate(lines):
        if line != current and (named := _columns_named(line)):
            sure = named > 1 and not (current and _has_figure(line))
            if sure or _heads_rows(lines, at, current):
                current = line
                yield at


def _headings(line: str) -> list[str]:
    return [cell.strip('"* ') for cell in _SEPARATOR.split(line)]


def _has_figure(line: str) -> bool:
    return any(map(_FIGURE.fullmatch, _headings(line)))


def _shape(line: str) -> tuple[int, ...]:
    """How many of each separator part a line's cells."""
    return tuple(map(_QUOTED.sub("", line).count, _SEPARATORS))


def _is_one_column(lines: Sequence[str]) -> bool:
    heading, *others = _headings(lines[0])
    is_title = lines[0][:1].isupper()  # "Beer" heads a part of a menu, and "beer" a column
    named = candidates("name", [heading]) or (candidates("beer", [heading]) and not is_title)
    return bool(named) and not others and not any(any(_shape(line)) for line in lines)


@lru_cache(CACHED)
def _columns_named(line: str) -> int:
    """How many of our columns a row names, if one says which drink it is: not 'ABV | IBU'."""
    row = _headings(line)
    if any(row[1:]) and any(candidates(field, row) for field in ("name", "beer", "brewery")):
        return find_header([row], None)[0][0]
    return 0


def _heads_rows(lines: Sequence[str], at: int, current: str) -> bool:
    """'Tap,Beer,Price' has one known heading, so it must begin a run of rows of its own width."""
    row, shape = _headings(lines[at]), _shape(lines[at])
    others = [
        cell for cell in row if not (candidates("name", [cell]) or candidates("beer", [cell]))
    ]
    if others == row or _has_figure(lines[at]) or any(map(_names_goods, others)):
        return False
    separator = shape.index(max(shape))

    def is_row(line: str) -> bool:
        return _shape(line)[separator] == shape[separator]

    first = next(filter(is_row, lines[at + 1 : at + 1 + _NEAR]), None)
    if first is None or is_row(current) or (at and is_row(lines[at - 1])):
        return False
    return not find_header([_headings(first)], None)[0][0]  # not labels down the side


def _names_goods(cell: str) -> bool:
    """As in the title 'Beer, Cider, Wine'."""
    found = phrase(cell)
    return bool(found.has_noun or found.among(*GOODS)) and found.only(*GOODS, styles=True)
