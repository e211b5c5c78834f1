"""SNAP's text dumps: a `beer/name: value` line for each cell, and a blank line after each review."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from nextpour.errors import InputError
from nextpour.reading.files import File, decode
from nextpour.reading.grid import Grid, Tally

_KEY = rb"(?m)^((?:beer|review|user)/\w+):"


def open_snap(file: File) -> Grid:
    header = [key.decode() for key in dict.fromkeys(re.findall(_KEY, file.head))]
    opening = f"\n{header[0]}:".encode()

    def batches(wanted: Sequence[str], _: Tally) -> Iterator[pl.DataFrame]:
        for block in file.blocks(lambda block: block.rfind(opening) + 1):
            yield _reviews(_lines(block, file.label), header[0], wanted)

    return Grid("SNAP text dump", header, batches)


def _lines(block: bytes, label: str) -> pl.Series:
    try:
        return pl.read_lines(block).to_series()
    except pl.exceptions.PolarsError:
        return pl.read_lines(_as_utf8(block, label)).to_series()


def _as_utf8(block: bytes, label: str) -> bytes:
    """The dumps were crawled from pages in several encodings, so each odd line is decoded alone."""
    with suppress(UnicodeDecodeError):
        block.decode()
        return block
    middle = block.find(b"\n", len(block) // 2, -1) + 1 or block.rfind(b"\n", 0, -1) + 1
    if middle:
        return _as_utf8(block[:middle], label) + _as_utf8(block[middle:], label)
    with suppress(InputError):
        return decode(block, label).encode()
    return block.decode(errors="replace").encode()


def _reviews(lines: pl.Series, opening: str, wanted: Sequence[str]) -> pl.DataFrame:
    """A review starts at its opening key, or else at any key that follows a blank line."""
    line = pl.col(lines.name)
    keys = dict.fromkeys([opening, *wanted])
    found = lines.to_frame().select(
        *(line.str.starts_with(f"{key}:").arg_true().implode().alias(key) for key in keys),
        (line.str.len_bytes() == 0).arg_true().implode().alias("blank"),
    )
    places = {key: found[key][0].to_numpy() for key in found.columns}
    after = places["blank"][places["blank"] < len(lines) - 1] + 1
    keyed = lines.gather(after).str.contains(_KEY.decode()).to_numpy()
    starts = np.zeros(len(lines), dtype=np.bool_)
    starts[places[opening]] = starts[after[keyed]] = True
    starts[:1] = True
    review = np.cumsum(starts, dtype=np.int32) - 1
    cells = {}
    for key in wanted:
        at = np.full(np.count_nonzero(starts), -1)
        at[review[places[key][::-1]]] = places[key][::-1]
        cells[key] = lines.gather(pl.Series(at).cast(pl.UInt32, strict=False))
    return pl.DataFrame(cells).select(
        pl.col(key).str.strip_prefix(f"{key}:").str.strip_chars().replace("", None)
        for key in wanted
    )
