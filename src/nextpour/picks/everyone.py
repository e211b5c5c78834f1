"""The best unrated beers for many of a model's users, a batch of users at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from nextpour.arrays import Floats, Ints, top_k
from nextpour.compute import Span, in_parallel, serial_blas, spans
from nextpour.drinker.features import ModelFeatures
from nextpour.models.model import Model
from nextpour.picks.filters import Filters
from nextpour.picks.stock import Stock, in_tiers
from nextpour.progress import task

_SCORES_A_BLOCK = 2_000_000
_ROWS_A_BATCH = 100_000
_CHOICES_A_PLACE = 10  # from which `varied` chooses


@dataclass(frozen=True)
class _Tier:
    """Some candidates, ready to be ranked for any users."""

    model: Model
    beers: Ints
    column_of: Ints
    score: Callable[[Ints], Floats]

    @classmethod
    def of(cls, model: Model, beers: Ints, day: float) -> "_Tier":
        column_of = np.full(len(model.catalogue), -1, np.int32)
        column_of[beers] = np.arange(len(beers))
        return cls(model, beers, column_of, model.scorer.catalogue_scorer(model.data, beers, day))

    def best(self, users: Ints, top: int) -> tuple[Ints, Floats]:
        """Each user's best beers and their scores, which are -inf where too few are left."""
        data = self.model.data
        columns = np.zeros((len(users), min(top, len(self.beers))), np.int32)
        best = np.empty(columns.shape, np.float32)

        def fill(span: Span) -> None:
            rows = slice(*span)
            first = data.start[users[rows]]
            counts = data.start[users[rows] + 1] - first
            ratings = np.arange(counts.sum()) + (first - counts.cumsum() + counts).repeat(counts)
            row, column = np.arange(len(counts)).repeat(counts), self.column_of[data.beer[ratings]]
            scores = np.ascontiguousarray(self.score(users[rows]), np.float32)
            scores[row[column >= 0], column[column >= 0]] = -np.inf
            columns[rows], best[rows] = top_k(scores, columns.shape[1])

        with serial_blas:  # each of our threads has a block of its own
            in_parallel(fill, spans(len(users), max(_SCORES_A_BLOCK // len(self.beers), 16)))
        return self.beers[columns], best


def recommend_to_users(
    model: Model, everyone: Ints, stock: Stock, day: float, top: int, filters: Filters
) -> Iterator[pl.DataFrame]:
    """Frames of `user`, `position`, the beer's columns and `predicted`, for these positions."""
    allowed = stock.listed
    if filters.need_features:
        allowed = allowed & filters.allows(model.index(ModelFeatures).catalogue)
    tiers = [_Tier.of(model, beers, day) for beers in in_tiers(model, allowed)]
    depth = min(top * _CHOICES_A_PLACE if filters.varied else top, len(model.catalogue))
    with task("Recommending", len(everyone)) as advance:
        for first, last in spans(max(len(everyone), 1), max(_ROWS_A_BATCH // depth, 1)):
            users = everyone[first:last]
            beers, scores = _best_of_tiers(tiers, users, depth)
            kept = np.isfinite(scores)
            if filters.varied:
                for row, own in enumerate(beers):
                    chosen = filters.select(
                        model.index(ModelFeatures).catalogue, own[kept[row]], top
                    )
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
