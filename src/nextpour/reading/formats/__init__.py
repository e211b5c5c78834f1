"""The one way in for every table: any source, opened, with its columns named."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from nextpour.errors import InputError, Message, Option
from nextpour.reading import limits
from nextpour.reading.columns import candidates, name_columns, shown
from nextpour.reading.files import File, open_file
from nextpour.reading.formats.delimited import open_delimited
from nextpour.reading.formats.frames import open_folder, open_frame, open_parquet, open_workbook
from nextpour.reading.formats.records import open_json, open_lines, open_snap, records_grid
from nextpour.reading.tables import NO_HINTS, Grid, Hints, Omissions, ReadReport, Source, Upload
from nextpour.reading.values import as_strings, column_of
from nextpour.text import listed

BATCH_ROWS = 100_000  # at least
_NOT_TABLES = {
    "image": "is a picture, not a table. Only a menu can be a photo",
    "model": "is a model file, not a table. Check the order of the files",
}
_DAY_ZERO = r"^(?:1899-12-3[01]|1900-01-01|1904-01-01)[ T]"  # what a workbook gives a bare time
_CLOCK = r"(?i)^\s*\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?\s*(?:[ap]m)?\s*$"


@dataclass(frozen=True)
class Table:
    """An opened table. Only the columns that are asked for are ever kept."""

    label: str
    grid: Grid
    columns: Mapping[str, str]  # our name -> the file's
    packing: str = ""
    notes: list[Message] = field(default_factory=list)
    omissions: Omissions = field(default_factory=Omissions)

    def require(self, *fields: str, advice: str = "") -> None:
        """Refuse a table that lacks one of `fields`. A `name` will do for `beer`."""
        has = {*self.columns, "beer"} if "name" in self.columns else set(self.columns)
        missing = [name for name in fields if name not in has]
        if "rating" in missing and (rivals := self.rival_ratings()):
            raise InputError(
                f"{self.label} has several columns that could be the rating: {shown(rivals)}.",
                "Choose one, as in {option}.",
                Option("column", {"rating": rivals[0]}),
            )
        if missing:
            raise InputError(
                f"{self.label} has no {listed(missing, 'or')} column. {advice}"
                f"Its headings read as {shown(self.grid.header) or 'nothing'}.",
                f"If the column is there, head it '{missing[0]}' or name it with {{option}}.",
                Option("column", {missing[0]: "HEADING"}),
            )

    def rival_ratings(self) -> list[str]:
        """The headings that could each be the rating, if there are several."""
        found = candidates("rating", self.grid.header)
        return found if len(found) > 1 else []

    def batches(self, fields: Iterable[str], keep: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        """Those of `fields` that the table has, under our names, then `keep` under the file's."""
        chosen = {name: self.columns[name] for name in fields if name in self.columns}
        day = self.columns.get("date") if "time" in chosen else None
        chosen |= {f"kept {heading}": heading for heading in keep}
        wanted = list(dict.fromkeys([*chosen.values(), *([day] if day else [])]))
        empty = True
        for batch in _gathered(self.grid.batches(wanted, self.omissions)):
            cells = {name: batch[heading] for name, heading in chosen.items()}
            if day:
                cells["time"] = _dated(cells["time"], batch[day])
            empty = False
            yield pl.DataFrame(cells)
        if empty:
            yield pl.DataFrame(schema=dict.fromkeys(chosen, pl.String))

    def read(
        self, fields: Iterable[str], keep: Sequence[str] = (), most: int | None = None
    ) -> pl.DataFrame:
        """`batches` as one frame of untouched cells, refused if it has over `most` rows."""
        parts, rows = [], 0
        for part in self.batches(fields, keep):
            parts.append(part)
            rows += part.height
            limits.check(rows, most or rows, self.label, "rows", "Check that it is the right file.")
        return joined(parts)

    def report(self, fields: Iterable[str]) -> ReadReport:
        """How the table was read."""
        used = {name: self.columns[name] for name in (*fields, "date") if name in self.columns}
        return ReadReport(
            self.label,
            ", ".join(filter(None, [self.packing, self.grid.form])),
            used,
            dict(+self.omissions.left_out),
            dict(+self.omissions.ignored),
            [heading for heading in self.grid.header if heading not in used.values()],
            (*self.notes, *self.omissions.notes(self.label)),
        )


