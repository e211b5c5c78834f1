"""The time terms that all users share. They are drawn from sums by beer and quarter."""

from dataclasses import replace

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import in_parallel
from nextpour.models.bayes.effects import Pooled, stream
from nextpour.models.bayes.messages import Plan
from nextpour.models.bayes.terms import CONTRAST, NO_KEY, SLOT_BITS, Term, middle_of_quarter
from nextpour.models.data import Query, Traits

_LONG = 200_000  # cells


class Timeline:
    def __init__(self, plan: Plan, traits: Traits) -> None:
        self.quarters, self.traits = plan.quarters, replace(traits, flavour=None)
        self.beer = (plan.quarters >> SLOT_BITS).astype(np.int32)
        cells = self._cells()
        self.debut = np.full(len(traits), np.nan)  # when each beer was first rated
        np.fmin.at(self.debut, cells.beer, cells.time)
        first, last = np.fmin.reduce(cells.time), np.fmax.reduce(cells.time)
        self.seniority = np.nan_to_num((last - self.debut) / (last - first + 1))  # from 0 to 1

        def effects_of(term: Term) -> Pooled:
            return Pooled(self._keys(term, cells), stream(plan.seed, term.name), term.guess, term)

        terms = plan.shared_terms
        self.effects = dict(zip(terms, in_parallel(effects_of, terms), strict=True))
        self.total = np.zeros(len(cells), np.float32)
        self.stretch: Floats = np.zeros(len(cells), np.float32)  # the part of `total` from CONTRAST
        self.kept = 0.0  # the shares that the posterior means hold so far

    def _cells(self) -> Query:
        time = middle_of_quarter(self.quarters % 2**SLOT_BITS)
        time[self.quarters == NO_KEY] = np.nan
        return Query(self.beer, self.beer, time, self.traits.take(self.beer))

    def _keys(self, term: Term, cells: Query) -> Ints:
        if term.slot == "age":
            return term.keys(replace(cells, time=cells.time - self.debut[cells.beer]))
        return term.keys(cells)

    def is_due(self, sweeps_left: int) -> bool:
        """It is drawn on one core, so a long timeline sits out every other sweep."""
        return bool(self.effects) and (len(self.total) < _LONG or sweeps_left % 2 == 1)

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
        self.kept += share
        change -= residual
        self.total += change
        return change

    def _draw_contrast(
        self, effects: Pooled, quality: Floats, residual: Floats, weight: Floats, share: float
    ) -> None:
        """This term multiplies each beer's distance from the usual quality."""
        quality = np.where(np.abs(quality) < 1e-3, 1e-3, quality).take(self.beer)
        weight = weight * quality**2
        residual += self.stretch
        effects.step(residual / quality - effects.value.take(effects.cell), weight, share)
        # Its level would trade off against the qualities themselves, so it is held at zero.
        level = weight @ effects.value.take(effects.cell) / (weight.sum() + 1)
        effects.value[1:] -= level
        effects.mean[1:] -= share * level
        self.stretch = quality * effects.value.take(effects.cell)
        residual -= self.stretch

    def results(self) -> dict[str, Array]:
        found, cells = {"debut": self.debut}, self._cells()
        for term, effects in self.effects.items():
            found[f"{term.name}.keys"] = effects.distinct(self._keys(term, cells))[1:]
            found[f"{term.name}.values"] = effects.mean[1:] / self.kept
        return found
