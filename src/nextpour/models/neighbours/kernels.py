"""Correlations a row at a time, and the weighted means that they give.

An owner is a user or a beer, whichever has neighbours. Indices are made unsigned, which spares
Numba's check for negative ones.
"""

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.jit import kernel
from nextpour.models.neighbours.correlation import Rows

_EPSILON = 1e-10  # a sum of squares that is only rounding error
_LOW_BITS = 2**32 - 1


@kernel
def correlate(
    owners: Ints, own: Rows, cross: Rows, min_overlap: int, shrinkage: float, shortlist: int
) -> tuple[Ints, Ints, Floats]:
    """Each owner's `shortlist` highest positive correlations, as a sparse matrix.

    `own` holds the centred ratings by owner, and `cross` the same by the other side.
    """
    size = len(own.start)
    sums = np.zeros((size, 4), np.float32)  # overlap, xy, xx, yy
    seen, keys = np.empty(size + 1, np.uint32), np.empty(size, np.int64)
    start = np.zeros(len(owners) + 1, np.int64)
    index = np.empty(len(owners) * shortlist, np.int32)
    weight = np.empty(len(owners) * shortlist, np.float32)
    for row, owner in enumerate(owners):
        found = 0
        for other in seen[: _pair_sums(owner, own, cross, sums, seen)]:
            overlap, xy, xx, yy = sums[other, 0], sums[other, 1], sums[other, 2], sums[other, 3]
            for part in range(4):
                sums[other, part] = 0
            shrunk = (overlap - 1) / (overlap - 1 + shrinkage) if shrinkage else 1.0
            correlation = np.float32(min(xy / np.sqrt(xx * yy), 1) * shrunk)
            keys[found] = _key(float(correlation), other)
            varied = (xx > _EPSILON) & (yy > _EPSILON)
            found += (overlap >= min_overlap) & (correlation > 0) & varied & (other != owner)
        start[row + 1] = start[row] + _keep_best(keys, found, shortlist)
        for place in range(start[row], start[row + 1]):
            weight[place], index[place] = _unpack(keys[place - start[row]])
    return start, index[: start[-1]], weight[: start[-1]]


@kernel
def _pair_sums(owner: int, own: Rows, cross: Rows, sums: Floats, seen: Ints) -> int:
    """Add up the sums of equation 1 with everyone who shares a rating. Returns how many do."""
    count = np.uint64(0)
    for mine in range(own.start[owner], own.end[owner]):
        x, shared = own.value[mine], own.column[mine]
        for theirs in range(np.uint64(cross.start[shared]), np.uint64(cross.end[shared])):
            other, y = np.uint32(cross.column[theirs]), cross.value[theirs]
            seen[count] = other
            count += np.uint64(sums[other, 0] == 0)
            sums[other, 0] += np.float32(1)
            sums[other, 1] += x * y
            sums[other, 2] += x * x
            sums[other, 3] += y * y
    return int(count)


@kernel
def weighted_sums(
    alike: Rows, asked: Rows, cross: Rows, size: int, most: int, sums: Floats
) -> None:
    """For each of an owner's pairs in `asked`, sum the `most` best neighbours with a rating.

    `sums` gets the sum of weight times rating, and the sum of the weights.
    """
    weights, keys = np.zeros(size, np.float32), np.empty(size + 1, np.int64)
    for row in range(len(alike.start)):
        neighbours = range(np.uint64(alike.start[row]), np.uint64(alike.end[row]))
        for place in neighbours:
            weights[np.uint32(alike.column[place])] = alike.value[place]
        for pair in range(asked.start[row], asked.end[row]):
            first, last = cross.start[asked.column[pair]], cross.end[asked.column[pair]]
            sums[pair, 0], sums[pair, 1] = _weigh(
                weights, cross.column[first:last], cross.value[first:last], most, keys
            )
        for place in neighbours:
            weights[np.uint32(alike.column[place])] = 0


@kernel
def _weigh(
    weights: Floats, raters: Ints, ratings: Floats, most: int, keys: Ints
) -> tuple[float, float]:
    total = weight_sum = 0.0
    if len(raters) <= most:
        for place in range(len(raters)):
            weight = weights[np.uint32(raters[place])]
            total += weight * ratings[place]
            weight_sum += weight
        return total, weight_sum
    found = 0
    for place in range(len(raters)):
        weight = weights[np.uint32(raters[place])]
        keys[found] = _key(weight, place)
        found += weight > 0
    for key in keys[: _keep_best(keys, found, most)]:
        weight, place = _unpack(key)
        total += weight * ratings[place]
        weight_sum += weight
    return total, weight_sum


@kernel
def add_product(
    left: Rows,
    right: Rows,
    weights_on_left: bool,
    damping: float,
    beer_count: int,
    beers: Ints,
    scores: Floats,
) -> None:
    """Add the damped weighted mean to each user's `scores` for `beers`, with no search by pair.

    Of the matrices that it multiplies, one holds weights and the other centred ratings.
    """
    sums = np.empty((beer_count, 2), np.float32)
    for user in range(len(left.start)):
        for beer in range(beer_count):
            sums[beer, 0], sums[beer, 1] = 0, damping + _EPSILON
        for mine in range(left.start[user], left.end[user]):
            x, via = left.value[mine], left.column[mine]
            for theirs in range(np.uint64(right.start[via]), np.uint64(right.end[via])):
                b, y = np.uint32(right.column[theirs]), right.value[theirs]
                sums[b, 0] += x * y
                sums[b, 1] += x if weights_on_left else y
        for place in range(len(beers)):
            b = np.uint32(beers[place])
            scores[user, place] += sums[b, 0] / sums[b, 1]


@kernel
def _key(weight: float, place: int) -> int:
    """One integer that sorts as a positive weight does, with ties going to the earlier place."""
    bits = np.int64(np.float32(weight).view(np.int32))
    return int(bits << 32 | (_LOW_BITS - np.int64(place)))


@kernel
def _unpack(key: int) -> tuple[float, int]:
    return float(np.int32(key >> 32).view(np.float32)), _LOW_BITS - (key & _LOW_BITS)


@kernel
def _keep_best(keys: Ints, count: int, most: int) -> int:
    """Move the `most` highest of the first `count` keys to the front. Returns their number."""
    if count > most:
        for place, key in enumerate(np.partition(keys[:count], count - most)[count - most :]):
            keys[place] = key
    return min(count, most)
