"""The time terms that all users share. They are drawn from sums by beer and quarter."""

from dataclasses import replace

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.models.bayes.effects import Pooled, stream
from nextpour.models.bayes.terms import CONTRAST, NO_KEY, SLOT_BITS, Term, middle_of_quarter
from nextpour.models.data import Query, Traits


class Timeline:
    def __init__(self, terms: tuple[Term, ...], quarters: Ints, traits: Traits, seed: int) -> None:
        beer = (quarters >> SLOT_BITS).astype(np.int32)
        time = np.where(quarters == NO_KEY, np.nan, middle_of_quarter(quarters % 2**SLOT_BITS))
        self.cells = Query(beer, beer, time, replace(traits, flavour=None).take(beer))
        self.debut = np.full(len(traits), np.nan)  # when each beer was first rated
        np.fmin.at(self.debut, beer, time)
        self.effects = {
            term: Pooled(self._keys(term), stream(seed, term.name), term.guess, term)
            for term in terms
        }
        self.total = np.zeros(len(quarters), np.float32)
        self.stretch = np.zeros(len(quarters), np.float32)  # the part of `total` from CONTRAST

    def _keys(self, term: Term) -> Ints:
        if term.slot == "age":
            age = self.cells.time - self.debut[self.cells.beer]
            return term.keys(replace(self.cells, time=age))
        return term.keys(self.cells)

    def seniority(self) -> Floats:
        """How long ago each beer was first rated, as a share of all the time that ratings span."""
        first, last = np.fmin.reduce(self.cells.time), np.fmax.reduce(self.cells.time)
        share: Floats = np.nan_to_num((last - self.debut) / (last - first + 1))
        return share

    def draw(self, sums: Floats, quality: Floats, share: float) -> Floats:
        """Draw each term from the shards' `quarter_sums`, and return the change in `total`."""
        weight = np.ascontiguousarray(sums[:, 0])
        change: Floats = sums[:, 1] / np.maximum(weight, 1e-6)
        residual = change.copy()
        for term, effects in self.effects.items():
            if term == CONTRAST:
                self._draw_contrast(effects, quality, residual, weight, share)
            else:
                effects.step(residual, weight, share)
        change -= residual
        self.total = self.total + change
        return change

    def _draw_contrast(
        self, effects: Pooled, quality: Floats, residual: Floats, weight: Floats, share: float
    ) -> None:
        """This term multiplies each beer's distance from the usual quality."""
        quality = np.where(np.abs(quality) < 1e-3, 1e-3, quality)[self.cells.beer]
        weight = weight * quality**2
        residual += self.stretch
        effects.step(residual / quality - effects.value[effects.cell], weight, share)
        values = effects.value[effects.cell]
        # Its level would trade off against the qualities themselves, so it is held at zero.
        level = weight @ values / (weight.sum() + 1)
        effects.value[1:] -= level
        effects.mean[1:] -= share * level
        self.stretch = quality * (values - level)
        self.stretch[0] = 0
        residual -= self.stretch

    def results(self) -> dict[str, Array]:
        found = {"debut": self.debut}
        for term, effects in self.effects.items():
            found[f"{term.name}.keys"] = effects.distinct(self._keys(term))[1:]
            found[f"{term.name}.values"] = effects.mean[1:]
        return found
