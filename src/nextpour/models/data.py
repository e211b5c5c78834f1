"""What algorithms see: integer positions and arrays, never files or ids."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.reading.tables import Scale

UNKNOWN = -1


@dataclass(frozen=True)
class Traits:
    """What is known of some beers apart from their ratings, a row each."""

    style: Ints  # int32 position among the catalogue's styles, or UNKNOWN
    brewery: Ints  # likewise
    abv: Floats  # float32, NaN if unknown
    flavour: Floats | None = None  # float32 rows of length 1; all zero for a beer with no text

    def __len__(self) -> int:
        return len(self.style)

    def take(self, rows: Ints) -> "Traits":
        flavour = None if self.flavour is None else self.flavour[rows]
        return Traits(self.style[rows], self.brewery[rows], self.abv[rows], flavour)


@dataclass(frozen=True)
class Dataset:
    """Ratings sorted by user and then beer, one for each pair, and the beers' traits.

    Every user has a rating; a beer may have none. A trained model keeps its dataset.
    """

    start: Ints  # int64; user u's ratings are start[u]:start[u + 1]
    beer: Ints  # int32
    rating: Floats  # float32, on `scale`
    time: Floats | None  # float64 days since 1970, NaN where missing; None if all are
    traits: Traits
    style_count: int
    brewery_count: int
    scale: Scale

    def __len__(self) -> int:
        return len(self.beer)

    @property
    def user_count(self) -> int:
        return len(self.start) - 1

    @property
    def beer_count(self) -> int:
        return len(self.traits)

    @cached_property
    def user(self) -> Ints:
        return np.repeat(np.arange(self.user_count, dtype=np.int32), np.diff(self.start))

    @cached_property
    def ratings_per_beer(self) -> Ints:
        return np.bincount(self.beer, minlength=self.beer_count)

    def rows_of(self, user: int) -> slice:
        return slice(int(self.start[user]), int(self.start[user + 1]))


@dataclass(frozen=True)
class Query:
    """Rows to predict."""

    user: Ints  # int32, or UNKNOWN
    beer: Ints  # int32, or UNKNOWN
    time: Floats  # float64 days since 1970; NaN for no time in particular
    traits: Traits  # a row for each row; the catalogue's own where the beer is known

    def __len__(self) -> int:
        return len(self.user)
