"""user-knn, item-knn and pearson: a baseline, plus a weighted mean over neighbours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import in_parallel, spans
from nextpour.models.contract import Evidence, Options, Prediction, Scorer
from nextpour.models.data import UNKNOWN, Dataset, Query
from nextpour.models.neighbours.correlation import (
    CORRELATION,
    DAMPING,
    SHRINKAGE,
    Centred,
    Correlation,
    Neighbourhood,
    NeighbourOptions,
    Rows,
    Side,
    only,
    plain_means,
)
from nextpour.models.offsets import Offsets, OffsetsOptions
from nextpour.storage import Stored, prefixed

_USERS_PER_JOB = 16
PLAIN = {"correlation": "mean", "shortlist": None, "shrinkage": 0, "damping": 0}


class PearsonOptions(NeighbourOptions):
    """About their means, most users agree that good beer is good, so weights run higher."""

    correlation: Correlation = Field(default="mean", description=CORRELATION)
    shrinkage: float = Field(default=30, ge=0, description=SHRINKAGE)
    damping: float = Field(default=8, ge=0, description=DAMPING)


@dataclass(frozen=True, eq=False)
class Knn(Scorer):
    """The owners, who have neighbours, are those on `side`."""

    data: Dataset
    options: NeighbourOptions
    offsets: Offsets
    table: Rows | None = None

    side: ClassVar[Side]
    options_type: ClassVar[type[Options]] = NeighbourOptions

    @classmethod
    def fit(cls, data: Dataset, options: NeighbourOptions, seed: int) -> Self:
        return cls(data, options, Offsets.fit(data, OffsetsOptions(), seed))

    def arrays(self) -> dict[str, Array]:
        return prefixed("offsets", self.offsets.arrays())

    @classmethod
    def restore(cls, stored: Stored, data: Dataset, options: NeighbourOptions) -> Self:
        return cls(
            data, options, Offsets.restore(stored.section("offsets"), data, OffsetsOptions())
        )

    def keep_users(self, kept: Ints, data: Dataset) -> Self:
        return replace(self, data=data, offsets=self.offsets.keep_users(kept, data))

    @cached_property
    def _means(self) -> Offsets:
        return plain_means(self.data)

    def _centred(self, centre: str) -> Centred:
        baseline = only(self.side, self._means) if centre == "mean" else self.offsets
        return Centred(self.data, self.side, None if centre == "zero" else baseline)

    @cached_property
    def _neighbourhood(self) -> Neighbourhood:
        return Neighbourhood(self._centred(self.options.correlation), self.options, self.table)

    @cached_property
    def _averaged(self) -> Centred:
        same = self.options.centre == self.options.correlation
        return self._neighbourhood.ratings if same else self._centred(self.options.centre)

    def predict(self, query: Query) -> Prediction:
        return Prediction(np.sum(list(self.terms(query).values()), axis=0))

    def terms(self, query: Query) -> dict[str, Floats]:
        terms = self._baseline(query)
        total, weight = self._sums(query.user, query.beer).T
        if self.options.centre == "zero":
            total -= weight * sum(terms.values())
        return terms | {
            "neighbours": total / np.where(weight > 0, weight + self.options.damping, 1)
        }

    def _baseline(self, query: Query) -> dict[str, Floats]:
        if self.options.centre == "offsets":
            return self.offsets.terms(query)
        # The owner's own mean or, where the owner has no rating, that of the other side.
        terms = self._means.terms(query)
        if self.side == "user":
            terms["beer"] *= query.user == UNKNOWN
        else:
            terms["user"] *= (query.beer == UNKNOWN) | (self.data.ratings_per_beer[query.beer] == 0)
        return terms

    def _sums(self, user: Ints, beer: Ints) -> Floats:
        """For each pair, the neighbours' weighted ratings and their weights, summed."""
        from nextpour.models.neighbours.kernels import weighted_sums

        owner, other = (user, beer) if self.side == "user" else (beer, user)
        order = np.flatnonzero((user != UNKNOWN) & (beer != UNKNOWN))
        order = order[np.argsort(owner[order])]
        owners, first = np.unique(owner[order], return_index=True)
        asked = Rows.of(np.append(first, len(order)), other[order], np.zeros(0))
        cross, size = self._averaged.cross, self._averaged.owner_count
        most, found = min(self.options.neighbours or size, size), np.zeros((len(order), 2))
        self._neighbourhood.map_shortlists(
            owners,
            np.add.reduceat(cross.lengths[asked.column], first),
            lambda job, alike: weighted_sums(alike, asked.take(job), cross, size, most, found),
        )
        sums = np.zeros((len(user), 2))
        sums[order] = found
        return sums

    def _evidence(self, owner: int, other: int) -> Evidence | None:
        """The parts of the term `neighbours`, the highest first."""
        if UNKNOWN in (owner, other):
            return None
        alike, weights = self._neighbourhood.alike(np.array([owner])).row(0)
        raters, ratings = self._averaged.cross.row(other)
        shared, as_alike, as_rater = np.intersect1d(alike, raters, True, return_indices=True)
        best = np.argsort(-weights[as_alike], kind="stable")[: self.options.neighbours]
        weights, ratings = weights[as_alike[best]].astype(float), ratings[as_rater[best]]
        if self.options.centre == "zero":
            ratings = ratings - self._means.level - getattr(self._means, self.side)[owner]
        parts = weights * ratings / (weights.sum() + self.options.damping)
        order = np.argsort(-parts, kind="stable")
        return Evidence(shared[best][order], parts[order])

    def _product_scorer(
        self, beers: Ints, time: float, left: Callable[[Ints], Rows], right: Rows
    ) -> Callable[[Ints], Floats]:
        """A catalogue scorer that multiplies the users' rows of `left` by `right`."""
        from nextpour.models.neighbours.kernels import add_product

        baseline = self.offsets.catalogue_scorer(self.data, beers, time)
        settings = self.side == "user", float(self.options.damping), self.data.beer_count
        columns = beers.astype(np.int32)

        def score(users: Ints) -> Floats:
            scores = baseline(users)
            in_parallel(
                lambda job: add_product(left(users[job]), right, *settings, columns, scores[job]),
                [slice(*span) for span in spans(len(users), _USERS_PER_JOB)],
            )
            return scores

        return score

    @property
    def _is_a_product(self) -> bool:
        """Whether one set of weights serves all of an owner's pairs."""
        return self.options.neighbours is None and self.options.centre == "offsets"


