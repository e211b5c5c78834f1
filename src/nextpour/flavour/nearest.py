"""Each beer's nearest neighbours, exactly, in memory that grows only as the beers do."""

import numpy as np
from threadpoolctl import threadpool_limits

from nextpour.arrays import Floats, Ints
from nextpour.compute import Span, in_parallel, spans
from nextpour.flavour.kernels import keep_best

_TILE_ROWS, _TILE_COLUMNS = 256, 512  # a tile of scores stays in the core's own cache


def nearest(vectors: Floats, count: int) -> tuple[Ints, Floats]:
    """For each row, the `count` others with the largest dot products, and those, best first."""
    count = max(min(count, len(vectors) - 1), 0)
    found = np.zeros((len(vectors), count), np.int32)
    best = np.full((len(vectors), count), -np.inf, np.float32)
    tiles = [(a, vectors[a:b].T.copy()) for a, b in spans(len(vectors), _TILE_COLUMNS)]

    def search(span: Span) -> None:
        rows = slice(*span)
        for offset, tile in tiles:
            scores = vectors[rows] @ tile
            if 0 <= span[0] - offset < _TILE_COLUMNS:
                np.fill_diagonal(scores[:, span[0] - offset :], -np.inf)
            keep_best(scores, offset, best[rows], found[rows])

    with threadpool_limits(1, "blas"):
        in_parallel(search, spans(len(vectors), _TILE_ROWS) if count else [])
    return found, best
