"""The plain figures of a history, and its telling beers, for reasons to quote."""

from typing import NamedTuple

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.drinker.palate import Palate
from nextpour.drinker.terms import BEER_KEYED, BREWERY_SLOT, STRENGTH_COLUMN, TOUCH_COLUMNS

_FEW = 3
_UNLIKE_STRENGTH = 0.5  # in log ABV, as between 6% and 10%
_MEMORY_DAYS = 365  # a beer had this long ago makes half as good an example


class Tally(NamedTuple):
    beers: int
    gap: float  # their mean rating, less the drinker's average, in stars


class Sought(NamedTuple):
    """A drink for which an example is wanted."""

    places: Ints
    strength: float
    day: float
    rating: float  # as predicted


class _Examples(NamedTuple):
    rows: Ints
    places: Ints
    strength: Floats
    day: Floats
    rating: Floats
    pull: Floats


class Habits:
    """Styles and breweries are known by their places among the posterior's keys."""

    def __init__(self, palate: Palate) -> None:
        self._palate, self._tastings = palate, palate.tastings
        design, self._size = self._tastings.shelf.design, len(palate.ratings.keys)
        self._places = np.where(design.values != 0, palate.ratings.find(design.keys), -1)
        rows, slots = np.nonzero(self._places >= 0)

        def total(values: Floats) -> Floats:
            keyed = np.bincount(self._places[rows, slots], values[rows], self._size)
            return np.concatenate([keyed, values @ design.dense[:, TOUCH_COLUMNS]])

        self._beers = total(self._tastings.rated.astype(np.float64))
        self._gap = np.nan_to_num(self._tastings.average - self._tastings.mean)
        self._gaps = total(self._gap) / np.maximum(self._beers, 1)
        shared = [term != "family by strength" for term in BEER_KEYED]  # its values differ
        self._worth = palate.ratings.slot_variance[: len(BEER_KEYED)] * shared
        self._examples: dict[tuple[int, int, bool], _Examples] = {}

    def of_key(self, place: int) -> Tally:
        return (
            Tally(int(self._beers[place]), float(self._gaps[place])) if place >= 0 else Tally(0, 0)
        )

    def of_touch(self, touch: int) -> Tally:
        return self.of_key(self._size + touch)

    def first_day(self, family: int) -> float:
        return float(np.fmin.reduce(self._tastings.day[self._places[:, 0] == family]))

    def example(self, drink: Sought, side: int, scored: bool) -> int | None:
        """The beer of the drink's family that is most like it, and pulls it to `side`.

        One rated near the prediction is a fairer example than the best or worst ever had.
        """
        kind = int(drink.places[0]), side, scored
        if kind not in self._examples:
            self._examples[kind] = self._find_examples(*kind)
        kin = self._examples[kind]
        apart = np.abs(kin.strength - drink.strength)
        shared = (kin.places == drink.places) & (drink.places >= 0)
        # Within a large family, only a style or a brewery in common makes two beers alike.
        alike = shared[:, 1] | shared[:, BREWERY_SLOT] | (len(kin.rows) <= _FEW)
        closeness = shared @ self._worth * alike
        closeness *= np.exp(-4 * apart**2) * (apart < _UNLIKE_STRENGTH)
        fairness = np.sqrt(kin.pull) * np.exp(-np.abs(kin.rating - drink.rating))
        merit = closeness**3 * fairness / (_MEMORY_DAYS + np.fmax(np.abs(kin.day - drink.day), 0))
        return int(kin.rows[merit.argmax()]) if merit.any() else None

    def _find_examples(self, family: int, side: int, scored: bool) -> _Examples:
        pull = side * self._palate.pull
        agrees = (self._places[:, 0] == family) & (pull > 0) & (side * self._gap >= 0)
        rows = np.flatnonzero(agrees & (scored | (side * self._palate.crowd_pull >= 0)))
        strength = self._tastings.shelf.design.dense[rows, STRENGTH_COLUMN]
        day, rating = self._tastings.day[rows], self._tastings.average[rows]
        return _Examples(rows, self._places[rows], strength, day, rating, pull[rows])
