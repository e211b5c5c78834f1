"""Headers, wherever they stand: each gives its fields to the rows below it."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import pairwise

from nextpour.errors import InputError, Option
from nextpour.reading.columns import candidates, key, shown
from nextpour.reading.menus.fields import column_fields, exact_field, field_of
from nextpour.reading.menus.figures import find_figures, pour_size
from nextpour.reading.menus.lines import Line, Piece
from nextpour.reading.menus.names import is_style
from nextpour.reading.menus.sizes import heading_sizes, is_telling
from nextpour.reading.menus.words import phrase

_DESCRIBING = {"name", "brewery", "style", "id"}
_LONGEST_HEADING = 60
_NUMBER = re.compile(r"\s*\d+(?:[.,]\d+)?(?:[eE][-+]?\d\d?)?\s*")
_CHECK_INS = {"checkinid", "checkinurl", "firstcheckin", "firsthad"}


def is_header(cells: Sequence[str], named: Collection[str]) -> bool:
    if named and any(key(cell) in named for cell in cells):
        return True
    filled = [cell for cell in cells if cell.strip()]
    if len(cells) < 2 or any(len(cell) > _LONGEST_HEADING for cell in filled):
        return False
    exact = set(map(exact_field, filled))
    fields = [field_of(cell)[0] for cell in filled]
    if _DESCRIBING.isdisjoint(fields):
        return False
    bare = [
        heading_sizes(cell) for cell in filled if _NUMBER.fullmatch(cell) or heading_sizes(cell)
    ]
    if bare:  # "Beer, 330, 500" heads prices, and "Cider, 500" is a drink
        values = [value for sizes in bare for value in sizes]
        is_plain = len(exact - {""}) > 1 or (len(values) > 1 and any(map(is_telling, values)))
        return all(bare) and is_plain and 2 * sum(map(bool, fields)) >= len(filled) - len(bare)
    if any(match.figure.kind != "size" for cell in filled for match in find_figures(cell)):
        return False
    # A row of drinks has a size and a word such as "Ale" too, but starts with no heading.
    pours = [cell for cell, field in zip(filled, fields, strict=True) if field != "other"]
    sizes = sum(bool(pour_size(cell)) for cell in pours) if fields[0] else 0
    if len(set(fields) - {""}) < 2:  # "Beer, Cider, Wine" is a title
        return len(filled) < 3 and any(key(cell) in ("name", "beername") for cell in filled)
    return 2 * sum(map(bool, fields)) >= len(filled) and len(exact - {""}) + sizes >= min(
        2, len(filled) - 1
    )


def refuse_history(header: Sequence[str], label: str) -> None:
    keys, ratings = set(map(key, header)), candidates("rating", header)
    personal = any(key(rating).startswith(("my", "your")) for rating in ratings)
    exported = {"beername", "ratingscore"} <= keys or keys & _CHECK_INS
    dated = candidates("time", header) or candidates("date", header)
    sold = "untappdid" in keys or any(field_of(heading)[0] == "price" for heading in header)
    if ratings and (personal or exported or (dated and not sold)):
        raise InputError(
            f"{label} is a history of ratings, not a menu.",
            "If the two files are swapped, put the tap list first and give this one as {option}.",
            Option("history"),
        )


def with_fields(lines: Sequence[Line], label: str, named: Mapping[str, str]) -> list[Line]:
    """`lines`, with each cell under a header marked by its column's field."""
    starts = [at for at, line in enumerate(lines) if _heads_a_table(line, named)]
    result = list(lines)
    for start, stop in pairwise([*starts, len(lines)]):
        header = [piece.text.strip() for piece in lines[start].pieces]
        rows = [at for at in range(start + 1, stop) if _fits(lines[at], lines[start])]
        result[start] = lines[start]._replace(is_header=True)
        if lines[start].form == "table":
            refuse_history(header, label)
        columns = [[lines[at].pieces[k].text for at in rows] for k in range(len(header))]
        fields = _fields(header, columns, named)
        if lines[start].form == "table" and {"name", "id", ""}.isdisjoint(fields):
            raise InputError(
                f"{label} has no beer column. Its headings read as {shown(header)}.",
                "Name the column of beers with {option}.",
                Option("column", {"name": "HEADING"}),
            )
        for at, cells in zip(rows, zip(*_in_units(fields, columns), strict=True), strict=True):
            marked = zip(lines[at].pieces, cells, fields, header, strict=True)
            pieces = [p._replace(text=text, field=f, heading=h) for p, text, f, h in marked]
            result[at] = lines[at]._replace(pieces=tuple(pieces))
    return result


def table_lines(header: Sequence[str], rows: Iterator[Sequence[str | None]]) -> list[Line]:
    """A table that came with its cells apart: a workbook, a frame, or a list of lists."""
    head = Line(tuple(map(Piece, header)), "table", is_header=True)
    return [head, *(Line(tuple(Piece(cell or "") for cell in row), "table") for row in rows)]


def _heads_a_table(line: Line, named: Mapping[str, str]) -> bool:
    if line.form in ("table", "text"):
        return line.is_header
    return not any(p.inline for p in line.pieces) and is_header(
        [p.text for p in line.pieces], named
    )


def _fits(line: Line, header: Line) -> bool:
    if line.form != header.form or len(line.pieces) != len(header.pieces):
        return False
    return line.form == "table" or not any(piece.inline for piece in line.pieces)


def _fields(header: list[str], columns: list[list[str]], named: Mapping[str, str]) -> list[str]:
    """By the headings, and then by what the unknown columns hold."""
    given = dict.fromkeys(filter(heading_sizes, header), "price")
    fields = column_fields(header, given | {h: named[key(h)] for h in header if key(h) in named})
    if "name" in fields and "id" not in fields:
        at = fields.index("name")
        if key(header[at]) == "beer" and _mostly(columns[at], str.isdigit):
            fields[at] = "id"
    if {"name", "id"}.isdisjoint(fields):
        return fields  # the labeller finds the names among the unknown columns
    tests: dict[str, Callable[[str], object]] = {
        "abv": lambda cell: any(m.figure.kind == "abv" for m in find_figures(cell[:12])),
        "price": lambda cell: any(m.figure.kind == "price" for m in find_figures(cell[:20])),
        "style": lambda cell: len(cell) < _LONGEST_HEADING and is_style(phrase(cell)),
    }
    for at in (at for at, field in enumerate(fields) if not field):
        fitting = (f for f, test in tests.items() if f not in fields and _mostly(columns[at], test))
        fields[at] = next(fitting, "other")
    return fields


def _mostly(column: list[str], test: Callable[[str], object]) -> bool:
    cells = [cell.strip() for cell in column[:100] if cell.strip()]
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def _in_units(fields: list[str], columns: list[list[str]]) -> Iterator[list[str]]:
    """Strengths in per cent, which a spreadsheet holds as 0.055, and scores out of 5."""
    for field, column in zip(fields, columns, strict=True):
        numeric = field in ("abv", "crowd")
        values = {c: float(c.replace(",", ".")) for c in column if numeric and _NUMBER.fullmatch(c)}
        top, factor = max(values.values(), default=0), 1.0
        if field == "abv" and 0 < top < 0.25:
            factor = 100
        elif field == "crowd" and top > 5:
            factor = 0.5 if top <= 10 else 0.05
        yield [f"{values[cell] * factor:.6g}" if cell in values else cell for cell in column]
