"""A block of users: their ratings, their effects, and their half of a sweep."""

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import Span
from nextpour.models.bayes import kernels
from nextpour.models.bayes.effects import Effects, stream
from nextpour.models.bayes.messages import Plan, Portrait, Tally, Turn
from nextpour.models.bayes.terms import BEER_QUARTER, Term, coarsened
from nextpour.models.data import Dataset, Query, Traits

PLAIN_HABITS = 4  # features of a user, before those of the beers they chose
ERROR_EDGES = np.linspace(-4, 4, 161)
_NOISE_SHAPE = 8.0  # of the gamma prior on a user's precision
_NEWCOMER_TENURE = 0.2  # of all the time that ratings span
_NEGLIGIBLE = 0.001  # of the ratings' spread; a smaller effect is left out of the model file


def rows_of(data: Dataset, span: Span) -> Query:
    """The ratings of a range of users."""
    start = data.start[span[0] : span[1] + 1]
    rows = slice(start[0], start[-1])
    user = np.repeat(np.arange(*span, dtype=np.int32), np.diff(start))
    beer, traits = data.beer[rows], data.traits
    time = np.full(len(beer), np.nan) if data.time is None else data.time[rows]
    return Query(user, beer, time, Traits(traits.style, traits.brewery, traits.abv).take(beer))


