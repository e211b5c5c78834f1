"""The model's terms: their settings, and what they read from a time."""

from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from pydantic import BeforeValidator, Field

from nextpour.arrays import Floats, Ints
from nextpour.models.contract import Options
from nextpour.models.data import UNKNOWN, Dataset

TimeTerm = Literal["user_drift", "user_month", "user_hour", "beer_month", "beer_bin"]
Term = Literal["user", "beer", TimeTerm, "factors"]
TIME_TERMS: tuple[str, ...] = get_args(TimeTerm)
TERMS: tuple[str, ...] = get_args(Term)
PAPER = {
    "factors": 20,
    "bins": 60,
    "beta": 0.1,
    "penalty": 10,
    "iterations": 303,
    "tolerance": 1e-6,
}
# The terms that have a value for each user or beer in each cell of the calendar.
CELL_TERMS = ("user_month", "user_hour", "beer_month", "beer_bin")
_SECONDS_IN_DAY = 86_400


def _names(given: Any) -> Any:
    return (
        given.replace("-", "_").replace(",", " ").split() if isinstance(given, str) else given or ()
    )


def _penalty(subject: str) -> Any:
    return Field(default=None, gt=0, le=1e9, description=f"λ for {subject}.")


class TemporalOptions(Options):
    factors: int = Field(
        default=8, ge=0, le=1000, description="Latent factors for each user and beer."
    )
    bins: int = Field(default=12, ge=1, le=1000, description="Equal periods in the training range.")
    beta: float = Field(
        default=0.2, ge=0, le=2, description="β, the power of time in a user's drift."
    )
    iterations: int = Field(default=100, ge=1, le=10**9, description="The most steps of L-BFGS.")
    tolerance: float = Field(
        default=1e-5, ge=0, description="Stop when steps gain this share of the loss."
    )
    without: Annotated[tuple[Term, ...], BeforeValidator(_names)] = Field(
        default=(), description="Terms to switch off."
    )
    penalty: float | None = _penalty("every term that is not given its own")
    user_penalty: float | None = _penalty("users' offsets")
    beer_penalty: float | None = _penalty("beers' offsets")
    user_drift_penalty: float | None = _penalty("users' drift")
    user_month_penalty: float | None = _penalty("users' months")
    user_hour_penalty: float | None = _penalty("users' hours")
    beer_month_penalty: float | None = _penalty("beers' months")
    beer_bin_penalty: float | None = _penalty("beers' bins")
    factors_penalty: float | None = _penalty("the latent factors")

    def penalty_of(self, term: str) -> float | None:
        """None leaves it to the data."""
        own: float | None = getattr(self, f"{term}_penalty")
        return own or self.penalty

    @property
    def factors_in_use(self) -> int:
        return 0 if "factors" in self.without else self.factors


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
