"""Half of equation 7, and its gradient, in three passes: penalties, users, beers.

`slots` say where in the parameters each rating's month, hour and bin values are, or are UNKNOWN.
Indices are made unsigned, which spares Numba's check for negative ones.
"""

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.compute import Span
from nextpour.jit import kernel

# Views of one long vector: all of it, then the users' offsets, drifts and factors, then the beers'.
Views = tuple[Floats, Floats, Floats, Floats, Floats, Floats]


@kernel
def penalise(values: Floats, penalties: Floats, gradient: Floats) -> float:
    loss = 0.0
    for j in range(len(values)):
        gradient[j] = penalties[j] * values[j]
        loss += np.float64(gradient[j]) * values[j]
    return loss / 2


@kernel
def by_user(
    users: Span,
    start: Ints,
    beer: Ints,
    rating: Floats,
    deviation: Floats,
    user_slots: Ints,
    beer_slots: Ints,
    values: Views,
    gradient: Views,
    errors: Floats,
) -> tuple[float, float]:
    """Fill in `errors` and add to the users' gradients. Returns the loss and the errors' sum."""
    flat, user_offset, drift, p, beer_offset, q = values
    flat_gradient, offset_gradient, drift_gradient, p_gradient, _, _ = gradient
    loss = total = 0.0
    for user in range(*users):
        u, rows = np.uint32(user), range(np.uint64(start[user]), np.uint64(start[user + 1]))
        # Loads that may miss the cache get a short loop of their own, in which many overlap.
        for row in rows:
            error = flat[0] + user_offset[u] + drift[u] * deviation[row] - rating[row]
            error += _sum_at(flat, user_slots, row) + _sum_at(flat, beer_slots, row)
            errors[row] = error + beer_offset[np.uint32(beer[row])]
        for row in rows:
            b, error = np.uint32(beer[row]), errors[row]
            for f in range(p.shape[1]):
                error += p[u, f] * q[b, f]
            errors[row] = error
        along = along_drift = 0.0
        for row in rows:
            b, error = np.uint32(beer[row]), errors[row]
            for f in range(p.shape[1]):
                p_gradient[u, f] += error * q[b, f]
            _add_at(flat_gradient, user_slots, row, error)
            along += error
            along_drift += error * deviation[row]
            loss += np.float64(error) * error
        offset_gradient[u] += along
        drift_gradient[u] += along_drift
        total += along
    return loss / 2, total


@kernel
def by_beer(
    beers: Span,
    start: Ints,
    user: Ints,
    row: Ints,
    slots: Ints,
    values: Views,
    gradient: Views,
    errors: Floats,
) -> None:
    """Add to the beers' gradients. `start`, `user`, `row` and `slots` are in the beers' order."""
    p, flat_gradient, offset_gradient, q_gradient = values[3], gradient[0], gradient[4], gradient[5]
    first, last = beers
    base = np.uint64(start[first])
    gathered = np.empty(start[last] - start[first], errors.dtype)
    for place in range(base, np.uint64(start[last])):
        gathered[place - base] = errors[np.uint32(row[place])]
    for beer in range(first, last):
        b, along = np.uint32(beer), 0.0
        for place in range(np.uint64(start[beer]), np.uint64(start[beer + 1])):
            u, error = np.uint32(user[place]), gathered[place - base]
            for f in range(p.shape[1]):
                q_gradient[b, f] += error * p[u, f]
            _add_at(flat_gradient, slots, place, error)
            along += error
        offset_gradient[b] += along


@kernel
def _sum_at(flat: Floats, slots: Ints, row: int) -> np.float32:
    total = np.float32(0)
    for term in range(2):
        if slots[row, term] >= 0:
            total += flat[np.uint32(slots[row, term])]
    return total


@kernel
def _add_at(flat: Floats, slots: Ints, row: int, amount: np.float32) -> None:
    for term in range(2):
        if slots[row, term] >= 0:
            flat[np.uint32(slots[row, term])] += amount
