"""Columns of times, in whatever form, as Datetime without a zone. Zoned times become UTC."""

import re
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from typing import overload

import numpy as np
import polars as pl

from nextpour.arrays import Floats, Ints
from nextpour.errors import InputError
from nextpour.reading.cells import (
    NOTHING,
    as_strings,
    distinct_texts,
    each_distinct,
    numbers,
    unread,
)
from nextpour.reading.dates import CLOCK, parse_clock, parse_day
from nextpour.reading.grid import exemplified
from nextpour.reading.tables import DateOrder

TIME = pl.Datetime("us")
_EPOCH = datetime(1970, 1, 1)
_DAY = 86_400_000_000  # microseconds
_YEAR = 365 * _DAY + _DAY // 4
_RANGE = tuple((day - _EPOCH).days * _DAY for day in (datetime(1000, 1, 1), datetime(9999, 1, 1)))
_EXCEL_EPOCH = 25_569  # 1970, in a spreadsheet's count of days
_STRAY_YEARS = 15  # a gap of this length parts stray dates from the rest
_NUMERIC = r"^\s*-?(?:[0-9]+|[0-9]{1,3}(?:[, \xa0][0-9]{3})+)(?:[.,][0-9]+)?(?:[eE]\+?[0-9]+)?\s*$"
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?", re.ASCII
)


@overload
def to_days(time: datetime) -> float: ...
@overload
def to_days(time: pl.Series) -> Floats: ...
def to_days(time: pl.Series | datetime) -> Floats | float:
    """Days since 1970, and NaN for null."""
    if isinstance(time, datetime):
        return (parse_moment(time) - _EPOCH) / timedelta(days=1)
    return np.asarray(time.cast(TIME).to_physical().to_numpy() / _DAY)


def parse_moment(
    moment: str | datetime | date | float | None, dates: DateOrder | None = None
) -> datetime:
    """One time, in any form that a column may have. None is now."""
    if moment is None or moment == "now":
        return datetime.now().replace(microsecond=0)
    if isinstance(moment, datetime):
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    found: datetime | None = read_times(pl.Series([str(moment)]), dates, "The time")[0][0]
    if found is None or re.fullmatch(r"\d{1,3}", str(moment)):  # an hour, more likely than 1970
        raise InputError(f"Cannot read '{moment}' as a time. Write it as 2025-06-30 19:00.")
    return found


def plain_times(cells: pl.Series) -> pl.Series | None:
    """The column as times, if it has a type or is all numbers or all in one ISO layout."""
    if isinstance(cells.dtype, pl.Datetime | pl.Date):
        return cells.cast(TIME)
    if cells.dtype.is_numeric():
        return _from_numbers(cells)
    text = as_strings(cells)
    if text.null_count() == len(text):
        return pl.Series(text.name, dtype=TIME).clear(len(text))
    if iso := _ISO.fullmatch(text[0] or text.drop_nulls()[0]):
        between, seconds, fraction, zone = iso.groups()
        clock = f"{between}%H:%M{':%S' if seconds else ''}{'%.f' if fraction else ''}"
        layout = "%Y-%m-%d" + (clock if between else "") + {None: "", "Z": "Z"}.get(zone, "%z")
        read = text.str.to_datetime(layout, time_unit="us", strict=False, cache=False).cast(TIME)
        # Polars would take the 03-04-20 of a spreadsheet for the year 3.
        whole = read.null_count() == text.null_count()
        return read if whole and _span(read)[0] >= _RANGE[0] else None
    counts = text.cast(pl.Float64, strict=False)
    return _from_numbers(counts) if counts.null_count() == text.null_count() else None


def _span(times: pl.Series) -> tuple[int, int]:
    ticks = times.to_physical()
    return int(ticks.min() or 0), int(ticks.max() or 0)  # type: ignore[arg-type]


