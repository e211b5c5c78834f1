"""Half of equation 7 and its gradient, and the counting that prepares for it.

Indices are made unsigned, which spares Numba's check for negative ones.
"""

from typing import NamedTuple

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.jit import kernel

_BATCH = np.uint64(256)


class Side(NamedTuple):
    """The users' or the beers' part of the rows, of the parameters and of the gradient."""

    owner: Ints
    cells: tuple[Ints, Ints]  # for each row, its place in each of two terms, or UNKNOWN
    offset: Floats
    factors: Floats
    in_cells: tuple[Floats, Floats]
    d_offset: Floats
    d_factors: Floats
    d_in_cells: tuple[Floats, Floats]


@kernel
def penalise(values: Floats, penalties: Floats, gradient: Floats) -> float:
    """Start the gradient from the penalties. Returns their part of the loss."""
    loss = 0.0
    for j in range(len(values)):
        gradient[j] = penalties[j] * values[j]
        loss += np.float64(gradient[j]) * values[j]
    return loss / 2


@kernel
def start_errors(
    tiles: Ints,
    users: Side,
    deviation: Floats,
    drift: Floats,
    level: np.float32,
    rating: Floats,
    errors: Floats,
) -> None:
    """The first pass, over a block of users: the errors, were there no beer terms."""
    for tile in range(len(tiles)):
        first, last = np.uint64(tiles[tile, 0]), np.uint64(tiles[tile, 1])
        for row in range(first, last):
            errors[row] = level + drift[np.uint32(users.owner[row])] * deviation[row] - rating[row]
        _add_terms(first, last, users, errors)


@kernel
def finish_beers(tiles: Ints, beers: Side, users: Side, errors: Floats) -> tuple[float, float]:
    """The second pass, over a block of beers. Returns its loss, and the sum of its errors."""
    user, beer, p, q = users.owner, beers.owner, users.factors, beers.factors
    loss = total = 0.0
    for tile in range(len(tiles)):
        first, last = np.uint64(tiles[tile, 0]), np.uint64(tiles[tile, 1])
        _add_terms(first, last, beers, errors)
        for row in range(first, last):
            u, b, error = np.uint32(user[row]), np.uint32(beer[row]), errors[row]
            for f in range(p.shape[1]):
                error += p[u, f] * q[b, f]
            errors[row] = error
        for row in range(first, last):
            loss += np.float64(errors[row]) * errors[row]
            total += errors[row]
        _add_gradient(first, last, beers, users, errors)
    return loss / 2, total


@kernel
def finish_users(
    tiles: Ints, users: Side, beers: Side, deviation: Floats, d_drift: Floats, errors: Floats
) -> None:
    """The third pass, over a block of users."""
    for tile in range(len(tiles)):
        first, last = np.uint64(tiles[tile, 0]), np.uint64(tiles[tile, 1])
        for row in range(first, last):
            d_drift[np.uint32(users.owner[row])] += errors[row] * deviation[row]
        _add_gradient(first, last, users, beers, errors)


@kernel
def _add_terms(first: np.uint64, last: np.uint64, side: Side, errors: Floats) -> None:
    (one, two), (in_one, in_two) = side.cells, side.in_cells
    for row in range(first, last):
        error = errors[row] + side.offset[np.uint32(side.owner[row])]
        if one[row] >= 0:
            error += in_one[np.uint32(one[row])]
        if two[row] >= 0:
            error += in_two[np.uint32(two[row])]
        errors[row] = error


@kernel
def _add_gradient(
    first: np.uint64, last: np.uint64, side: Side, other: Side, errors: Floats
) -> None:
    owner, d_offset = side.owner, side.d_offset
    (one, two), (d_one, d_two) = side.cells, side.d_in_cells
    for row in range(first, last):
        d_offset[np.uint32(owner[row])] += errors[row]
        if one[row] >= 0:
            d_one[np.uint32(one[row])] += errors[row]
        if two[row] >= 0:
            d_two[np.uint32(two[row])] += errors[row]
    if side.factors.size:
        _add_factors_gradient(first, last, side, other, errors)


@kernel
def _add_factors_gradient(
    first: np.uint64, last: np.uint64, side: Side, other: Side, errors: Floats
) -> None:
    owner, d_factors, partner, factors = side.owner, side.d_factors, other.owner, other.factors
    fetched = np.empty(_BATCH, factors.dtype)
    for low in range(first, last, _BATCH):
        batch = range(low, min(low + _BATCH, last))
        # Only a loop this short lets many loads that miss the cache overlap. The next then hits.
        for row in batch:
            fetched[row - low] = factors[np.uint32(partner[row]), 0]
        for row in batch:
            own, theirs, error = np.uint32(owner[row]), np.uint32(partner[row]), errors[row]
            for f in range(factors.shape[1]):
                d_factors[own, f] += error * factors[theirs, f]


@kernel
def number_cells(owner: Ints, cell: Ints, width: int, table: Ints) -> tuple[Ints, Ints]:
    """Replace each `cell` of the calendar by a number for that owner's cell, among those in use.

    `table` holds a zero for every owner and cell. Returns the keys in use, and their counts.
    """
    used = 0
    for row in range(len(owner)):
        if cell[row] >= 0:
            key = owner[row] * width + cell[row]
            used += table[key] == 0
            table[key] += 1
    keys, counts = np.empty(used + 1, np.int64), np.empty(used + 1, np.int32)
    used = 0
    for key in range(len(table)):
        keys[used], counts[used], table[key] = key, table[key], used
        used += counts[used] > 0
    for row in range(len(owner)):
        if cell[row] >= 0:
            cell[row] = table[owner[row] * width + cell[row]]
    return keys[:used], counts[:used]


@kernel
def add_up(group: Ints, values: Floats, size: int, power: int) -> Floats:
    """Each group's sum of the values or their squares. `bincount` would copy both arrays."""
    sums = np.zeros(size)
    for row in range(len(group)):
        if group[row] >= 0:
            sums[group[row]] += values[row] if power == 1 else values[row] ** 2
    return sums
