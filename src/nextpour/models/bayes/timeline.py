"""The time terms that all users share. They are drawn from sums by beer and quarter."""

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Array, Floats, Ints
from nextpour.models.bayes.effects import Effects, Variance
from nextpour.models.bayes.terms import NO_KEY, SLOT_BITS, Term, middle_of_quarter
from nextpour.models.data import Query, Traits


class Timeline:
    def __init__(self, terms: tuple[Term, ...], quarters: Ints, traits: Traits) -> None:
        beer = (quarters >> SLOT_BITS).astype(np.int32)
        time = np.where(quarters == NO_KEY, np.nan, middle_of_quarter(quarters % 2**SLOT_BITS))
        bare = Traits(traits.style, traits.brewery, traits.abv)
        self.cells = Query(beer, beer, time, bare.take(beer))
        self.terms = terms
        self.effects = [Effects(term.keys(self.cells), term) for term in terms]
        self.variances = [Variance.near(term.guess) for term in terms]
        self.total = np.zeros(len(quarters), np.float32)

    def draw(self, sums: Floats, random: Generator, share: float) -> Floats:
        """Draw each term from the shards' `quarter_sums`, and return the change in `total`."""
        weight = np.ascontiguousarray(sums[:, 0])
        before = sums[:, 1] / np.maximum(weight, 1e-6)
        residual = before.copy()
        for effects, variance in zip(self.effects, self.variances, strict=True):
            variance.learn(effects.draw(residual, weight, variance.value, random, share), random)
        change = before - residual
        self.total = self.total + change
        return change

    def results(self) -> dict[str, Array]:
        found = {}
        for term, effects in zip(self.terms, self.effects, strict=True):
            found[f"{term.name}.keys"] = effects.distinct(term.keys(self.cells))[1:]
            found[f"{term.name}.values"] = effects.mean[1:]
        return found
