"""`bayes` as the rest of nextpour sees it. Only fitting and bulk scoring need Numba."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import Span, in_parallel, spans
from nextpour.models.bayes.features import strength
from nextpour.models.bayes.likeness import likeness
from nextpour.models.bayes.options import BayesOptions
from nextpour.models.bayes.posterior import Posterior
from nextpour.models.bayes.terms import TERMS
from nextpour.models.contract import Crowd, Prediction, Scorer
from nextpour.models.data import Dataset, Query
from nextpour.storage import Stored

_CHUNK = 16_384  # rows predicted at once


class Bayes(Scorer):
    options_type = BayesOptions
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": {}, "quick": {"sweeps": 12}}
    time_terms = tuple(term.name for term in TERMS if term.timed)
    reads_traits = True

    def __init__(self, stored: Stored, data: Dataset, options: BayesOptions) -> None:
        self._stored = stored
        self.posterior = Posterior(stored, data, options)

    @classmethod
    def fit(cls, data: Dataset, options: BayesOptions, seed: int) -> Self:
        from nextpour.models.bayes.sampler import sample

        return cls(Stored("The fitted model", sample(data, options, seed)), data, options)

    def arrays(self) -> dict[str, Array]:
        prefix, arrays = self._stored.prefix, self._stored.arrays
        return {
            name.removeprefix(prefix): arrays[name] for name in arrays if name.startswith(prefix)
        }

    @classmethod
    def restore(cls, stored: Stored, data: Dataset, options: BayesOptions) -> Self:
        return cls(stored, data, options)

    def predict(self, query: Query) -> Prediction:
        def chunk(span: Span) -> Floats:
            rows = np.arange(*span)
            part = Query(
                query.user[rows], query.beer[rows], query.time[rows], query.traits.take(rows)
            )
            return self._predict(part)

        if len(query) <= _CHUNK:
            return Prediction(*self._predict(query))
        return Prediction(*np.hstack(in_parallel(chunk, spans(len(query), _CHUNK))))

    def _predict(self, query: Query) -> Floats:
        """The mean and the ends of the interval, in three rows."""
        fitted = self.posterior
        beers, beer_doubt, beer_noise = fitted.beer_rows(query)
        user_doubt, user_noise = fitted.user_variances(query, beers)
        mean = _products(fitted.user_vectors(query.user, query.time), beers)
        variance = user_noise * beer_noise + user_doubt + beer_doubt
        for table in fitted.tables.values():
            effect, doubt = fitted.effect(table, query, beers)
            mean += effect
            variance += doubt * (user_noise if table.term.owner == "user" else 1)
        ends = mean + np.outer([0, *fitted.interval], np.sqrt(variance))
        return np.asarray(fitted.centre + fitted.spread * ends)

    def terms(self, query: Query) -> dict[str, Floats]:
        fitted = self.posterior
        beers = fitted.beer_rows(query)[0]
        sparse = {name: fitted.effect(t, query, beers)[0] for name, t in fitted.tables.items()}
        users = fitted.user_vectors(query.user, query.time) - fitted.typical_user
        beers -= fitted.typical_beer
        usual, axis = fitted.strength_axis
        strong = (users @ axis) * (strength(query.traits.abv) - usual) * ~np.isnan(query.traits.abv)
        parts = {
            "user": users @ fitted.typical_beer,
            "beer": beers @ fitted.typical_user,
            "strength": strong,
            "taste": _products(users, beers) - strong,
        } | sparse
        mean = fitted.centre + fitted.spread * float(fitted.typical_user @ fitted.typical_beer)
        scaled = {name: fitted.spread * part for name, part in parts.items()}
        return {"mean": np.full(len(query), mean)} | scaled

    def crowd(self, query: Query) -> Crowd:
        fitted, unit = self.posterior, self.posterior.spread**2
        beers, variance, noise = fitted.beer_rows(query)
        mean = (beers @ fitted.typical_user).astype(np.float64)
        for table in fitted.tables.values():
            if table.term.owner != "user":
                effect, doubt = fitted.effect(table, query, beers)
                mean += effect
                if table.term.owner == "beer":
                    variance += doubt
        usual = fitted.typical_noise * unit
        own = {name: table.variance * usual for name, table in fitted.tables.items()}
        return Crowd(
            mean=fitted.centre + fitted.spread * mean,
            loadings=beers @ fitted.differences * fitted.spread,
            variance=variance * unit,
            noise=noise * usual,
            style_variance=own.get("user_style"),
            brewery_variance=own.get("user_brewery"),
        )

    def beer_likeness(self, beer: int) -> Floats:
        return likeness(self.posterior, beer)

    def catalogue_scorer(self, data: Dataset, beers: Ints, time: float) -> Callable[[Ints], Floats]:
        from nextpour.models.bayes.bulk import BulkScorer

        return BulkScorer(self.posterior, beers, time)


def _products(users: Floats, beers: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", users, beers).astype(np.float64)
    return products
