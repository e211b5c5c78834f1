"""How well the lists that `recommend` gives foretell what each user went on to have and like."""

from dataclasses import replace

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.evaluation.splits import Split
from nextpour.models.contract import Options
from nextpour.models.data import UNKNOWN, Interactions
from nextpour.models.fitting import fit
from nextpour.models.model import Model
from nextpour.picks.choose import user_means
from nextpour.picks.everyone import ByChoice, Predict
from nextpour.picks.stock import Stock
from nextpour.reading.times import to_days

FIGURES = ("recall", "ndcg", "catalogue_coverage", "novelty")
_LEAST_BEERS = 5  # in training, for a user to be judged, unless nobody has so many
_MOST_USERS = 10_000
_LONG_AFTER = 3650  # days, by when no trend holds


class ListJudge:
    """One split's model of choice and its held-out hits, which serve every algorithm."""

    def __init__(self, split: Split, seed: int, top: int) -> None:
        self.model, self.top = fit(split.train, "mean", Options(), seed), top
        had, rows = self.model.had, split.held_out
        user = self.model.user_positions(split.train.users)[rows["user"].to_numpy()]
        beer, mean = rows["beer"].to_numpy(), self.model.index(user_means)[user]
        hit = (user != UNKNOWN) & (self.model.drinker_counts[beer] > 0)
        hit &= (had.find(user, beer) == UNKNOWN) & ~(rows["rating"].to_numpy() < mean - 1e-5)
        if (regular := hit & (np.diff(had.start)[user] >= _LEAST_BEERS)).any():
            hit = regular
        user, beer = np.unique([user[hit], beer[hit]], axis=1)
        start = user.searchsorted(np.arange(len(had.start)))
        chosen = np.random.default_rng(seed).permutation(np.unique(user))[:_MOST_USERS]
        self.users = np.sort(chosen).astype(np.int32)
        self.hits = Interactions(start, beer, None, None).of_users(self.users)
        self.day = np.nan if had.time is None else float(np.nanmax(had.time))
        if had.time is not None and (to_days(rows["time"]) < self.day).any():
            self.day += _LONG_AFTER

    def figures(
        self, model: Model | None = None, predict: Predict | None = None
    ) -> dict[str, float | None]:
        """For the lists of a model of the same training rows, and for the most popular beers."""
        names = [*FIGURES, *(f"popular_{name}" for name in FIGURES)]
        if not len(self.users):
            return {"list_users": 0, **dict.fromkeys(names)}
        model = replace(model, learned=self.model.learned) if model else self.model
        stock = Stock(model.drinker_counts > 0)
        lists = ByChoice(model, stock, self.day, predict=predict).best(self.users, self.top).beer
        found = [*self._judged(lists), *self._judged(self._most_popular())]
        return {"list_users": len(self.users), **dict(zip(names, found, strict=True))}

    def _most_popular(self) -> Ints:
        """For each user, the beers that most people had and they did not."""
        had, counts = self.model.had.of_users(self.users), self.model.drinker_counts
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        lists = np.full((len(self.users), self.top), UNKNOWN)
        for row, own in enumerate(np.split(had.beer, had.start[1:-1])):
            best = order[: len(own) + self.top]
            best = best[~np.isin(best, own, kind="table")][: self.top]
            lists[row, : len(best)] = best
        return lists

    def _judged(self, lists: Ints) -> list[float]:
        found = self.hits.find(np.arange(len(lists))[:, None], lists) != UNKNOWN
        wanted, counts = np.diff(self.hits.start), self.model.drinker_counts
        gains: Floats = 1 / np.log2(np.arange(self.top) + 2)
        ideal, shown = gains.cumsum()[np.minimum(wanted, self.top) - 1], lists[lists != UNKNOWN]
        return [
            float(np.mean(found.sum(axis=1) / wanted)),
            float(np.mean(found @ gains[: found.shape[1]] / ideal)),
            len(np.unique(shown)) / np.count_nonzero(counts),
            float(np.mean(np.log2(len(self.model.users) / counts[shown]))),
        ]
