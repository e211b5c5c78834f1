"""A fitted algorithm with all that surrounds it: ids, the catalogue and the scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from nextpour.arrays import Floats, Ints
from nextpour.beer.drink import Drink
from nextpour.beer.matching import drinks_of
from nextpour.errors import NotFoundError
from nextpour.models.catalogue import Catalogue, position_in, positions_in
from nextpour.models.contract import Options, Prediction, Scorer
from nextpour.models.data import UNKNOWN, Dataset, Query, Traits
from nextpour.reading.cells import as_id
from nextpour.reading.pairs import read_pairs
from nextpour.reading.tables import (
    DRINK_SCHEMA,
    DateOrder,
    Hints,
    History,
    ReadReport,
    Scale,
    Source,
    as_written,
)
from nextpour.reading.times import to_days
from nextpour.text import counted

if TYPE_CHECKING:
    from nextpour.flavour.profiles import Profiles

_FALLBACKS = [None, "unknown user", "unknown beer", "unknown user and beer"]
_DAY_IN_MILLISECONDS = 86_400_000


@dataclass(frozen=True, eq=False, repr=False)
class Trained:
    algorithm: str
    options: Options
    scorer: Scorer
    data: Dataset
    users: pl.Series  # ids, sorted
    catalogue: Catalogue
    flavours: "Profiles | None" = None

    def __repr__(self) -> str:
        return f"<{self}>"

    def __str__(self) -> str:
        return (
            f"{self.algorithm} model of {counted(len(self.data), 'rating')} out of "
            f"{self.scale.high:g}, {counted(len(self.users), 'user')} and "
            f"{counted(len(self.catalogue), 'beer')}"
        )

    def summary(self) -> dict[str, Any]:
        """What the model is and what it was trained on, ready for JSON."""
        return {
            "algorithm": self.algorithm,
            "options": self.options.model_dump(mode="json"),
            "ratings": len(self.data),
            "users": len(self.users),
            "beers": len(self.catalogue),
            "scale": [self.scale.low, self.scale.high],
            "site": self.catalogue.site,
            "flavours": self.flavours is not None,
        }

    @property
    def scale(self) -> Scale:
        return self.data.scale

    def predict(
        self,
        pairs: Source,
        *,
        column: Mapping[str, str] | None = None,
        dates: DateOrder | None = None,
    ) -> pl.DataFrame:
        """The pairs in their order, with `predicted`, `low` and `high`, and `fallback`.

        `low` and `high` bound an 80% interval, and are absent if the algorithm has none.
        `fallback` names what the model had no ratings for, and is otherwise null.
        """
        read = read_pairs(pairs, Hints(column=column, dates=dates))
        user = self.user_positions(read.rows["user"])
        beer = self.catalogue.positions_of(read.rows)
        found = self.score(self.query(user, beer, to_days(read.rows["time"]), read.rows))
        figures = {"predicted": found.mean, "low": found.low, "high": found.high}
        return read.given.with_columns(
            *(pl.Series(name, v, pl.Float64) for name, v in figures.items() if v is not None),
            self.fallbacks(user, beer),
        )

    def fallbacks(self, user: Ints, beer: Ints) -> pl.Series:
        unrated = (beer == UNKNOWN) | (self.data.ratings_per_beer[beer] == 0)
        return pl.Series("fallback", _FALLBACKS).gather((user == UNKNOWN) + 2 * unrated)

    def user_positions(self, ids: pl.Series) -> Ints:
        return positions_in(self.users, ids)

    def user_position(self, user: str | int) -> int:
        """The position of a user's id, or UNKNOWN."""
        return position_in(self._user_ids, as_id(str(user)) or "")

    @cached_property
    def _user_ids(self) -> list[str]:
        return self.users.to_list()

    def known_user(self, user: str | int) -> int:
        position = self.user_position(user)
        if position == UNKNOWN:
            raise NotFoundError(f"The model has no user '{user}'.")
        return position

    def query(
        self,
        user: Ints | int,
        beer: Ints,
        time: Floats | float,
        described: pl.DataFrame | None = None,
    ) -> Query:
        """Rows to score. Where a beer is UNKNOWN, its row of `described` gives its traits."""
        count = len(beer)
        new = np.flatnonzero(beer == UNKNOWN)
        outside = [Drink()] * len(new) if described is None else drinks_of(described[new])
        traits = self._traits(beer, new, outside)
        return Query(
            np.full(count, user, np.int32),
            beer.astype(np.int32),
            np.full(count, time, float),
            traits,
        )

    def traits_of(self, beer: Ints, drinks: Sequence[Drink]) -> Traits:
        """The catalogue's traits of each beer or, where it is UNKNOWN, those of its drink."""
        new = np.flatnonzero(beer == UNKNOWN)
        return self._traits(beer, new, [drinks[row] for row in new.tolist()])

    def _traits(self, beer: Ints, new: Ints, drinks: Sequence[Drink]) -> Traits:
        traits = self.catalogue.traits.take(beer)
        if not drinks:
            return traits
        style, brewery = (
            cache(self.catalogue.style_position),
            cache(self.catalogue.brewery_position),
        )
        traits.style[new] = [style(drink.style) for drink in drinks]
        traits.brewery[new] = [brewery(drink.brewery) for drink in drinks]
        traits.abv[new] = [np.nan if drink.abv is None else drink.abv for drink in drinks]
        if traits.flavour is not None and self.flavours is not None:
            traits.flavour[new] = self.flavours.embed([drink.description for drink in drinks])
        return traits

    def score(self, query: Query) -> Prediction:
        """The scorer's predictions, held to the scale."""
        raw = self.scorer.predict(query)
        if raw.low is None or raw.high is None:
            return replace(raw, mean=self.clip(raw.mean))
        return Prediction(self.clip(raw.mean), self.clip(raw.low), self.clip(raw.high))

    def clip(self, ratings: Floats) -> Floats:
        return np.clip(ratings.astype(np.float64), self.scale.low, self.scale.high)

    def ratings(self, first: int = 0, last: int | None = None) -> pl.DataFrame:
        """What the model was trained on: `user`, the beer's columns, `rating` and `time`.

        `first` and `last` limit it to a range of users, by position.
        """
        data, start = self.data, self.data.start[first : None if last is None else last + 1]
        span = slice(start[0], start[-1])
        beers = data.beer[span]
        days = np.full(len(beers), np.nan) if data.time is None else data.time[span]
        milliseconds = pl.Series("time", (days * _DAY_IN_MILLISECONDS).round(), nan_to_null=True)
        user = np.repeat(np.arange(first, first + len(start) - 1), np.diff(start))
        return pl.DataFrame(
            [
                self.users.gather(user).alias("user"),
                *self.catalogue.beers[beers],
                as_written(pl.Series("rating", data.rating[span])),
                (milliseconds.cast(pl.Int64) * 1000).cast(pl.Datetime("us")),
            ]
        )

    def history_of(self, user: str | int) -> History:
        """The ratings by this user that the model was trained on."""
        position, unknown = self.known_user(user), pl.lit(None, pl.Float64)
        rows = self.ratings(position, position + 1).with_columns(ibu=unknown, crowd_rating=unknown)
        rows = rows.select(*DRINK_SCHEMA, "rating", "time").sort("time", maintain_order=True)
        return History(rows, self.scale, self.catalogue.site, ReadReport(f"user '{user}'"))
