"""The users' half of a sweep: each block of users, and the population that is their prior."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import Span
from nextpour.models.bayes import kernels, priors
from nextpour.models.bayes.average import MeanVectors
from nextpour.models.bayes.effects import Effects, Variance, distinct_keys, normals, random_stream
from nextpour.models.bayes.features import QUALITY
from nextpour.models.bayes.plan import Plan
from nextpour.models.bayes.products import (
    draw_vectors,
    pair,
    pair_count,
    scatter,
    subtract_products,
    sum_products,
    sum_vectors,
    weighted_gram,
)
from nextpour.models.bayes.terms import BEER_QUARTER, Term, coarsened
from nextpour.models.data import Dataset, Query, Traits

ERROR_EDGES = np.linspace(-4, 4, 161)
_NEWCOMER_TENURE = 0.2  # of all the time that ratings span
_NEGLIGIBLE = 0.001  # of the ratings' spread; a smaller effect is left out of the model file
_USUAL_PRECISION = 2.0  # of a rating, where all ratings have unit variance
_RIDGES = 30, 1000  # precision of a slope on a plain feature, and on one of the many of choice
_PRIOR_USERS = 20  # how many users the guessed covariance is worth


@dataclass(frozen=True)
class BeerDraw:
    """The beer side's latest draw, given which the users are drawn."""

    vectors: Floats  # a row for each beer
    moments: Floats  # their mean products, over ratings
    noise_precision: Floats  # each beer's factor in the precision of its ratings
    time_terms: Floats  # the shared ones together, in each cell of Plan.quarters
    slopes: Floats  # from a user's features to the prior mean of their vector
    precision: Floats  # of that prior
    noise_slopes: Floats  # from their features to the log of their expected precision
    variances: tuple[float, ...]  # of Plan.user_terms
    taste_due: int  # the term whose variances for each user are to be learned anew, if any
    curvature_due: bool  # it only sets the size of a step, and changes slowly
    share: float  # of this sweep in the posterior means; zero during burn-in


class UserSums(NamedTuple):
    """Sums over users, from which the population is drawn."""

    users: int
    scatter: Floats  # products of the vectors' distances from their prior means
    gradient: Floats  # for `slopes`, and in the last column for `noise_slopes`
    curvature: Floats  # for the level, for the rest of the vector, and for the noise
    scores: Floats  # a ScoreAndInformation for each of Plan.user_terms
    moments: Floats  # products of (1, vector), over ratings


