"""Finding the offsets: users' and beers' means in turn, until neither moves."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.compute import Span, balanced_spans, in_parallel, spans
from nextpour.jit import kernel
from nextpour.models.data import Dataset

_MOST_SWEEPS = 500
_SETTLED = 2e-5  # the root mean square move of the offsets, as a share of the scale
_BEERS_PER_JOB = 16_384
# Where the data says little about a damping, it stays near this one.
_USUAL_DAMPING, _TRUST_IN_USUAL = 4.0, 10.0


@dataclass(frozen=True)
class _Tally:
    """Sums over one side's offsets after a half sweep, in the order that the kernels give them."""

    moved: float  # squared changes
    total: float
    squares: float
    freedom: float  # n / (n + damping): how far each offset was set by its own ratings
    error: float = 0.0  # squared, over the ratings


def alternate(
    data: Dataset, user_damping: float | None, beer_damping: float | None
) -> tuple[float, Floats, Floats]:
    """The level, the users' offsets and the beers'. A damping of None is learned on the way."""
    # Each span of users sums into its own copy of the beers, so there are few if beers are many.
    parts = balanced_spans(data.start, 2 * min(max(len(data) // (8 * data.beer_count), 1), 16))
    sums = np.zeros((len(parts), data.beer_count))
    user, beer = np.zeros(data.user_count), np.zeros(data.beer_count)
    counts = data.ratings_per_beer
    rated_beers = np.count_nonzero(counts)

    def update_users(damping: float, part: int) -> Floats:
        rows = data.start, data.beer, data.rating
        return _update_users(*parts[part], *rows, level, damping, user, beer, sums[part])

    def update_beers(damping: float, span: Span) -> Floats:
        return _update_beers(*span, sums, counts, damping, beer)

    level = float(data.rating.mean(dtype=np.float64))
    on_users = _USUAL_DAMPING if user_damping is None else user_damping
    on_beers = _USUAL_DAMPING if beer_damping is None else beer_damping
    settled = (_SETTLED * (data.scale.high - data.scale.low)) ** 2 * (len(user) + rated_beers)
    for _ in range(_MOST_SWEEPS):
        users = _summed(in_parallel(partial(update_users, on_users), range(len(parts))))
        beers = _summed(
            in_parallel(partial(update_beers, on_beers), spans(len(beer), _BEERS_PER_JOB))
        )
        # The level takes over what all offsets share. Left to the damping, that takes many sweeps.
        user_shift, beer_shift = users.total / len(user), beers.total / rated_beers
        user -= user_shift
        beer -= beer_shift
        level += user_shift + beer_shift
        if users.moved + beers.moved <= settled:
            break
        noise = (users.error + on_users * users.squares + on_beers * beers.squares) / len(data)
        on_users = _learned_damping(users, noise) if user_damping is None else user_damping
        on_beers = _learned_damping(beers, noise) if beer_damping is None else beer_damping
    beer[counts == 0] = 0
    return level, user, beer


def _summed(parts: list[Floats]) -> _Tally:
    return _Tally(*np.sum(parts, axis=0).tolist())


def _learned_damping(side: _Tally, noise: float) -> float:
    """The variance of the noise over that of the offsets, by MacKay's update."""
    signal = side.squares / noise if noise > 0 else 0.0
    return (side.freedom + _TRUST_IN_USUAL) / (signal + _TRUST_IN_USUAL / _USUAL_DAMPING)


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
) -> Floats:
    """Set the users' offsets, and sum by beer what they leave of the ratings."""
    sums[:] = 0
    moved = total = squares = freedom = error = 0.0
    for u in range(first, last):
        beers, ratings = rated[start[u] : start[u + 1]], rating[start[u] : start[u + 1]]
        left = left_squared = 0.0
        for row in range(len(beers)):
            gap = ratings[row] - level - beer[np.uint32(beers[row])]
            left += gap
            left_squared += gap * gap
        offset = left / (len(beers) + damping)
        for row in range(len(beers)):
            sums[np.uint32(beers[row])] += ratings[row] - level - offset
        moved += (offset - user[u]) ** 2
        total += offset
        squares += offset * offset
        freedom += len(beers) / (len(beers) + damping)
        error += left_squared - 2 * offset * left + len(beers) * offset * offset
        user[u] = offset
    return np.array([moved, total, squares, freedom, error])


@kernel
def _update_beers(
    first: int, last: int, sums: Floats, counts: Ints, damping: float, beer: Floats
) -> Floats:
    moved = total = squares = freedom = 0.0
    for b in range(first, last):
        if counts[b]:
            left = 0.0
            for part in range(len(sums)):
                left += sums[part, b]
            offset = left / (counts[b] + damping)
            moved += (offset - beer[b]) ** 2
            total += offset
            squares += offset * offset
            freedom += counts[b] / (counts[b] + damping)
            beer[b] = offset
    return np.array([moved, total, squares, freedom])
