"""Equation 7 over one dataset, as a function of one long vector of parameters.

Users and beers are each cut into blocks, and ratings into the tiles where two blocks cross. A
thread takes all the tiles of one block, whose parameters stay in the cache and are its alone.
"""

from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.compute import Span, balanced_spans, in_parallel, spans
from nextpour.models.data import UNKNOWN, Dataset
from nextpour.models.offsets import Offsets
from nextpour.models.temporal import kernels
from nextpour.models.temporal.terms import CELL_TERMS, Clock

_ROWS_PER_TILE = 4000
_PARAMETERS_PER_JOB = 1 << 18


@dataclass(frozen=True)
class Cells:
    """The cells of one term that hold a rating. The optimum of any other is 0."""

    keys: Ints  # sorted
    counts: Ints
    of_row: Ints  # a place in `keys`, or UNKNOWN


class Tiles:
    """Ratings are divided by `unit`. `by_user` and `by_beer` give each block's ranges of rows."""

    def __init__(self, data: Dataset, unit: float, clock: Clock, without: tuple[str, ...]):
        self.data, self.unit, self.clock = data, unit, clock
        self.counts = {"user": np.diff(data.start), "beer": data.ratings_per_beer}
        self.user, self.beer = np.empty((2, len(data)), np.int32)
        self.rating, self.deviation = np.zeros((2, len(data)), np.float32)
        self.cell = np.empty((len(CELL_TERMS), len(data)), np.int32)
        blocks = min(2 * round((len(data) / _ROWS_PER_TILE) ** 0.5 / 2) or 1, 254)
        before = np.cumsum(data.ratings_per_beer) - data.ratings_per_beer
        beer_block = (before * blocks // len(data)).astype(np.uint8)
        arrange = partial(self._arrange, beer_block, blocks, without)
        self.by_user = np.array(in_parallel(arrange, balanced_spans(data.start, blocks)))
        self.by_beer = self.by_user.transpose(1, 0, 2).copy()
        self.cells = dict(zip(CELL_TERMS, in_parallel(self._number, CELL_TERMS), strict=True))

    def _arrange(
        self, beer_block: Ints, blocks: int, without: tuple[str, ...], users: Span
    ) -> list[Span]:
        """Fill in the rows of a block of users. Returns its tiles."""
        data, start = self.data, self.data.start[users[0] : users[1] + 1]
        rows = slice(start[0], start[-1])
        block = beer_block[data.beer[rows]]
        order = np.argsort(block, kind="stable")
        self.user[rows] = np.repeat(np.arange(*users, dtype=np.int32), np.diff(start))[order]
        self.beer[rows] = data.beer[rows][order]
        self.rating[rows] = data.rating[rows][order] / np.float32(self.unit)
        self.cell[:, rows] = UNKNOWN
        if data.time is not None:
            time = data.time[rows][order]
            if "user_drift" not in without:
                self.deviation[rows] = self.clock.deviation(self.user[rows], time)
            for term, cell in zip(CELL_TERMS, self.cell, strict=True):
                if term not in without:
                    cell[rows] = self.clock.cell(term, time)
        return list(pairwise((start[0] + block[order].searchsorted(range(blocks + 1))).tolist()))

    def _number(self, term: str) -> Cells:
        side, width = term.partition("_")[0], self.clock.width(term)
        of_row = self.cell[CELL_TERMS.index(term)]
        table = np.zeros(len(self.counts[side]) * width, np.int32)
        return Cells(*kernels.number_cells(self.owners(side), of_row, width, table), of_row)

    def owners(self, side: str) -> Ints:
        return self.user if side == "user" else self.beer

    def residuals(self, offsets: Offsets) -> Floats:
        """What `offsets` leave of each rating."""
        user = ((offsets.level + offsets.user) / self.unit).astype(np.float32)
        beer = (offsets.beer / self.unit).astype(np.float32)
        left = np.empty_like(self.rating)

        def subtract(block: Ints) -> None:
            rows = slice(block[0, 0], block[-1, 1])
            left[rows] = self.rating[rows] - user[self.user[rows]] - beer[self.beer[rows]]

        in_parallel(subtract, self.by_user)
        return left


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
