"""The beers' half of a sweep: their vectors, noise and priors.

A shard draws what belongs to the beers that it owns. Every shard draws what all beers have in
common, from the same sums and the same random numbers, so that need not be sent.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Floats
from nextpour.compute import in_parallel, spans
from nextpour.models.bayes import kernels
from nextpour.models.bayes.average import MeanVectors
from nextpour.models.bayes.collectives import BeerRanges, add_up
from nextpour.models.bayes.effects import SharedEffects, Variance, normals, random_stream
from nextpour.models.bayes.features import GIVEN, QUALITY, Residualiser, flavours, plain_features
from nextpour.models.bayes.plan import Plan
from nextpour.models.bayes.products import aligned, draw_vectors, pair, weighted_gram
from nextpour.models.data import Traits

_PIECE = 1600, 8000  # beers solved by one thread at a time, at least and at most
_QUALITY_GUESS, _FACTOR_GUESS = 0.1, 0.002  # of the variance of a beer's own part
_NOISE_SHAPE = 25.0  # of the gamma prior on a beer's factor in the precision
_FULL_SWEEPS = 6  # before factors take turns
_BEERS_A_GROUP, _MOST_GROUPS = 10_000, 4


class EntryPrior:
    """The prior of one entry of the beers' vectors: style + brewery + features + their own."""

    def __init__(self, traits: Traits, features: list[Floats], guess: float, random: Generator):
        self.random, self.features = random, features
        self.groups = [
            SharedEffects(keys, random, guess / 2) for keys in (traits.style, traits.brewery)
        ]
        self.slopes = [np.zeros(len(kind), np.float32) for kind in features]
        self.slope_variances = [Variance(guess / len(kind), random) for kind in features]
        self.own = Variance(guess, random)
        self.mean = np.zeros(len(traits), np.float32)

    def draw(self, seen: Floats, weight: Floats) -> Floats:
        """Draw the prior and then the entry, which the ratings put at `seen` with this weight.

        Each beer's own part is integrated out first, or unrated beers would pin the prior down.
        """
        residual, own = seen - self.mean, self.own.value
        weight = weight / (1 + weight * own)
        for effects in self.groups:
            effects.step(residual, weight)
        kinds = zip(self.features, self.slopes, self.slope_variances, strict=True)
        for kind, slopes, variance in kinds:
            noise = self.random.standard_normal(len(slopes), np.float32)
            variance.learn(
                kernels.draw_slopes(kind, variance.value, slopes, noise, residual, weight)
            )
        self.mean = seen - residual
        shrinkage = weight * own
        score = float(shrinkage @ (weight * residual**2 - 1)) / 2
        self.own.learn((score, float(shrinkage @ shrinkage) / 2))
        noise = normals(self.random, len(seen))
        noise *= np.sqrt(np.maximum(1 - shrinkage, 0) * own)
        return self.mean + shrinkage * residual + noise


@dataclass(frozen=True)
class Piece:
    """A range of the beers that a shard owns."""

    beers: slice
    random: Generator
    mean: MeanVectors


