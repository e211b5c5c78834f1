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
    maxima = scores[:, : width - width % groups].reshape(rows, -1, groups).max(axis=1)
    row, column = np.divmod(np.flatnonzero(scores >= np.sort(maxima)[:, -k, None]), width)
    found = scores[row, column]
    best = np.lexsort((-found, row))[np.searchsorted(row, np.arange(rows))[:, None] + np.arange(k)]
    return column[best].astype(np.int32), found[best]
