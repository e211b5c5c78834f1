"""Equation 7 over one dataset, as a function of one long vector of parameters."""

from itertools import accumulate, pairwise

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.compute import Span, in_parallel, spans
from nextpour.models.temporal import kernels
from nextpour.models.temporal.clock import CELL_TERMS
from nextpour.models.temporal.tiles import Tiles

_PARAMETERS_PER_JOB = 1 << 18


class Objective:
    """Call it with the parameters and a gradient to fill, for half the loss.

    `penalties` has a λ for each parameter, for the caller to set.
    """

    def __init__(self, tiles: Tiles, factors: int):
        self.tiles, self.factors = tiles, factors
        users, beers = tiles.data.user_count, tiles.data.beer_count
        sizes = {
            "mean": 1,
            "user": users,
            "user_drift": users,
            "beer": beers,
            **{term: len(cells.keys) for term, cells in tiles.cells.items()},
            "user_factors": users * factors,
            "beer_factors": beers * factors,
        }
        edges = list(accumulate(sizes.values(), initial=0))
        self._parts = {
            name: slice(*ends) for name, ends in zip(sizes, pairwise(edges), strict=True)
        }
        self._errors = np.empty_like(tiles.rating)
        self.penalties = np.zeros(edges[-1], np.float32)

    def __call__(self, parameters: Floats, gradient: Floats) -> float:
        tiles, errors = self.tiles, self._errors
        values, slopes = self.named(parameters), self.named(gradient)
        users, beers = (self._side(side, values, slopes) for side in ("user", "beer"))

        def penalise(job: Span) -> float:
            part = slice(*job)
            return kernels.penalise(parameters[part], self.penalties[part], gradient[part])

        def start_errors(block: Ints) -> None:
            drift, level = values["user_drift"], values["mean"][0]
            kernels.start_errors(block, users, tiles.deviation, drift, level, tiles.rating, errors)

        def finish_beers(block: Ints) -> tuple[float, float]:
            return kernels.finish_beers(block, beers, users, errors)

        def finish_users(block: Ints) -> None:
            kernels.finish_users(block, users, beers, tiles.deviation, slopes["user_drift"], errors)

        penalty = sum(in_parallel(penalise, spans(len(parameters), _PARAMETERS_PER_JOB)))
        in_parallel(start_errors, tiles.by_user)
        loss, slopes["mean"][0] = np.sum(in_parallel(finish_beers, tiles.by_beer), axis=0)
        in_parallel(finish_users, tiles.by_user)
        return float(loss + penalty)

    def named(self, flat: Floats) -> dict[str, Floats]:
        """A view of each term's part of a long vector."""
        views = {name: flat[part] for name, part in self._parts.items()}
        for side in "user", "beer":
            name = f"{side}_factors"
            views[name] = views[name].reshape(len(views[side]), self.factors)
        return views

    def _side(
        self, side: str, values: dict[str, Floats], slopes: dict[str, Floats]
    ) -> kernels.Side:
        one, two = (term for term in CELL_TERMS if term.startswith(side))

        def parts(of: dict[str, Floats]) -> tuple[Floats, Floats, tuple[Floats, Floats]]:
            return of[side], of[f"{side}_factors"], (of[one], of[two])

        cells = self.tiles.cells[one].of_row, self.tiles.cells[two].of_row
        return kernels.Side._make([self.tiles.owners(side), cells, *parts(values), *parts(slopes)])
