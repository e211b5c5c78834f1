"""Columns of times, in whatever form, as Datetime without a zone. Zoned times become UTC."""

import re
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple, overload

import numpy as np
import polars as pl

from nextpour.arrays import Floats, Ints
from nextpour.errors import InputError, Option
from nextpour.reading.tables import DateOrder, exemplified
from nextpour.reading.values import (
    NOTHING,
    as_strings,
    distinct_texts,
    each_distinct,
    numbers,
    unread,
)

TIME = pl.Datetime("us")
_EPOCH = datetime(1970, 1, 1)
_DAY = 86_400_000_000  # microseconds
_YEAR = 365 * _DAY + _DAY // 4
_RANGE = tuple((day - _EPOCH).days * _DAY for day in (datetime(1000, 1, 1), datetime(9999, 1, 1)))
_EXCEL_EPOCH = 25_569  # 1970, in a spreadsheet's count of days
_STRAY_YEARS = 15  # a gap of this length parts stray dates from the rest
_MANY_DATES = 20  # so many in earlier years are no slips
_NUMERIC = r"^\s*-?(?:[0-9]+|[0-9]{1,3}(?:[, \xa0][0-9]{3})+)(?:[.,][0-9]+)?(?:[eE]\+?[0-9]+)?\s*$"
_ISO = re.compile(
    r"\d{4}-\d\d-\d\d(?:([T ])\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?", re.ASCII
)
# The first letters of each month in English, German, Dutch, French, Spanish and Italian.
_MONTHS = (
    "jan|ene|gen", "feb|fév|fev", "mar|mär|mrz|maa|mrt", "apr|avr|abr", "may|mai|mei|mag",
    "jun|juin|giu", "jul|juil|lug", "aug|aoû|aou|ago", "sep|set", "oct|okt|ott", "nov",
    "dec|dez|déc|dic",
)  # fmt: skip
_MONTH = re.compile(r"(?<![^\W\d])(?:" + "|".join(f"({month})" for month in _MONTHS) + ")")
CLOCK = (
    r"(?i)(?:[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?(?:\s*[ap]\.?m\b\.?)?"
    r"|[0-9]{1,2}\s*[ap]m\b)(?:\s*(?:z\b|(?:utc|gmt)?\s*[+-][0-9]{2}(?::?[0-9]{2})?))?"
)
_CLOCK_PARTS = re.compile(
    r"(\d+)(?::(\d+))?(?::([\d.,]+))?\s*(?:([ap])\.?m)?[^+-]*(?:([+-])(\d\d):?(\d\d)?)?"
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
        raise InputError(
            f"'{order}' is no order of dates.",
            "Set {option} to day-first or month-first.",
            Option("dates"),
        )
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
            f"{label}: '{doubtful[0][:40]}' could be day first or month first, and {cause}.",
            "Say which with {option} or month-first, or write the year first.",
            Option("dates", "day-first"),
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
    eras = _eras(np.array(list(counts)))
    sizes = [sum(n for year, n in counts.items() if era[0] <= year <= era[1]) for era in eras]
    possible = [last > 0 and first <= present for first, last in eras]
    main = max(range(len(eras)), key=lambda at: (possible[at], sizes[at]))
    # A site may add today's ratings to an old dump, and either may be the few.
    kept = [
        era
        for at, era in enumerate(eras)
        if at == main or (possible[at] and (at > main or sizes[at] >= _MANY_DATES))
    ]
    usual = years.is_between(kept[0][0], kept[-1][1]).fill_null(True)
    strays = times.filter(~usual)
    shown = strays.clip(*pl.Series(_RANGE).cast(TIME)).cast(pl.Date)
    return times.zip_with(usual, times.clear(1)), exemplified("date far from the rest", shown)


def _eras(years: Ints) -> list[tuple[int, int]]:
    """Runs of years since 1970. In the future, a short gap is enough to end one."""
    years = np.sort(years)
    longest = np.where(years[1:] > datetime.now().year - 1969, 2, _STRAY_YEARS)
    runs = np.split(years, np.flatnonzero(np.diff(years) > longest) + 1)
    return [(int(run[0]), int(run[-1])) for run in runs]


class _Day(NamedTuple):
    """What a written day means under each convention. They differ only for the like of 3/4/20."""

    day_first: date | None
    month_first: date | None


def parse_day(text: str) -> _Day:
    """Read "2020-04-03", "3/4/20", "Fri, 3rd April 2020", "April 2020" and their relatives."""
    plain = text[:100].casefold()
    parts = re.findall(r"\d+", plain)
    months = list(_MONTH.finditer(plain))
    if months:
        parts.sort(key=lambda part: len(part) == 4)  # the year goes last
        if len(parts) == 1 and len(parts[0]) == 4:
            parts.insert(0, "1")
        day = _day(parts[1], months[-1].lastindex or 0, parts[0]) if len(parts) == 2 else None
    elif len(parts) in (2, 3) and len(parts[0]) == 4:
        day = _day(parts[0], parts[1], parts[2] if len(parts) == 3 else 1)
    elif len(parts) == 2 and len(parts[1]) == 4:
        day = _day(parts[1], parts[0], 1)
    elif len(parts) == 3:
        return _Day(_day(parts[2], parts[1], parts[0]), _day(parts[2], parts[0], parts[1]))
    else:
        day = None
    return _Day(day, day)


def _day(year: str, month: str | int, day: str | int) -> date | None:
    if len(year) not in (2, 4):
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return date(century + int(year), int(month), int(day))
    except (ValueError, OverflowError):
        return None


def parse_clock(text: str) -> int | None:
    """Microseconds from midnight for text that matches CLOCK, moved to UTC if it has a zone."""
    found = _CLOCK_PARTS.match(text.lower())
    if not found:
        return None
    hour, minute = int(found[1]), int(found[2] or 0)
    second = float((found[3] or "0").replace(",", "."))
    if hour > 24 or minute > 59 or second >= 61:
        return None
    if found[4] and hour <= 12:
        hour = hour % 12 + 12 * (found[4] == "p")
    ahead = int(found[6] or 0) * 60 + int(found[7] or 0)
    minute += ahead if found[5] == "-" else -ahead
    return round(((hour * 60 + minute) * 60 + second) * 1e6)
