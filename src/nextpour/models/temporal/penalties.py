"""The default λ of each term, from what plain offsets leave unexplained.

A term's best λ is the variance of the noise over that of the term's own values.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.models.data import UNKNOWN, Dataset
from nextpour.models.temporal.objective import Objective

_OFFSETS = {"user": 8.0, "beer": 2.0}
# What review sites show. Data outweighs it from about `_TRUST` pairs of ratings that share a cell.
_USUAL = {"user_drift": 50, "user_month": 50, "user_hour": 60, "beer_month": 250, "beer_bin": 30}
_TRUST = 10_000
_MOST = 1000
_SHARE_OF_NOISE = 0.8
_TINY = 1e-9


def default_penalty(term: str, objective: Objective, residual: Floats) -> float:
    if term in _OFFSETS:
        return _OFFSETS[term]
    data = objective.data
    if term == "factors":
        return _factors_penalty(data, residual)
    if term == "user_drift":
        return _drift_penalty(_Owners.of(data.user, residual), data.user, objective.deviation)
    cells, slots = objective.cells[term], objective.slots(term)
    if not len(cells.keys):
        return _MOST
    owners = _Owners.of(data.user if term.startswith("user") else data.beer, residual)
    held = slots != UNKNOWN
    sums: Array = np.bincount(slots[held] - objective.parts[term].start, owners.residual[held])
    weight = cells.counts * (1 - cells.counts / owners.count[cells.owners])
    return owners.noise_over_signal(cells.owners, sums, weight, _USUAL[term])


def _factors_penalty(data: Dataset, residual: Floats) -> float:
    """A factor survives if it is stronger than λ, so λ is set near the strongest that noise has."""
    sides = np.diff(data.start), data.ratings_per_beer
    crowding = sum(np.sqrt(np.sum(counts**2) / len(data)) for counts in sides)
    return max(float(_SHARE_OF_NOISE * residual.std() * crowding), 0.1)


def _drift_penalty(users: "_Owners", user: Ints, deviation: Floats) -> float:
    typical = float(np.mean(deviation**2)) or 1.0  # so that λ follows β and the span of time
    sums = np.bincount(user, deviation * users.residual)
    weight = np.bincount(user, deviation**2) - np.bincount(user, deviation) ** 2 / users.count
    everyone = np.arange(len(sums))
    found = users.noise_over_signal(
        everyone, sums / typical**0.5, weight.clip(0) / typical, _USUAL["user_drift"]
    )
    return typical * found


@dataclass(frozen=True)
class _Owners:
    """Users or beers, with the residuals taken about each one's own mean."""

    residual: Floats
    count: Ints
    variance: Floats  # as a multiple of the usual

    @classmethod
    def of(cls, owner: Ints, residual: Floats) -> Self:
        count = np.bincount(owner).clip(1)
        centred = (residual - (np.bincount(owner, residual) / count)[owner]) / (
            residual.std() + _TINY
        )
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
            found = (np.sum(precision * excess) + _TRUST / usual) / (
                np.sum(precision * growth) + _TRUST
            )
            signal = max(float(found), 1 / _MOST)
        return 1 / signal
