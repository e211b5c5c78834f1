"""A list for each of many of a model's users, a batch of users at a time."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from nextpour.arrays import Floats, Ints
from nextpour.compute import in_parallel, serial_blas, spans
from nextpour.drinker.catalogue import CatalogueFeatures
from nextpour.drinker.features import DrinkFeatures, ModelFeatures
from nextpour.models.data import UNKNOWN
from nextpour.models.model import Model
from nextpour.picks.best_rated import SCORES_A_BLOCK, BestRated
from nextpour.picks.choose import By, Chooser, Grounds, user_means, users_of
from nextpour.picks.explain import choice_reasons
from nextpour.picks.filters import NO_FILTERS, Filters
from nextpour.picks.stock import Stock, in_tiers
from nextpour.progress import task

Predict = Callable[[Ints, Ints], Floats]  # from users and a row of beers for each, to ratings
_USERS_A_BLOCK = 1024
_ROWS_A_BATCH = 100_000
_CHOICES_A_PLACE = 10  # from which `varied` chooses


class Ranked(NamedTuple):
    """A row for each user, best first."""

    beer: Ints  # UNKNOWN where too few are left
    predicted: Floats
    grounds: Grounds | None = None


def recommend_to_users(
    model: Model,
    everyone: Ints,
    stock: Stock,
    day: float,
    top: int,
    filters: Filters = NO_FILTERS,
    by: By = "choice",
    repeats: bool = False,
    reasons: bool = True,
) -> Iterator[pl.DataFrame]:
    """Frames of `user`, `position`, the beer's columns, `predicted` and, by choice, `reasons`."""
    depth = top * _CHOICES_A_PLACE if filters.varied else top
    ranker: ByChoice | _ByRating = (
        ByChoice(model, stock, day, filters, repeats, reasons)
        if by == "choice"
        else _ByRating(model, stock, day, filters, repeats)
    )
    with task("Recommending", len(everyone)) as advance:
        for first, last in spans(max(len(everyone), 1), max(_ROWS_A_BATCH // depth, 1)):
            users = everyone[first:last]
            found = ranker.best(users, min(depth, len(ranker.beers)))
            kept = found.beer != UNKNOWN
            if filters.varied:
                features, rows = ranker.features(found.beer[kept])
                for row, own in enumerate(np.split(rows, kept.sum(axis=1).cumsum())[:-1]):
                    kept[row, kept[row]] = np.isin(own, filters.select(features, own, top))
            position = kept.cumsum(axis=1)
            kept &= position <= top
            columns = [
                model.users.gather(users[np.nonzero(kept)[0]]).alias("user"),
                pl.Series("position", position[kept]),
                *ranker.beers[found.beer[kept]],
                pl.Series("predicted", model.clip(found.predicted[kept]), nan_to_null=True),
            ]
            if found.grounds:
                grounds = Grounds._make(column[kept.ravel()] for column in found.grounds)
                columns.append(choice_reasons(grounds, ranker.beers))
            yield pl.DataFrame(columns)
            advance(len(users))


class ByChoice:
    """By the chance that a user will try a beer and like it."""

    def __init__(
        self,
        model: Model,
        stock: Stock,
        day: float,
        filters: Filters = NO_FILTERS,
        repeats: bool = False,
        reasons: bool = False,
        predict: Predict | None = None,
    ) -> None:
        """`predict` stands in for the model's own algorithm."""
        self.model, self.chooser = model, Chooser(model, day, stock.others)
        self.beers, self.repeats, self.reasons = self.chooser.beers, repeats, reasons
        self.offer = self.chooser.offer(self.chooser.allowed(stock.listed, filters))
        self.skipped = stock.skipped_by_user(model, self.beers)
        self.predict = predict or self._predict

    def features(self, beers: Ints) -> tuple[DrinkFeatures, Ints]:
        """Features that cover these beers, and each one's row among them."""
        distinct, rows = np.unique(beers, return_inverse=True)
        return self.chooser.features(distinct), rows

    def best(self, users: Ints, top: int) -> Ranked:
        size = min(_USERS_A_BLOCK, max(SCORES_A_BLOCK // (40 * top), 1))
        blocks = [users[first:last] for first, last in spans(max(len(users), 1), size)]
        with serial_blas:  # each of our threads has a block of its own
            parts = in_parallel(lambda block: self._best(block, top), blocks)
        beer, predicted, grounds = zip(*parts, strict=True)
        joined = (
            Grounds._make(map(np.concatenate, zip(*grounds, strict=True))) if self.reasons else None
        )
        return Ranked(np.concatenate(beer), np.concatenate(predicted), joined)

    def _best(self, users: Ints, top: int) -> Ranked:
        model, lead = self.model, None
        drinkers = users_of(model, users, self.repeats, self.skipped)
        found = self.chooser.candidates(drinkers, self.offer, top)
        predicted: Floats = np.full(found.beer.shape, np.nan)
        if model.has_ratings and (found.beer != UNKNOWN).any():
            predicted = self.predict(users, found.beer.clip(0))
            lead = predicted - model.index(user_means)[users, None]
        columns = np.argsort(-found.scores(lead), axis=1)[:, :top]
        best, predicted = found.take(columns), np.take_along_axis(predicted, columns, 1)
        return Ranked(best.beer, predicted, best.grounds() if self.reasons else None)

    def _predict(self, users: Ints, beers: Ints) -> Floats:
        """One table for all the beers that these users share is quicker than their pairs."""
        model, day, count = self.model, self.chooser.day, len(self.model.catalogue)
        wanted, outside = np.zeros(len(self.beers), bool), beers >= count
        wanted[beers] = wanted[0] = True
        distinct, column = np.flatnonzero(wanted[:count]).astype(np.int32), wanted.cumsum() - 1
        score, columns = (
            model.scorer.catalogue_scorer(model.data, distinct, day),
            column[beers * ~outside],
        )
        blocks = spans(len(users), max(SCORES_A_BLOCK // 4 // len(distinct), 16))
        predicted = np.vstack(
            [np.take_along_axis(score(users[a:b]), columns[a:b], 1) for a, b in blocks]
        )
        user = np.broadcast_to(users[:, None], beers.shape)
        if outside.any() and (traits := self.chooser.others.traits):
            unknown, traits = np.full(outside.sum(), UNKNOWN), traits.take(beers[outside] - count)
            predicted[outside] = model.scorer.predict(
                model.query(user[outside], unknown, day, traits)
            ).mean
        if self.repeats:
            return model.recalled(user.ravel(), beers.ravel(), predicted.ravel()).reshape(
                beers.shape
            )
        return predicted


class _ByRating:
    def __init__(
        self, model: Model, stock: Stock, day: float, filters: Filters, repeats: bool
    ) -> None:
        self.model, self.beers = model, model.catalogue.beers
        allowed = stock.listed
        if filters.need_features:
            allowed = allowed & filters.allows(model.index(CatalogueFeatures))
        skipped = stock.skipped_by_user(model, self.beers)
        self.tiers = [
            BestRated(model, beers, day, skipped, repeats) for beers in in_tiers(model, allowed)
        ]

    def features(self, beers: Ints) -> tuple[DrinkFeatures, Ints]:
        distinct, rows = np.unique(beers, return_inverse=True)
        return self.model.index(ModelFeatures).beers(distinct), rows

    def best(self, users: Ints, top: int) -> Ranked:
        """Each tier's best, side by side. A later one is scored only for users who are short."""
        beers = np.zeros((len(users), 0), np.int32)
        scores = np.zeros((len(users), 0), np.float32)
        for tier in self.tiers:
            if not (short := (beers != UNKNOWN).sum(axis=1) < top).any():
                break
            found = Ranked(*tier.best(users[short], top))
            width = found.beer.shape[1]
            more = ((0, 0), (0, width))
            beers, scores = np.pad(beers, more, constant_values=UNKNOWN), np.pad(scores, more)
            beers[short, -width:], scores[short, -width:] = found.beer, found.predicted
        return Ranked(beers, scores)
