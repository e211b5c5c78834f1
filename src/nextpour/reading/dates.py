"""A day or a time of day as someone wrote it."""

import re
from datetime import date
from typing import NamedTuple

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


class Readings(NamedTuple):
    """What a written day means under each convention. They differ only for the like of 3/4/20."""

    day_first: date | None
    month_first: date | None


def parse_day(text: str) -> Readings:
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
        return Readings(_day(parts[2], parts[1], parts[0]), _day(parts[2], parts[0], parts[1]))
    else:
        day = None
    return Readings(day, day)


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
