"""What the model reads from a time: month, hour, bin, and distance from a user's mean time."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.models.data import UNKNOWN, Dataset

# The terms that have a value for each user or beer in each cell of the calendar.
CELL_TERMS = ("user_month", "user_hour", "beer_month", "beer_bin")
_SECONDS_IN_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Clock:
    """Times are days since 1970. NaN is no time at all, and gets no time term."""

    first: float
    last: float
    user_mean: Floats
    bins: int
    beta: float

    @classmethod
    def of(cls, data: Dataset, bins: int, beta: float) -> Self:
        if data.time is None:
            return cls(0.0, 0.0, np.zeros(data.user_count), bins, beta)
        untimed = np.flatnonzero(np.isnan(data.time))
        counts = np.diff(data.start) - np.diff(untimed.searchsorted(data.start))
        days = np.nan_to_num(data.time) if len(untimed) else data.time
        user_mean = np.add.reduceat(days, data.start[:-1]) / counts.clip(1)
        return cls(float(np.nanmin(data.time)), float(np.nanmax(data.time)), user_mean, bins, beta)

    def deviation(self, user: Ints, time: Floats) -> Floats:
        """Equation 6. It stops growing where the training range ends."""
        # A mean of equal times can be a rounding error off, which a small beta would magnify.
        days = (time.clip(self.first, self.last) - self.user_mean[user]).round(7).astype(np.float32)
        days[np.isnan(days)] = 0
        return np.asarray(np.sign(days) * np.abs(days) ** np.float32(self.beta))

    def width(self, term: str) -> int:
        return {"month": 12, "hour": 24, "bin": self.bins}[term.partition("_")[2]]

    def cell(self, term: str, time: Floats) -> Ints:
        """The month, hour or bin that `term` goes by, or UNKNOWN."""
        untimed = np.isnan(time)
        read = {"month": _month, "hour": _hour, "bin": self._bin}[term.partition("_")[2]]
        return np.where(untimed, UNKNOWN, read(np.where(untimed, 0, time)))

    def _bin(self, time: Floats) -> Ints:
        share = (time - self.first) / (self.last - self.first or 1)
        return np.asarray((share * self.bins).clip(0, self.bins - 1).astype(np.int32))


@cache
def _months() -> Ints:
    """The month of each day in 400 years, after which the calendar repeats."""
    firsts = np.arange(400 * 12 + 1).astype("datetime64[M]").astype("datetime64[D]")
    return np.repeat(np.tile(np.arange(12, dtype=np.int8), 400), np.diff(firsts).astype(int))


def _month(time: Floats) -> Ints:
    return _months().take(np.floor(time).astype(np.int64), mode="wrap")


def _hour(time: Floats) -> Ints:
    """Exactly midnight is a date with no hour."""
    second = np.rint((time - np.floor(time)) * _SECONDS_IN_DAY).astype(np.int32) % _SECONDS_IN_DAY
    return np.where(second == 0, UNKNOWN, second // 3600)
