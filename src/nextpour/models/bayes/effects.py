"""Effects that the sampler draws, and the variances that it learns for them."""

import math
import zlib
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from nextpour.arrays import Floats, Ints
from nextpour.compute import in_parallel
from nextpour.models.bayes import kernels
from nextpour.models.bayes.terms import NO_KEY, SLOT_BITS, Term
from nextpour.models.bayes.walks import draw_walks

_LEAST_SPLIT = 50_000
_LOG_VARIANCE_SD = 2.0  # the prior's standard deviation of a log variance
ScoreAndInformation = tuple[float, float]  # of a log variance


def random_stream(seed: int, *purpose: object) -> Generator:
    """Random numbers for one purpose. To leave a term out then changes no other term's."""
    return np.random.default_rng([seed, zlib.crc32(repr(purpose).encode())])


def normals(random: Generator, *shape: int) -> Floats:
    """Standard normal numbers, to 4,096 quantiles. NumPy's would be a fifth of a sweep."""
    values = np.empty(shape, np.float32)
    kernels.fill_normal(random.bit_generator.random_raw() >> 1, values.reshape(-1))
    return values


def distinct_keys(keys: Ints) -> tuple[Ints, Ints]:
    """NO_KEY and the other keys in order, and each row's place among them."""
    keys = keys.astype(np.int64, copy=False)
    distinct, rank = np.empty(len(keys) + 1, np.int64), np.empty(len(keys), np.uint32)
    return distinct[: kernels.rank_keys(keys, np.argsort(keys), NO_KEY, rank, distinct)], rank


def by_owner(keys: Ints, count: int) -> list[slice]:
    """Cut sorted keys into `count` ranges that part no owner's. A few keys are left whole."""
    count = count if len(keys) >= _LEAST_SPLIT else 1
    cuts = keys.searchsorted(keys[np.arange(1, count) * len(keys) // count] & -(2**SLOT_BITS))
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(keys)])]


class Variance:
    """A variance with a log-normal prior round `guess`."""

    def __init__(self, guess: float, random: Generator) -> None:
        self.guess = self.value = guess
        self.random = random

    def learn(self, score: ScoreAndInformation) -> None:
        """Take half a scoring step, with the noise that leaves its normal posterior in place.

        The effects are integrated out: drawn given them, a small variance would barely move.
        """
        slope = score[0] - math.log(self.value / self.guess) / _LOG_VARIANCE_SD**2
        information = score[1] + 1 / _LOG_VARIANCE_SD**2
        noise = self.random.standard_normal() * math.sqrt(0.75 / information)
        self.value *= math.exp(min(max(slope / information / 2 + noise, -0.7), 0.7))


class Effects:
    """An effect for each distinct key among some rows. Rows with NO_KEY have none."""

    def __init__(
        self, keys: Ints, random: Generator, term: Term | None = None, parts: int = 1
    ) -> None:
        distinct, cell = distinct_keys(keys)
        self.random = random
        self.cell: Ints = cell
        self.value = np.zeros(len(distinct), np.float32)
        self.mean = np.zeros(len(distinct), np.float32)
        self.parts = [slice(at.start + 1, at.stop + 1) for at in by_owner(distinct[1:], parts)]
        self.correlation = None
        if term and term.timescale:
            self.correlation = term.correlation(np.roll(distinct, 1), distinct).astype(np.float32)

    def distinct(self, keys: Ints) -> Ints:
        """Each cell's key, from the rows' keys. To keep them would take too much memory."""
        found = np.full(len(self.value), NO_KEY)
        found[self.cell] = keys
        return found

    def cells_per_owner(self, keys: Ints, first: int, count: int) -> Ints:
        """For a range of owners. The empty cell goes to the first."""
        owner = np.maximum((self.distinct(keys) >> SLOT_BITS) - first, 0)
        return np.bincount(owner, minlength=count).astype(np.int32)

    def sums(self, residual: Floats, weight: Floats, rows: slice = slice(None)) -> Floats:
        """Each cell's weight and weighted residual, from those of all the rows or of these."""
        sums = np.zeros((len(self.value), 2), np.float32)
        kernels.sum_cells(self.cell[rows], residual, weight, sums)
        return sums

    def redraw(
        self, sums: Floats, variance: Floats | float, share: float
    ) -> tuple[Floats, ScoreAndInformation]:
        """Draw anew, and add `share` of the posterior to `mean`. Returns the change in `value`."""
        change = normals(self.random, len(self.value))
        variances = np.full_like(change, variance) if isinstance(variance, float) else variance
        change[0] = 0

        def draw(cells: slice) -> ScoreAndInformation:
            given = (
                sums[cells],
                variances[cells],
                self.value[cells],
                change[cells],
                self.mean[cells],
            )
            if self.correlation is None:
                return kernels.draw_cells(*given, float(share))
            return draw_walks(*given, float(share), self.correlation[cells])

        slopes, informations = zip(*in_parallel(draw, self.parts), strict=True)
        return change, (sum(slopes), sum(informations))

    def draw(
        self, sums: Floats, residual: Floats, variance: Floats | float, share: float
    ) -> ScoreAndInformation:
        """`redraw`, and keep `residual` up to date."""
        change, score = self.redraw(sums, variance, share)
        kernels.subtract_cells(self.cell, change, residual)
        return score


class SharedEffects(Effects):
    """Effects that are all in one place, and so can learn their variance as they go."""

    def __init__(self, keys: Ints, random: Generator, guess: float) -> None:
        super().__init__(keys, random)
        self.variance = Variance(guess, random)

    def step(self, residual: Floats, weight: Floats) -> None:
        self.variance.learn(
            self.draw(self.sums(residual, weight), residual, self.variance.value, 0)
        )
