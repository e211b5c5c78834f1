"""The beers' half of a sweep: their vectors, their noise, and the priors from what they are."""

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Floats
from nextpour.models.bayes import kernels
from nextpour.models.bayes.effects import Effects, Variance
from nextpour.models.bayes.features import FLAVOURS, plain_features
from nextpour.models.bayes.knobs import K
from nextpour.models.bayes.messages import GIVEN, QUALITY
from nextpour.models.data import Traits

_SPAN = 4096  # beers solved by one thread at a time


class Entry:
    """The prior of one entry of the beers' vectors: style + brewery + features + their own."""

    def __init__(self, traits: Traits, features: list[Floats], variance: float) -> None:
        self.groups = [Effects(traits.style), Effects(traits.brewery)]
        self.group_variances = [Variance.near(variance / 2) for _ in self.groups]
        self.features = features
        self.slopes = [np.zeros(len(kind), np.float32) for kind in features]
        self.slope_variances = [Variance.near(variance / len(kind)) for kind in features]
        self.own = Variance.near(variance)
        self.mean = np.zeros(len(traits), np.float32)

    def draw(self, seen: Floats, weight: Floats, random: Generator) -> Floats:
        """Draw the prior and then the entry, which the ratings put at `seen` with this weight.

        Each beer's own part is integrated out first, or unrated beers would pin the prior down.
        """
        residual = seen - self.mean
        weight = weight / (1 + weight * self.own.value)
        for effects, variance in zip(self.groups, self.group_variances, strict=True):
            variance.learn(effects.draw(residual, weight, variance.value, random), random)
        for kind, slopes, variance in zip(
            self.features, self.slopes, self.slope_variances, strict=True
        ):
            noise = random.standard_normal(len(slopes), np.float32)
            clue = kernels.draw_slopes(kind, variance.value, slopes, noise, residual, weight)
            variance.learn(clue, random)
        self.mean = seen - residual
        trust = weight * self.own.value
        doubt = np.sqrt(np.maximum(1 - trust, 0) * self.own.value)
        self.own.learn((trust @ (weight * residual**2 - 1) / 2, trust @ trust / 2), random)
        return self.mean + trust * residual + doubt * random.standard_normal(len(seen), np.float32)


class Beers:
    def __init__(
        self, traits: Traits, count: Floats, quality: Floats, audience: Floats, size: int,
        random: Generator,
    ) -> None:  # fmt: skip
        self.count, self.share = count, (count / count.sum()).astype(np.float32)
        self.traits = traits
        plain = plain_features(traits)
        self.vectors = np.zeros((len(traits), size), np.float32)
        self.vectors[:, :GIVEN], self.vectors[:, QUALITY] = plain[:GIVEN].T, quality
        factors = self.vectors[:, QUALITY + 1 :]
        factors += 0.03 * random.standard_normal(factors.shape, np.float32)
        factors[:, : audience.shape[1]] += 0.04 * audience[:, : factors.shape[1]]
        self.expected = self.vectors  # the posterior mean round which `vectors` was drawn
        self.steadiness = np.ones(len(traits), np.float32)
        self.given = [plain]  # features that a beer outside the catalogue has too
        if traits.flavour is not None:
            self.given.append(np.ascontiguousarray(traits.flavour[:, :FLAVOURS].T) * 4)
        fame = np.log1p(count)
        fame = (fame - fame[count > 0].mean()) * (count > 0) * K["pop"]
        earned = [fame[None].astype(np.float32)]
        wide = earned + (
            [np.ascontiguousarray(audience.T)] if audience.size and K["bchoice"] else []
        )
        self.entries = [Entry(traits, self.given + (wide if K["bchoice"] == 1 else earned), 0.1)]
        self.entries += [
            Entry(traits, self.given + wide, K["fvar"]) for _ in range(factors.shape[1])
        ]

    def moments(self) -> Floats:
        products: Floats = (self.vectors.T * self.share) @ self.vectors
        return products

    def draw(self, sums: Floats, random: Generator) -> None:
        """Draw everything about the beers from the shards' `beer_sums`."""
        shape, rate = K["ba"] + self.count / 2, K["ba"] + sums[-1] / self.steadiness / 2
        self.steadiness = (random.standard_gamma(shape) / rate).astype(np.float32)
        self.noise = rate / shape
        current = np.ascontiguousarray(self.vectors[:, GIVEN:].T)
        self._draw_priors(sums, current, random)
        precision = np.array([1 / entry.own.value for entry in self.entries], np.float32)
        pull = precision[:, None] * (np.array([entry.mean for entry in self.entries]) - current)
        noise = random.standard_normal(pull.shape, np.float32)
        kernels.draw_vectors(
            sums, np.diag(precision), np.ones(len(self.count), np.float32), pull, noise
        )
        self.expected = self.vectors.copy()
        self.expected[:, GIVEN:] += pull.T
        self.vectors = self.expected.copy()
        self.vectors[:, GIVEN:] += noise.T

    def _draw_priors(self, sums: Floats, current: Floats, random: Generator) -> None:
        size = len(self.entries)
        pairs = kernels.pairs(size)
        change = np.zeros_like(current)
        for k, entry in enumerate(self.entries):
            weight = sums[pairs[k, k]]
            gradient = sums[pairs[size, k]] - np.einsum("ij,ij->j", sums[pairs[k, :k]], change[:k])
            seen = current[k] + gradient / np.maximum(weight, 1e-6)
            change[k] = entry.draw(seen, weight, random) - current[k]

    def prior_rows(self, styles: int, breweries: int) -> Floats:
        """What each style, brewery and feature adds to the vector of a beer with no ratings."""
        features = sum(map(len, self.given))
        rows = np.zeros((styles + breweries + features, self.vectors.shape[1]), np.float32)
        rows[-features:][:GIVEN, :GIVEN] = np.eye(GIVEN)
        for column, entry in enumerate(self.entries, GIVEN):
            groups = [effects.value[1:] for effects in entry.groups]
            rows[:, column] = np.concatenate(groups + entry.slopes[: len(self.given)])
        return rows
