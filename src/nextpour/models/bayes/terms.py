"""The sparse terms of the model, their fitted tables, and the options that choose among them."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator

from nextpour.arrays import Floats, Ints
from nextpour.models.contract import Options
from nextpour.models.data import UNKNOWN, Query

YEAR = 365.2425
NO_KEY = -1
SLOT_BITS = 32
_MANY_KEYS = 1000
_ERA = 4000 * YEAR  # whole days and years, added to times so that no slot is negative
_DECEMBER = 31  # days by which the year is turned, so that a quarter is a season
Owner = Literal["user", "beer", "style", "brewery", "everyone"]
Slot = Literal["style", "brewery", "day", "hour", "month", "months", "season", "quarters", "age"]
_CLOCKS: dict[str, tuple[float, float, int | None]] = {  # slots a day, head start, slots a cycle
    "day": (1, 0, None),
    "hour": (6, 0, 6),
    "month": (12 / YEAR, 0, 12),
    "months": (12 / YEAR, 0, None),
    "season": (4 / YEAR, _DECEMBER, 4),
    "quarters": (4 / YEAR, _DECEMBER, None),
    "age": (4 / YEAR, YEAR / 8, None),  # its time counts from the middle of a beer's first quarter
}


@dataclass(frozen=True)
class Term:
    """An effect for each owner and slot. One with a timescale drifts from slot to slot."""

    name: str
    owner: Owner
    slot: Slot
    timescale: float = 0  # years over which a drift's correlation falls to 1/e

    @property
    def guess(self) -> float:
        """Where its variance starts, as a share of the ratings'. Cycles are mostly slight."""
        return 0.001 if self.slot in ("hour", "month", "season") else 0.01

    @property
    def timed(self) -> bool:
        return self.slot in _CLOCKS

    def keys(self, rows: Query) -> Ints:
        """A number for each row's owner and slot, which sorts by both, or else NO_KEY."""
        owner = _column(rows, self.owner)
        slot = slots(self.slot, rows.time) if self.timed else _column(rows, self.slot)
        keys: Ints = (owner.astype(np.int64) << SLOT_BITS) | slot
        return np.maximum(keys, NO_KEY)

    def correlation(self, earlier: Ints, later: Ints) -> Floats:
        """The correlation of a drift between two keys, which is zero across owners."""
        years = np.abs(later - earlier) / (_CLOCKS[self.slot][0] * YEAR)
        same = (earlier >> SLOT_BITS == later >> SLOT_BITS) & (earlier != NO_KEY)
        correlation: Floats = same * np.exp(-years / self.timescale)
        return correlation


def _column(rows: Query, name: str) -> Ints:
    if name == "everyone":
        return np.zeros(len(rows), np.int32)
    column: Ints = getattr(rows if name in ("user", "beer") else rows.traits, name)
    return column


def slots(slot: str, time: Floats) -> Ints:
    """Which day, month or the like each time falls in, or UNKNOWN."""
    rate, lead, cycle = _CLOCKS[slot]
    ticks = np.floor((time + lead + _ERA) * rate)
    whole = np.where(np.isnan(ticks), UNKNOWN, ticks).astype(np.int64)
    return whole if cycle is None else np.where(whole < 0, UNKNOWN, whole % cycle)


