"""An algorithm sees only the users who have rated, where a model also has those who have not."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.models.contract import Evidence, Factors, Prediction, Scorer, UpperBound, known
from nextpour.models.data import UNKNOWN, Dataset, Query
from nextpour.models.offsets import Mean
from nextpour.storage import Stored


def scorer_for(data: Dataset, make: Callable[[Dataset], Scorer]) -> Scorer:
    """What `make` gives for the users who have rated, as a scorer for all of them."""
    if not len(data):
        return Mean(data.scale.high / 2)  # never shown
    rated = np.diff(data.start) > 0
    if rated.all():
        return make(data)
    own = data.of_raters()
    return RatersOnly(make(own), own, np.where(rated, rated.cumsum() - 1, UNKNOWN))


def keep_users(scorer: Scorer, kept: Ints, data: Dataset) -> Scorer:
    """`Scorer.keep_users`, for what `scorer_for` gave."""
    if isinstance(scorer, RatersOnly):
        kept, scorer = scorer.position[kept], scorer.inner
    return scorer_for(data, lambda rated: scorer.keep_users(kept[kept != UNKNOWN], rated))


class RatersOnly(Scorer):
    """Anyone else is scored as a stranger."""

    def __init__(self, inner: Scorer, data: Dataset, position: Ints) -> None:
        self.inner, self._data = inner, data
        self.position = np.append(position, UNKNOWN).astype(np.int32)
        vars(self)["reads_traits"] = inner.reads_traits

    @classmethod
    def fit(cls, data: Dataset, options: Any, seed: int) -> NoReturn:
        raise NotImplementedError("See scorer_for.")

    @classmethod
    def restore(cls, stored: Stored, data: Dataset, options: Any) -> NoReturn:
        raise NotImplementedError("See scorer_for.")

    def keep_users(self, kept: Ints, data: Dataset) -> NoReturn:
        raise NotImplementedError("See the function keep_users.")

    def arrays(self) -> dict[str, Array]:
        return self.inner.arrays()

    def predict(self, query: Query) -> Prediction:
        return self.inner.predict(replace(query, user=self.position[query.user]))

    def terms(self, query: Query) -> dict[str, Floats]:
        return self.inner.terms(replace(query, user=self.position[query.user]))

    def predict_with_terms(self, query: Query) -> tuple[Prediction, dict[str, Floats]]:
        return self.inner.predict_with_terms(replace(query, user=self.position[query.user]))

    def fold_in(self, rated: Query, ratings: Floats) -> Scorer | None:
        return self.inner.fold_in(rated, ratings)

    def factors(self) -> Factors | None:
        found = self.inner.factors()
        return found and replace(found, users=known(found.users, self.position[:-1]))

    def beers_behind(self, user: int, beer: int) -> Evidence | None:
        return self.inner.beers_behind(int(self.position[user]), beer)

    def users_behind(self, user: int, beer: int) -> Evidence | None:
        found = self.inner.users_behind(int(self.position[user]), beer)
        raters = np.flatnonzero(self.position != UNKNOWN)
        return found and replace(found, positions=raters[found.positions])

    def beer_likeness(self, beer: int) -> Floats | None:
        return self.inner.beer_likeness(beer)

    def catalogue_scorer(self, data: Dataset, beers: Ints, time: float) -> Callable[[Ints], Floats]:
        usual = self._for_nobody(data, beers, time)
        for_raters = self.inner.catalogue_scorer(self._data, beers, time)

        def score(users: Ints) -> Floats:
            own, scores = self.position[users], np.tile(usual.astype(np.float32), (len(users), 1))
            if (rated := own != UNKNOWN).any():
                scores[rated] = for_raters(own[rated])
            return scores

        return score

    def upper_bound(self, data: Dataset, beers: Ints, time: float) -> UpperBound | None:
        if (bound := self.inner.upper_bound(self._data, beers, time)) is None:
            return None
        unrated = (self._for_nobody(data, beers, time) - bound.usual).max()

        def of_users(users: Ints) -> tuple[Floats, Floats]:
            own = self.position[users]
            level, reach = bound.of_users(own.clip(0))
            return np.where(own == UNKNOWN, unrated, level), reach * (own != UNKNOWN)

        return replace(bound, of_users=of_users)

    def _for_nobody(self, data: Dataset, beers: Ints, time: float) -> Floats:
        nobody, times = np.full(len(beers), UNKNOWN, np.int32), np.full(len(beers), time)
        return self.inner.predict(Query(nobody, beers, times, data.traits.take(beers))).mean
