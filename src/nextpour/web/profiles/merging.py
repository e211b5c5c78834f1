"""Which of a file's check-ins a profile already holds, however the file was saved."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import product
from typing import NamedTuple

import polars as pl
from rapidfuzz.fuzz import partial_ratio

from nextpour.beer.matching import Matcher
from nextpour.beer.names import brewery_key, is_generic, name_key
from nextpour.reading.beers import UNTAPPD
from nextpour.reading.history import on_one_clock
from nextpour.reading.tables import BEER_SCHEMA
from nextpour.web.profiles.checkins import ISO_TIME, PLACE, TIME, Checkin

# The app's clock is the server's and an export's is the bar's, so minutes may look like hours.
ANY_ZONE = timedelta(hours=15)
_DAY, _MINUTE = len("2025-06-30"), len("2025-06-30T19:00")  # a spreadsheet drops the seconds
_ALIKE = 50  # of 100, under which two names are not worth a closer look
_MOST_TAPS, _MOST_A_DAY = 1_000, 100  # compared one by one

Key = Callable[[Checkin], Hashable]  # which gives nothing where it does not apply


class Merge(NamedTuple):
    new: list[Checkin]
    revised: dict[int, Checkin]  # new versions of stored check-ins, by their ids
    rerated: list[tuple[Checkin, Checkin]]  # those whose rating changes, before and after
    known: int
    removed: int  # that the drinker took out, and that stay out
    twins: list[int]  # the ids of the stored check-ins that the file holds too


def merge(stored: Mapping[int, Checkin], incoming: Sequence[Checkin]) -> Merge:
    """Each stored check-in answers for one incoming at most, so a beer had twice stays so."""
    incoming = _on_stored_clock(list(stored.values()), incoming)
    twins = _twins(stored, incoming)
    new = [checkin for at, checkin in enumerate(incoming) if at not in twins]
    differing = ((n, incoming[at]) for at, n in twins.items() if incoming[at] != stored[n])
    updated = {n: _updated(stored[n], one) for n, one in differing}
    revised = {n: one for n, one in updated.items() if one != stored[n] and not one.removed}
    rerated = [(stored[n], one) for n, one in revised.items() if _stars(one) != _stars(stored[n])]
    removed = sum(stored[n].removed and not incoming[at].removed for at, n in twins.items())
    known = sum(not stored[number].removed for number in twins.values())
    return Merge(new, revised, rerated, known, removed, list(twins.values()))


def nearest(checkin: Checkin, others: Mapping[int, Checkin], within: timedelta) -> int | None:
    """The one of `others` that is the same beer, and closest in time."""
    when = _moment(checkin)
    gaps = {number: abs(when - _moment(other)) for number, other in others.items() if other.time}
    close = sorted((number for number in gaps if gaps[number] <= within), key=gaps.__getitem__)
    return next((number for number in close if _same_beer(checkin, others[number])), None)


def _moment(one: Checkin) -> datetime:
    """Midday, where only the day is known."""
    return datetime.fromisoformat(one.time or "") + timedelta(hours=12 * bool(_bare_day(one)))


def _same_beer(ours: Checkin, theirs: Checkin) -> bool:
    """A menu and an export word one beer differently."""
    if ours.beer and theirs.beer and ours.site == theirs.site:
        return ours.beer == theirs.beer
    if any(held(ours) and held(ours) == given(theirs) for held, given in _BEERS):
        return True
    if is_generic(ours.name) or partial_ratio(_name(ours), _name(theirs)) < _ALIKE:
        return False
    known = pl.DataFrame([theirs[: len(BEER_SCHEMA)]], BEER_SCHEMA, orient="row")
    return Matcher(known).find(ours.drink._replace(beer=None)) == 0


def _twins(stored: Mapping[int, Checkin], incoming: Sequence[Checkin]) -> dict[int, int]:
    """The stored id for each incoming place that has one. The surest pairs are made first."""
    held, given, twins = dict(stored), dict(enumerate(incoming)), {}
    for (held_time, given_time), (held_beer, given_beer) in product(_TIMES, _BEERS):
        waiting: dict[Hashable, list[int]] = defaultdict(list)  # the earliest last
        for number, one in reversed(held.items()) if given else ():
            if (when := held_time(one)) and (beer := held_beer(one)):
                waiting[when, beer].append(number)
        for at, one in list(given.items()) if waiting else ():
            if (when := given_time(one)) and (numbers := waiting.get((when, given_beer(one)))):
                twins[at] = numbers.pop()
                del held[twins[at]], given[at]
    by_day: dict[str, list[int]] = defaultdict(list)
    for at, one in given.items():
        by_day[(one.time or "")[:_DAY]].append(at)
    taps = [(n, one) for n, one in held.items() if one.tapped and one.time and not one.removed]
    for number, one in taps[-_MOST_TAPS:]:
        days = (str(_moment(one).date() + timedelta(step)) for step in (-1, 0, 1))
        near = {
            at: given[at] for day in days for at in by_day[day][:_MOST_A_DAY] if at not in twins
        }
        if (found := nearest(one, near, ANY_ZONE)) is not None:
            twins[found] = number
    return twins


def _stars(one: Checkin) -> float | None:
    return None if one.rating is None else round(5 * one.rating / one.scale, 3)


def _id(one: Checkin) -> Hashable:
    return one.beer and (one.site, one.beer)


def _name(one: Checkin) -> str:
    return name_key(one.name)


def _full_name(one: Checkin) -> Hashable:
    return one.name and f"{brewery_key(one.brewery)} {_name(one)}".lstrip()


def _bare_name(one: Checkin) -> Hashable:
    return not one.brewery and _name(one)


def _minute(one: Checkin) -> Hashable:
    return (one.time or "never")[:_MINUTE]


def _day(one: Checkin) -> Hashable:
    return one.time and one.time[:_DAY]


def _bare_day(one: Checkin) -> Hashable:
    return one.time and one.time[_DAY:].startswith("T00:00:00") and _day(one)


def _undated(one: Checkin) -> bool:
    return not one.time


def _whenever(_: Checkin) -> bool:
    return True


def _with_rating(when: Key) -> Key:
    return lambda one: when(one) and (when(one), _stars(one))


# Pairs of keys, for the stored and the incoming. Either may lack a column that the other has.
_BEERS: list[tuple[Key, Key]] = [
    (_id, _id),
    (_full_name, _full_name),
    (_bare_name, _name),
    (_name, _bare_name),
]
_TIMES: list[tuple[Key, Key]] = [
    (_with_rating(_minute), _with_rating(_minute)),
    (_minute, _minute),
    (_with_rating(_bare_day), _with_rating(_day)),
    (_with_rating(_day), _with_rating(_bare_day)),
    (_bare_day, _day),
    (_day, _bare_day),
    (_with_rating(_undated), _with_rating(_whenever)),
    (_with_rating(_whenever), _with_rating(_undated)),
]


def _on_a_clock(one: Checkin) -> bool:
    """Whether its time is Untappd's own, to the minute."""
    return one.site == UNTAPPD and not one.tapped and not _bare_day(one)


