"""From ratings as read to a trained model."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self, cast

import numpy as np
import polars as pl

from nextpour.arrays import Flags, Floats, Ints
from nextpour.errors import InputError, Message
from nextpour.models.catalogue import Catalogue
from nextpour.models.contract import Options
from nextpour.models.data import Dataset, Interactions
from nextpour.models.model import LazyChoice, Model
from nextpour.models.offsets import Mean
from nextpour.models.raters import scorer_for
from nextpour.models.registry import scorer_type
from nextpour.progress import log_notes
from nextpour.reading.tables import Ratings, Scale
from nextpour.reading.times import to_days

if TYPE_CHECKING:
    from nextpour.flavour.profiles import Profiles

_NO_CHANCE = 20  # ratings


@dataclass(frozen=True)
class Prepared:
    """All that training needs. A caller short of memory can now let go of the ratings as read."""

    data: Dataset
    interactions: Interactions | None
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
        data, interactions, active = make_dataset(ratings.rows, catalogue, ratings.scale)
        return cls(data, interactions, ratings.users[active], catalogue, flavours)

    def fit(self, algorithm: str, options: Options, seed: int, choice: bool = False) -> Model:
        """Without `choice`, the model of choice is left until it is first asked for."""
        fit_on = scorer_type(algorithm).fit
        fit_scorer = partial(scorer_for, self.data, lambda rated: fit_on(rated, options, seed))
        unfitted = Model(
            algorithm, options, Mean(0), self.data, self.users, self.catalogue, self.flavours,
            interactions=self.interactions, learned=LazyChoice(seed=seed),
        )  # fmt: skip
        if not choice:
            return replace(unfitted, scorer=fit_scorer())
        from nextpour.models.choice.fitting import fit_choice_beside

        scorer, chosen = fit_choice_beside(fit_scorer, unfitted.had, self.data, seed)
        return replace(unfitted, scorer=scorer, learned=LazyChoice(chosen, seed))


def fit(ratings: Ratings, algorithm: str, options: Options, seed: int = 0) -> Model:
    check_seed(seed)
    return Prepared.of(ratings, seed).fit(algorithm, options, seed)


def check_seed(seed: int) -> None:
    if not isinstance(seed, int | np.integer) or not 0 <= seed < 2**32:
        raise InputError(f"The seed is {seed!r}. Give a whole number from 0 to {2**32 - 1}.")


def without_constant_ratings(ratings: Ratings) -> Ratings:
    """Ratings that are all the same say only that the beers were had.

    A few may be so by chance. Those are kept, to count once others differ from them.
    """
    rows = ratings.rows
    if "rating" not in rows or (only := rows["rating"].min()) is None:
        return ratings
    if only != rows["rating"].max():
        return ratings
    log_notes([constant_note(ratings.report.label, cast(float, only))])
    few = rows["rating"].count() < _NO_CHANCE
    return ratings if few else replace(ratings, rows=rows.drop("rating"))


def constant_note(label: str, rating: float) -> Message:
    return Message(
        f"{label} has only ratings of {rating:g}, so its rows count as had, not as rated."
    )


def make_dataset(
    rows: pl.DataFrame, catalogue: Catalogue, scale: Scale
) -> tuple[Dataset, Interactions | None, Ints]:
    """The ratings, all that was had if that is more, and the number that `rows` gives each user.

    Where a user rated a beer more than once, the latest rating stands.
    """
    user, beer = rows["user"].to_numpy(), rows["beer"].to_numpy()
    order = _stable_order(beer)
    order = order[_stable_order(user[order])]
    user, beer = user[order], beer[order].astype(np.int32, copy=False)
    timed = "time" in rows and rows["time"].count()
    time = to_days(rows["time"])[order] if timed else None
    rating = _floats(rows, "rating", np.nan, order)
    users = user[np.append(True, user[1:] != user[:-1])]

    def start_of(kept: Ints | slice) -> Ints:
        owner = user[kept]
        return np.append(owner.searchsorted(users), len(owner))

    ends_pair, unrated = _ends_pair(user, beer), np.isnan(rating)
    kept: Ints | slice = slice(None)
    if unrated.any() or not ends_pair.all():
        rated = np.flatnonzero(~unrated)
        ends = _ends_pair(user[rated], beer[rated])
        kept = rated[ends if time is None or ends.all() else _latest(ends, time[rated])]
    data = Dataset(
        start=start_of(kept),
        beer=beer[kept],
        rating=rating[kept],
        time=None if time is None or np.isnan(time[kept]).all() else time[kept],
        traits=catalogue.traits,
        style_count=len(catalogue.styles),
        brewery_count=len(catalogue.breweries),
        scale=scale,
        style_families=catalogue.style_families,
    )
    if isinstance(kept, slice) and "quantity" not in rows:
        return data, None, users
    first = np.flatnonzero(np.append(True, ends_pair[:-1]))
    amount = np.add.reduceat(_floats(rows, "quantity", 1, order), first)
    had = Interactions(data.start, data.beer, data.time, amount if (amount != 1).any() else None)
    if unrated.any():
        latest = None if time is None else np.fmax.reduceat(time, first)
        had = replace(had, start=start_of(first), beer=beer[first], time=latest)
    return data, had, users


def _floats(rows: pl.DataFrame, name: str, missing: float, order: Ints) -> Floats:
    if name not in rows:
        return np.full(len(order), missing, np.float32)
    return rows[name].cast(pl.Float32).fill_null(missing).to_numpy()[order]


def _ends_pair(user: Ints, beer: Ints) -> Flags:
    return np.append((user[1:] != user[:-1]) | (beer[1:] != beer[:-1]), True)[: len(user)]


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
