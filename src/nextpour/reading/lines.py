"""A row to a line: JSON Lines, and the Python literals of UCSD's dumps."""

import ast
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from threading import Lock
from typing import Any

import numpy as np
import polars as pl

from nextpour.reading.blocks import blocks, map_blocks
from nextpour.reading.files import File, decode
from nextpour.reading.grid import Grid, Tally
from nextpour.reading.records import Record, check_structure, frame_of, records_grid

_SAMPLE_LINES = 500  # spread over the first block, to learn the keys from
_PARSER = Lock()  # Python 3.11 can fail when two threads parse at once
_STRING = re.compile(rb"""("(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|["'].*)""")
_IN_JSON = {b"\\\\": b"\\u005c", b"\\'": b"'", b'\\"': b'"', b'"': b'\\"', b"\\x": b"\\u00"}


def open_lines(file: File) -> Grid:
    literal = file.kind == "literals"
    form = "Python literals" if literal else "JSON Lines"

    def parsed(block: bytes) -> list[Record | None]:
        parse = _literal if literal else json.JSONDecoder(strict=False).decode
        lines = (line.strip().rstrip(",") for line in decode(block, file.label).split("\n"))
        return [_record(line, parse) for line in lines if line and line[:2] not in ("//", "``")]

    lines = next(blocks(file)).split(b"\n")
    sample = list(filter(None, parsed(b"\n".join(lines[:: len(lines) // _SAMPLE_LINES + 1]))))
    nested = {key for row in sample for key, cell in row.items() if isinstance(cell, dict | list)}

    def read(block: bytes, wanted: Sequence[str]) -> tuple[pl.DataFrame, int]:
        plain = _as_json(block) if literal else block
        if not _is_flat(plain):
            check_structure(plain, file)
        if not nested.intersection(wanted):
            with suppress(pl.exceptions.PolarsError):
                return pl.read_ndjson(plain, schema=dict.fromkeys(wanted, pl.String)), 0
        rows = parsed(block)
        return frame_of(list(filter(None, rows)), wanted), rows.count(None)

    def batches(wanted: Sequence[str], tally: Tally) -> Iterator[pl.DataFrame]:
        for cells, invalid in map_blocks(lambda block: read(block, wanted), blocks(file)):
            tally.left_out[f"not valid as {form}"] += invalid
            yield cells

    return Grid(form, records_grid(sample, form, file.label).header, batches)


def _is_flat(block: bytes) -> bool:
    """Whether no line has more brackets than a few. It is a quick bound on the nesting."""
    data = np.frombuffer(block, np.uint8)
    opened = np.searchsorted(
        np.flatnonzero(data | 32 == ord("{")), np.flatnonzero(data == ord("\n"))
    )
    return bool(np.diff(opened, prepend=0).max(initial=0) < 8 and block.endswith(b"\n"))


def _record(line: str, parse: Callable[[str], Any]) -> Record | None:
    try:
        record = parse(line)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return record if isinstance(record, dict) else None


def _literal(line: str) -> Any:
    with _PARSER:
        return ast.literal_eval(line)  # it parses, and runs nothing


def _as_json(block: bytes) -> bytes:
    """Python's strings requoted as JSON's, which is several times quicker than parsing them."""
    parts = _STRING.split(block)
    bodies = b"\n".join([string[1:-1] for string in parts[1::2]])
    for python, plain in _IN_JSON.items():
        bodies = bodies.replace(python, plain)
    if parts[1:]:
        parts[1::2] = bodies.split(b"\n")
    return b'"'.join(parts)
