"""Tables whose columns already have types: Parquet, and Polars, pandas and Arrow frames."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from nextpour.errors import InputError
from nextpour.progress import task
from nextpour.reading.cells import column_of
from nextpour.reading.columns import distinct
from nextpour.reading.files import File
from nextpour.reading.grid import Grid, Tally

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

    def batches(wanted: Sequence[str], _: Tally) -> Iterator[pl.DataFrame]:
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

        def batches(wanted: Sequence[str], _: Tally) -> Iterator[pl.DataFrame]:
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