def _from_numbers(cells: pl.Series) -> pl.Series:
    """The size of a typical number tells what they all count."""
    sample = cells.gather_every(len(cells) // 1000 + 1).cast(pl.Float64).to_numpy()
    sample = sample[np.isfinite(sample) & (sample > 0)]
    typical = float(np.sort(sample)[len(sample) // 2]) if len(sample) else 1e9
    counts = cells.cast(pl.Float64)
    if 1900 <= typical <= 2100 or 1900_00_00 <= typical <= 2100_00_00:
        days = counts * 10_000 + 101 if typical <= 2100 else counts
        return as_strings(days).str.to_date("%Y%m%d", strict=False).cast(TIME)
    if 20_000 <= typical <= 80_000:
        ticks = ((counts - _EXCEL_EPOCH) * 86_400).round() * 1e6
    else:  # Unix seconds, milliseconds, microseconds or nanoseconds
        ticks = counts * (1e6 / 1000 ** sum(typical >= size for size in (1e11, 1e14, 1e17)))
    values = ticks.to_numpy()
    values = np.where((values >= _RANGE[0]) & (values <= _RANGE[1]), values, np.nan)
    return pl.Series(cells.name, values, nan_to_null=True).cast(pl.Int64).cast(TIME)


def read_times(
    cells: pl.Series, order: DateOrder | None, label: str
) -> tuple[pl.Series, Counter[str]]:
    """The column as times, and the count of cells that could not be read."""
    if order not in (None, "day-first", "month-first"):
        raise InputError(f"--dates {order}: say day-first or month-first.")
    times = plain_times(cells)
    if times is None:
        text = as_strings(cells).str.normalize("NFKC")
        numeric = text.str.contains(_NUMERIC).fill_null(False)
        times = _from_words(text.zip_with(~numeric, text.clear(1)), order, label)
        if numeric.any():
            counted = _from_numbers(numbers(text.zip_with(numeric, text.clear(1))))
            times = counted.zip_with(numeric, times)
    if times.null_count() == cells.null_count():
        return times, Counter()
    failed = as_strings(unread(cells, times).drop_nulls())
    return times, exemplified("not a date", failed.filter(~failed.str.contains(NOTHING)))


def _from_words(text: pl.Series, order: DateOrder | None, label: str) -> pl.Series:
    """Days and times of day are read apart, since each has few distinct values."""
    written, places = distinct_texts(text.str.replace(CLOCK, " "))
    readings = [parse_day(day) for day in written]
    day_first = pl.Series([day.day_first for day in readings], dtype=pl.Date).gather(places)
    month_first = pl.Series([day.month_first for day in readings], dtype=pl.Date).gather(places)
    order = order or _order(text, day_first, month_first, label)
    days = (month_first if order == "month-first" else day_first).cast(TIME).to_physical()
    clocks = each_distinct(text.str.extract(CLOCK, 0).fill_null("0"), parse_clock, pl.Int64)
    return (days + clocks).cast(TIME)


def _order(text: pl.Series, day_first: pl.Series, month_first: pl.Series, label: str) -> DateOrder:
    """The convention shown by the dates that can be read in only one way."""
    for_day = int((day_first.is_not_null() & month_first.is_null()).sum())
    for_month = int((day_first.is_null() & month_first.is_not_null()).sum())
    doubtful = text.filter(day_first != month_first)
    fewer, more = sorted([for_day, for_month])
    if len(doubtful) and more <= 20 * fewer:
        cause = "the other dates go both ways" if more else "no day is over 12"
        raise InputError(
            f"{label}: '{doubtful[0][:40]}' could be day first or month first, and {cause}. "
            "Say which with --dates day-first or --dates month-first, or write the year first."
        )
    return "month-first" if for_month > for_day else "day-first"


def past_times(
    cells: pl.Series, order: DateOrder | None, label: str
) -> tuple[pl.Series, Counter[str]]:
    """As `read_times`, for when ratings were given, among which a stray date is a fault."""
    times, unreadable = read_times(cells, order, label)
    times, strays = without_strays(times)
    return times, unreadable + strays


def without_strays(times: pl.Series) -> tuple[pl.Series, Counter[str]]:
    """Blank the few times, such as 1970 or 2099, that a long gap parts from the rest."""
    if times.null_count() == len(times):
        return times, Counter()
    ticks = times.to_physical()
    sample = ticks.gather_every(len(ticks) // 1000 + 1).drop_nulls().to_numpy()
    if len(_eras(np.append(sample, _span(times)) // _YEAR)) == 1:
        return times, Counter()
    years = ticks // _YEAR
    counts = dict(years.drop_nulls().alias("year").value_counts().iter_rows())
    present = to_days(datetime.now()) * _DAY / _YEAR
    first, last = max(
        _eras(np.array(list(counts))),
        key=lambda era: (
            era[1] > 0 and era[0] <= present,
            sum(count for year, count in counts.items() if era[0] <= year <= era[1]),
        ),
    )
    usual = years.is_between(first, last).fill_null(True)
    strays = times.filter(~usual)
    shown = strays.clip(*pl.Series(_RANGE).cast(TIME)).cast(pl.Date)
    return times.zip_with(usual, times.clear(1)), exemplified("date far from the rest", shown)


def _eras(years: Ints) -> list[tuple[int, int]]:
    """Runs of years since 1970. In the future, a short gap is enough to end one."""
    years = np.sort(years)
    longest = np.where(years[1:] > datetime.now().year - 1969, 2, _STRAY_YEARS)
    runs = np.split(years, np.flatnonzero(np.diff(years) > longest) + 1)
    return [(int(run[0]), int(run[-1])) for run in runs]
