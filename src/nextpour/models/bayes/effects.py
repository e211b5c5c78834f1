"""Effects that the sampler draws, and the variances that it learns for them."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Floats, Ints
from nextpour.models.bayes import kernels
from nextpour.models.bayes.terms import NO_KEY, Term

_DOUBT = 2.0  # the prior's standard deviation of a log variance
Clue = tuple[float, float]  # the slope and the information of a log variance


@dataclass
class Variance:
    """A variance with a log-normal prior round `guess`."""

    guess: float
    value: float

    @classmethod
    def near(cls, guess: float) -> "Variance":
        return cls(guess, guess)

    def learn(self, clue: Clue, random: Generator) -> None:
        """Take half a scoring step, with the noise that leaves its normal posterior in place.

        The effects are integrated out: drawn given them, a small variance would barely move.
        """
        slope = clue[0] - math.log(self.value / self.guess) / _DOUBT**2
        information = clue[1] + 1 / _DOUBT**2
        step = slope / information / 2 + random.standard_normal() * math.sqrt(0.75 / information)
        self.value *= math.exp(min(max(step, -0.7), 0.7))


class Effects:
    """An effect for each distinct key among some rows. Rows with NO_KEY have none."""

    def __init__(self, keys: Ints, term: Term | None = None) -> None:
        distinct, cell = np.unique(np.append(keys, NO_KEY), return_inverse=True)
        self.cell = cell[:-1].astype(np.uint16 if len(distinct) <= 2**16 else np.uint32)
        self.value = np.zeros(len(distinct), np.float32)
        self.mean = np.zeros(len(distinct), np.float32)
        self.carry = None
        if term and term.memory:
            self.carry = term.carry(np.roll(distinct, 1), distinct).astype(np.float32)

    def distinct(self, keys: Ints) -> Ints:
        """Each cell's key, from the rows' keys. To keep them would take too much memory."""
        found = np.full(len(self.value), NO_KEY)
        found[self.cell] = keys
        return found

    def draw(
        self, residual: Floats, weight: Floats, variance: float, random: Generator, share: float = 0
    ) -> Clue:
        """Draw anew, keep `residual` up to date, and add `share` of the posterior to `mean`."""
        sums = np.zeros((len(self.value), 2), np.float32)
        kernels.sum_cells(self.cell, residual, weight, sums)
        change = random.standard_normal(len(self.value), np.float32)
        given = (sums, variance, self.value, change, self.mean, float(share))
        if self.carry is None:
            clue = kernels.draw_cells(*given)
        else:
            clue = kernels.draw_walks(*given, self.carry)
        kernels.subtract_cells(self.cell, change, residual)
        return clue
