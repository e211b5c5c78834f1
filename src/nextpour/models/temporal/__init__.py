"""Xydes's temporal factors model: offsets that change with time, plus latent factors."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import spans
from nextpour.models.contract import Factors, Options, Prediction, Scorer, known, renumbered_keys
from nextpour.models.data import UNKNOWN, Dataset, Query
from nextpour.models.temporal.terms import (
    CELL_TERMS,
    PAPER,
    TIME_TERMS,
    Clock,
    TemporalOptions,
)
from nextpour.storage import Stored

_NO_TASTE = 1e-5  # of the mean rating: the squared length of factors that the penalty has erased
_ROWS_AT_ONCE = 8192  # whose factors are gathered


@dataclass(frozen=True, eq=False)
class Temporal(Scorer):
    """`values` has an array for each term, and for each of CELL_TERMS its sorted keys too.

    A key is the user or beer times the number of cells, plus the cell. No unknown one is held.
    """

    clock: Clock
    values: Mapping[str, Array]

    options_type: ClassVar[type[Options]] = TemporalOptions
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": PAPER}
    time_terms: ClassVar[tuple[str, ...]] = TIME_TERMS

    @classmethod
    def fit(cls, data: Dataset, options: TemporalOptions, seed: int) -> Self:
        from nextpour.models.temporal.fitting import solve

        clock = Clock.of(data, options.bins, options.beta)
        return cls(clock, solve(data, clock, options, seed))

    def arrays(self) -> dict[str, Array]:
        return dict(self.values)

    @classmethod
    def restore(cls, stored: Stored, data: Dataset, options: TemporalOptions) -> Self:
        users, beers = data.user_count, data.beer_count
        shapes: dict[str, tuple[int, ...]] = {
            "mean": (1,),
            "user": (users,),
            "user_drift": (users,),
            "beer": (beers,),
            "user_factors": (users, options.factors_in_use),
            "beer_factors": (beers, options.factors_in_use),
        }
        values: dict[str, Array] = {name: stored.floats(name, *shapes[name]) for name in shapes}
        for term in CELL_TERMS:
            values[term] = stored.floats(term, None)
            values[f"{term}_keys"] = stored.indices(f"{term}_keys", len(values[term]), below=2**62)
        clock = Clock.of(data, options.bins, options.beta)
        if "time_range" in stored:
            values["time_range"] = stored.floats("time_range", 2)
            clock = replace(clock, first=values["time_range"][0], last=values["time_range"][1])
        return cls(clock, values)

    def keep_users(self, kept: Ints, data: Dataset) -> Self:
        values = self.arrays()
        values |= {name: values[name][kept] for name in ("user", "user_drift", "user_factors")}
        for term in "user_month", "user_hour":
            keys, width = f"{term}_keys", self.clock.width(term)
            stays, values[keys] = renumbered_keys(values[keys], width, kept)
            values[term] = values[term][stays]
        # The bins must stay where they were, though the first or the last rating may have gone.
        values["time_range"] = np.array([self.clock.first, self.clock.last])
        return type(self)(replace(self.clock, user_mean=self.clock.user_mean[kept]), values)

    def factors(self) -> Factors:
        """The offsets ride along as two more factors."""
        user, beer = self.values["user"], self.values["beer"]
        return Factors(
            np.column_stack([user, np.ones_like(user), self.values["user_factors"]]),
            np.column_stack([np.ones_like(beer), beer, self.values["beer_factors"]]),
            float(self.values["mean"][0]),
        )

    def predict(self, query: Query) -> Prediction:
        return Prediction(np.sum(list(self.terms(query).values()), axis=0, dtype=np.float64))

    def terms(self, query: Query) -> dict[str, Floats]:
        taste = np.zeros(len(query), np.float32)
        for first, last in spans(len(query), _ROWS_AT_ONCE):
            p = known(self.values["user_factors"], query.user[first:last])
            q = known(self.values["beer_factors"], query.beer[first:last])
            taste[first:last] = np.einsum("ij,ij->i", p, q)
        return {
            "mean": np.full(len(query), self.values["mean"][0]),
            **self._user_terms(query.user, query.time),
            **self._beer_terms(query.beer, query.time),
            "factors": taste,
        }

    def _user_terms(self, user: Ints, time: Floats) -> dict[str, Floats]:
        return {
            "user": known(self.values["user"], user),
            "user_drift": known(self.values["user_drift"], user) * self.clock.deviation(user, time),
            "user_month": self._cells("user_month", user, time),
            "user_hour": self._cells("user_hour", user, time),
        }

    def _beer_terms(self, beer: Ints, time: Floats) -> dict[str, Floats]:
        return {
            "beer": known(self.values["beer"], beer),
            "beer_month": self._cells("beer_month", beer, time),
            "beer_bin": self._cells("beer_bin", beer, time),
        }

    def _cells(self, term: str, owner: Ints, time: Floats) -> Floats:
        held = self.values[f"{term}_keys"]
        if not len(held):
            return np.zeros(len(owner), np.float32)
        cell = self.clock.cell(term, time)
        keys = np.where(cell == UNKNOWN, UNKNOWN, owner * np.int64(self.clock.width(term)) + cell)
        place = np.searchsorted(held, keys).clip(max=len(held) - 1)
        return np.where(held[place] == keys, self.values[term][place], np.float32(0))

    def beer_likeness(self, beer: int) -> Floats | None:
        """The cosine of the factors, shrunk where they are short, as those of rare beers are."""
        q = self.values["beer_factors"]
        squares = np.einsum("ij,ij->i", q, q)
        if squares[beer] <= _NO_TASTE * abs(self.values["mean"][0]):
            return None
        lengths = np.sqrt(squares + squares.mean() / 2)
        return np.asarray(q @ q[beer] / (lengths * lengths[beer]))

    def catalogue_scorer(self, data: Dataset, beers: Ints, time: float) -> Callable[[Ints], Floats]:
        # Each side's own terms ride along as one more factor, so a block is one matrix product.
        for_anyone = sum(self._beer_terms(beers, np.full(len(beers), time)).values())
        columns = [self.values["beer_factors"][beers], for_anyone, np.ones(len(beers))]
        q = np.column_stack(columns).astype(np.float32)
        everyone = np.arange(data.user_count)
        own = sum(self._user_terms(everyone, np.full(len(everyone), time)).values())
        columns = [self.values["user_factors"], np.ones(len(everyone)), own + self.values["mean"]]
        p = np.column_stack(columns).astype(np.float32)
        return lambda users: p[users] @ q.T
