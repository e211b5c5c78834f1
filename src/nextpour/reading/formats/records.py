"""Rows that name their cells: JSON, JSON Lines, lists of dicts, and the research dumps."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain, islice
from threading import Lock
from typing import Any

import numpy as np
import polars as pl

from nextpour.compute import spans
from nextpour.errors import InputError
from nextpour.reading import limits
from nextpour.reading.columns import candidates, find_header, holds_columns, key, match
from nextpour.reading.files import PREAMBLE, File, blocks, map_blocks
from nextpour.reading.tables import Grid, Omissions
from nextpour.reading.values import column_of

Record = Mapping[str, Any]
_LISTS_OF_ROWS = ("items", "checkins", "beers", "ratings", "rows", "records", "data")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}",'))
_STEP = np.array([(byte in b"[{") - (byte in b"]}") for byte in range(256)], dtype=np.int8)
_SAMPLE_LINES = 500  # spread over the first block, to learn the keys from
_PARSER = Lock()  # Python 3.11 can fail when two threads parse at once
_STRING = re.compile(rb"""("(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'|["'].*)""")
_IN_JSON = {b"\\\\": b"\\u005c", b"\\'": b"'", b'\\"': b'"', b'"': b'\\"', b"\\x": b"\\u00"}
_SNAP_KEY = r"(?m)^((?:beer|review|user)/\w{1,16}):"


def load_json(file: File) -> Any:
    """A whole JSON document, within the limits."""
    data = file.data()
    data = re.sub(PREAMBLE, b"", data, count=1).rstrip(b"` \r\n")
    _check_structure(data, file)
    try:
        return json.loads(file.decode(data), strict=False)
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
    file.check_count(len(outside), "JSON values", remedy)
    depth = int(_STEP[outside].cumsum(dtype=np.int32).max(initial=0))
    limits.check(depth, limits.JSON_DEPTH, file.label, "levels of nesting", remedy)


def records_grid(records: Sequence[Record], form: str, label: str) -> Grid:
    if not all(isinstance(record, dict | Mapping) for record in records):
        raise InputError(f"{label} must be a list of rows, each a mapping from column to value.")
    names = dict.fromkeys(chain.from_iterable(records))
    if (rows := _flattened(records, names)) is not records:
        names = dict.fromkeys(chain.from_iterable(rows))
    header = [name for name in names if isinstance(name, str)]

    def batches(wanted: Sequence[str], _: Omissions) -> Iterator[pl.DataFrame]:
        for first, last in spans(len(rows), 2**17):
            yield _frame_of(rows[first:last], wanted)

    return Grid(form, header, batches, typed=True)


def _frame_of(records: Sequence[Record], wanted: Sequence[str]) -> pl.DataFrame:
    return pl.DataFrame([column_of(name, [row.get(name) for row in records]) for name in wanted])


def _flattened(records: Sequence[Record], names: Iterable[str] = ()) -> Sequence[Record]:
    """The rows, whose keys are `names`, with `{"beer": {"abv": 5}}` as `{"beer.abv": 5}`."""
    names = islice(names or dict.fromkeys(chain.from_iterable(records)), limits.COLUMNS)
    for name in names:
        cells = (row.get(name) for row in (records if holds_columns(str(name)) else records[:100]))
        if any(_is_nested(name, cell) for cell in cells):
            return [dict(_cells(row)) for row in records]
    return records


def _is_nested(name: str, cell: Any) -> bool:
    """An object under any name counts if it has a rating, lest the beer's own be taken for that."""
    return isinstance(cell, dict) and (
        holds_columns(str(name)) or any(_is_rating(f"{name}.{leaf}") for leaf in islice(cell, 50))
    )


@lru_cache(maxsize=4096)
def _is_rating(heading: str) -> bool:
    return bool(candidates("rating", [heading]))


def _cells(record: Record, path: str = "") -> Iterator[tuple[str, Any]]:
    for name, cell in record.items():
        nested = isinstance(cell, dict) and path.count(".") < 3 and _is_nested(name, cell)
        if nested:
            yield from _cells(cell, f"{path}{name}.")
        # Some rows may give a brewery as an object, and others by its name alone.
        if not nested or ("name" in cell and key(str(name)) in ("brewery", "style", "user")):
            yield f"{path}{name}", cell


def open_json(file: File, given: Mapping[str, str] | None, prefer: str | None) -> Grid:
    rows = _best_table(load_json(file), given, prefer)
    if rows is None:
        raise InputError(f"{file.label} holds no rows. Give a list of objects, one for each row.")
    return records_grid(rows, "JSON", file.label)


def _known_columns(rows: Sequence[Record], given: Mapping[str, str] | None) -> int:
    return find_header([list(map(str, row)) for row in _flattened(rows[:1])], given)[0][0]


def _best_table(
    document: Any, given: Mapping[str, str] | None, prefer: str | None = None
) -> Sequence[Record] | None:
    def merit(rows: Sequence[Record]) -> tuple[float, float, int]:
        if not rows:  # an answer with no items is an empty table, not one of whatever else it has
            return 0.5 if prefer else 0, 0.5, 0
        header = [*map(str, chain.from_iterable(_flattened(rows[:20])))][: limits.COLUMNS]
        named = match(header, given[prefer]) if given and prefer and prefer in given else None
        preferred = named or (prefer and candidates(prefer, header))
        return bool(preferred), _known_columns(rows, given), len(rows)

    return max(islice(_tables([document], given), 100), key=merit, default=None)


def _tables(
    nodes: list[Any], given: Mapping[str, str] | None, path: tuple[str, ...] = ()
) -> Iterator[Sequence[Record]]:
    """Whatever could be the rows. `nodes` are what each page of an API's answer has at `path`."""
    lists = [node for node in nodes if isinstance(node, list)]
    objects = [node for node in nodes if isinstance(node, dict) and node]
    if rows := [row for items in lists for row in items if isinstance(row, dict)]:
        yield rows
        if not path and not _known_columns(rows, given):  # a list of pages
            objects = [page for page in rows if page]
    elif lists and not any(lists) and (not path or path[-1] in _LISTS_OF_ROWS):
        yield []
    if not objects or len(path) > 3:
        return
    for name in objects[0]:
        yield from _tables([node.get(name) for node in objects], given, (*path, name))
    node = objects[0]
    columns = [
        list(cells.values()) if isinstance(cells, dict) else cells for cells in node.values()
    ]
    if all(isinstance(cells, list) and 0 < len(cells) == len(columns[0]) for cells in columns):
        if not isinstance(columns[0][0], dict | list):  # by column, as pandas writes it
            yield [dict(zip(node, row, strict=True)) for row in zip(*columns, strict=True)]
    elif not path:
        yield [node]


def open_lines(file: File, given: Mapping[str, str] | None) -> Grid:
    """A row to a line: JSON Lines, and the Python literals of UCSD's dumps."""
    literal = file.kind == "literals"
    form = "Python literals" if literal else "JSON Lines"

    def parsed(block: bytes) -> list[Record | None]:
        parse = _literal if literal else json.JSONDecoder(strict=False).decode
        lines = (line.strip().rstrip(",") for line in file.decode(block).split("\n"))
        return [_record(line, parse) for line in lines if line and line[:2] not in ("//", "``")]

    lines = next(blocks(file)).split(b"\n")
    sample = list(filter(None, parsed(b"\n".join(lines[:: len(lines) // _SAMPLE_LINES + 1]))))
    inner = _best_table(sample, given) or []
    if _known_columns(inner, given) and not _known_columns(sample, given):
        whole = file.data()  # each line is a page of an API's answer
        _check_structure(whole, file)
        if None not in (pages := parsed(whole)):
            return records_grid(_best_table(pages, given) or [], form, file.label)
    cells = [cell for row in sample for cell in row.items()]
    flat = {name for name, _ in cells} - {n for n, cell in cells if isinstance(cell, dict | list)}

    def read(block: bytes, wanted: Sequence[str]) -> tuple[pl.DataFrame, int]:
        plain = _as_json(block) if literal else block
        if not _is_flat(plain):
            _check_structure(plain, file)
        if flat.issuperset(wanted):
            with suppress(pl.exceptions.PolarsError):
                return pl.read_ndjson(plain, schema=dict.fromkeys(wanted, pl.String)), 0
        rows = parsed(block)
        return _frame_of(_flattened(list(filter(None, rows))), wanted), rows.count(None)

    def batches(wanted: Sequence[str], omissions: Omissions) -> Iterator[pl.DataFrame]:
        for cells, invalid in map_blocks(lambda block: read(block, wanted), blocks(file)):
            omissions.left_out[f"not valid as {form}"] += invalid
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


def open_snap(file: File) -> Grid:
    """A `beer/name: value` line for each cell, and a blank line after each review."""
    header = list(
        dict.fromkeys(re.findall(_SNAP_KEY, file.head.decode("ascii", "replace"), re.ASCII))
    )
    opening = f"\n{header[0]}:".encode()

    def batches(wanted: Sequence[str], _: Omissions) -> Iterator[pl.DataFrame]:
        return map_blocks(
            lambda block: _reviews(block, header, wanted, file),
            blocks(file, lambda buffer, end: buffer.rfind(opening, 0, end) + 1),
        )

    return Grid("SNAP text dump", header, batches)


def _reviews(block: bytes, keys: Sequence[str], wanted: Sequence[str], file: File) -> pl.DataFrame:
    try:
        lines = pl.read_lines(block).to_series()
    except pl.exceptions.PolarsError:
        lines = pl.read_lines(_as_utf8(block, file)).to_series()
    written, values = lines.rechunk().str.splitn(":", 2).struct.unnest()
    blank = len(keys)
    coded = written.cast(pl.Enum([*keys, ""]), strict=False).to_physical()
    code = coded.cast(pl.Int16).fill_null(blank + 1).to_numpy()
    # A review starts at the opening key, or else at any key that follows a blank line.
    review = np.cumsum((code == 0) | ((code < blank) & np.append(True, code[:-1] == blank)))

    def column(name: str) -> pl.Series:
        at = np.flatnonzero(code == keys.index(name))
        cells = values.gather(at).str.strip_prefix(" ")  # a copy, which lets go of the block
        empty = pl.Series(dtype=pl.String).clear(int(review[-1]) + 1)
        return empty.scatter(review[at], cells).replace("", None)

    return pl.DataFrame({name: column(name) for name in wanted}).slice(int(review[0]))


def _as_utf8(block: bytes, file: File) -> bytes:
    """The dumps were crawled from pages in several encodings, so stray bytes are decoded alone."""
    text = block.decode(errors="surrogateescape")

    @cache
    def recoded(strays: str) -> str:
        with suppress(InputError):  # the space hides what looks like a UTF-16 mark
            return file.decode(b" " + strays.encode(errors="surrogateescape"))[1:]
        return "\ufffd"

    return re.sub("[\udc80-\udcff]+", lambda found: recoded(found[0]), text).encode()
