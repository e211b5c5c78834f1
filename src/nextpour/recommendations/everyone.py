"""The best unrated beers for every user of a model, a batch of users at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from nextpour.arrays import Floats, Ints
from nextpour.compute import Span, in_parallel, spans
from nextpour.drinker.shelf import catalogue_shelf
from nextpour.models.trained import Trained
from nextpour.picks.filters import Filters
from nextpour.progress import task
from nextpour.recommendations.candidates import Stock, in_tiers

_SCORES_A_BLOCK = 2_000_000
_ROWS_A_BATCH = 100_000
_CHOICES_A_PLACE = 10  # from which `varied` chooses


@dataclass(frozen=True)
class _Tier:
    """Some candidates, ready to be ranked for any users."""

    model: Trained
    beers: Ints
    column_of: Ints
    score: Callable[[Ints], Floats]

    @classmethod
    def of(cls, model: Trained, beers: Ints, day: float) -> "_Tier":
        column_of = np.full(len(model.catalogue), -1, np.int32)
        column_of[beers] = np.arange(len(beers))
        return cls(model, beers, column_of, model.scorer.catalogue_scorer(model.data, beers, day))

    def best(self, users: Ints, top: int) -> tuple[Ints, Floats]:
        """Each user's best beers and their scores, which are -inf where too few are left."""
        from nextpour.recommendations.kernels import best_unrated

        data = self.model.data
        columns = np.zeros((len(users), min(top, len(self.beers))), np.int32)
        best = np.empty(columns.shape, np.float32)

        def fill(span: Span) -> None:
            rows = slice(*span)
            scores = np.ascontiguousarray(self.score(users[rows]), np.float32)
            best_unrated(
                scores,
                users[rows],
                data.start,
                data.beer,
                self.column_of,
                columns[rows],
                best[rows],
            )

        with threadpool_limits(1, "blas"):  # each of our threads has a block of its own
            in_parallel(fill, spans(len(users), max(_SCORES_A_BLOCK // len(self.beers), 16)))
        return self.beers[columns], best


def recommend_to_everyone(
    model: Trained, stock: Stock, day: float, top: int, filters: Filters
) -> Iterator[pl.DataFrame]:
    """Frames of `user`, `position`, the beer's columns and `predicted`."""
    allowed = stock.listed
    if filters.need_shelf:
        allowed = allowed & filters.allows(catalogue_shelf(model))
    tiers = [_Tier.of(model, beers, day) for beers in in_tiers(model, allowed)]
    depth = min(top * _CHOICES_A_PLACE if filters.varied else top, len(model.catalogue))
    with task("Recommending", len(model.users)) as advance:
        for first, last in spans(len(model.users), max(_ROWS_A_BATCH // depth, 1)):
            users = np.arange(first, last, dtype=np.int32)
            beers, scores = _best_of_tiers(tiers, users, depth)
            kept = np.isfinite(scores)
            if filters.varied:
                for row, own in enumerate(beers):
                    chosen = filters.select(catalogue_shelf(model), own[kept[row]], top)
                    kept[row] &= np.isin(own, chosen)
            position = kept.cumsum(axis=1)
            kept &= position <= top
            yield pl.DataFrame(
                [
                    model.users.gather(users[np.nonzero(kept)[0]]).alias("user"),
                    pl.Series("position", position[kept]),
                    *model.catalogue.beers[beers[kept]],
                    pl.Series("predicted", model.clip(scores[kept])),
                ]
            )
            advance(len(users))


def _best_of_tiers(tiers: list[_Tier], users: Ints, top: int) -> tuple[Ints, Floats]:
    """Each tier's best, side by side. A later tier is scored only for users who are still short."""
    beers = np.zeros((len(users), 0), np.int32)
    scores = np.zeros((len(users), 0), np.float32)
    for tier in tiers:
        if not (short := np.isfinite(scores).sum(axis=1) < top).any():
            break
        found, values = tier.best(users[short], top)
        more = ((0, 0), (0, found.shape[1]))
        beers, scores = np.pad(beers, more), np.pad(scores, more, constant_values=-np.inf)
        beers[short, -found.shape[1] :], scores[short, -found.shape[1] :] = found, values
    return beers, scores
