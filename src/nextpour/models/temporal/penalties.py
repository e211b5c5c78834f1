"""The default λ of each term, from what plain offsets leave unexplained.

A term's best λ is the variance of the noise over that of the term's own values.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import in_parallel
from nextpour.models.data import Dataset
from nextpour.models.temporal.objective import Objective

# What review sites show. Data outweighs it from about `_TRUST` pairs of ratings that share a cell.
_USUAL = {"user_drift": 50, "user_month": 50, "user_hour": 60, "beer_month": 250, "beer_bin": 30}
_TRUST = 10_000
_MOST = 1000
_SHARE_OF_NOISE = 0.8
_TINY = 1e-9


def default_penalties(objective: Objective, residual: Floats) -> dict[str, float]:
    data, spread = objective.data, float(residual.std())
    found = {"user": 8.0, "beer": 2.0, "factors": _factors_penalty(data, spread)}
    if data.time is None:
        return found | _USUAL
    standard = residual / (spread + _TINY)
    users, beers = in_parallel(partial(_Owners.of, standard), [data.user, data.beer])

    def estimate(term: str) -> float:
        if term == "user_drift":
            return _drift_penalty(users, data, objective.deviation)
        return _cells_penalty(users if term.startswith("user") else beers, objective, term)

    return found | dict(zip(_USUAL, in_parallel(estimate, _USUAL), strict=True))


def _cells_penalty(owners: "_Owners", objective: Objective, term: str) -> float:
    cells, slots = objective.cells[term], objective.slots(term)
    place = (slots - (objective.parts[term].start - 1)).clip(0)  # 0 for a rating in no cell
    sums: Array = np.bincount(place, owners.residual)[1:]
    weight = cells.counts * (1 - cells.counts / owners.count[cells.owners])
    return owners.noise_over_signal(cells.owners, sums, weight, _USUAL[term])


def _factors_penalty(data: Dataset, spread: float) -> float:
    """A factor survives if it is stronger than λ, so λ is set near the strongest that noise has."""
    sides = np.diff(data.start), data.ratings_per_beer
    crowding = sum(np.sqrt(np.sum(counts**2) / len(data)) for counts in sides)
    return max(float(_SHARE_OF_NOISE * spread * crowding), 0.1)


def _drift_penalty(users: "_Owners", data: Dataset, deviation: Floats) -> float:
    typical = float(np.mean(deviation**2)) or 1.0  # so that λ follows β and the span of time
    sums, squares, totals = (
        np.add.reduceat(deviation * by, data.start[:-1]) for by in (users.residual, deviation, 1)
    )
    weight = squares - totals**2 / users.count
    everyone = np.arange(len(sums))
    found = users.noise_over_signal(
        everyone, sums / typical**0.5, weight.clip(0) / typical, _USUAL["user_drift"]
    )
    return typical * found


@dataclass(frozen=True)
class _Owners:
    """Users or beers, with the standardised residuals taken about each one's own mean."""

    residual: Floats
    count: Ints
    variance: Floats

    @classmethod
    def of(cls, residual: Floats, owner: Ints) -> Self:
        count = np.bincount(owner).clip(1)
        centred = residual - (np.bincount(owner, residual) / count)[owner]
        return cls(centred, count, np.bincount(owner, centred**2) / (count - 1).clip(1))

    def noise_over_signal(self, owner: Ints, sums: Floats, weight: Floats, usual: float) -> float:
        """Estimate λ by the method of moments, from each cell's sum of residuals.

        Noise alone gives a squared sum of `weight` times the owner's variance. What exceeds that
        grows with the term's variance.
        """
        excess = sums**2 - weight * self.variance[owner]
        in_variance = np.bincount(owner, weight, len(self.count)) / (self.count - 1).clip(1)
        growth = (weight * (weight - in_variance[owner])).clip(0)
        signal = 1 / usual
        for _ in range(3):  # each cell's precision depends on the answer
            precision = growth / (weight * (1 + signal * weight) + _TINY) ** 2
            evidence = np.sum(precision * growth) + _TRUST
            signal = max(float((np.sum(precision * excess) + _TRUST / usual) / evidence), 1 / _MOST)
        return 1 / signal