def _on_stored_clock(stored: Sequence[Checkin], incoming: Sequence[Checkin]) -> Sequence[Checkin]:
    if not stored:
        return incoming
    held, new = (
        pl.DataFrame(
            {
                "beer": [one.beer if _on_a_clock(one) else None for one in checkins],
                "time": [one.time for one in checkins],
            },
            dict.fromkeys(("beer", "time"), pl.String),
        ).with_columns(TIME)
        for checkins in (stored, incoming)
    )
    times = on_one_clock(held, new).dt.strftime(ISO_TIME)
    timed = zip(incoming, times.to_list(), strict=True)
    return [one if one.time == time else one._replace(time=time) for one, time in timed]


def _updated(old: Checkin, new: Checkin) -> Checkin:
    """The newer file decides, but what it lacks is kept."""
    filled = Checkin._make(was if now is None else now for was, now in zip(old, new, strict=True))
    elsewhere = bool(new.time and _minute(new) != _minute(old) and not _bare_day(new))
    keeps_id = not new.beer or (old.site == PLACE and not new.brewery)
    rated = old if _stars(new) in (None, _stars(old)) else new
    return filled._replace(
        beer=old.beer if keeps_id else new.beer,
        site=old.site if keeps_id else new.site,
        name=old.name if old.brewery and not new.brewery else filled.name,
        time=new.time if elsewhere or not old.time else old.time,
        rating=rated.rating,
        scale=rated.scale,
        tapped=old.tapped and not elsewhere,
        removed=old.removed,
    )