def coarsened(keys: Ints, stride: int) -> Ints:
    """Keys of quarters, each moved to the middle of its run of `stride`, a power of two."""
    return np.where(keys == NO_KEY, NO_KEY, (keys & -stride) + stride // 2)


def middle_of_quarter(quarter: Ints) -> Floats:
    rate, lead, _ = _CLOCKS["quarters"]
    return (quarter + 0.5) / rate - lead - _ERA


USER_TERMS = (
    Term("user_style", "user", "style"),
    Term("user_brewery", "user", "brewery"),
    Term("user_drift", "user", "months", timescale=3),
    Term("user_day", "user", "day"),
    Term("user_month", "user", "month"),
    Term("user_hour", "user", "hour"),
)
CONTRAST = Term(
    "contrast", "everyone", "quarters", timescale=40
)  # how far good and bad beers differ
SHARED_TERMS = (
    Term("trend", "everyone", "quarters", timescale=60),
    CONTRAST,
    Term("beer_age", "everyone", "age", timescale=3),
    Term("style_drift", "style", "quarters", timescale=30),
    Term("brewery_drift", "brewery", "quarters", timescale=15),
    Term("beer_drift", "beer", "quarters", timescale=10),
    Term("style_season", "style", "season"),
    Term("beer_season", "beer", "season"),
)
TERMS = USER_TERMS + SHARED_TERMS
OPTIONAL = (*(term.name for term in TERMS), "choices")
BEER_QUARTER = Term("", "beer", "quarters")  # every shared term is constant within these cells


@dataclass(frozen=True)
class EffectTable:
    """A term's posterior means, under sorted keys."""

    term: Term
    keys: Ints
    values: Floats
    variance: float

    def cells_of(self, owners: Ints) -> Ints:
        """For each owner, where its keys start and end."""
        return np.searchsorted(self.keys, (owners[:, None] + np.arange(2)) << SLOT_BITS)

    def at(self, rows: Query) -> tuple[Floats, Floats | float]:
        """Each row's effect, and the variance that is left about it."""
        if not len(self.keys):
            return np.zeros(len(rows)), self.variance
        keys = self.term.keys(rows)
        if len(keys) < _MANY_KEYS:
            return self._at(keys, self.keys.searchsorted(keys, "right"))
        # Many rows share a few cells, as all beers do for one user on one day.
        owner, slot = keys >> SLOT_BITS, keys & 2**SLOT_BITS - 1
        first, low = int(owner.min()), int(slot.min())
        count, width = int(owner.max()) - first + 1, int(slot.max()) - low + 1
        if count * width < len(keys) // 2:
            cells = (np.arange(first, first + count)[:, None] << SLOT_BITS) + np.arange(width) + low
            found = self._at(cells.ravel(), self.keys.searchsorted(cells.ravel(), "right"))
            place = (owner - first) * width + (slot - low)
            return found[0][place], found[1][place] if self.term.timescale else found[1]
        order, after = np.argsort(keys), np.empty(len(keys), np.intp)
        after[order] = self.keys.searchsorted(keys[order], "right")  # which stays in the cache
        return self._at(keys, after)

    def _at(self, keys: Ints, after: Ints) -> tuple[Floats, Any]:
        before = after - 1
        if not self.term.timescale:  # few ratings bear on any one cell, so its variance stays
            return self.values[before] * (self.keys[before] == keys), self.variance
        # A drift at any time depends only on its two neighbours, and fades with their distance.
        inside = np.minimum(after, len(self.keys) - 1)
        back = self.term.correlation(self.keys[before], keys) * (before >= 0)
        ahead = self.term.correlation(self.keys[inside], keys) * (after == inside)
        free_back, free_ahead, apart = 1 - back**2, 1 - ahead**2, 1 - (back * ahead) ** 2
        value = back * free_ahead * self.values[before] + ahead * free_back * self.values[inside]
        return value / apart, self.variance * free_back * free_ahead / apart


class BayesOptions(Options):
    sweeps: int | None = Field(
        None, ge=2, le=100_000, description="By default, 60 to 100, until the predictions settle"
    )
    factors: int | None = Field(
        None, ge=0, le=100, description="Dimensions of taste; by default, as the sweeps allow"
    )
    flavour: bool = Field(False, description="Let tasting notes from reviews inform beers' priors")
    without: tuple[str, ...] = Field((), description=f"Any of {', '.join(OPTIONAL)}")

    @field_validator("without", mode="before")
    @classmethod
    def _split(cls, names: object) -> object:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @field_validator("without")
    @classmethod
    def _check(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in set(names) - set(OPTIONAL):
            raise ValueError(f"there is no term {name!r}; choose from {', '.join(OPTIONAL)}")
        return names

    @property
    def most_sweeps(self) -> int:
        return self.sweeps or 100

    @property
    def uses_flavour(self) -> bool:
        return self.flavour
