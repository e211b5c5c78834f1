"""Tables that a library reads as frames: Parquet, workbooks, and Polars, pandas and Arrow."""

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import reduce
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from nextpour.errors import InputError, Message
from nextpour.progress import task
from nextpour.reading.columns import (
    HEADER_ROWS,
    distinct,
    find_header,
    implied_header,
)
from nextpour.reading.files import File, opening
from nextpour.reading.tables import Grid, Omissions, without_blank_rows
from nextpour.reading.values import column_of
from nextpour.text import listed

BATCH_ROWS = 1_000_000


@contextmanager
def explained(label: str) -> Iterator[None]:
    """Turn a failure to read Parquet into a message."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"Cannot read {label} ({cause}). Copy or make it again.") from error


def open_parquet(file: File) -> Grid:
    content = file.data() if file.unpack else file.content
    return _open_scan(content, "Parquet", file.label)


def parquet_files(folder: Path) -> list[Path]:
    """The Parquet files at any depth in `folder`, in order."""
    paths = sorted(path for path in folder.rglob("[!._]*.parquet") if path.is_file())
    if not paths:
        raise InputError(f"{folder} is a folder with no Parquet files. Name a file in it.")
    return paths


def open_folder(folder: Path) -> Grid:
    return _open_scan(parquet_files(folder), "folder of Parquet files", str(folder))


def _open_scan(content: bytes | Path | list[Path], form: str, label: str) -> Grid:
    with explained(label):
        scan = pl.scan_parquet(content, glob=False)
        header = scan.collect_schema().names()

    def batches(wanted: Sequence[str], _: Omissions) -> Iterator[pl.DataFrame]:
        with explained(label):
            rows, chosen = scan.select(pl.len()).collect().item(), _chosen(scan, header, wanted)
            if rows <= BATCH_ROWS:
                yield chosen.collect()
                return
            with task(f"Reading {Path(label).name}", rows) as advance:
                for first in range(0, rows, BATCH_ROWS):
                    yield (batch := chosen.slice(first, BATCH_ROWS).collect())
                    advance(batch.height)

    return Grid(form, header, batches, typed=True)


def _chosen(frame: pl.LazyFrame, header: list[str], wanted: Sequence[str]) -> pl.LazyFrame:
    """By place, since Polars takes a name such as "*" for a pattern."""
    return frame.select(pl.nth([header.index(heading) for heading in wanted]))


def open_frame(source: Any, label: str) -> Grid:
    if isinstance(source, pl.LazyFrame):
        with explained(label):
            header = source.collect_schema().names()

        def batches(wanted: Sequence[str], _: Omissions) -> Iterator[pl.DataFrame]:
            with explained(label):
                yield from _chosen(source, header, wanted).collect_batches(chunk_size=BATCH_ROWS)

        return Grid("frame", header, batches, typed=True)
    if hasattr(source, "iloc"):
        return _open_pandas(source)
    frame = source if isinstance(source, pl.DataFrame) else pl.DataFrame(source)
    return Grid(
        "frame",
        frame.columns,
        lambda wanted, _: frame[list(wanted)].iter_slices(BATCH_ROWS),
        typed=True,
    )


def _open_pandas(source: Any) -> Grid:
    named = [name for name in source.index.names if name and name not in source.columns]
    frame = source.reset_index(named) if named else source
    header = distinct(map(str, frame.columns))

    def column(heading: str) -> pl.Series:
        cells = frame.iloc[:, header.index(heading)]
        if cells.dtype == object:  # it may mix 7 and "7", which Arrow refuses
            return column_of(heading, cells.where(cells.notna(), None).tolist())
        return pl.Series(heading, cells)

    return Grid(
        "frame",
        header,
        lambda wanted, _: iter([pl.DataFrame(list(map(column, wanted)))]),
        typed=True,
    )


_SHEETS = 20  # how many are looked at
_FILLED = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]*)(\d+)["'][^<>/]{0,200}>""")


def open_workbook(file: File, given: Mapping[str, str] | None) -> Grid:
    import fastexcel  # late, to keep `pick` quick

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
        found = sorted(ranked, key=lambda sheet: -sheet[0][0][0])
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{file.label} is a damaged workbook. Save it again.") from error
    if not found:
        raise InputError(f"{file.label} is empty. Save or export it again.")
    (_, place), name, cells = found[0]
    # They may be other years of one log, or other people's, or a wish list: only the user knows.
    if others := [f"'{other}'" for ((known, _), _), other, _ in found[1:] if known >= 2]:
        cause = f"{file.label}: read the sheet '{name}', and left out {listed(others)}."
        file.notes.append(Message(cause, "To use those rows too, put them all on one sheet."))
    header, start = distinct(cells.row(place)), place + 1
    if implied := implied_header(cells.head(HEADER_ROWS).rows(), file.label):
        header, start, note = implied
        file.notes.append(note)
    rows = without_blank_rows(cells.slice(start))
    rows.columns = header
    return Grid(f"sheet '{name}'", rows.columns, lambda wanted, _: iter([rows[list(wanted)]]))


def _checked(file: File) -> bytes:
    """The workbook packed afresh, so that no part is larger than it claimed or spans too much."""
    packed, cells = BytesIO(), 0
    with (
        opening(file.label),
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
