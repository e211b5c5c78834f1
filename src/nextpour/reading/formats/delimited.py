"""CSV and its relatives, as programs write them and as people type them."""

import csv
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from io import StringIO
from itertools import islice

import polars as pl

from nextpour.errors import InputError
from nextpour.reading.columns import (
    HEADER_ROWS,
    distinct,
    find_header,
    implied_header,
)
from nextpour.reading.files import HEAD_BYTES, File, blocks, map_blocks, occurrences
from nextpour.reading.tables import Grid, Omissions, without_blank_rows

_COLONS = "\x1f"  # stands for MovieLens's "::", since a separator must be one character
_FORMS = {
    ",": "CSV",
    ";": "CSV separated by ';'",
    "\t": "TSV",
    "|": "text separated by '|'",
    _COLONS: "text separated by '::'",
}
# A number past the last column means that a separator inside a cell has shifted the row.
_SHIFTED = r"^\s*-?[0-9]"


def open_delimited(file: File, given: Mapping[str, str] | None) -> Grid:
    head = file.head
    if len(head) > HEAD_BYTES // 2:  # end on a whole character
        head = head[: head.rfind(b"\n") + 1] or head.rstrip(bytes(range(128, 256)))
    text = file.decode(head)
    if re.search(r"(?m)^[\w-]+::[\w-]+::", text[:1000]):
        text = text.replace("::", _COLONS)
    tried = {
        separator: list(islice(_rows(text, separator, file.label), HEADER_ROWS + 10))
        for separator in _FORMS
        if separator == "," or separator in text
    }
    for separator, rows in tried.items():
        if implied := implied_header([_unwrapped(row, separator) for row, _ in rows], file.label):
            header, start, note = implied
            file.notes.append(note)
            reader = _Reader(file, separator, header, rows[start - 1][1] if start else 0, False)
            return Grid(_FORMS[separator], reader.header, reader.batches)
    headers = {
        separator: find_header([_unwrapped(row, separator) for row, _ in rows], given)
        for separator, rows in tried.items()
    }
    separator = max(headers, key=lambda separator: headers[separator][0])
    (row, skip), *below = tried[separator][headers[separator][1] :] or [([], 0)]
    headings = _unwrapped(row, separator)
    if _has_row_names([row for row, _ in below if row], len(headings)):
        headings = ["", *headings]
    padded = skip > 0 and f"{separator} " in StringIO(text).readlines()[skip - 1]
    if below and re.fullmatch(r"[ :=-]*--[ :=-]*", "".join(below[0][0])[:999]):
        skip = below[0][1]  # a rule under the header, as Markdown has
    reader = _Reader(file, separator, distinct(headings), skip, padded)
    return Grid(_FORMS[separator], reader.header, reader.batches)


def _has_row_names(rows: list[list[str]], width: int) -> bool:
    """R can number the rows without giving that column a heading."""
    firsts = {row[0] for row in rows if len(row) == width + 1 and row[0].isdecimal()}
    return len(firsts) == len(rows) > 0 and any(row[-1].strip() for row in rows)


def _rows(text: str, separator: str, label: str) -> Iterator[tuple[list[str], int]]:
    """Each row, with the count of lines up to its end. A stray quote spoils no other row."""
    lines = StringIO(re.sub("\r(?!\n)", " ", text)).readlines()
    done, patience = 0, 10 * len(lines)
    while done < len(lines):
        start, rest = done, map(lines.__getitem__, range(done, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                done = start + reader.line_num
                yield row, done
        except csv.Error:
            patience -= start + reader.line_num - done
            if patience < 0:
                raise InputError(f"{label} has quotes that never close. Save it again.") from None
            done += 1
            yield _loosely(lines[done - 1], separator), done


def _loosely(line: str, separator: str) -> list[str]:
    """A line's cells, with a quote taken as text unless it and its pair enclose a whole cell."""
    mark = re.escape(separator)
    cells = re.findall(
        rf' *"((?:[^"]|"")*+)" *{mark}|([^{mark}]*){mark}', line.rstrip() + separator
    )
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]


def _unwrapped(row: list[str], separator: str) -> list[str]:
    """A spreadsheet that expects another separator saves each row as one quoted cell."""
    return _loosely(row[0], separator) if len(row) == 1 and separator in row[0] else row


def _last_row_end(block: bytearray, size: int) -> int:
    """The end of the last line that does not end inside quotes."""
    end = block.rfind(b"\n", 0, size) + 1
    quotes = occurrences(b'"', block, end)
    for _ in range(1000):
        if quotes % 2 == 0:
            return end
        previous = block.rfind(b"\n", 0, max(end - 1, 0)) + 1
        quotes, end = quotes - block.count(b'"', previous, end), previous
    return 0


@dataclass(frozen=True)
class _Reader:
    file: File
    separator: str
    header: list[str]
    skip: int  # lines up to the end of the header
    padded: bool  # a space follows each separator, which hides quotes from Polars

    def batches(self, wanted: Sequence[str], omissions: Omissions) -> Iterator[pl.DataFrame]:
        width = len(self.header)
        chosen = {str(self.header.index(heading)): heading for heading in wanted}
        places = sorted({0, 1, width, *map(int, chosen)})

        def read(block: bytes) -> pl.DataFrame:
            if self.separator == _COLONS:
                block = block.replace(b"::", _COLONS.encode())
            cells = None if self.padded else self._regular(block, places)
            return without_blank_rows(self._irregular(block, places) if cells is None else cells)

        for cells in map_blocks(read, blocks(self.file, _last_row_end, self.skip)):
            if cells.height and cells["0"][-1] == "```":  # it closes a block of Markdown
                cells = cells[:-1]
            if cells[str(width)].null_count() < cells.height:
                shifted = cells[str(width)].str.contains(_SHIFTED).fill_null(False)
                omissions.left_out["more cells than the header has"] += int(shifted.sum())
                cells = cells.filter(~shifted)
            yield pl.DataFrame({heading: cells[place] for place, heading in chosen.items()})

    def _regular(self, block: bytes, places: list[int]) -> pl.DataFrame | None:
        """The block by Polars, unless it needs more care."""
        try:
            cells = pl.read_csv(
                block,
                has_header=False,
                separator=self.separator,
                schema={str(place): pl.String for place in range(len(self.header) + 1)},
                columns=places,
                truncate_ragged_lines=True,
                missing_columns="insert",
                extra_columns="ignore",
            )
        except pl.exceptions.PolarsError:
            return None
        alone = cells["0"].filter(cells["1"].is_null()) if cells["1"].has_nulls() else None
        wrapped = alone is not None and alone.str.contains(self.separator, literal=True).any()
        return None if wrapped else cells

    def _irregular(self, block: bytes, places: list[int]) -> pl.DataFrame:
        label, separator = self.file.label, self.separator
        rows = [row for row, _ in _rows(self.file.decode(block), separator, label) if row]
        if len(self.header) > 1:
            rows = [_unwrapped(row, separator) for row in rows]
        return pl.DataFrame(
            {
                str(at): [row[at] or None if at < len(row) else None for row in rows]
                for at in places
            },
            schema=dict.fromkeys(map(str, places), pl.String),
        )
