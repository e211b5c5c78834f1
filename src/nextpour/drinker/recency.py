"""Old ratings say less about a drinker than new ones, and were often given more wildly."""

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.drinker.figures import PATIENCE
from nextpour.drinker.tastings import Tastings

_REACH = 100  # beers on each side that set the level and the spread of a time
_DOUBT = 20  # beers' worth of belief that the spread never changed


def _dated(tastings: Tastings) -> Ints:
    """The rated beers that have a day, oldest first."""
    rows = np.flatnonzero(tastings.rated & np.isfinite(tastings.day))
    return rows[np.argsort(tastings.day[rows], kind="stable")]


def recency_of(tastings: Tastings) -> Floats:
    """What each rating is worth beside the latest: half, once PATIENCE beers have come since."""
    days = tastings.day[_dated(tastings)]
    since = len(days) - days.searchsorted(np.nan_to_num(tastings.day, nan=-np.inf), "right")
    return tastings.rated / (1 + since / PATIENCE)


def as_rated_today(tastings: Tastings) -> Floats:
    """The ratings, with their spread around the level of their time made that of the latest."""
    rows, ratings = _dated(tastings), tastings.rating.copy()
    if len(rows) < _REACH or np.ptp(ratings[rows]) < 0.01:
        return ratings
    weights = _nearby(np.ones(len(rows)))
    level = _nearby(ratings[rows]) / weights
    gaps = ratings[rows] - level
    spread = (_nearby(np.abs(gaps)) + _DOUBT * np.abs(gaps).mean()) / (weights + _DOUBT)
    ratings[rows] = level + gaps * (spread[-1] / spread).clip(0.4, 2)
    return ratings


def _nearby(values: Floats) -> Floats:
    edge = 4 * _REACH
    return np.convolve(values, np.exp(-np.abs(np.arange(-edge, edge + 1)) / _REACH))[edge:-edge]
