"""Choosing each user's best few from a block of scores."""

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.jit import kernel

_STRIDE = 64


@kernel
def best_unrated(
    scores: Floats,
    users: Ints,
    start: Ints,
    rated: Ints,
    column_of: Ints,
    best_columns: Ints,
    best_scores: Floats,
) -> None:
    """Fill each row of `best_*` with a user's top scores, highest first, and then with -inf.

    `column_of` maps a beer to its column of `scores`, or to -1. Of equals, the earlier wins.
    """
    last = best_scores.shape[1] - 1
    for row in range(len(users)):
        own, columns, top = scores[row], best_columns[row], best_scores[row]
        for at in range(start[users[row]], start[users[row] + 1]):
            if column_of[rated[at]] >= 0:
                own[column_of[rated[at]]] = -np.inf
        top[:] = -np.inf
        for first in range(0, len(own), _STRIDE):
            stretch, bar = own[first : first + _STRIDE], top[last]
            # Counting runs as SIMD, and lets nearly every stretch be passed over.
            contenders = np.int32(0)
            for k in range(len(stretch)):
                contenders = np.int32(contenders + np.int32(stretch[k] > bar))
            if contenders == 0:
                continue
            for k in range(len(stretch)):
                if stretch[k] > top[last]:
                    slot = last
                    while slot > 0 and top[slot - 1] < stretch[k]:
                        top[slot], columns[slot] = top[slot - 1], columns[slot - 1]
                        slot -= 1
                    top[slot], columns[slot] = stretch[k], first + k