class Block:
    """Few enough users that their ratings stay in the cache. Each has its own random stream."""

    def __init__(self, data: Dataset, span: Span, plan: Plan, place: tuple[int, int]) -> None:
        rows, users = rows_of(data, span), span[1] - span[0]
        self.span = span
        self.rows = slice(int(data.start[span[0]]), int(data.start[span[1]]))
        self.start = data.start[span[0] : span[1] + 1] - self.rows.start
        self.count = np.diff(self.start).astype(np.float32)
        self.random = stream(plan.seed, place)
        keys = {term: term.keys(rows) for term in plan.user_terms}
        self.effects = [
            Effects(keys[t], stream(plan.seed, place, t.name), t) for t in plan.user_terms
        ]
        self.cells_per_user = [
            effects.cells_per_owner(keys[term], span[0], users)
            for term, effects in zip(plan.user_terms, self.effects, strict=True)
        ]
        self.quarter = np.zeros(0, np.uint32)  # each rating's cell of the timeline, if there is one
        if plan.shared_terms:
            quarters = coarsened(BEER_QUARTER.keys(rows), plan.stride)
            order = np.argsort(quarters)  # searches in order stay in the cache
            self.quarter = np.empty(len(rows), np.uint32)
            self.quarter[order] = np.searchsorted(plan.quarters, quarters[order])
        joined = np.fmin.reduceat(rows.time, self.start[:-1])
        self.tenure = (plan.last - joined) / (plan.last - plan.first + 1)  # from 0 to 1, or NaN
        self.features = self._features(rows.beer.view(np.uint32), plan.audience)
        self.unit = np.float32(1 / plan.spread)
        self.offset = np.full(len(rows), plan.centre / plan.spread, np.float32)  # and the effects
        self.firmness = np.ones(users, np.float32)  # factor in the precision of their prior
        # Posterior means, in the making.
        self.steadiness = np.zeros(users, np.float32)
        self.doubt = np.zeros(users, np.float32)
        self.recent = np.zeros((plan.size, users), np.float32)
        self.kept = np.zeros((0, users), np.float32)

    def _features(self, beer: Ints, audience: Floats) -> Floats:
        """How much each user has rated, since when, and what they chose to rate."""
        chosen = np.zeros((len(self.count), audience.shape[1]), np.float32)
        kernels.sum_vectors(self.start, beer, audience, chosen)
        size = np.log(self.count) / 2 - 1
        tenure = np.nan_to_num(3 * self.tenure - 1)
        plain = [np.ones(len(size)), size, size**2, tenure]
        return np.vstack([*plain, chosen.T / self.count**0.75], dtype=np.float32)

    def draw(
        self, turn: Turn, data: Dataset, vectors: Floats, residual: Floats, weight: Floats
    ) -> Tally:
        """Draw all that is these users' own, into their parts of the shard's three arrays."""
        beer = data.beer[self.rows].view(np.uint32)
        np.multiply(data.rating[self.rows], self.unit, out=residual)
        residual -= self.offset
        kernels.subtract_cells(self.quarter, turn.timeline, residual)
        prior, firmness = turn.slopes.T @ self.features, self.firmness
        mean, noise, informed = self._draw_vectors(turn, prior, beer, residual, weight)
        drawn = mean + noise
        vectors[:] = drawn.T
        kernels.subtract_products(self.start, beer, vectors, turn.vectors, residual)
        clues = self._draw_effects(turn, residual, weight)
        surprise, noise_informed = self._draw_noise(turn, beer, residual, weight)
        if turn.share:
            self.recent += turn.share * mean
            self.doubt += turn.share * (turn.moments @ noise * noise).sum(axis=0)
        away = drawn - prior
        padded = np.vstack([np.ones_like(self.count), drawn])
        masses = (*(informed * firmness), noise_informed)
        return Tally(
            users=len(self.count),
            scatter=(away * firmness) @ away.T,
            gradient=self.features @ np.vstack([(mean - prior) * firmness, surprise]).T,
            curvature=np.array([(self.features * mass) @ self.features.T for mass in masses]),
            clues=clues,
            moments=(padded * self.count) @ padded.T,
        )

    def _draw_vectors(
        self, turn: Turn, prior: Floats, beer: Ints, target: Floats, weight: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The posterior means, the draws' distances from them, and how much the ratings say.

        The last is their share in the precision of the level, and at most in any other entry.
        """
        size, users = prior.shape
        sums = np.empty((kernels.pair_count(size), users), np.float32)
        rows = np.arange(len(beer), dtype=np.uint32)
        kernels.sum_products(self.start, rows, beer, turn.vectors, 0, target, weight, sums, 0)
        mean = turn.precision @ prior * self.firmness
        noise = self.random.standard_normal((size, users), np.float32)
        kernels.draw_vectors(sums, turn.precision, self.firmness, mean, noise)
        odds = sums[kernels.pairs(size).diagonal()[:-1]] / turn.precision.diagonal()[:, None]
        odds = np.array([odds[0], odds[1:].max(axis=0)])
        return mean, noise, odds / (odds + self.firmness)

    def _draw_effects(self, turn: Turn, residual: Floats, weight: Floats) -> Floats:
        self.offset += residual
        clues = [
            effects.draw(residual, weight, np.repeat(variance / self.firmness, cells), turn.share)
            for effects, variance, cells in zip(
                self.effects, turn.variances, self.cells_per_user, strict=True
            )
        ]
        self.offset -= residual
        return np.reshape(clues, (-1, 2))

    def _draw_noise(
        self, turn: Turn, beer: Ints, residual: Floats, weight: Floats
    ) -> tuple[Floats, Floats]:
        """Draw each user's precision. Returns the score and information of its prior's log."""
        expected = np.exp(np.clip(turn.noise_slopes @ self.features, -4, 7))
        shape = _NOISE_SHAPE + self.count / 2
        gamma = self.random.standard_gamma(shape, dtype=np.float32)
        rate = _NOISE_SHAPE / expected
        kernels.draw_weights(self.start, beer, turn.steadiness, residual, gamma, rate, weight)
        steadiness = shape / rate
        # Erratic raters also lie further from the crowd, so their prior is looser.
        self.firmness = np.sqrt(expected * steadiness)
        self.steadiness += turn.share * steadiness
        information = _NOISE_SHAPE * self.count / (2 * shape + 2)
        return _NOISE_SHAPE * (steadiness / expected - 1), information

    def overlap(self) -> Floats:
        """Products of the kept and the recent vectors, in which busy users count for more."""
        both = np.vstack([self.kept, self.recent])
        products: Floats = (both * np.sqrt(self.count)) @ both.T
        return products

    def fold(self, transform: Floats) -> None:
        self.kept = transform.T @ np.vstack([self.kept, self.recent])
        self.recent[:] = 0

    def portrait(self, residual: Floats, weight: Floats) -> Portrait:
        # Users whom the model has not met are like those it met once; later on, like newcomers.
        passers_by = self.count**-3
        newcomers = self.count * np.exp(-np.nan_to_num(self.tenure, nan=1) / _NEWCOMER_TENURE)
        own = np.vstack([self.kept, -np.log(self.steadiness), np.ones(len(self.count))])
        errors = np.clip(residual * np.sqrt(weight), ERROR_EDGES[0], ERROR_EDGES[-1])
        return Portrait(
            np.array([self.count, passers_by, newcomers]) @ own.T,
            np.histogram(errors, len(ERROR_EDGES) - 1, tuple(ERROR_EDGES[[0, -1]]))[0],
        )

    def results(self, data: Dataset, terms: tuple[Term, ...]) -> dict[str, Array]:
        """These users' rows of the fitted model's arrays."""
        found: dict[str, Array] = {
            "users": self.kept.T,
            "user_noise": 1 / self.steadiness,
            "user_doubt": self.doubt,
        }
        rows = rows_of(data, self.span)
        for term, effects in zip(terms, self.effects, strict=True):
            notable = np.flatnonzero(np.abs(effects.mean) > (0 if term.memory else _NEGLIGIBLE))
            found[f"{term.name}.keys"] = effects.distinct(term.keys(rows))[notable]
            found[f"{term.name}.values"] = effects.mean[notable]
        return found
