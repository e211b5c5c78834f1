"""Typed or pasted text as lines: plain, Markdown, or with tables of delimited cells in it."""

import csv
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from nextpour.beer.words import CACHED
from nextpour.reading import limits
from nextpour.reading.menus.lines import Line, Piece, check_length
from nextpour.reading.menus.tables import is_header, table_lines
from nextpour.reading.values import COLOUR_CODE

_DELIMITERS = "\t|;,"
_RULE = re.compile(r"[\s|:+]*(?:[-=~_*—–─═━.][\s|:+]*){3,}")
_HASHES = re.compile(r"(#{1,6}) +")
_FRAMED = re.compile(
    r"[-=~*<>—–─═━]+ .*\w.* [-=~*<>—–─═━]+:?|[-=—–─═━]{2}.*[-=—–─═━]{2}|\[[^\]]*\]"
)
_BULLET = re.compile(r"(?:[-*+–—>] +|[•·▪●◦‣] *)")
_LINK = re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)")
_OVERLAY = "\u0336"  # a stroke through the character before it
_QUOTED = re.compile('"[^"]+"')
_COLUMN_OF_IDS = re.compile(r"(?i)\s*+beer(?:\s++\d++)++\s*+")
_BOLD = re.compile(r"\*\*(.+?)\*\*|__(.+?)__")
# In capitals among words that are not, and neither "Brand NEW Day" nor "NEW England IPA".
_NEW_FIRST = re.compile(
    r"(?:^|(?<=[\d.):|] ))NEW[!:]* (?:[-–—|] )?(?=[A-Z][a-z])"
    r"(?!England|Zealand|World|York|Belgium|Glarus|Holland)"
)
_NEW_LAST = re.compile(r"(?<=[a-z]) NEW!*(?= [-–—|•·(\d]|,)| ?🆕\ufe0f?")


def text_lines(text: str, label: str, named: Mapping[str, str]) -> list[Line]:
    """`named` has the headings that the user has given a field."""
    rows = re.sub(COLOUR_CODE, "", text).splitlines()
    check_length(sum(map(bool, rows)), label)
    limits.check(len(rows), 10 * limits.MENU_LINES, label, "lines", "Take out the empty ones.")
    remedy = "Put each drink on a line of its own."
    limits.check(
        max(map(len, rows), default=0),
        limits.MENU_LINE_LENGTH,
        label,
        "characters in a line",
        remedy,
    )
    if _COLUMN_OF_IDS.fullmatch(text):
        first, *others = text.split()
        return table_lines([first], ([cell] for cell in others))
    return list(_lines(rows, frozenset(named)))


def _lines(rows: list[str], named: frozenset[str]) -> Iterator[Line]:
    delimiter, width, gap, at = "", 0, 0, 0
    while at < len(rows):
        row, at = rows[at], at + 1
        if not row.strip(" \t\xa0,;|") or _RULE.fullmatch(row) or row.startswith("sep="):
            gap += not delimiter or not row.strip()
            continue
        if header := _header(row, named):
            delimiter, cells = header
            width = len(cells)
            yield Line(tuple(map(Piece, cells)), "table", gap, is_header=True)
        elif delimiter and _is_row(row, delimiter, gap and width):
            # A quoted cell may run over several lines.
            reader = csv.reader(_continued(rows, at - 1, delimiter), delimiter=delimiter)
            cells = _cells(row, delimiter) if delimiter in "|" else next(reader)
            at += max(reader.line_num - 1, 0)
            piece = _markdown_cell if delimiter == "|" else Piece
            yield Line(tuple(map(piece, [*cells, *[""] * width][:width])), "table")
        else:
            yield _line(row, gap)
        gap = 0


def _is_row(row: str, delimiter: str, width: int) -> bool:
    """After a gap a table goes on only if the row has the header's `width`."""
    if width:
        return len(_cells(row, delimiter)) == width > 1
    return delimiter in row or row.count('"') == row.startswith('"') == 1


def _continued(rows: list[str], first: int, delimiter: str) -> Iterator[str]:
    """The row at `first`, and a few more if it opens a quoted cell that one of those closes."""
    yield rows[first] + " "
    following = rows[first + 1 : first + 20]
    if any(row.rstrip().endswith('"') or f'"{delimiter}' in row for row in following):
        yield from (row + " " for row in following)


def _cells(row: str, delimiter: str) -> list[str]:
    if delimiter == "|":
        return row.strip().removeprefix("|").removesuffix("|").split("|")
    return next(csv.reader([row], delimiter=delimiter, skipinitialspace=True))


def _markdown_cell(cell: str) -> Piece:
    text = _BOLD.sub(r"\1\2", _LINK.sub(r"\1", cell))
    return Piece(text, struck=_OVERLAY in cell)


@lru_cache(CACHED)
def _header(row: str, named: frozenset[str]) -> tuple[str, list[str]] | None:
    for delimiter in filter(row.__contains__, _DELIMITERS):
        cells = [cell.strip(" *_") for cell in _cells(row, delimiter)]
        if is_header(cells, named):
            return delimiter, cells
    return None


@lru_cache(CACHED)
def _line(row: str, gap: int) -> Line:
    text = _LINK.sub(r"\1", row).strip()
    level = 0
    if hashes := _HASHES.match(text):
        level, text = len(hashes[1]), text[hashes.end() :]
    elif _FRAMED.fullmatch(text) and "~~" not in text:
        level = 2
    if bullet := (None if level else _BULLET.match(text)):
        text = text[bullet.end() :]
    if ("NEW" in text or "🆕" in text) and "%" in text:  # a badge, and no part of a drink's name
        text = _NEW_LAST.sub("", _NEW_FIRST.sub("", text)).lstrip()
    struck = _OVERLAY in text
    if (
        '",' in text.replace('", ', "") or ',"' in text or _QUOTED.fullmatch(text)
    ):  # a row of CSV with no header
        pieces = [Piece(cell) for cell in _cells(text, ",")]
    else:
        cells = text.replace(_OVERLAY, "").split("\t")
        pieces = [piece for cell in cells for piece in _emphasised(cell)]
    kept = tuple(piece._replace(struck=struck) for piece in pieces if piece.text.strip())
    return Line(kept, gap=gap, level=level, indent=row[:2].isspace(), listed=bool(bullet))


def _emphasised(cell: str) -> list[Piece]:
    """The cell, cut where Markdown's bold starts and stops."""
    parts = [(at % 3 > 0, part) for at, part in enumerate(_BOLD.split(cell)) if part]
    return [Piece(part, bold=bold, inline=at > 0) for at, (bold, part) in enumerate(parts)]