class UserKnn(Knn):
    side: ClassVar[Side] = "user"
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "paper": PLAIN | {"centre": "zero", "neighbours": 5}
    }

    def users_behind(self, user: int, beer: int) -> Evidence | None:
        return self._evidence(user, beer)

    def catalogue_scorer(self, data: Dataset, beers: Ints, time: float) -> Callable[[Ints], Floats]:
        if not self._is_a_product:
            return super().catalogue_scorer(data, beers, time)
        return self._product_scorer(beers, time, self._neighbourhood.alike, self._averaged.own)


class Pearson(UserKnn):
    options_type: ClassVar[type[Options]] = PearsonOptions
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": PLAIN | {"centre": "mean"}}


class ItemKnn(Knn):
    """One user's recommendations need every beer's shortlist, so it keeps them."""

    side: ClassVar[Side] = "beer"
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": PLAIN | {"centre": "zero"}}

    @classmethod
    def fit(cls, data: Dataset, options: NeighbourOptions, seed: int) -> Self:
        model = super().fit(data, options, seed)
        return replace(model, table=model._neighbourhood.tabulate()) if options.shortlist else model

    def arrays(self) -> dict[str, Array]:
        return super().arrays() | prefixed("table", self.table.arrays() if self.table else {})

    @classmethod
    def restore(cls, stored: Stored, data: Dataset, options: NeighbourOptions) -> Self:
        table = (
            Rows.restore(stored.section("table"), data.beer_count) if options.shortlist else None
        )
        return replace(super().restore(stored, data, options), table=table)

    def beers_behind(self, user: int, beer: int) -> Evidence | None:
        return self._evidence(beer, user)

    def beer_likeness(self, beer: int) -> Floats | None:
        alike, weights = self._neighbourhood.alike(np.array([beer])).row(0)
        likeness = np.zeros(self.data.beer_count)
        likeness[alike], likeness[beer] = weights, 1
        return likeness if len(alike) else None

    def catalogue_scorer(self, data: Dataset, beers: Ints, time: float) -> Callable[[Ints], Floats]:
        if not (self._is_a_product and self.table):
            return super().catalogue_scorer(data, beers, time)
        listed_by = self.table.transposed(data.beer_count)
        return self._product_scorer(beers, time, self._averaged.cross.take, listed_by)
