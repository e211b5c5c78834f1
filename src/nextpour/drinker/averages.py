"""The plain averages of a history, and its telling beers, for reasons to quote."""

from typing import NamedTuple

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.drinker.posterior import TastePosterior
from nextpour.drinker.terms import BEER_KEYED, BREWERY_SLOT, STRENGTH_COLUMN, TAG_COLUMNS

_FEW = 3
_UNLIKE_STRENGTH = 0.5  # in log ABV, as between 6% and 10%
_MEMORY_DAYS = 365  # a beer had this long ago makes half as good an example


class GroupAverage(NamedTuple):
    beers: int
    gap: float  # their mean rating, less the drinker's average, in stars


class Target(NamedTuple):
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
    influence: Floats


class OwnAverages:
    """Styles and breweries are known by their places among the posterior's keys."""

    def __init__(self, posterior: TastePosterior) -> None:
        self._posterior, self._beers = posterior, posterior.population.beers
        design, self._size = self._beers.features.design, len(posterior.ratings.keys)
        self._places = np.where(design.values != 0, posterior.ratings.find(design.keys), -1)
        rows, slots = np.nonzero(self._places >= 0)

        def total(values: Floats) -> Floats:
            keyed = np.bincount(self._places[rows, slots], values[rows], self._size)
            return np.concatenate([keyed, values @ design.dense[:, TAG_COLUMNS]])

        self._counts = total(self._beers.rated.astype(np.float64))
        self._gap = np.nan_to_num(self._beers.average - self._beers.mean)
        self._gaps = total(self._gap) / np.maximum(self._counts, 1)
        shared = [term != "family by strength" for term in BEER_KEYED]  # its values differ
        self._worth = posterior.ratings.slot_variance[: len(BEER_KEYED)] * shared
        self._examples: dict[tuple[int, int, bool], _Examples] = {}

    def of_key(self, place: int) -> GroupAverage:
        return (
            GroupAverage(int(self._counts[place]), float(self._gaps[place]))
            if place >= 0
            else GroupAverage(0, 0)
        )

    def of_tag(self, tag: int) -> GroupAverage:
        return self.of_key(self._size + tag)

    def first_day(self, family: int) -> float:
        return float(np.fmin.reduce(self._beers.day[self._places[:, 0] == family]))

    def example(self, drink: Target, side: int, scored: bool) -> int | None:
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
        fairness = np.sqrt(kin.influence) * np.exp(-np.abs(kin.rating - drink.rating))
        merit = closeness**3 * fairness / (_MEMORY_DAYS + np.fmax(np.abs(kin.day - drink.day), 0))
        return int(kin.rows[merit.argmax()]) if merit.any() else None

    def _find_examples(self, family: int, side: int, scored: bool) -> _Examples:
        influence = side * self._posterior.influence
        agrees = (self._places[:, 0] == family) & (influence > 0) & (side * self._gap >= 0)
        rows = np.flatnonzero(agrees & (scored | (side * self._posterior.crowd_influence >= 0)))
        strength = self._beers.features.design.dense[rows, STRENGTH_COLUMN]
        day, rating = self._beers.day[rows], self._beers.average[rows]
        return _Examples(rows, self._places[rows], strength, day, rating, influence[rows])
