"""Solving equation 7."""

from itertools import islice

import numpy as np

from nextpour.arrays import Array, Floats
from nextpour.compute import in_parallel
from nextpour.models.data import Dataset
from nextpour.models.offsets import Offsets, OffsetsOptions
from nextpour.models.temporal.clock import Clock
from nextpour.models.temporal.kernels import add_up
from nextpour.models.temporal.lbfgs import descend
from nextpour.models.temporal.objective import Objective
from nextpour.models.temporal.options import TERMS, TemporalOptions
from nextpour.models.temporal.penalties import default_penalties
from nextpour.models.temporal.tiles import Tiles
from nextpour.progress import task

_PAPER_RANGE = 5.0  # ratings are fitted out of this, so that a λ means the same on any scale
_FIRST_SPREAD = 0.05  # of the factors. Zero is a stationary point, which they would never leave.
_USUAL_SQUARE = 0.01  # of a fitted factor
_PATIENCE = 3  # steps over which the gain is averaged


def solve(data: Dataset, clock: Clock, options: TemporalOptions, seed: int) -> dict[str, Array]:
    """Each term's values on the data's own scale, and the keys of the cells."""
    unit = (data.scale.high - data.scale.low) / _PAPER_RANGE or 1.0
    tiles = Tiles(data, unit, clock, options.without)
    objective = Objective(tiles, options.factors_in_use)
    plain = Offsets.fit(data, OffsetsOptions(), seed)
    point, reach = _prepare(objective, options, plain, seed)
    losses: list[float] = []
    with task("Training", options.iterations) as advance:
        for loss in islice(descend(objective, point, reach), options.iterations):
            advance(1)
            losses.append(loss)
            gain = losses[-_PATIENCE - 1] - loss if len(losses) > _PATIENCE else np.inf
            if gain < _PATIENCE * options.tolerance * loss:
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
    point, reach = np.zeros((2, len(objective.penalties)), np.float32)
    values, reaches, penalties = map(objective.named, (point, reach, objective.penalties))
    values["mean"][:], reaches["mean"][:] = plain.level / unit, 1 / len(tiles.data)
    usual = {} if options.penalty else default_penalties(tiles, tiles.residuals(plain))

    def prepare_term(term: str) -> None:
        penalty = options.penalty_of(term) or usual[term]
        if term == "factors":
            random = np.random.default_rng(seed)
            for side, count in counts.items():
                name = f"{side}_factors"
                penalties[name][:] = penalty
                reaches[name][:] = 1 / (_USUAL_SQUARE * count[:, None] + penalty)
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
        penalties[term][:], reaches[term][:] = penalty, 1 / (curvature + penalty)

    in_parallel(prepare_term, [term for term in TERMS if term not in options.without])
    return point, reach
