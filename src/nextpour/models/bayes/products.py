"""The products and solves of users' and beers' vectors, which are most of a sweep's arithmetic."""

from functools import cache

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.jit import kernel
from nextpour.models.bayes import simd
from nextpour.models.bayes.simd import TILE, TURNS, WIDTH

_AHEAD = 64  # ratings before its use that a vector is asked for


def pair(i: Ints | int, j: Ints | int) -> Ints:
    """Where `sum_products` puts the product of entries i >= j. The target is the last entry."""
    return np.asarray(i * (i + 1) // 2 + j)


def pair_count(size: int) -> int:
    return (size + 1) * (size + 2) // 2


def weighted_gram(rows: Floats, weight: Floats) -> Floats:
    """The products of each two rows. For so small a result, `@` would hold up the other threads."""
    products: Floats = np.dot(rows * weight, rows.T)
    return products


def aligned(matrix: Floats) -> Floats:
    """A copy that starts where a cache line does, so that no row of a vector's width takes two."""
    room = np.empty(matrix.size + WIDTH, np.float32)
    copy = room[-room.ctypes.data // 4 % WIDTH :][: matrix.size].reshape(matrix.shape)
    copy[:] = matrix
    return copy


def sum_products(
    start: Ints, other: Ints, vectors: Floats, skip: int, target: Floats, weight: Floats,
    sums: Floats, column: int,
) -> None:  # fmt: skip
    """For each owner, sum `weight * z z'` over its ratings: z is (vectors[other, skip:], target).

    The lower triangles go into `sums`, one to a column, from `column` on.
    """
    places = _places(vectors.shape[1] - skip)
    _sum_tiles(start, other, vectors, skip, target, weight, places, sums, column)


@cache
def _places(size: int) -> Ints:
    """Where each pair's product is among an owner's tiles. The target's square follows them."""
    parts = -(-size // WIDTH)
    i, j = np.tril_indices(size)
    i, j = np.where((j - i) % WIDTH < TURNS, [i, j], [j, i])
    pairs = (i // WIDTH * parts + j // WIDTH) * TILE + (j - i) % WIDTH * WIDTH + i % WIDTH
    part, lane = np.divmod(np.arange(size), WIDTH)
    targets = part * parts * TILE + TURNS * WIDTH + lane
    return np.concatenate([pairs, targets, [parts * parts * TILE]]).astype(np.uint32)


@kernel
def _sum_tiles(
    start: Ints, other: Ints, vectors: Floats, skip: int, target: Floats, weight: Floats,
    places: Ints, sums: Floats, column: int,
) -> None:  # fmt: skip
    size, last = vectors.shape[1] - skip, np.uint64(len(other) - 1)
    # Owners are written out several at a time, since each row of `sums` is far from the next.
    tiles = np.empty((2 * WIDTH, places[-1] + WIDTH), np.float32)
    for batch in range(0, len(start) - 1, len(tiles)):
        owners, at = min(len(tiles), len(start) - 1 - batch), 0
        for i in range(0, size, WIDTH):
            for j in range(0, size, WIDTH):
                for owner in range(owners):
                    tile, squares = simd.empty_tile(), np.float32(0)
                    first, end = start[batch + owner], start[batch + owner + 1]
                    for n in range(np.uint64(first), np.uint64(end)):
                        simd.prefetch(vectors, other[min(n + np.uint64(_AHEAD), last)], 0)
                        left = simd.load(vectors, other[n], skip + i, size - i)
                        right = simd.load(vectors, other[n], skip + j, size - j)
                        mass, value = weight[n], target[n]
                        left = simd.product(left, simd.filled(mass))
                        tile = simd.add_products(tile, left, right, value)
                        squares += mass * value * value
                    simd.store_tile(tiles, owner, at, tile)
                    tiles[owner, places[-1]] = squares
                at += TILE
        for product in range(len(places)):
            place = places[product]
            for ahead in 3 * WIDTH, 4 * WIDTH:  # where the next batch goes
                simd.prefetch(sums, product, column + batch + ahead)
            for owner in range(owners):
                sums[product, np.uint64(column + batch + owner)] = tiles[owner, place]


@kernel
def subtract_products(start: Ints, other: Ints, own: Floats, vectors: Floats, out: Floats) -> None:
    """Take from each rating the product of its owner's vector and the other side's."""
    size, last = own.shape[1], np.uint64(len(other) - 1)
    for j in range(0, size, WIDTH):
        for owner in range(len(start) - 1):
            entries = simd.load(own, owner, j, size - j)
            for n in range(np.uint64(start[owner]), np.uint64(start[owner + 1])):
                simd.prefetch(vectors, other[min(n + np.uint64(_AHEAD), last)], 0)
                out[n] -= simd.dot(entries, simd.load(vectors, other[n], j, size - j))


@kernel
def sum_vectors(start: Ints, other: Ints, vectors: Floats, out: Floats) -> None:
    """Add to each owner's row the other side's vectors over its ratings."""
    size, last = out.shape[1], np.uint64(len(other) - 1)
    for owner in range(len(start) - 1):
        for j in range(0, size, WIDTH):
            total = simd.load(out, owner, j, size - j)
            for n in range(np.uint64(start[owner]), np.uint64(start[owner + 1])):
                ahead = other[min(n + np.uint64(_AHEAD), last)]
                simd.prefetch(vectors, ahead, j)
                simd.prefetch(vectors, ahead, size - 1)
                total = simd.add(total, simd.load(vectors, other[n], j, size - j))
            simd.store(out, owner, j, size - j, total)


@kernel
def scatter(place: Ints, residual: Floats, weight: Floats, errors: Floats) -> None:
    """Copy each rating's residual and weight to its row of `errors`."""
    last = np.uint64(len(place) - 1)
    for n in range(np.uint64(len(place))):
        simd.prefetch(errors, place[min(n + np.uint64(_AHEAD), last)], 0)
        errors[place[n], 0], errors[place[n], 1] = residual[n], weight[n]


@kernel
def draw_vectors(
    sums: Floats, column: int, precision: Floats, prior_precision: Floats, shift: Floats,
    noise: Floats,
) -> None:  # fmt: skip
    """Draw each owner's vector by a Cholesky solve. Owners are columns, in `sums` from `column`.

    The prior's precision is `prior_precision * precision`, and `shift` is that times its mean.
    `shift` becomes the posterior mean, and `noise` the draw's distance from it.
    """
    size, owners = shift.shape
    priors = prior_precision.reshape(1, -1)
    # Each entry is a vector of owners. The diagonal is inverted, and the last row is the target.
    lower = np.empty((size + 1, size * WIDTH), np.float32)
    for first in range(0, owners, WIDTH):
        count = owners - first
        prior = scale = simd.load(priors, 0, first, count)
        for j in range(size):
            for i in range(j, size + 1):
                simd.prefetch(sums, i * (i + 1) // 2 + j, column + first + 3 * WIDTH)
                entry = simd.load(sums, i * (i + 1) // 2 + j, column + first, count)
                if i < size:
                    entry = simd.less_product(entry, prior, simd.filled(-precision[i, j]))
                else:
                    entry = simd.add(entry, simd.load(shift, j, first, count))
                for k in range(0, j * WIDTH, WIDTH):
                    left, right = simd.load(lower, i, k, WIDTH), simd.load(lower, j, k, WIDTH)
                    entry = simd.less_product(entry, left, right)
                if i == j:
                    entry = scale = simd.inverse_root(entry, 1e-3)
                else:
                    entry = simd.product(entry, scale)
                simd.store(lower, i, j * WIDTH, WIDTH, entry)
        for j in range(size - 1, -1, -1):
            mean, away = simd.load(lower, size, j * WIDTH, WIDTH), simd.load(noise, j, first, count)
            for i in range(size - 1, j, -1):
                entry = simd.load(lower, i, j * WIDTH, WIDTH)
                mean = simd.less_product(mean, entry, simd.load(shift, i, first, count))
                away = simd.less_product(away, entry, simd.load(noise, i, first, count))
            scale = simd.load(lower, j, j * WIDTH, WIDTH)
            simd.store(shift, j, first, count, simd.product(mean, scale))
            simd.store(noise, j, first, count, simd.product(away, scale))
