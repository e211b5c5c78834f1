"""Finding the offsets: users' and beers' means in turn, until neither moves."""

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.compute import Span, balanced_spans, in_parallel, spans
from nextpour.jit import kernel
from nextpour.models.data import Dataset

_MOST_SWEEPS = 500
_TOLERANCE = 2e-5  # the root mean square move of the offsets, as a share of the scale
_BEERS_PER_JOB = 16_384


def alternate(
    data: Dataset, user_damping: float, beer_damping: float
) -> tuple[float, Floats, Floats]:
    """The level, the users' offsets and the beers'."""
    # Each span of users sums into its own copy of the beers, so there are few if beers are many.
    parts = balanced_spans(data.start, 2 * min(max(len(data) // (8 * data.beer_count), 1), 16))
    sums = np.zeros((len(parts), data.beer_count))
    user, beer = np.zeros(data.user_count), np.zeros(data.beer_count)
    level, counts = float(data.rating[::64].mean(dtype=np.float64)), data.ratings_per_beer
    rated_beers = np.count_nonzero(counts)
    tolerance = (_TOLERANCE * (data.scale.high - data.scale.low)) ** 2 * (len(user) + rated_beers)

    def update_users(part: int) -> tuple[float, float]:
        rows = *parts[part], data.start, data.beer, data.rating
        return _update_users(*rows, level, float(user_damping), user, beer, sums[part])

    def update_beers(span: Span) -> tuple[float, float]:
        return _update_beers(*span, sums, counts, float(beer_damping), beer)

    for _ in range(_MOST_SWEEPS):
        users_moved, user_total = np.sum(in_parallel(update_users, range(len(parts))), axis=0)
        beer_jobs = spans(len(beer), _BEERS_PER_JOB)
        beers_moved, beer_total = np.sum(in_parallel(update_beers, beer_jobs), axis=0)
        # The level takes over what all offsets share. Left to the damping, that takes many sweeps.
        user -= user_total / len(user)
        beer -= beer_total / rated_beers
        level += float(user_total / len(user) + beer_total / rated_beers)
        mean_error = float(beer_damping * beer_total / len(data))  # what the damping held back
        level += mean_error
        if users_moved + beers_moved + len(user) * mean_error**2 <= tolerance:
            break
    beer[counts == 0] = 0
    return level, user, beer


@kernel
def _update_users(
    first: int,
    last: int,
    start: Ints,
    rated: Ints,
    rating: Floats,
    level: float,
    damping: float,
    user: Floats,
    beer: Floats,
    sums: Floats,
) -> tuple[float, float]:
    """Set the users' offsets, and sum by beer what they leave of the ratings.

    Both updates return their squared moves and the sum of their offsets.
    """
    sums[:] = 0
    moved = total = 0.0
    for u in range(first, last):
        beers, ratings = rated[start[u] : start[u + 1]], rating[start[u] : start[u + 1]]
        left = 0.0
        for row in range(len(beers)):
            left += ratings[row] - level - beer[np.uint32(beers[row])]
        offset = left / (len(beers) + damping)
        for row in range(len(beers)):
            sums[np.uint32(beers[row])] += ratings[row] - level - offset
        moved += (offset - user[u]) ** 2
        total += offset
        user[u] = offset
    return moved, total


@kernel
def _update_beers(
    first: int, last: int, sums: Floats, counts: Ints, damping: float, beer: Floats
) -> tuple[float, float]:
    moved = total = 0.0
    for b in range(first, last):
        if counts[b]:
            left = 0.0
            for part in range(len(sums)):
                left += sums[part, b]
            offset = left / (counts[b] + damping)
            moved += (offset - beer[b]) ** 2
            total += offset
            beer[b] = offset
    return moved, total
