"""SNAP's text dumps: a `beer/name: value` line for each cell, and a blank line after a review."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
import polars as pl

from nextpour.arrays import Array, Flags, Ints
from nextpour.errors import InputError
from nextpour.reading.blocks import blocks, map_blocks
from nextpour.reading.files import File, decode
from nextpour.reading.grid import Grid, Tally

_KEY = rb"(?m)^((?:beer|review|user)/\w{1,16}):"
_HEAD = 24  # bytes of each line that hold its key


def open_snap(file: File) -> Grid:
    header = [key.decode() for key in dict.fromkeys(re.findall(_KEY, file.head))]
    opening = f"\n{header[0]}:".encode()

    def batches(wanted: Sequence[str], _: Tally) -> Iterator[pl.DataFrame]:
        return map_blocks(
            lambda block: _reviews(block, header[0], wanted),
            blocks(file, lambda buffer, end: buffer.rfind(opening, 0, end) + 1),
        )

    return Grid("SNAP text dump", header, batches)


def _reviews(block: bytes, opening: str, wanted: Sequence[str]) -> pl.DataFrame:
    """Lines are found and told apart in the bytes. Only the wanted values ever become text."""
    if b"\r" in block or not block.endswith(b"\n"):
        block = block.replace(b"\r", b"") + b"\n"
    data = np.frombuffer(block, np.uint8)
    ends = np.flatnonzero(data == ord("\n"))
    begins = np.append(0, ends[:-1] + 1)
    start_with = _prefix_test(block, begins)
    # A review starts at its opening key, or else at any key that follows a blank line.
    starts = start_with(f"{opening}:")
    after_blank = np.append(True, (begins == ends)[:-1])
    starts |= after_blank & (start_with("beer/") | start_with("review/") | start_with("user/"))
    starts[0] = True
    review = np.cumsum(starts, dtype=np.int32) - 1

    lines = [np.flatnonzero(start_with(f"{key}:")) for key in wanted]
    column = np.repeat(np.arange(len(wanted)), [len(found) for found in lines])
    line = np.concatenate(lines)
    first = begins[line] + np.array([len(key) + 1 for key in wanted])[column]
    first += data[first] == ord(" ")
    filled = np.flatnonzero(first < ends[line])
    line, column = line[filled], column[filled]
    values = _texts(data, first[filled], ends[line] + 1).extend_constant(None, 1)
    places = np.full((len(wanted), review[-1] + 1), len(line), dtype=np.uint32)
    places[column, review[line]] = np.arange(len(line))
    cells, rows = values.gather(places.ravel()), places.shape[1]
    return pl.DataFrame({key: cells.slice(n * rows, rows) for n, key in enumerate(wanted)})


def _prefix_test(block: bytes, begins: Ints) -> Callable[[str], Flags]:
    """Tells which lines start with a text, by comparing their first bytes as integers."""
    last = max(len(block) - _HEAD, 0)  # lines that begin after it need padding
    inside = np.searchsorted(begins, last)
    pieces = (
        (block.ljust(_HEAD), begins[:inside]),
        (block[last:] + bytes(_HEAD), begins[inside:] - last),
    )
    heads = [
        np.ndarray(len(data) - _HEAD + 1, f"V{_HEAD}", data, strides=1)[at] for data, at in pieces
    ]
    words = np.concatenate(heads).view("<u8").reshape(len(begins), -1).T.copy()

    def start_with(text: str) -> Flags:
        matches = np.ones(len(begins), dtype=np.bool_)
        for word, first in zip(words, range(0, len(text), 8), strict=False):
            part = text[first : first + 8].encode()
            matches &= word & (256 ** len(part) - 1) == int.from_bytes(part, "little")
        return matches

    return start_with


def _texts(data: Array, begins: Ints, ends: Ints) -> pl.Series:
    """The given stretches of `data`, each of which ends a line."""
    lengths = ends - begins
    places = np.repeat((ends - np.cumsum(lengths)).astype(np.int32), lengths)
    places += np.arange(len(places), dtype=np.int32)
    lines = data[places].tobytes()
    try:
        return pl.read_lines(lines).to_series()
    except pl.exceptions.PolarsError:
        return pl.read_lines(_as_utf8(lines)).to_series()


def _as_utf8(lines: bytes) -> bytes:
    """The dumps were crawled from pages in several encodings, so odd values are decoded alone."""
    with suppress(UnicodeDecodeError):
        lines.decode()
        return lines
    middle = lines.find(b"\n", len(lines) // 2, -1) + 1 or lines.rfind(b"\n", 0, -1) + 1
    return _as_utf8(lines[:middle]) + _as_utf8(lines[middle:]) if middle else _recoded(lines)


@lru_cache(maxsize=256)
def _recoded(line: bytes) -> bytes:
    with suppress(InputError):
        return decode(b" " + line, "")[1:].encode()  # the space hides what looks like a UTF-16 mark
    return line.decode(errors="replace").encode()
