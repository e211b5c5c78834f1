"""The default λ of each term, from what plain offsets leave unexplained.

A term's best λ is the variance of the noise over that of the term's own values.
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.compute import in_parallel
from nextpour.models.temporal.kernels import add_up
from nextpour.models.temporal.tiles import Tiles

# What review sites show. Data outweighs it from about `_TRUST` pairs of ratings that share a cell.
_USUAL = {"beer_month": 250, "beer_bin": 30, "user_month": 50, "user_hour": 60, "user_drift": 50}
_TRUST = 10_000
_MOST = 1000
_SHARE_OF_NOISE = 0.8
_TINY = 1e-9


@dataclass(frozen=True)
class _Owners:
    """The residuals of each user, or of each beer."""

    count: Ints
    mean: Floats
    variance: Floats
    noise: float  # the variance of all residuals

    @classmethod
    def of(cls, tiles: Tiles, residual: Floats, side: str) -> Self:
        count = tiles.counts[side].clip(1)
        owner = tiles.owners(side)
        total, squares = (add_up(owner, residual, len(count), power) for power in (1, 2))
        variance = (squares - total**2 / count) / (count - 1).clip(1)
        return cls(count, total / count, variance, float(squares.sum()) / len(residual) + _TINY)

    def noise_over_signal(self, owner: Ints, sums: Floats, weight: Floats, usual: float) -> float:
        """Estimate λ by the method of moments, from each cell's sum of centred residuals.

        Noise alone gives a squared sum of `weight` times the owner's variance. What exceeds that
        grows with the term's variance.
        """
        excess = (sums**2 - weight * self.variance[owner]) / self.noise
        in_variance = np.bincount(owner, weight, len(self.count)) / (self.count - 1).clip(1)
        growth = weight * (weight - in_variance[owner])
        telling = growth > _TINY
        excess, growth, weight = excess[telling], growth[telling], weight[telling]
        signal = 1 / usual
        for _ in range(3):  # each cell's precision depends on the answer
            precision = growth / (weight * (1 + signal * weight)) ** 2
            evidence = np.sum(precision * excess) + _TRUST / usual
            signal = max(float(evidence / (np.sum(precision * growth) + _TRUST)), 1 / _MOST)
        return 1 / signal


def default_penalties(tiles: Tiles, residual: Floats) -> dict[str, float]:
    users, beers = in_parallel(partial(_Owners.of, tiles, residual), ["user", "beer"])

    def estimate(term: str) -> float:
        if term == "user_drift":
            return _drift_penalty(users, tiles, residual)
        return _cells_penalty(users if term.startswith("user") else beers, tiles, residual, term)

    timed = dict(zip(_USUAL, in_parallel(estimate, _USUAL), strict=True))
    return timed | {"user": 8.0, "beer": 2.0, "factors": _factors_penalty(tiles, users.noise)}


def _cells_penalty(owners: _Owners, tiles: Tiles, residual: Floats, term: str) -> float:
    cells = tiles.cells[term]
    owner = cells.keys // tiles.clock.width(term)
    sums = add_up(cells.of_row, residual, len(owner), 1) - cells.counts * owners.mean[owner]
    weight = cells.counts * (1 - cells.counts / owners.count[owner])
    return owners.noise_over_signal(owner, sums, weight, _USUAL[term])


def _drift_penalty(users: _Owners, tiles: Tiles, residual: Floats) -> float:
    size = len(users.count)
    total, squares = (add_up(tiles.user, tiles.deviation, size, power) for power in (1, 2))
    sums = add_up(tiles.user, tiles.deviation * residual, size, 1) - total * users.mean
    typical = float(squares.sum()) / len(residual) or 1.0  # so that λ follows β and the time span
    weight = (squares - total**2 / users.count).clip(0) / typical
    usual = _USUAL["user_drift"]
    return typical * users.noise_over_signal(np.arange(size), sums / typical**0.5, weight, usual)


def _factors_penalty(tiles: Tiles, noise: float) -> float:
    """A factor survives if it is stronger than λ, so λ is set near the strongest that noise has."""
    crowding = sum(np.sqrt(np.sum(n**2) / np.sum(n)) for n in tiles.counts.values())
    return max(float(_SHARE_OF_NOISE * noise**0.5 * crowding), 0.1)
