"""Rows that name their own cells: JSON, JSON Lines, lines of Python literals, and lists of dicts."""

import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from nextpour.errors import InputError
from nextpour.reading import limits
from nextpour.reading.cells import column_of
from nextpour.reading.columns import find_header
from nextpour.reading.files import File, decode
from nextpour.reading.grid import Grid, Tally

Record = Mapping[str, Any]
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}",'))
_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], dtype=np.int8)


def load_json(file: File) -> Any:
    """A whole JSON document, within the limits."""
    data = file.data()
    _check_structure(data, file)
    try:
        return json.loads(decode(data, file.label), strict=False)
    except InputError:
        raise
    except ValueError as error:
        raise InputError(
            f"{file.label} is not valid JSON ({error}). Mend it there, or export it again."
        ) from error


def _check_structure(data: bytes, file: File) -> None:
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_STRUCTURE).replace(b'""', b""), np.uint8)
    outside = marks[~np.logical_xor.accumulate(marks == ord('"'))]
    remedy = "Give it as a plain list of rows, or as CSV."
    most = file.limit // limits.BYTES_PER_VALUE
    limits.check(len(outside), most, file.label, "JSON values", remedy)
    depth = int(_STEP[outside].cumsum(dtype=np.int32).max(initial=0))
    limits.check(depth, limits.JSON_DEPTH, file.label, "levels of nesting", remedy)


def records_grid(records: Sequence[Record], form: str, label: str) -> Grid:
    if not all(isinstance(record, dict | Mapping) for record in records):
        raise InputError(f'{label} must be a list of rows such as {{"name": ..., "rating": ...}}.')
    header = [key for key in dict.fromkeys(chain.from_iterable(records)) if isinstance(key, str)]
    return Grid(form, header, lambda wanted, _: iter([_frame(records, wanted)]), typed=True)


def _frame(records: Sequence[Record], wanted: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame([column_of(key, [row.get(key) for row in records]) for key in wanted])


def open_json(file: File, given: Mapping[str, str] | None) -> Grid:
    if re.match(rb"\s*\{[^\n]*\}\s*\n\s*\{", file.head):
        return _open_lines(file, "JSON Lines", lambda line: json.loads(line, strict=False))
    document = load_json(file)
    tables = list(islice(_tables(document, 0), 100))
    if not tables:
        raise InputError(f"{file.label} holds no rows. Give a list of objects, one for each row.")
    best = max(tables, key=lambda rows: (find_header([list(rows[0])], given)[0][0], len(rows)))
    return records_grid(best, "JSON", file.label)


def _tables(node: Any, depth: int) -> Iterator[list[Record]]:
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


def open_literals(file: File) -> Grid:
    from ast import literal_eval  # it parses, and runs nothing

    return _open_lines(file, "Python literals", literal_eval)


def _open_lines(file: File, form: str, parse: Callable[[str], Any]) -> Grid:
    def parsed(block: bytes, tally: Tally) -> list[Record]:
        _check_structure(block if form == "JSON Lines" else b"", file)
        lines = filter(None, map(str.strip, decode(block, file.label).split("\n")))
        rows = [_record(line, parse) for line in lines]
        tally.left_out[f"not valid as {form}"] += rows.count(None)
        return [row for row in rows if row]

    def batches(wanted: Sequence[str], tally: Tally) -> Iterator[pl.DataFrame]:
        tally.left_out.update(first_tally.left_out)
        yield _frame(first, wanted)
        for block in islice(file.blocks(_last_line_end), 1, None):
            try:
                yield pl.read_ndjson(block, schema=dict.fromkeys(wanted, pl.String))
            except pl.exceptions.PolarsError:
                yield _frame(parsed(block, tally), wanted)

    first_tally = Tally()
    first = parsed(next(file.blocks(_last_line_end)), first_tally)
    return Grid(form, records_grid(first, form, file.label).header, batches)


def _record(line: str, parse: Callable[[str], Any]) -> Record | None:
    try:
        record = parse(line)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return record if isinstance(record, dict) else None


def _last_line_end(block: bytes) -> int:
    return block.rfind(b"\n") + 1
