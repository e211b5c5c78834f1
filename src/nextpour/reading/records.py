"""Rows that name their cells: JSON documents, and lists of dicts."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from nextpour.compute import spans
from nextpour.errors import InputError
from nextpour.reading import limits
from nextpour.reading.cells import column_of
from nextpour.reading.columns import find_header
from nextpour.reading.files import PREAMBLE, File, decode
from nextpour.reading.grid import Grid, Tally

Record = Mapping[str, Any]
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}",'))
_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], dtype=np.int8)


def load_json(file: File) -> Any:
    """A whole JSON document, within the limits."""
    data = file.data()
    data = re.sub(PREAMBLE, b"", data, count=1).rstrip(b"` \r\n")
    check_structure(data, file)
    try:
        return json.loads(decode(data, file.label), strict=False)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"{file.label} is not valid JSON ({error}). Mend it there, or export it again."
        ) from error


def check_structure(data: bytes, file: File) -> None:
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b""), np.uint8)
    outside = marks[~np.logical_xor.accumulate(marks == ord('"'))]
    remedy = "Give it as a plain list of rows, or as CSV."
    file.check_count(len(outside), "JSON values", remedy)
    depth = int(_STEP[outside].cumsum(dtype=np.int32).max(initial=0))
    limits.check(depth, limits.JSON_DEPTH, file.label, "levels of nesting", remedy)


def records_grid(records: Sequence[Record], form: str, label: str) -> Grid:
    if not all(isinstance(record, dict | Mapping) for record in records):
        raise InputError(f'{label} must be a list of rows such as {{"name": ..., "rating": ...}}.')
    header = [key for key in dict.fromkeys(chain.from_iterable(records)) if isinstance(key, str)]

    def batches(wanted: Sequence[str], _: Tally) -> Iterator[pl.DataFrame]:
        for first, last in spans(len(records), 2**17):
            yield frame_of(records[first:last], wanted)

    return Grid(form, header, batches, typed=True)


def frame_of(records: Sequence[Record], wanted: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame([column_of(key, [row.get(key) for row in records]) for key in wanted])


def open_json(file: File, given: Mapping[str, str] | None) -> Grid:
    document = load_json(file)
    tables = list(islice(_tables(document, 0), 100))
    if not tables:
        raise InputError(f"{file.label} holds no rows. Give a list of objects, one for each row.")
    best = max(tables, key=lambda rows: (find_header([list(rows[0])], given)[0][0], len(rows)))
    return records_grid(best, "JSON", file.label)


def _tables(node: Any, depth: int) -> Iterator[Sequence[Record]]:
    """Whatever could be the rows: under some keys, or by column as pandas writes them."""
    if isinstance(node, list) and (rows := [row for row in node if isinstance(row, dict)]):
        yield rows
    if not isinstance(node, dict) or not node or depth > 3:
        return
    for value in node.values():
        yield from _tables(value, depth + 1)
    columns = [
        list(cells.values()) if isinstance(cells, dict) else cells for cells in node.values()
    ]
    if all(isinstance(cells, list) and 0 < len(cells) == len(columns[0]) for cells in columns):
        if not isinstance(columns[0][0], dict | list):
            yield [dict(zip(node, row, strict=True)) for row in zip(*columns, strict=True)]
    elif depth == 0:
        yield [node]
