"""Solving equation 7, with a default λ for each term from what plain offsets leave unexplained."""

from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Self

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.compute import in_parallel
from nextpour.models.data import Dataset
from nextpour.models.offsets import Offsets, OffsetsOptions
from nextpour.models.temporal.kernels import add_up
from nextpour.models.temporal.lbfgs import descend
from nextpour.models.temporal.objective import Objective, Tiles
from nextpour.models.temporal.terms import TERMS, Clock, TemporalOptions
from nextpour.progress import task

_PAPER_RANGE = 5.0  # ratings are fitted out of this, so that a λ means the same on any scale
_FIRST_SPREAD = 0.05  # of the factors. Zero is a stationary point, which they would never leave.
_USUAL_SQUARE = 0.01  # of a fitted factor
_GAIN_STEPS = 3  # steps over which the gain is averaged
# What review sites show. Data outweighs it from about this many pairs of ratings in one cell.
_USUAL = {"beer_month": 250, "beer_bin": 30, "user_month": 50, "user_hour": 60, "user_drift": 50}
_PRIOR_PAIRS = 10_000
_MOST = 1000
_SHARE_OF_NOISE = 0.8
_TINY = 1e-9


def solve(data: Dataset, clock: Clock, options: TemporalOptions, seed: int) -> dict[str, Array]:
    """Each term's values on the data's own scale, and the keys of the cells."""
    unit = (data.scale.high - data.scale.low) / _PAPER_RANGE or 1.0
    tiles = Tiles(data, unit, clock, options.without)
    objective = Objective(tiles, options.factors_in_use)
    plain = Offsets.fit(data, OffsetsOptions(), seed)
    point, preconditioner = _prepare(objective, options, plain, seed)
    losses: list[float] = []
    with task("Training", options.iterations) as advance:
        for loss in islice(descend(objective, point, preconditioner), options.iterations):
            advance(1)
            losses.append(loss)
            gain = losses[-_GAIN_STEPS - 1] - loss if len(losses) > _GAIN_STEPS else np.inf
            if gain < _GAIN_STEPS * options.tolerance * loss:
                break
    values = {
        name: part * np.float32(unit**0.5 if name.endswith("factors") else unit)
        for name, part in objective.named(point).items()
    }
    return values | {f"{term}_keys": cells.keys for term, cells in tiles.cells.items()}


def _prepare(
    objective: Objective, options: TemporalOptions, plain: Offsets, seed: int
) -> tuple[Floats, Floats]:
    """Set the penalties. Returns the first point, and each parameter's inverse curvature."""
    tiles, unit, counts = objective.tiles, objective.tiles.unit, objective.tiles.counts
    point, preconditioner = np.zeros((2, len(objective.penalties)), np.float32)
    values, preconditioners, penalties = map(
        objective.named, (point, preconditioner, objective.penalties)
    )
    values["mean"][:], preconditioners["mean"][:] = plain.level / unit, 1 / len(tiles.data)
    usual = {} if options.penalty else default_penalties(tiles, tiles.residuals(plain))

    def prepare_term(term: str) -> None:
        penalty = options.penalty_of(term) or usual[term]
        if term == "factors":
            random = np.random.default_rng(seed)
            for side, count in counts.items():
                name = f"{side}_factors"
                penalties[name][:] = penalty
                preconditioners[name][:] = 1 / (_USUAL_SQUARE * count[:, None] + penalty)
                random.standard_normal(dtype=np.float32, out=values[name])
                values[name] *= np.float32(_FIRST_SPREAD) * (count[:, None] > 0)
            return
        if term in counts:
            curvature: Array = counts[term]
            values[term][:] = (plain.user if term == "user" else plain.beer) / unit
        elif term == "user_drift":
            curvature = add_up(tiles.user, tiles.deviation, len(counts["user"]), 2)
        else:
            curvature = tiles.cells[term].counts
        penalties[term][:], preconditioners[term][:] = penalty, 1 / (curvature + penalty)

    in_parallel(prepare_term, [term for term in TERMS if term not in options.without])
    return point, preconditioner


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
        informative = growth > _TINY
        excess, growth, weight = excess[informative], growth[informative], weight[informative]
        signal = 1 / usual
        for _ in range(3):  # each cell's precision depends on the answer
            precision = growth / (weight * (1 + signal * weight)) ** 2
            evidence = np.sum(precision * excess) + _PRIOR_PAIRS / usual
            signal = max(float(evidence / (np.sum(precision * growth) + _PRIOR_PAIRS)), 1 / _MOST)
        return 1 / signal


def default_penalties(tiles: Tiles, residual: Floats) -> dict[str, float]:
    """A term's best λ is the variance of the noise over that of the term's own values."""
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
    degree = sum(np.sqrt(np.sum(n**2) / np.sum(n)) for n in tiles.counts.values())
    return max(float(_SHARE_OF_NOISE * noise**0.5 * degree), 0.1)
