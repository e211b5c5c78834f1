"""Cells as ids, text and numbers. Polars takes the plain ones, and Python each distinct odd one."""

import html
import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import polars as pl

from nextpour.reading.limits import NAME_LENGTH
from nextpour.text import printable

# How spreadsheets, R, pandas and people write "nothing here".
NOTHING = (
    r"(?i)^\s*(?:n/?a|nan|null|none|unknown|unrated|tb[ad]|<na>|\\N"
    r"|#(?:n/a|div/0!|\w+[!?])|[-–—?:]*)\s*$"
)
_GUARDED = r"^'[=+\-@]"  # the apostrophe that keeps a spreadsheet from running a cell
# A whole number as a spreadsheet, pandas or R may rewrite it: 1200.0, 1,200 or 1.2e+03.
_WHOLE = (
    r"^-?(?:[0-9]{1,20}\.0+|[1-9][0-9]{0,2}(?:[,\xa0][0-9]{3}){1,6}"
    r"|[1-9](?:\.[0-9]+)?[eE]\+0?[0-9])$"
)
_ENTITY = r"&#?[a-zA-Z0-9]{2,8};"
_MARKS = "[\u0300-\u036f\u3099\u309a\u1160-\u11ff]"
_ODD_ID = rf"^$|^\s|\s$|{_MARKS}|{_GUARDED}|{_WHOLE}"
_ODD_TEXT = rf"^$|^ | $|  |[\x00-\x1f\x7f-\xa0\u2000-\u200b\u202f]|{_MARKS}|{_GUARDED}|{_ENTITY}"
_NUMBER = re.compile(r"(?<![\d.,])-?(?:\d+(?:[.,]\d+)*|[.,]\d+)")
_THOUSANDS = re.compile(r"(?<=\d) (?=\d{3}\b)|,(?=\d{3}[,.]\d)|(?<=,\d{3}),")


def column_of(name: str, values: Sequence[Any]) -> pl.Series:
    """Python values of any types as one column: as they are if alike, else as text."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds <= {str}:
            return pl.Series(name, values, pl.String)
        if kinds in ({int}, {bool}):
            return pl.Series(name, values, pl.Int64 if int in kinds else pl.Boolean)
        if kinds <= {int, float}:
            return pl.Series(name, values, pl.Float64)
    except (TypeError, OverflowError, UnicodeError):  # a huge number, or half a character
        pass
    return pl.Series(name, [_written(value) for value in values], pl.String)


def _written(value: Any) -> str | None:
    if isinstance(value, Mapping):  # as in "brewery": {"name": ...}
        value = value.get("name")
    if value is None or isinstance(value, Mapping | list) or value != value:
        return None
    return str(value).encode(errors="replace").decode()


def as_strings(cells: pl.Series) -> pl.Series:
    """Any column as text, with 7.0 as "7". What has no text, such as a list, is null."""
    if cells.dtype == pl.String:
        return cells
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
        return pl.Series(cells.name, [_written(value) for value in cells.to_list()], pl.String)
    return cells.cast(pl.String)


def distinct_texts(cells: pl.Series) -> tuple[list[str], pl.Series]:
    """Each text once, and each cell's place among them."""
    coded = cells.cast(pl.Categorical(categories := pl.Categories.random()))
    return [text or "" for text in categories], coded.to_physical()


def each_distinct(cells: pl.Series, read: Callable[[str], Any], dtype: Any) -> pl.Series:
    """`read` applied once to each distinct text."""
    texts, places = distinct_texts(cells)
    return pl.Series(cells.name, [read(text) for text in texts], dtype).gather(places)


def _mended(cells: pl.Series, pattern: str, mend: Callable[[str], str | None]) -> pl.Series:
    if not cells.count():
        return cells
    odd = cells.str.contains(pattern)
    if not odd.any():
        return cells
    places = odd.arg_true()
    return cells.clone().scatter(places, each_distinct(cells.gather(places), mend, pl.String))


def _unguarded(text: str) -> str:
    return text[1:] if re.match(_GUARDED, text) else text


def as_id(text: str) -> str | None:
    """An id in its one spelling: " 7" and "7.0" are "7", while "007" and "NA" stay as they are."""
    text = _unguarded(unicodedata.normalize("NFC", text.strip()))
    if re.match(_WHOLE, text):
        number = Decimal(re.sub("[,\xa0]", "", text))
        return str(int(number)) if number == int(number) else text
    return text or None


def ids(cells: pl.Series) -> pl.Series:
    return _mended(as_strings(cells), _ODD_ID, as_id)


def _unescaped(text: str) -> str:
    return re.sub(_ENTITY, lambda entity: html.unescape(entity[0]), text)


def tidy(text: str) -> str | None:
    """A name on one line, without HTML entities, control codes or spare spaces."""
    plain = printable(re.sub(r"\x1b\[[\d;]*m|\u200b", "", _unescaped(text)))
    return _unguarded(unicodedata.normalize("NFC", " ".join(plain.split()))) or None


def _short(cells: pl.Series) -> pl.Series:
    text = as_strings(cells)
    return text.str.head(NAME_LENGTH) if text.count() else text


def names(cells: pl.Series) -> pl.Series:
    return _mended(_short(cells), _ODD_TEXT, tidy)


def labels(cells: pl.Series) -> pl.Series:
    """As `names`, for a brewery or style, where "NA" or "-" means that it is not known."""
    return _mended(
        _short(cells),
        f"{_ODD_TEXT}|{NOTHING}",
        lambda text: None if re.match(NOTHING, text) else tidy(text),
    )


def prose(cells: pl.Series) -> pl.Series:
    """A review or description, as written but for HTML entities."""
    return _mended(as_strings(cells), f"^$|{_ENTITY}", lambda text: _unescaped(text) or None)


def parse_number(text: str) -> float | None:
    """The one number in a cell such as "5,5 % ABV", or None if it has none or several."""
    plain = _THOUSANDS.sub("", unicodedata.normalize("NFKC", text[:100]).replace("−", "-"))
    found = _NUMBER.findall(plain)
    if len(found) != 1 or re.match(NOTHING, text) or len(re.findall("[.,]", found[0])) > 1:
        return None
    value = float(found[0].replace(",", "."))
    return value if math.isfinite(value) else None


def numbers(cells: pl.Series, read: Callable[[str], float | None] = parse_number) -> pl.Series:
    """A column as Float64, with `read` for whatever is not a plain number."""
    if cells.dtype.is_numeric():
        return cells.cast(pl.Float64)
    text = as_strings(cells)
    plain = text.cast(pl.Float64, strict=False)
    if plain.null_count() == text.null_count():
        return plain
    return plain.zip_with(plain.is_not_null(), each_distinct(unread(text, plain), read, pl.Float64))


def unread(cells: pl.Series, read: pl.Series) -> pl.Series:
    """`cells`, null but for those that `read` has no value for."""
    return cells.zip_with(read.is_null(), cells.clear(1))


def plain_numbers(cells: pl.Series, dtype: Any = pl.Float64) -> pl.Series:
    """A column as `dtype` if every cell is a plain number, and else as text."""
    cells = cells if cells.dtype.is_numeric() else as_strings(cells)
    plain = cells.cast(dtype, strict=False)
    return plain if plain.null_count() == cells.null_count() else cells
