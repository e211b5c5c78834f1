"""What algorithms see: integer positions and arrays, never files or ids."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from nextpour.arrays import Flags, Floats, Ints
from nextpour.reading.tables import Scale

UNKNOWN = -1
PUBLIC_RATERS = 5  # a stranger is shown nothing that rests on fewer people
# The id of a user made from a profile of the app. Anyone can make several, so none counts as one of
# those people.
VISITOR = r"^app-[0-9a-f]{16}$"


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

    An algorithm sees only users who have a rating; a beer may have none. A trained model keeps
    its dataset, where a user who rated nothing has an empty row.
    """

    start: Ints  # int64; user u's ratings are start[u]:start[u + 1]
    beer: Ints  # int32
    rating: Floats  # float32, on `scale`
    time: Floats | None  # float64 days since 1970, NaN where missing; None if all are
    traits: Traits
    style_count: int
    brewery_count: int
    scale: Scale
    style_families: Ints | None = None  # for training: a number for each style, which its kin share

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
        return owners(self.start)

    @cached_property
    def ratings_per_beer(self) -> Ints:
        return np.bincount(self.beer, minlength=self.beer_count)

    def of_raters(self) -> "Dataset":
        """Without the users who rated nothing."""
        start = np.unique(self.start)
        return self if len(start) == len(self.start) else replace(self, start=start)

    def rows_of(self, user: int) -> slice:
        return slice(int(self.start[user]), int(self.start[user + 1]))


@dataclass(frozen=True)
class Interactions:
    """All that each user has had, rated or not: one row for each pair, sorted as a Dataset is."""

    start: Ints
    beer: Ints
    time: Floats | None  # when they last had it
    amount: Floats | None  # float32: how many they had in all; None if always one
    rating: Floats | None = None  # NaN where they gave none
    vouched: Flags | None = None  # for each user, whether they are no VISITOR; None if all are so

    def __len__(self) -> int:
        return len(self.beer)

    def rows_of(self, user: int) -> slice:
        return slice(int(self.start[user]), int(self.start[user + 1]))

    def rated_as(self, data: Dataset) -> "Interactions":
        """With the ratings in `data`, whose pairs are all here."""
        if len(data) in (0, len(self)):
            return replace(self, rating=data.rating if len(data) else None)
        rating = np.full(len(self), np.nan, np.float32)
        rating[self.find(owners(data.start), data.beer)] = data.rating
        return replace(self, rating=rating)

    def means(self, values: Floats, damping: float = 0) -> Floats:
        """Each user's mean of a value for each row, leaving out NaN. NaN if nothing is left."""
        known, filled = ~np.isnan(values), np.flatnonzero(np.diff(self.start))
        sums, counts = np.zeros((2, len(self.start) - 1))
        if len(filled):
            sums[filled] = np.add.reduceat(
                np.where(known, values, 0), self.start[filled], dtype=float
            )
            counts[filled] = np.add.reduceat(known, self.start[filled], dtype=int)
        with np.errstate(invalid="ignore"):
            return np.asarray(sums / (counts + damping), np.float32)

    def latest(self) -> Floats:
        """When each user last had a beer, or NaN."""
        latest, filled = np.full(len(self.start) - 1, np.nan), np.flatnonzero(np.diff(self.start))
        if self.time is not None and len(filled):
            latest[filled] = np.fmax.reduceat(self.time, self.start[filled])
        return latest

    @cached_property
    def lead(self) -> Floats:
        """How far each rating is above its user's mean, or NaN."""
        if self.rating is None:
            return np.full(len(self), np.nan, np.float32)
        return self.rating - self.means(self.rating).repeat(np.diff(self.start))

    def of_users(self, users: Ints) -> "Interactions":
        vouched = None if self.vouched is None else self.vouched[users]
        return replace(self._taken(*rows_of_users(self.start, users)), vouched=vouched)

    def of_vouched(self) -> "Interactions":
        """Only the rows that count towards PUBLIC_RATERS."""
        if self.vouched is None:
            return self
        return self.where(self.vouched.repeat(np.diff(self.start)))

    def where(self, kept: Flags) -> "Interactions":
        """Only these rows. Every user keeps their position."""
        rows = np.flatnonzero(kept)
        return self._taken(rows.searchsorted(self.start), rows)

    def beside(self, other: "Interactions") -> "Interactions":
        """Each user's beers here and then theirs in `other`, with no times or amounts."""
        user = np.concatenate([owners(self.start), owners(other.start)])
        beer = np.concatenate([self.beer, other.beer])[np.argsort(user, kind="stable")]
        return Interactions(self.start + other.start, beer, None, None)

    def find(self, user: Ints, beer: Ints) -> Ints:
        """The row of each of these pairs, or UNKNOWN."""
        keys = np.append(pair_keys(owners(self.start), self.beer), UNKNOWN)
        order, wanted = np.argsort(keys, kind="stable"), pair_keys(user, beer)
        rows = order.take(keys[order].searchsorted(wanted), mode="clip")
        return np.where((keys[rows] == wanted) & (beer != UNKNOWN), rows, UNKNOWN)

    def _taken(self, start: Ints, rows: Ints) -> "Interactions":
        optional = (self.time, self.amount, self.rating)
        time, amount, rating = (None if part is None else part[rows] for part in optional)
        return Interactions(start, self.beer[rows], time, amount, rating, self.vouched)


def rows_of_users(start: Ints, users: Ints) -> tuple[Ints, Ints]:
    """The row pointer of a sparse matrix with only these users, and where its entries come from."""
    first = start[users]
    counts = start[users + 1] - first
    own = np.append(0, counts.cumsum())
    return own, np.arange(own[-1]) + (first - own[:-1]).repeat(counts)


def pair_keys(user: Ints, beer: Ints) -> Ints:
    """A number for each pair, in the order of a Dataset."""
    return user.astype(np.int64) << 32 | beer


def owners(start: Ints) -> Ints:
    """The row of each entry of a sparse matrix."""
    return np.repeat(np.arange(len(start) - 1, dtype=np.int32), np.diff(start))


@dataclass(frozen=True)
class Query:
    """Rows to predict."""

    user: Ints  # int32, or UNKNOWN
    beer: Ints  # int32, or UNKNOWN
    time: Floats  # float64 days since 1970; NaN for no time in particular
    traits: Traits  # a row for each row; the catalogue's own where the beer is known

    def __len__(self) -> int:
        return len(self.user)
