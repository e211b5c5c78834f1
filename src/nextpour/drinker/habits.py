"""The plain figures of a history, and its telling beers, for reasons to quote."""

from typing import NamedTuple

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.drinker.palate import Palate
from nextpour.drinker.terms import BEER_KEYED, STRENGTH_COLUMN, TOUCH_COLUMNS

_MEMORY_DAYS = 365  # a beer had this long ago makes half as good an example


class Tally(NamedTuple):
    beers: int
    gap: float  # their mean rating, less the drinker's average, in stars


class _Examples(NamedTuple):
    rows: Ints
    places: Ints
    strength: Floats
    day: Floats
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

    def example(
        self, places: Ints, strength: float, day: float, side: int, scored: bool
    ) -> int | None:
        """The beer of a drink's family that shares most terms with it, and pulls it to `side`."""
        kind = int(places[0]), side, scored
        if kind not in self._examples:
            self._examples[kind] = self._find_examples(*kind)
        kin = self._examples[kind]
        if not len(kin.rows):
            return None
        closeness = (kin.places == places) @ (self._worth * (places >= 0))
        closeness *= np.exp(-4 * (kin.strength - strength) ** 2)
        apart = np.fmax(np.abs(kin.day - day), 0)
        return int(kin.rows[(closeness**3 * kin.pull / (_MEMORY_DAYS + apart)).argmax()])

    def _find_examples(self, family: int, side: int, scored: bool) -> _Examples:
        pull = side * self._palate.pull
        agrees = (self._places[:, 0] == family) & (pull > 0) & (side * self._gap >= 0)
        rows = np.flatnonzero(agrees & (scored | (side * self._palate.crowd_pull >= 0)))
        strength = self._tastings.shelf.design.dense[rows, STRENGTH_COLUMN]
        return _Examples(rows, self._places[rows], strength, self._tastings.day[rows], pull[rows])
