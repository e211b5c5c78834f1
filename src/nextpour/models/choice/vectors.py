"""Operations on vectors, in NumPy. Inside a kernel, each is the loop of its name in `kernels.py`.

A negative place or row stands for none.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from nextpour.arrays import Array, Floats, Ints, top_k
from nextpour.compute import spans
from nextpour.models.data import rows_of_users

_ROWS_AT_ONCE, _SORTED_WHOLE = 64, 1000


def each(formula: Callable[..., Any], places: Ints, *given: Any) -> Floats:
    """`formula(place, *given)` for each place."""
    return np.asarray(formula(places, *given), np.float32)


def put(values: Array, places: Ints, value: Any) -> None:
    values[places[places >= 0]] = value


def peak_and_sum(values: Floats) -> tuple[Any, Any]:
    """Of the positive values."""
    return values.max(initial=0), np.maximum(values, 0).sum()


def highest(values: Floats, count: int) -> Ints:
    """The places of at most `count` positive values, best first. Of equals, the earlier wins."""
    places = np.flatnonzero(values > 0)
    if len(places) <= _SORTED_WHOLE:
        return places[np.argsort(-values[places], kind="stable")[:count]]
    return np.asarray(places[top_k(values[places][None], count)[0][0]])


def add_rows(totals: Floats, matrix: Array, unit: Floats, rows: Ints, weights: Floats) -> None:
    """Add those of the rows that the matrix has, each times its weight and its unit."""
    kept = (rows >= 0) & (rows < len(matrix)) & (weights != 0)
    rows, weights = rows[kept], weights[kept] * unit[rows[kept]]
    for first, last in spans(len(rows), _ROWS_AT_ONCE):
        totals += np.einsum("i,ij->j", weights[first:last], matrix[rows[first:last]], dtype="f")


def add_sparse_rows(
    totals: Floats, start: Ints, column: Ints, value: Floats, rows: Ints, weights: Floats
) -> Ints:
    """Likewise for a sparse matrix. Returns the column of each entry that was added."""
    kept = (rows >= 0) & (rows < len(start) - 1) & (weights != 0)
    own, entries = rows_of_users(start, rows[kept])
    np.add.at(totals, column[entries], weights[kept].repeat(np.diff(own)) * value[entries])
    return column[entries]