class Beers:
    """Its priors, and what it is made from, cover all beers. Its other arrays cover those owned."""

    def __init__(
        self,
        traits: Traits,
        count: Floats,
        quality: Floats,
        age: Floats,
        plan: Plan,
        ranges: BeerRanges,
    ) -> None:
        self.comm, self.own = ranges.comm, ranges.own
        self.count, self.share = count[self.own], (count / count.sum()).astype(np.float32)[self.own]
        self.groups = min(1 + len(count) // _BEERS_A_GROUP, _MOST_GROUPS)  # of factors
        self.given = [plain_features(traits)]  # features that a beer outside the catalogue has too
        if traits.flavour is not None:
            notes = flavours(traits.flavour)
            self.given.append(Residualiser(notes, traits).of(notes, traits))
        popularity = np.log1p(count)
        popularity = (popularity - popularity[count > 0].mean()) * (count > 0)
        features = [*self.given, np.array([popularity, 3 * age], np.float32)]
        self.entries = [
            EntryPrior(traits, features, _QUALITY_GUESS, random_stream(plan.seed, "quality"))
        ]
        if plan.choice_factors.size:  # it says who will like a beer, but misleads about its quality
            choices = plan.choice_factors
            features = [*features, Residualiser(choices, traits).of(choices, traits)]
        for factor in range(QUALITY + 1, plan.size):
            self.entries.append(
                EntryPrior(traits, features, _FACTOR_GUESS, random_stream(plan.seed, factor))
            )
        self.pieces = [
            Piece(
                slice(a, b),
                random_stream(plan.seed, "beers", self.own.start + a),
                MeanVectors(plan.size, np.sqrt(self.count[a:b] + 0.01)),
            )
            for a, b in spans(len(self.count), int(np.clip(len(self.count) // 8 + 1, *_PIECE)))
        ]
        self.vectors = aligned(self._start(quality, plan)[self.own])
        self.columns = self.vectors.T.copy()  # the same, a column for each beer
        self.expected_quality = self.columns[QUALITY].copy()  # round which it was drawn
        self.own_moments = weighted_gram(self.columns, self.share)
        self.noise_precision = np.ones(len(self.count), np.float32)
        self.noise = np.ones(len(self.count), np.float32)  # one over its posterior mean
        self.variance = np.zeros(len(self.count), np.float32)  # that its error adds to a rating's

    def _start(self, quality: Floats, plan: Plan) -> Floats:
        """Who chooses a beer is a good first guess at who likes it."""
        shape = len(quality), plan.size - QUALITY - 1
        factors = 0.03 * random_stream(plan.seed, "start").standard_normal(shape)
        factors[:, : plan.choice_factors.shape[1]] += 0.04 * plan.choice_factors[:, : shape[1]]
        columns = [self.given[0][:GIVEN].T, quality, factors]
        return np.column_stack(columns)

    def quality(self) -> Floats:
        """Each beer's, above the usual."""
        quality = self.expected_quality
        above: Floats = quality - self.comm.all_reduce(self.share @ quality)
        return above

    def moments(self) -> Floats:
        products: Floats = self.comm.all_reduce(self.own_moments)
        return products

    def draw(self, sums: Floats, user_moments: Floats, sweep: int, keep: bool) -> None:
        """Draw everything about the beers from all the shards' `beer_sums` for them.

        With `keep`, their posterior means go into the mean of the run.
        """
        self._draw_priors(sums, sweep)
        precision = np.array([1 / entry.own.value for entry in self.entries], np.float32)
        given = sums, precision, user_moments[GIVEN:, GIVEN:], keep
        moments = in_parallel(lambda piece: self._draw_vectors(*given, piece), self.pieces)
        self.own_moments = add_up([np.zeros_like(self.own_moments), *moments])

    def _draw_priors(self, sums: Floats, sweep: int) -> None:
        """One entry after another, on one core. So in a large catalogue, factors take turns."""
        size = len(self.entries)
        changes: dict[int, Floats] = {}
        for k, entry in enumerate(self.entries):
            if k and sweep >= _FULL_SWEEPS and (k + sweep) % self.groups:
                continue
            gradient = sums[pair(size, k)] - sum(sums[pair(k, j)] * changes[j] for j in changes)
            weight, current = sums[pair(k, k)], self.columns[GIVEN + k]
            seen = current + gradient / np.maximum(weight, 1e-6)
            changes[k] = entry.draw(*self.comm.joined(np.array([seen, weight])))[self.own] - current

    def _draw_vectors(
        self, sums: Floats, precision: Floats, user_moments: Floats, keep: bool, piece: Piece
    ) -> Floats:
        """Returns the piece's part of `moments`."""
        beers, columns = piece.beers, self.columns[:, piece.beers]
        shape = _NOISE_SHAPE + self.count[beers] / 2
        rate = _NOISE_SHAPE + sums[-1, beers] / self.noise_precision[beers] / 2
        self.noise_precision[beers] = piece.random.standard_gamma(shape) / rate
        self.noise[beers] = rate / shape
        step = np.array([entry.mean[self.own][beers] for entry in self.entries])
        step -= columns[GIVEN:]
        step *= precision[:, None]
        noise, ones = normals(piece.random, *step.shape), np.ones(len(shape), np.float32)
        draw_vectors(sums, beers.start, np.diag(precision), ones, step, noise)
        columns[GIVEN:] += step  # to the posterior mean
        self.expected_quality[beers] = columns[QUALITY]
        if keep:
            piece.mean.add(columns)
            self.variance[beers] = np.einsum("ij,ij->j", user_moments @ noise, noise)
        columns[GIVEN:] += noise
        self.vectors[beers] = columns.T
        return weighted_gram(columns, self.share[beers])

    def prior_rows(self) -> Floats:
        """What each style, brewery and feature adds to the vector of a beer with no ratings."""
        features = sum(map(len, self.given))
        cells = sum(len(effects.value) - 1 for effects in self.entries[0].groups)
        rows = np.zeros((cells + features, self.vectors.shape[1]), np.float32)
        rows[-features:][:GIVEN, :GIVEN] = np.eye(GIVEN)
        for column, entry in enumerate(self.entries, GIVEN):
            groups = [effects.value[1:] for effects in entry.groups]
            rows[:, column] = np.concatenate(groups + entry.slopes[: len(self.given)])
        return rows
