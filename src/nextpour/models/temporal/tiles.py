"""The ratings in the order that the fit reads them, with what each term takes from their times.

Users and beers are each cut into blocks, and ratings into the tiles where two blocks cross. A
thread takes all the tiles of one block, whose parameters stay in the cache and are its alone.
"""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.compute import Span, balanced_spans, in_parallel
from nextpour.models.data import UNKNOWN, Dataset
from nextpour.models.offsets import Offsets
from nextpour.models.temporal.clock import CELL_TERMS, Clock
from nextpour.models.temporal.kernels import number_cells

_ROWS_PER_TILE = 4000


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
        return Cells(*number_cells(self.owners(side), of_row, width, table), of_row)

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
