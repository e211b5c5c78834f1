"""From ratings as read to a trained model."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats, Ints
from nextpour.errors import InputError
from nextpour.models.catalogue import Catalogue
from nextpour.models.contract import Options
from nextpour.models.data import Dataset
from nextpour.models.model import Model
from nextpour.models.registry import scorer_type
from nextpour.reading.tables import Ratings, Scale
from nextpour.reading.times import to_days

if TYPE_CHECKING:
    from nextpour.flavour.profiles import Profiles


@dataclass(frozen=True)
class Prepared:
    """All that training needs. A caller short of memory can now let go of the ratings as read."""

    data: Dataset
    users: pl.Series
    catalogue: Catalogue
    flavours: "Profiles | None"

    @classmethod
    def of(cls, ratings: Ratings, seed: int) -> Self:
        """Users with no row are dropped; beers stay in the catalogue."""
        if not ratings.rows.height:
            raise InputError(f"{ratings.report.label} leaves no ratings to train on.")
        catalogue, flavours = Catalogue.of(ratings.beers, ratings.site), None
        if "text" in ratings.rows.columns and ratings.rows["text"].count():
            from nextpour.flavour.profiles import Profiles

            flavours = Profiles.build(ratings, seed)
        if flavours is not None:
            traits = replace(catalogue.traits, flavour=flavours.vectors)
            catalogue = replace(catalogue, traits=traits)
        data, active = make_dataset(ratings.rows, catalogue, ratings.scale)
        return cls(data, ratings.users[active], catalogue, flavours)

    def fit(self, algorithm: str, options: Options, seed: int) -> Model:
        scorer = scorer_type(algorithm).fit(self.data, options, seed)
        return Model(
            algorithm, options, scorer, self.data, self.users, self.catalogue, self.flavours
        )


def fit(ratings: Ratings, algorithm: str, options: Options, seed: int = 0) -> Model:
    check_seed(seed)
    return Prepared.of(ratings, seed).fit(algorithm, options, seed)


def check_seed(seed: int) -> None:
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise InputError(f"The seed is {seed!r}. Give a whole number from 0 to {2**32 - 1}.")


def make_dataset(rows: pl.DataFrame, catalogue: Catalogue, scale: Scale) -> tuple[Dataset, Ints]:
    """The dataset, and for each of its users the number that `rows` gives them.

    Where a user rated a beer more than once, the latest rating stands.
    """
    user, beer = rows["user"].to_numpy(), rows["beer"].to_numpy()
    time = to_days(rows["time"]) if "time" in rows.columns and rows["time"].count() else None
    order = _stable_order(beer)
    order = order[_stable_order(user[order])]
    user, beer = user[order], beer[order]
    ends_pair = np.append((user[1:] != user[:-1]) | (beer[1:] != beer[:-1]), True)
    if not ends_pair.all():
        kept = np.flatnonzero(ends_pair) if time is None else _latest(ends_pair, time[order])
        order, user, beer = order[kept], user[kept], beer[kept]
    start = np.flatnonzero(np.concatenate([[True], user[1:] != user[:-1], [True]]))
    data = Dataset(
        start=start.astype(np.int64),
        beer=beer.astype(np.int32, copy=False),
        rating=rows["rating"].cast(pl.Float32).to_numpy()[order],
        time=None if time is None else time[order],
        traits=catalogue.traits,
        style_count=len(catalogue.styles),
        brewery_count=len(catalogue.breweries),
        scale=scale,
    )
    return data, user[start[:-1]]


def _stable_order(keys: Ints) -> Ints:
    # Sorting values with their positions packed in is several times quicker than argsort.
    packed = keys.astype(np.uint64)
    packed <<= np.uint64(32)
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    return packed.astype(np.uint32)


def _latest(ends_run: Flags, time: Floats) -> Ints:
    """The row with the latest time in each run; of equals, the last."""
    first = np.flatnonzero(np.concatenate([[True], ends_run[:-1]]))
    newest = np.repeat(np.fmax.reduceat(time, first), np.diff(first, append=len(time)))
    candidate = np.where((time == newest) | np.isnan(newest), np.arange(len(time)), 0)
    latest: Ints = np.maximum.reduceat(candidate, first)
    return latest
