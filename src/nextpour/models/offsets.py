"""The baselines: the mean of all ratings, and that plus an offset for the user and the beer.

Crawford and Cho call the second belief propagation. The neighbour models build on it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from nextpour.arrays import Array, Floats, Ints
from nextpour.models.contract import Options, Prediction, Scorer, known
from nextpour.models.data import Dataset, Query
from nextpour.storage import Stored


@dataclass(frozen=True)
class Mean(Scorer):
    level: float

    @classmethod
    def fit(cls, data: Dataset, options: Options, seed: int) -> Self:
        return cls(float(data.rating.mean(dtype=np.float64)))

    def arrays(self) -> dict[str, Array]:
        return {"level": np.array([self.level])}

    @classmethod
    def restore(cls, stored: Stored, data: Dataset, options: Options) -> Self:
        return cls(stored.number("level"))

    def keep_users(self, kept: Ints, data: Dataset) -> Self:
        return self

    def predict(self, query: Query) -> Prediction:
        return Prediction(np.full(len(query), self.level))

    def terms(self, query: Query) -> dict[str, Floats]:
        return {"mean": self.predict(query).mean}

    def catalogue_scorer(self, data: Dataset, beers: Ints, time: float) -> Callable[[Ints], Floats]:
        return lambda users: np.full((len(users), len(beers)), self.level, np.float32)


class OffsetsOptions(Options):
    user_damping: float = Field(
        default=6, ge=0, description="Average ratings added to each user's own."
    )
    beer_damping: float = Field(
        default=2.5, ge=0, description="Average ratings added to each beer's own."
    )


@dataclass(frozen=True, eq=False)
class Offsets(Scorer):
    level: float
    user: Floats
    beer: Floats

    options_type: ClassVar[type[Options]] = OffsetsOptions
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": {"user_damping": 0, "beer_damping": 0}
    }

    @classmethod
    def fit(cls, data: Dataset, options: OffsetsOptions, seed: int) -> Self:
        from nextpour.models.offsets_fitting import alternate

        return cls(*alternate(data, options.user_damping, options.beer_damping))

    def arrays(self) -> dict[str, Array]:
        return {"level": np.array([self.level]), "user": self.user, "beer": self.beer}

    @classmethod
    def restore(cls, stored: Stored, data: Dataset, options: OffsetsOptions) -> Self:
        return cls(
            stored.number("level"),
            stored.floats("user", data.user_count),
            stored.floats("beer", data.beer_count),
        )

    def keep_users(self, kept: Ints, data: Dataset) -> Self:
        return replace(self, user=self.user[kept])

    def residuals(self, data: Dataset) -> Floats:
        """What the offsets leave of each rating, in single precision."""
        left = data.rating - self.beer.astype(np.float32)[data.beer]
        left -= np.repeat((self.level + self.user).astype(np.float32), np.diff(data.start))
        return np.asarray(left)

    def predict(self, query: Query) -> Prediction:
        return Prediction(self.level + known(self.user, query.user) + known(self.beer, query.beer))

    def terms(self, query: Query) -> dict[str, Floats]:
        return {
            "mean": np.full(len(query), self.level),
            "user": known(self.user, query.user),
            "beer": known(self.beer, query.beer),
        }

    def catalogue_scorer(self, data: Dataset, beers: Ints, time: float) -> Callable[[Ints], Floats]:
        for_anyone = (self.level + self.beer[beers]).astype(np.float32)
        return lambda users: self.user[users, None].astype(np.float32) + for_anyone
