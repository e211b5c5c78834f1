"""The plain figures of a history, by style, brewery and touch, for reasons to quote."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.drinker.regression import Posterior
from nextpour.drinker.tastings import Tastings
from nextpour.drinker.terms import TOUCH_COLUMNS


class Tally(NamedTuple):
    beers: int
    gap: float  # their mean rating, less the drinker's average, in stars


@dataclass(frozen=True)
class Habits:
    """Arrays over the posterior's keys, and then over touches."""

    places: Ints  # of each beer's keys; -1 for an unused slot
    had: Ints
    beers: Floats  # rated ones
    gaps: Floats

    @classmethod
    def of(cls, tastings: Tastings, posterior: Posterior) -> "Habits":
        design, size = tastings.shelf.design, len(posterior.keys)
        places = np.where(design.values != 0, posterior.find(design.keys), -1)
        rows, slots = np.nonzero(places >= 0)

        def total(values: Floats) -> Floats:
            keyed = np.bincount(places[rows, slots], values[rows], size)
            return np.concatenate([keyed, values @ design.dense[:, TOUCH_COLUMNS]])

        beers = total(tastings.rated.astype(np.float64))
        gaps = total(np.nan_to_num(tastings.average - tastings.mean)) / np.maximum(beers, 1)
        return cls(places, np.bincount(places[rows, slots], minlength=size), beers, gaps)

    def of_key(self, place: int) -> Tally:
        return Tally(int(self.beers[place]), float(self.gaps[place])) if place >= 0 else Tally(0, 0)

    def of_touch(self, touch: int) -> Tally:
        return self.of_key(len(self.had) + touch)
