"""Names for the kinds of array that pass between layers, and the top of each row."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def top_k(scores: Floats, k: int) -> tuple[Ints, Floats]:
    """The columns of each row's `k` highest scores, best first, and those scores.

    Of equals, the earlier wins. No score may be NaN.
    """
    rows, width = scores.shape
    if not (k := min(k, width)) or not rows:
        return np.zeros((rows, k), np.int32), scores[:, :k]
    # At least k scores reach the k-th highest of some groups' maxima, and few more do. Sorting
    # only those is five to twenty times quicker than `argpartition`.
    groups = min(width, max(16 * k, 256))
    whole = width - width % groups
    maxima = scores[:, :whole].reshape(rows, -1, groups).max(axis=1)
    np.maximum(maxima[:, : width - whole], scores[:, whole:], out=maxima[:, : width - whole])
    least = np.sort(maxima)[:, -k]
    row, group = np.nonzero(maxima >= least[:, None])
    column = group[:, None] + np.arange(0, width, groups)
    reach = scores.take(row[:, None] * width + column, mode="clip") >= least[row, None]
    at, step = np.nonzero(reach & (column < width))
    row, column = row[at], column[at, step]
    found = scores[row, column]
    best = np.lexsort((column, -found, row))[
        np.searchsorted(row, np.arange(rows))[:, None] + np.arange(k)
    ]
    return column[best].astype(np.int32), found[best]
