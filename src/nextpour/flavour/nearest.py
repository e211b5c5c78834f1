"""Each beer's nearest neighbours, exactly, in memory that grows only as the beers do."""

from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from nextpour.arrays import Floats, Ints
from nextpour.compute import in_parallel, spans
from nextpour.flavour.kernels import keep_best
from nextpour.progress import task

_TILE = 384  # a square of scores this wide stays in the core's own cache
_TILES_IN_BAND = 3


def nearest(vectors: Floats, count: int) -> tuple[Ints, Floats]:
    """For each row, the `count` others with the largest dot products, and those, best first."""
    count = max(min(count, len(vectors) - 1), 0)
    found = np.zeros((len(vectors), count), np.int32)
    best = np.full((len(vectors), count), -np.inf, np.float32)
    tiles = spans(len(vectors), _TILE) if count else []
    bands = [tiles[first:last] for first, last in spans(len(tiles), _TILES_IN_BAND)]

    def meet(pair: tuple[int, int]) -> None:
        for rows, columns in product(bands[pair[0]], bands[pair[1]]):
            if rows <= columns:
                scores = vectors[slice(*rows)] @ vectors[slice(*columns)].T
                keep_best(scores, rows[0], columns[0], best, found)

    # As in a tournament, each band meets one other in a round, so no two threads share a row.
    with threadpool_limits(1, "blas"), task("Linking beers", len(bands)) as advance:
        for turn in range(len(bands)):
            pairs = [(band, (turn - band) % len(bands)) for band in range(len(bands))]
            in_parallel(meet, [(one, other) for one, other in pairs if one <= other])
            advance(1)
    return found, best
