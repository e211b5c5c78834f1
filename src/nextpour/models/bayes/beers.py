"""The beers' half of a sweep: their vectors, their noise, and the priors from what they are."""

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Floats
from nextpour.compute import Span, in_parallel, spans
from nextpour.models.bayes import kernels
from nextpour.models.bayes.effects import Pooled, Variance, stream
from nextpour.models.bayes.features import Surprise, flavours, plain_features
from nextpour.models.bayes.messages import GIVEN, QUALITY, Plan
from nextpour.models.data import Traits

_SPAN = 1600  # beers solved by one thread at a time
_QUALITY_GUESS, _FACTOR_GUESS = 0.1, 0.002  # of the variance of a beer's own part
_NOISE_SHAPE = 25.0  # of the gamma prior on a beer's factor in the precision
_FULL_SWEEPS = 6  # before factors take turns
_BEERS_A_TURN, _MOST_TURNS = 10_000, 4


class Entry:
    """The prior of one entry of the beers' vectors: style + brewery + features + their own."""

    def __init__(self, traits: Traits, features: list[Floats], guess: float, random: Generator):
        self.random, self.features = random, features
        self.groups = [Pooled(keys, random, guess / 2) for keys in (traits.style, traits.brewery)]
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
        trust = weight * own
        self.own.learn((float(trust @ (weight * residual**2 - 1)) / 2, float(trust @ trust) / 2))
        noise = self.random.standard_normal(len(seen), np.float32)
        return self.mean + trust * residual + np.sqrt(np.maximum(1 - trust, 0) * own) * noise


class Beers:
    def __init__(
        self, traits: Traits, count: Floats, quality: Floats, seniority: Floats, plan: Plan
    ) -> None:
        self.count, self.share = count, (count / count.sum()).astype(np.float32)
        self.given = [plain_features(traits)]  # features that a beer outside the catalogue has too
        if traits.flavour is not None:
            notes = flavours(traits.flavour)
            self.given.append(Surprise(notes, traits).of(notes, traits))
        fame = np.log1p(count)
        fame = (fame - fame[count > 0].mean()) * (count > 0)
        features = [*self.given, np.array([fame, 3 * seniority], np.float32)]
        self.entries = [Entry(traits, features, _QUALITY_GUESS, stream(plan.seed, "quality"))]
        if plan.audience.size:  # it says who will like a beer, but misleads about its quality
            features = [*features, Surprise(plan.audience, traits).of(plan.audience, traits)]
        for factor in range(QUALITY + 1, plan.size):
            self.entries.append(Entry(traits, features, _FACTOR_GUESS, stream(plan.seed, factor)))
        pieces = spans(len(traits), _SPAN)
        self.pieces = [(span, stream(plan.seed, "beers", span)) for span in pieces]
        self.vectors = self._start(quality, plan)
        self.expected = self.vectors.copy()  # the posterior mean round which `vectors` was drawn
        self.steadiness = np.ones(len(traits), np.float32)
        self.noise = np.ones(len(traits), np.float32)  # one over the steadiness to be expected
        self.doubt = np.zeros(len(traits), np.float32)  # what the draw's error adds to a rating's

    def _start(self, quality: Floats, plan: Plan) -> Floats:
        """Who chooses a beer is a good first guess at who likes it."""
        shape = len(quality), plan.size - QUALITY - 1
        factors = 0.03 * stream(plan.seed, "start").standard_normal(shape)
        factors[:, : plan.audience.shape[1]] += 0.04 * plan.audience[:, : shape[1]]
        columns = [self.given[0][:GIVEN].T, quality, factors]
        return np.ascontiguousarray(np.column_stack(columns), np.float32)

    def quality(self) -> Floats:
        """Each beer's, above the usual."""
        quality = self.expected[:, QUALITY]
        above: Floats = quality - self.share @ quality
        return above

    def moments(self) -> Floats:
        products: Floats = (self.vectors.T * self.share) @ self.vectors
        return products

    def draw(self, sums: Floats, user_moments: Floats, sweep: int) -> None:
        """Draw everything about the beers from the shards' `beer_sums`."""
        self._draw_priors(sums, sweep)
        precision = np.array([1 / entry.own.value for entry in self.entries], np.float32)
        given = sums, precision, user_moments[GIVEN:, GIVEN:]
        in_parallel(lambda piece: self._draw_vectors(*given, *piece), self.pieces)

    def _draw_priors(self, sums: Floats, sweep: int) -> None:
        """One entry after another, on one core. So in a large catalogue, factors take turns."""
        size = len(self.entries)
        pairs = kernels.pairs(size)
        turns = min(1 + len(self.count) // _BEERS_A_TURN, _MOST_TURNS)
        changes: dict[int, Floats] = {}
        for k, entry in enumerate(self.entries):
            if k and sweep >= _FULL_SWEEPS and (k + sweep) % turns:
                continue
            gradient = sums[pairs[size, k]] - sum(sums[pairs[k, j]] * changes[j] for j in changes)
            weight, current = sums[pairs[k, k]], self.vectors[:, GIVEN + k].copy()
            changes[k] = entry.draw(current + gradient / np.maximum(weight, 1e-6), weight) - current

    def _draw_vectors(
        self, sums: Floats, precision: Floats, user_moments: Floats, span: Span, random: Generator
    ) -> None:
        beers = slice(*span)
        sums, current = np.ascontiguousarray(sums[:, beers]), self.vectors[beers, GIVEN:]
        shape = _NOISE_SHAPE + self.count[beers] / 2
        rate = _NOISE_SHAPE + sums[-1] / self.steadiness[beers] / 2
        self.steadiness[beers], self.noise[beers] = (
            random.standard_gamma(shape) / rate,
            rate / shape,
        )
        step = np.array([entry.mean[beers] for entry in self.entries])
        step -= current.T
        step *= precision[:, None]
        noise = random.standard_normal(step.shape, np.float32)
        kernels.draw_vectors(sums, np.diag(precision), np.ones(len(shape), np.float32), step, noise)
        self.expected[beers, GIVEN:] = current + step.T
        self.doubt[beers] = (user_moments @ noise * noise).sum(axis=0)
        current += (step + noise).T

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
