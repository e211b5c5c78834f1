"""Writing results: whole or not at all, in the format that the file's name asks for."""

import glob
import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from io import BytesIO
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, Literal

import polars as pl

from nextpour.errors import OutputError
from nextpour.text import CONTROL_CODES, printable

StrPath = str | os.PathLike[str]
TableFormat = Literal["csv", "parquet", "json"]
TABLE_SUFFIXES = (".csv", ".parquet", ".json")
# A spreadsheet runs a cell that starts like this, unless it is a plain number.
_FORMULA = r"^(\s*[=+\-@＝＋－＠]|[\t\r])"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"
_LONGEST_NAME = 50  # characters of a name that its draft's folder repeats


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
def replacing(path: StrPath, private: bool = False) -> Iterator[Path]:
    """Yield a draft's path, which takes the place of `path` only if the block succeeds.

    A `private` file is for its owner alone, unless it replaces one that was opened to a group.
    The draft lies in a folder beside `path`.
    """
    target = check_destination(path).resolve()
    with suppress(OSError):  # another user's draft need not stop this write
        remove_drafts(target)
    try:
        # Some writers make their file anew, so only a closed folder hides it meanwhile.
        with (
            TemporaryDirectory(prefix=_draft_prefix(target), dir=target.parent) as folder,
            _in_use(folder),
        ):
            draft = Path(folder, f"draft{target.suffix}")
            draft.touch(0o600 if private else 0o666)
            mode = (target if target.exists() else draft).stat().st_mode
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            draft.chmod(0o600 if private and mode & stat.S_IRWXO else mode)
            draft.replace(target)
    except OSError as error:
        raise OutputError(f"Cannot write {path}: {error.strerror or error}.") from error


def remove_drafts(path: Path) -> None:
    """Delete what killed writes of `path` left behind, which may hold people's ratings."""
    target = path.resolve()
    for folder in target.parent.glob(f"{glob.escape(_draft_prefix(target))}*"):
        with suppress(BlockingIOError, FileNotFoundError):  # it is being written, or just was
            if any(folder.iterdir()):  # an empty one may be too new to be locked
                with _in_use(folder):
                    shutil.rmtree(folder)


def _draft_prefix(target: Path) -> str:
    return f".{target.name[:_LONGEST_NAME]}.draft-"


@contextmanager
def _in_use(folder: StrPath) -> Iterator[None]:
    """Lock a folder, or raise BlockingIOError. The lock ends with the process, however it dies."""
    if sys.platform == "win32":  # where an open file cannot be deleted anyway
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:  # NFS locks no folders, and must still take writes
            pass
        yield
    finally:
        os.close(handle)


def spreadsheet_safe(table: pl.DataFrame) -> pl.DataFrame:
    """`table` as flat text that neither a spreadsheet nor a terminal will act on, headings too."""
    headings: list[str] = []
    for heading in _inert(pl.Series([printable(name) for name in table.columns], dtype=pl.String)):
        while heading in headings:
            heading += " "
        headings.append(heading)
    return pl.DataFrame(dict(zip(headings, map(_inert, table), strict=True)))


def _inert(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.List:
        cells = cells.cast(pl.List(pl.String)).list.join("; ")
    if cells.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return cells
    text = cells.cast(pl.String).str.replace_all(r"\r\n?", "\n")
    text = text.str.replace_all(rf"[{CONTROL_CODES}&&[^\t\n]]", " ")
    runs = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(runs, text) if runs.any() else text


def write_table(
    table: pl.DataFrame | Iterable[pl.DataFrame],
    path: StrPath,
    private: bool = False,
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Write a table, or its parts as they come, as CSV, JSON, or Parquet with any `metadata`."""
    suffix = check_destination(path, TABLE_SUFFIXES).suffix.lower()
    parts = iter([table] if isinstance(table, pl.DataFrame) else table)
    with replacing(path, private) as draft, draft.open("wb") as file:
        write_parts(parts, file, suffix, metadata, draft.parent)


def write_parts(
    parts: Iterator[pl.DataFrame],
    file: IO[bytes],
    suffix: str,
    metadata: Mapping[str, str] | None = None,
    folder: Path | None = None,
) -> None:
    """As `write_table`, to an open file. Parquet's parts wait in `folder`, or else in memory."""
    if suffix == ".parquet":
        _write_parquet(parts, file, dict(metadata) if metadata else None, folder)
    elif suffix in TABLE_SUFFIXES:
        (_write_csv if suffix == ".csv" else _write_json)(parts, file)
    else:
        raise OutputError(f"Cannot write '{suffix[1:]}'. Choose csv, parquet or json.")


def _write_csv(parts: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    for number, part in enumerate(parts):
        spreadsheet_safe(part).write_csv(
            file, include_header=number == 0, datetime_format="%Y-%m-%d %H:%M:%S"
        )


def _write_json(parts: Iterator[pl.DataFrame], file: IO[bytes]) -> None:
    file.write(b"[")
    for number, part in enumerate(part for part in parts if part.height):
        file.write((("," if number else "") + part.write_json()[1:-1]).encode())
    file.write(b"]\n")


def _write_parquet(
    parts: Iterator[pl.DataFrame],
    file: IO[bytes],
    metadata: dict[str, str] | None,
    folder: Path | None,
) -> None:
    # Parquet cannot be appended to, so the parts are written apart and then joined.
    try:
        first, second = next(parts), next(parts, None)
        if second is None:
            first.write_parquet(file, metadata=metadata)
            return
        waiting: list[Any] = []
        for number, part in enumerate(chain([first, second], parts)):
            place = folder / str(number) if folder else BytesIO()
            part.write_parquet(place)
            waiting.append(place.getvalue() if isinstance(place, BytesIO) else place)
        scan = pl.scan_parquet(waiting, glob=False, hive_partitioning=False)
        scan.sink_parquet(file, metadata=metadata)
    except pl.exceptions.ComputeError as error:  # how Polars reports a full disk
        raise OSError(str(error).splitlines()[0]) from error
