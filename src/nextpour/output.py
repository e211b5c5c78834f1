"""Writing results: whole or not at all, in the format that the file's name asks for."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from nextpour.errors import OutputError

StrPath = str | os.PathLike[str]
TABLE_SUFFIXES = (".csv", ".parquet", ".json")
# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


def check_destination(
    path: StrPath, suffixes: Iterable[str] = (), sparing: Iterable[StrPath | None] = ()
) -> Path:
    """Refuse a place that cannot take the result, before the work of making it.

    `sparing` lists the inputs, which the result must not replace.
    """
    target, allowed = Path(path), list(suffixes)
    if allowed and target.suffix.lower() not in allowed:
        raise OutputError(f"Cannot write {target}: end its name in {', '.join(allowed)}.")
    if target.is_dir():
        raise OutputError(f"Cannot write {target}: it is a folder. Give a file's name.")
    if not target.parent.is_dir():
        raise OutputError(f"Cannot write {target}: there is no folder {target.parent}.")
    if target.exists() and not target.is_file():
        raise OutputError(f"Cannot write {target}: it is not an ordinary file.")
    if any(given and Path(given).resolve() == target.resolve() for given in sparing):
        raise OutputError(f"Cannot write {target}: it is also an input. Choose another name.")
    return target


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a draft's path, which takes the place of `path` only if the block succeeds."""
    target = check_destination(path).resolve()
    draft = target.with_name(f".nextpour-{secrets.token_hex(6)}{target.suffix}")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        mode = draft.stat().st_mode
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.chmod(mode)  # some writers make the file anew
        draft.replace(target)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error
    finally:
        if draft.exists():
            draft.unlink()


def spreadsheet_safe(table: pl.DataFrame) -> pl.DataFrame:
    """`table` with lists joined, and an apostrophe before text that would run as a formula."""
    flat = table.with_columns(
        pl.col(pl.List(pl.String)).list.join("; "), pl.col(pl.Categorical).cast(pl.String)
    )
    cell = pl.col(pl.String)
    runs = cell.str.contains(_FORMULA) & ~cell.str.contains(_NUMBER)
    return flat.with_columns(pl.when(runs).then("'" + cell).otherwise(cell).name.keep())


def write_table(table: pl.DataFrame | Iterable[pl.DataFrame], path: StrPath) -> None:
    """Write a table, or its parts as they come, as CSV, Parquet or JSON."""
    suffix = check_destination(path, TABLE_SUFFIXES).suffix.lower()
    parts = iter([table] if isinstance(table, pl.DataFrame) else table)
    with replacing(path) as draft:
        {".csv": _write_csv, ".parquet": _write_parquet, ".json": _write_json}[suffix](parts, draft)


def _write_csv(parts: Iterator[pl.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        for number, part in enumerate(parts):
            spreadsheet_safe(part).write_csv(
                file, include_header=number == 0, datetime_format="%Y-%m-%d %H:%M:%S"
            )


def _write_json(parts: Iterator[pl.DataFrame], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for number, part in enumerate(part for part in parts if part.height):
            file.write(("," if number else "") + part.write_json()[1:-1])
        file.write("]\n")


def _write_parquet(parts: Iterator[pl.DataFrame], path: Path) -> None:
    # Parquet cannot be appended to, so the parts wait on disk and are then streamed together.
    with TemporaryDirectory(prefix=".nextpour-", dir=path.parent) as folder:
        waiting = []
        try:
            for number, part in enumerate(parts):
                waiting.append(Path(folder, str(number)))
                part.write_parquet(waiting[-1])
            if len(waiting) == 1:
                waiting[0].replace(path)
            else:
                pl.scan_parquet(waiting, glob=False, hive_partitioning=False).sink_parquet(path)
        except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
            raise OSError(str(error).splitlines()[0]) from error