def joined(parts: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Batches as one frame. A column that is text in any of them becomes text."""
    return parts[0] if len(parts) == 1 else pl.concat(parts, how="vertical_relaxed", rechunk=False)


def _gathered(batches: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Small batches joined, since each costs some milliseconds whatever its size."""
    waiting: list[pl.DataFrame] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) > BATCH_ROWS:
            yield joined(waiting)
            waiting = []
    if waiting:
        yield joined(waiting)


def _dated(times: pl.Series, days: pl.Series) -> pl.Series:
    """A sheet may have the day in one column and the time of day in another."""
    if times.dtype not in (pl.String, pl.Time, pl.Null):
        return times
    clock = as_strings(times).str.replace(_DAY_ZERO, "")
    day = as_strings(days).str.strip_suffix(" 00:00:00")
    both = (day + " " + clock.fill_null("")).str.strip_chars()
    return both.zip_with(clock.str.contains(_CLOCK).fill_null(True), clock)


def open_table(
    source: Source | File,
    hints: Hints = NO_HINTS,
    *,
    what: str = "table",
    large: bool = False,
    prefer: str | None = None,
) -> Table:
    """Open `source`. `what` names a frame in messages; only `large` tables may pass 64 MB.

    Of several tables in a JSON document, one that has the field `prefer` is taken.
    """
    notes: list[Message] = []
    if isinstance(source, str | os.PathLike) and large and os.path.isdir(source):  # noqa: PTH112
        label, packing, grid = os.fspath(source), "", open_folder(Path(source))
    elif isinstance(source, str | os.PathLike | Upload | File):
        file = source if isinstance(source, File) else open_file(source, large, hints.encoding)
        if file.kind == "parquet" and isinstance(file.content, bytes) and not large:
            # Nothing bounds how far its pages grow when they are unpacked.
            raise InputError(f"{file.label} is Parquet, which cannot be uploaded. Save it as CSV.")
        label, packing, notes = file.label, file.packing, file.notes
        grid = _file_grid(file, hints, prefer)
    else:
        label, packing, grid = f"The {what}", "", _memory_grid(source, f"The {what}")
    limits.check(len(grid.header), limits.COLUMNS, label, "columns", "Keep those that matter.")
    columns = name_columns(grid.header, hints.column, label, hints.shared)
    return Table(label, grid, columns, packing, notes)


def _file_grid(file: File, hints: Hints, prefer: str | None) -> Grid:
    match file.kind:
        case "text":
            return open_delimited(file, hints.column)
        case "json":
            return open_json(file, hints.column, prefer)
        case "lines" | "literals":
            return open_lines(file, hints.column)
        case "snap":
            return open_snap(file)
        case "parquet":
            return open_parquet(file)
        case "workbook":
            return open_workbook(file, hints.column)
    fault = _NOT_TABLES.get(file.kind, "is in no format that can be read. Save it as CSV or .xlsx")
    raise InputError(f"{file.label} {fault}.")


def _memory_grid(source: object, label: str) -> Grid:
    if isinstance(source, pl.LazyFrame) or hasattr(source, "__arrow_c_stream__"):
        return open_frame(source, label)
    if isinstance(source, Mapping) and all(isinstance(v, list | tuple) for v in source.values()):
        if len(set(map(len, source.values()))) == 1:
            return open_frame([column_of(str(k), v) for k, v in source.items()], label)
    elif isinstance(source, Sequence):
        return records_grid(source, "list of rows", label)
    raise InputError(
        f"{label} must be a path, a Polars, pandas or Arrow frame, or a list of dicts."
    )
