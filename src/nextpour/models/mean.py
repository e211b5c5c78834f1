"""The mean of all ratings: the baseline that every other algorithm must beat."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.models.contract import Options, Prediction, Scorer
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
