"""The default algorithm: a hierarchical model of ratings in time, fitted by Gibbs sampling.

Only fitting and bulk scoring need Numba.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import Span, in_parallel, spans
from nextpour.models.bayes.bulk import BulkScorer
from nextpour.models.bayes.features import strength
from nextpour.models.bayes.fold_in import fold_in
from nextpour.models.bayes.newcomers import describe_newcomers
from nextpour.models.bayes.posterior import STRONG_TASTE, Posterior
from nextpour.models.bayes.terms import SLOT_BITS, TERMS, BayesOptions
from nextpour.models.contract import Factors, Prediction, Scorer, UpperBound, renumbered_keys
from nextpour.models.data import UNKNOWN, Dataset, Query
from nextpour.storage import Stored

_CHUNK = 16_384  # rows predicted at once
_USER_ROWS = "users", "user_noise", "user_doubt", "user_style.scales", "user_brewery.scales"


@dataclass(frozen=True, eq=False)
class Bayes(Scorer):
    posterior: Posterior
    values: Mapping[str, Array]
    options: BayesOptions

    options_type = BayesOptions
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": {}, "quick": {"sweeps": 12}}
    time_terms = tuple(term.name for term in TERMS if term.timed)
    reads_traits = True

    @classmethod
    def fit(cls, data: Dataset, options: BayesOptions, seed: int) -> Self:
        from nextpour.models.bayes.sampler import sample

        return cls.from_sampler(sample(data, options, seed), data, options)

    @classmethod
    def from_sampler(cls, arrays: dict[str, Array], data: Dataset, options: BayesOptions) -> Self:
        """Users of very strong taste are solved again, by fold-in.

        Their effects and their vector can stand in for each other, so the sampler, which draws one
        given the other, would need thousands of sweeps to share things out between them.
        """
        if data.style_families is not None and data.style_count:
            arrays = arrays | {"style_families": data.style_families}
        model = cls.restore(Stored("The fitted model", arrays), data, options)
        strong = np.zeros(data.user_count, bool)
        for scales in model.posterior.taste_scales.values():
            strong |= scales > STRONG_TASTE
        for user in np.flatnonzero(strong).tolist():
            model._refit(data, user)
        arrays = model.arrays() | describe_newcomers(model.posterior, data)
        return cls.restore(Stored("The fitted model", arrays), data, options)

    def _refit(self, data: Dataset, user: int) -> None:
        rows = data.rows_of(user)
        beer = data.beer[rows]
        time = np.full(len(beer), np.nan) if data.time is None else data.time[rows]
        rated = Query(beer, beer, time, data.traits.take(beer))
        found = fold_in(self.posterior, rated, data.rating[rows])
        for name in found.keys() & _USER_ROWS:
            self.values[name][user] = found[name][0]
        for name, table in self.posterior.user_tables.items():
            own = slice(*table.cells_of(np.array([user]))[0])
            places = np.searchsorted(found[f"{name}.keys"], table.keys[own] % 2**SLOT_BITS)
            table.values[own] = found[f"{name}.values"][places]

    def arrays(self) -> dict[str, Array]:
        return {**self.values, **self.posterior.summaries}

    @classmethod
    def restore(cls, stored: Stored, data: Dataset, options: BayesOptions) -> Self:
        return cls(Posterior(stored, data, options), stored.contents(), options)

    def keep_users(self, kept: Ints, data: Dataset) -> Self:
        arrays = self.arrays()
        arrays |= {name: arrays[name][kept] for name in _USER_ROWS if name in arrays}
        for name, table in self.posterior.user_tables.items():
            stays, arrays[f"{name}.keys"] = renumbered_keys(table.keys, 2**SLOT_BITS, kept)
            arrays[f"{name}.values"] = table.values[stays]
        return self.restore(Stored("The model", arrays), data, self.options)

    def fold_in(self, rated: Query, ratings: Floats) -> Self:
        fitted = self.posterior
        own = Stored("The new user", fold_in(fitted, rated, ratings))
        # Ratings newer than the model keep the user from going stale, as far as they are many.
        last = float(np.fmax(rated.time, fitted.last).mean())
        return replace(self, posterior=fitted.with_users(own, np.array([0, len(rated)]), last))

    def predict(self, query: Query) -> Prediction:
        def chunk(span: Span) -> Floats:
            rows = np.arange(*span)
            part = Query(
                query.user[rows], query.beer[rows], query.time[rows], query.traits.take(rows)
            )
            return _Rows(self.posterior, part).predict()

        if len(query) <= _CHUNK:
            return Prediction(*_Rows(self.posterior, query).predict())
        return Prediction(*np.hstack(in_parallel(chunk, spans(len(query), _CHUNK))))

    def terms(self, query: Query) -> dict[str, Floats]:
        return _Rows(self.posterior, query).terms()

    def predict_with_terms(self, query: Query) -> tuple[Prediction, dict[str, Floats]]:
        rows = _Rows(self.posterior, query)
        return Prediction(*rows.predict()), rows.terms()

    def factors(self) -> Factors:
        fitted = self.posterior
        return Factors(fitted.users.copy(), fitted.beers * fitted.spread, fitted.centre)

    def beer_likeness(self, beer: int) -> Floats:
        return self.posterior.likeness(beer)

    def catalogue_scorer(self, data: Dataset, beers: Ints, time: float) -> Callable[[Ints], Floats]:
        return BulkScorer(self.posterior, beers, time)

    def upper_bound(self, data: Dataset, beers: Ints, time: float) -> UpperBound:
        return BulkScorer(self.posterior, beers, time).upper_bound()


class _Rows:
    """What the model holds of each row of a query."""

    def __init__(self, fitted: Posterior, query: Query) -> None:
        self.fitted, self.query = fitted, query
        self.beers = beers = fitted.beer_rows(query)
        self.users = fitted.user_vectors(query.user, query.time)
        self.effects = {n: fitted.effect(t, query, beers.vectors) for n, t in fitted.tables.items()}
        self.kin, self.drawn_to = fitted.kin_styles.at(query)[0], fitted.newcomer_effect(query)
        own = sum(self.effects[name][0] for name in fitted.user_tables) + self.kin + self.drawn_to
        self.unbounded = _products(self.users, beers.vectors) + own
        self.bounded = np.minimum(self.unbounded, fitted.ceiling(query.beer, beers))

    def predict(self) -> Floats:
        """The mean and the ends of the interval, in three rows."""
        fitted, query, beers, mean = self.fitted, self.query, self.beers, self.bounded
        user_variance, user_noise = fitted.user_variances(query, beers.vectors)
        variance = user_noise * beers.noise + user_variance + beers.variance
        for name in fitted.user_tables:
            effect, left = self.effects[name]
            if name in fitted.taste_scales:  # a strong taste leaves more open about the untried
                untried = (effect == 0) & (query.user != UNKNOWN)
                left = np.where(untried, left * fitted.taste_scales[name][query.user], left)
            variance += left * user_noise
        for name in fitted.shared_tables:
            effect, left = self.effects[name]
            mean = mean + effect
            variance += left
        ends = mean + fitted.quantiles * np.sqrt(variance)
        return np.asarray(fitted.centre + fitted.spread * ends)

    def terms(self) -> dict[str, Floats]:
        fitted, abv = self.fitted, self.query.traits.abv
        sparse = {name: effect for name, (effect, _) in self.effects.items()}
        if "user_style" in sparse:
            sparse["user_style"] = sparse["user_style"] + self.kin
        users, beers = self.users - fitted.typical_user, self.beers.vectors - fitted.typical_beer
        usual, axis = fitted.strength_axis
        strong = (users @ axis) * (strength(abv) - usual) * ~np.isnan(abv)
        parts = {
            "user": users @ fitted.typical_beer,
            "beer": beers @ fitted.typical_user,
            "strength": strong,
            "taste": _products(users, beers) - strong + self.drawn_to,
            **sparse,
            "ceiling": self.bounded - self.unbounded,
        }
        mean = fitted.centre + fitted.spread * float(fitted.typical_user @ fitted.typical_beer)
        scaled = {name: fitted.spread * part for name, part in parts.items()}
        return {"mean": np.full(len(abv), mean)} | scaled


def _products(users: Floats, beers: Floats) -> Floats:
    products: Floats = np.einsum("ij,ij->i", users, beers).astype(np.float64)
    return products