class UserSummary(NamedTuple):
    """Sums over users at the end of a run."""

    kinds: Floats  # weighted sums of (vector, log noise, 1): everyone, one-time users, newcomers
    errors: Ints  # how many standardised residuals fall between neighbouring ERROR_EDGES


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
        self.random = random_stream(plan.seed, place)
        self.effects: dict[Term, Effects] = {}
        self.cells_per_user: dict[Term, Ints] = {}
        for term in plan.user_terms:
            keys = term.keys(rows)
            self.effects[term] = Effects(keys, random_stream(plan.seed, place, term.name), term)
            self.cells_per_user[term] = self.effects[term].cells_per_owner(keys, span[0], users)
        self.quarter = np.zeros(0, np.uint32)  # each rating's cell of Plan.quarters, if any
        if plan.shared_terms:
            distinct, rank = distinct_keys(coarsened(BEER_QUARTER.keys(rows), plan.stride))
            self.quarter = plan.quarters.searchsorted(distinct).astype(np.uint32)[rank]
        joined = np.fmin.reduceat(rows.time, self.start[:-1])
        self.tenure = priors.tenure_of(joined, plan.first, plan.last)
        chosen = np.zeros((users, plan.choice_factors.shape[1]), np.float32)
        sum_vectors(self.start, rows.beer.view(np.uint32), plan.choice_factors, chosen)
        self.features = priors.user_features(self.count, self.tenure, chosen)
        # The ratings less these users' effects, and the precision of each.
        self.target = ((data.rating[self.rows] - plan.centre) / plan.spread).astype(np.float32)
        self.weight = np.ones(len(rows), np.float32)
        self.prior_precision: Floats = np.ones(users, np.float32)
        self.noise_precision: Floats = np.ones(users, np.float32)
        # For each term of taste, each user's factor on its variance.
        self.taste = {t: np.ones(users, np.float32) for t in plan.user_terms if not t.timed}
        self.cell_sizes = {
            term: np.bincount(self.effects[term].cell).clip(max=255).astype(np.uint8)
            for term in self.taste
        }
        # Posterior means, in the making.
        self.mean_precision = np.zeros(users, np.float32)
        self.mean_taste = {term: np.zeros(users, np.float32) for term in self.taste}
        self.variance = np.zeros(users, np.float32)  # what the vector's error adds to a rating's
        self.mean = MeanVectors(plan.size, np.sqrt(self.count))  # busy users count for more

    def draw(
        self, given: BeerDraw, beer: Ints, place: Ints, vectors: Floats, errors: Floats
    ) -> UserSums:
        """Draw all that is these users' own, into `vectors` and their `place` in `errors`."""
        residual, weight = self.target.copy(), self.weight
        kernels.subtract_cells(self.quarter, given.time_terms, residual)
        prior, precision = given.slopes.T @ self.features, self.prior_precision
        expected = priors.expected_precision(given.noise_slopes, self.features)
        mean, noise, data_share = self._draw_vectors(given, prior, beer, residual, weight)
        drawn = mean + noise
        vectors[:] = drawn.T
        subtract_products(self.start, beer, vectors, given.vectors, residual)
        scores = self._draw_effects(given, expected, residual, weight)
        noise_score, noise_information = self._draw_noise(given, expected, beer, residual, weight)
        scatter(place, residual, weight, errors)
        if given.share:
            self.mean.add(given.share * mean)
            self.variance += given.share * (given.moments @ noise * noise).sum(axis=0)
        away = drawn - prior
        padded = np.vstack([np.ones_like(self.count), drawn])
        if given.curvature_due:
            informations = (*(data_share * precision), noise_information)
            self.curvature = np.array([weighted_gram(self.features, one) for one in informations])
        return UserSums(
            users=len(self.count),
            scatter=weighted_gram(away, precision),
            gradient=np.dot(self.features, np.vstack([(mean - prior) * precision, noise_score]).T),
            curvature=self.curvature,
            scores=scores,
            moments=weighted_gram(padded, self.count),
        )

    def _draw_vectors(
        self, given: BeerDraw, prior: Floats, beer: Ints, target: Floats, weight: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The posterior means, the draws' distances from them, and how much the ratings say.

        The last is their share in the precision of the level, and at most in any other entry.
        """
        size, users = prior.shape
        sums = np.empty((pair_count(size), users), np.float32)
        sum_products(self.start, beer, given.vectors, 0, target, weight, sums, 0)
        mean = given.precision @ prior * self.prior_precision
        noise = normals(self.random, size, users)
        draw_vectors(sums, 0, given.precision, self.prior_precision, mean, noise)
        odds = sums[pair(np.arange(size), np.arange(size))]
        odds /= given.precision.diagonal()[:, None]
        odds = np.array([odds[0], odds[1:].max(axis=0)])
        return mean, noise, odds / (odds + self.prior_precision)

    def _draw_effects(
        self, given: BeerDraw, expected: Floats, residual: Floats, weight: Floats
    ) -> Floats:
        self.target -= residual
        scores = []
        for number, (term, effects) in enumerate(self.effects.items()):
            sums = effects.sums(residual, weight)
            variance = given.variances[number] / self.prior_precision
            if term in self.taste:
                if number == given.taste_due:
                    squares = np.add.reduceat(weight * residual**2, self.start[:-1])
                    self._learn_taste(term, given.variances[number], expected, sums, squares)
                variance *= self.taste[term]
                self.mean_taste[term] += given.share * self.taste[term]
            variances = np.empty_like(effects.value)
            kernels.repeat(variance, self.cells_per_user[term], variances)
            scores.append(effects.draw(sums, residual, variances, given.share))
        self.target += residual
        return np.reshape(scores, (-1, 2))

    def _learn_taste(
        self, term: Term, variance: float, expected: Floats, sums: Floats, squares: Floats
    ) -> None:
        """Set each user's variance of this term to its posterior's geometric mean."""
        ratios, usual = priors.variance_ratios(variance), variance * self.prior_precision / expected
        left, logs = np.zeros((2, len(ratios), len(squares)), np.float32)
        determinant, repeated = np.empty(left.shape), np.empty_like(squares)
        cells = self.cells_per_user[term], sums, self.effects[term].value, self.cell_sizes[term]
        kernels.integrate_cells(
            *cells, squares, self.noise_precision, ratios, left, determinant, logs, repeated
        )
        logs += np.log(determinant)
        posterior, precision = priors.ratio_posterior(
            ratios, logs, left, self.count, expected, usual, repeated
        )
        logged = priors.normalised(posterior) * np.log(ratios[:, None] / precision)
        self.taste[term] = np.exp(logged.sum(axis=0)) * self.prior_precision / variance

    def _draw_noise(
        self, given: BeerDraw, expected: Floats, beer: Ints, residual: Floats, weight: Floats
    ) -> tuple[Floats, Floats]:
        """Draw each user's precision. Returns the score and information of its prior's log."""
        shape = priors.NOISE_SHAPE + self.count / 2
        gamma = self.random.standard_gamma(shape, dtype=np.float32)
        rate = priors.NOISE_SHAPE / expected
        kernels.draw_weights(self.start, beer, given.noise_precision, residual, gamma, rate, weight)
        self.noise_precision, mean = gamma / rate, shape / rate
        self.prior_precision = priors.prior_precision(expected, mean)
        self.mean_precision += given.share * mean
        information = priors.NOISE_SHAPE * self.count / (2 * shape + 2)
        return priors.NOISE_SHAPE * (mean / expected - 1), information

    def rescale(self, factor: float) -> None:
        """Multiply the posterior means, after a truncation."""
        effects = (effects.mean for effects in self.effects.values())
        own = self.mean.kept, self.variance, self.mean_precision
        for mean in (*own, *self.mean_taste.values(), *effects):
            mean *= factor

    def summary(self, residual: Floats) -> UserSummary:
        # Users whom the model has not met are like those it met once; later on, like newcomers.
        one_time = self.count**-3
        newcomers = self.count * np.exp(-np.nan_to_num(self.tenure, nan=1) / _NEWCOMER_TENURE)
        own = np.vstack([self.mean.kept, -np.log(self.mean_precision), np.ones(len(self.count))])
        errors = np.clip(residual * np.sqrt(self.weight), ERROR_EDGES[0], ERROR_EDGES[-1])
        return UserSummary(
            np.array([self.count, one_time, newcomers]) @ own.T,
            np.histogram(errors, len(ERROR_EDGES) - 1, tuple(ERROR_EDGES[[0, -1]]))[0],
        )

    def results(self, data: Dataset) -> dict[str, Array]:
        """These users' rows of the fitted model's arrays."""
        found: dict[str, Array] = {
            "users": self.mean.kept.T,
            "user_noise": 1 / self.mean_precision,
            "user_doubt": self.variance,
            **{f"{term.name}.scales": mean for term, mean in self.mean_taste.items()},
        }
        rows = rows_of(data, self.span)
        for term, effects in self.effects.items():
            notable = np.flatnonzero(np.abs(effects.mean) > (0 if term.timescale else _NEGLIGIBLE))
            found[f"{term.name}.keys"] = effects.distinct(term.keys(rows))[notable]
            found[f"{term.name}.values"] = effects.mean[notable]
        return found


class Population:
    def __init__(self, plan: Plan) -> None:
        self.random = random_stream(plan.seed, "population")
        features = priors.PLAIN_USER_FEATURES + plan.choice_factors.shape[1]
        self.guess = np.zeros((features, plan.size + 1))  # the last column is for the noise
        self.guess[0, QUALITY], self.guess[0, -1] = 1, np.log(_USUAL_PRECISION)
        self.slopes = self.guess.copy()
        self.ridge = np.repeat(_RIDGES, [priors.PLAIN_USER_FEATURES, plan.choice_factors.shape[1]])
        spreads = [0.1, 0.005, 0.01] + [1.0] * (plan.size - QUALITY - 1)
        self.guessed_covariance = np.diag(spreads) * _USUAL_PRECISION
        self.covariance: Floats = self.guessed_covariance
        self.variances = [
            Variance(2 * t.guess, random_stream(plan.seed, t.name)) for t in plan.user_terms
        ]

    def draw(self, sums: UserSums) -> None:
        for variance, score in zip(self.variances, sums.scores, strict=True):
            variance.learn(score.tolist())
        self._draw_slopes(sums)
        scatter = sums.scatter + _PRIOR_USERS * self.guessed_covariance
        self.covariance = _inverse_wishart(scatter, sums.users + _PRIOR_USERS, self.random)

    def _draw_slopes(self, sums: UserSums) -> None:
        """Half a scoring step, as for a variance, with the users' vectors integrated out."""
        gradient = sums.gradient - self.ridge[:, None] * (self.slopes - self.guess)
        noise = self.random.standard_normal(gradient.shape)
        noise[:, :-1] = noise[:, :-1] @ np.linalg.cholesky(self.covariance).T
        columns = slice(0, 1), slice(1, -1), slice(-1, None)
        for part, curvature in zip(columns, sums.curvature, strict=True):
            curvature = curvature + np.diag(self.ridge)
            push = gradient[:, part] + np.sqrt(3) * np.linalg.cholesky(curvature) @ noise[:, part]
            self.slopes[:, part] += np.clip(np.linalg.solve(curvature, push) / 2, -0.5, 0.5)


def _inverse_wishart(scatter: Floats, count: int, random: Generator) -> Floats:
    """A covariance, given the scatter of `count` vectors, by Bartlett's decomposition."""
    size = len(scatter)
    root = np.tril(random.standard_normal((size, size)), -1)
    root[np.diag_indices(size)] = np.sqrt(random.chisquare(count + size - np.arange(size)))
    half = np.linalg.solve(root, np.linalg.cholesky(scatter).T)
    covariance: Floats = half.T @ half
    return covariance
