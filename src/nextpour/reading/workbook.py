"""Excel workbooks: the sheet that looks most like one of our tables."""

import re
import zipfile
from collections.abc import Mapping
from functools import reduce
from io import BytesIO

import fastexcel
import polars as pl

from nextpour.errors import InputError
from nextpour.reading.columns import HEADER_ROWS, distinct, find_header
from nextpour.reading.files import File, explained
from nextpour.reading.grid import Grid, without_blank_rows

_SHEETS = 20  # how many are looked at
_FILLED = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)["'][^<>/]{0,200}>""")


def open_workbook(file: File, given: Mapping[str, str] | None) -> Grid:
    try:
        book = fastexcel.read_excel(_checked(file))
        sheets = (
            book.load_sheet(name, header_row=None, dtypes="string")
            for name in book.sheet_names[:_SHEETS]
        )
        tables = ((sheet.name, sheet.to_polars()) for sheet in sheets if sheet.visible == "visible")
        ranked = (
            (find_header(cells.head(HEADER_ROWS).rows(), given), name, cells)
            for name, cells in tables
            if cells.height
        )
        best = max(ranked, key=lambda sheet: sheet[0][0][0], default=None)
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{file.label} is a damaged workbook. Save it again.") from error
    if best is None:
        raise InputError(f"{file.label} is empty. Save or export it again.")
    (_, place), name, cells = best
    rows = without_blank_rows(cells.slice(place + 1))
    rows.columns = distinct(cells.row(place))
    return Grid(f"sheet '{name}'", rows.columns, lambda wanted, _: iter([rows[list(wanted)]]))


def _checked(file: File) -> bytes:
    """The workbook packed afresh, so that no part is larger than it claimed or spans too much."""
    packed, cells = BytesIO(), 0
    with (
        explained(file.label),
        zipfile.ZipFile(BytesIO(file.data())) as archive,
        zipfile.ZipFile(packed, "w") as copy,
    ):
        for name in dict.fromkeys(archive.namelist()):
            with archive.open(name) as member:
                part = member.read(archive.getinfo(name).file_size)
            if b"sheetData" in part:
                remedy = "Delete the cells far from the table, or save it as CSV."
                file.check_count(cells := cells + _span(part), "cells", remedy)
            copy.writestr(name, part)
    return packed.getvalue()


def _span(sheet: bytes) -> int:
    """The cells in the box round all that is filled: the reader keeps room for each of them."""
    width, height, letters = 1, sheet.count(b"row>"), set()
    for cell in _FILLED.finditer(sheet):
        letters.add(cell[1][:9].upper())
        height = max(height, int(cell[2][:12]))
    for name in letters:
        width = max(width, reduce(lambda number, letter: number * 26 + letter - 64, name, 0))
    return height * max(width, *(row.count(b"c>") for row in sheet.split(b"row>")))
