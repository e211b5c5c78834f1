"""The products of vectors over ratings, which are most of a sweep's arithmetic.

Numba vectorises only long loops, and these are short. So they are written with LLVM's vectors,
which it fits to any processor. Those are defined here since Numba's cache watches only this file.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from nextpour.arrays import Floats, Ints
from nextpour.jit import kernel

_WIDTH = 16  # of a vector
_TURNS = _WIDTH // 2 + 1  # rotations of a vector that bring every two entries together
_TILE = (_TURNS + 1) * _WIDTH  # the products with each rotation, and with the target
_AHEAD = 24  # ratings before its use that a vector is asked for
_FLOATS, _INTS = (ir.VectorType(kind, _WIDTH) for kind in (ir.FloatType(), ir.IntType(32)))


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
    room = np.empty(matrix.size + _WIDTH, np.float32)
    copy = room[-room.ctypes.data // 4 % _WIDTH :][: matrix.size].reshape(matrix.shape)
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
    parts = -(-size // _WIDTH)
    i, j = np.tril_indices(size)
    i, j = np.where((j - i) % _WIDTH < _TURNS, [i, j], [j, i])
    pairs = (i // _WIDTH * parts + j // _WIDTH) * _TILE + (j - i) % _WIDTH * _WIDTH + i % _WIDTH
    part, lane = np.divmod(np.arange(size), _WIDTH)
    targets = part * parts * _TILE + _TURNS * _WIDTH + lane
    return np.concatenate([pairs, targets, [parts * parts * _TILE]]).astype(np.uint32)


@kernel
def _sum_tiles(
    start: Ints, other: Ints, vectors: Floats, skip: int, target: Floats, weight: Floats,
    places: Ints, sums: Floats, column: int,
) -> None:  # fmt: skip
    size, last = vectors.shape[1] - skip, np.uint64(len(other) - 1)
    # Owners are written out several at a time, since each row of `sums` is far from the next.
    tiles = np.empty((2 * _WIDTH, places[-1] + _WIDTH), np.float32)
    for batch in range(0, len(start) - 1, len(tiles)):
        owners, at = min(len(tiles), len(start) - 1 - batch), 0
        for i in range(0, size, _WIDTH):
            for j in range(0, size, _WIDTH):
                for owner in range(owners):
                    tile, squares = _empty_tile(), np.float32(0)
                    first, end = start[batch + owner], start[batch + owner + 1]
                    for n in range(np.uint64(first), np.uint64(end)):
                        _prefetch(vectors, other[min(n + np.uint64(_AHEAD), last)])
                        left = _load(vectors, other[n], skip + i, size - i)
                        right = _load(vectors, other[n], skip + j, size - j)
                        mass, value = weight[n], target[n]
                        tile = _add_products(tile, mass, left, right, value)
                        squares += mass * value * value
                    _store(tiles, owner, at, tile)
                    tiles[owner, places[-1]] = squares
                at += _TILE
        for product in range(len(places)):
            place = places[product]
            for owner in range(owners):
                sums[product, np.uint64(column + batch + owner)] = tiles[owner, place]


@kernel
def subtract_products(start: Ints, other: Ints, own: Floats, vectors: Floats, out: Floats) -> None:
    """Take from each rating the product of its owner's vector and the other side's."""
    size, last = own.shape[1], np.uint64(len(other) - 1)
    for j in range(0, size, _WIDTH):
        for owner in range(len(start) - 1):
            entries = _load(own, owner, j, size - j)
            for n in range(np.uint64(start[owner]), np.uint64(start[owner + 1])):
                _prefetch(vectors, other[min(n + np.uint64(_AHEAD), last)])
                out[n] -= _dot(entries, _load(vectors, other[n], j, size - j))


@kernel
def sum_vectors(start: Ints, other: Ints, vectors: Floats, out: Floats) -> None:
    """Add to each owner's row the other side's vectors over its ratings."""
    last = np.uint64(len(other) - 1)
    for owner in range(len(start) - 1):
        for n in range(np.uint64(start[owner]), np.uint64(start[owner + 1])):
            _prefetch(vectors, other[min(n + np.uint64(_AHEAD), last)])
            for i in range(out.shape[1]):
                out[owner, i] += vectors[other[n], i]


@kernel
def scatter(place: Ints, residual: Floats, weight: Floats, errors: Floats) -> None:
    """Copy each rating's residual and weight to its row of `errors`."""
    last = np.uint64(len(place) - 1)
    for n in range(np.uint64(len(place))):
        _prefetch(errors, place[min(n + np.uint64(2 * _AHEAD), last)])
        errors[place[n], 0], errors[place[n], 1] = residual[n], weight[n]


class _VectorType(types.Type):  # type: ignore[misc]
    """Numba's name for `_FLOATS`."""


_intrinsic: Callable[[Any], Any] = intrinsic
_VECTOR, _MATRIX = _VectorType("vector"), types.float32[:, ::1]
_VECTORS = types.UniTuple(_VECTOR, _TILE // _WIDTH)  # a tile, which stays in registers
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, matrix: Any, *index: Any) -> Any:
    array = context.make_array(_MATRIX)(context, builder, matrix)
    entry = cgutils.get_item_pointer(context, builder, _MATRIX, array, index)
    return builder.bitcast(entry, _FLOATS.as_pointer())


def _repeated(builder: Any, value: Any, kind: Any) -> Any:
    vector = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, _INTS(None))


def _call(builder: Any, result: Any, name: str, *given: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in given])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), given, **flags)


@_intrinsic
def _load(_: Any, matrix: Any, row: Any, column: Any, count: Any) -> Any:
    """Up to `count` entries of a row, and then zeros. Nothing past them is read."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        lanes, limit = _INTS(list(range(_WIDTH))), _repeated(builder, given[3], _INTS)
        address = _address(context, builder, *given[:3])
        mask = builder.icmp_signed("<", lanes, limit)
        name = f"llvm.masked.load.v{_WIDTH}f32.p0"
        return _call(builder, _FLOATS, name, address, ir.IntType(32)(4), mask, _FLOATS(None))

    return _VECTOR(_MATRIX, types.intp, types.intp, types.int32), emit


@_intrinsic
def _prefetch(_: Any, matrix: Any, row: Any) -> Any:
    """Start to bring a row into the cache."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        address = _address(context, builder, *given, given[1].type(0))
        to_read_data = map(ir.IntType(32), (0, 3, 1))
        _call(builder, ir.VoidType(), "llvm.prefetch.p0", address, *to_read_data)

    return types.void(_MATRIX, types.intp), emit


@_intrinsic
def _dot(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        name, kind = f"llvm.vector.reduce.fadd.v{_WIDTH}f32", _FLOATS.element
        return _call(builder, kind, name, kind(-0.0), builder.fmul(*given), fastmath=["reassoc"])

    return types.float32(_VECTOR, _VECTOR), emit


@_intrinsic
def _empty_tile(_: Any) -> Any:
    return _VECTORS(), lambda context, *_: context.get_constant_null(_VECTORS)


@_intrinsic
def _add_products(_: Any, tile: Any, weight: Any, left: Any, right: Any, target: Any) -> Any:
    """Add `weight * left` times each rotation of `right`, and then times the target."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        tile, weight, left, right, target = given
        left = builder.fmul(left, _repeated(builder, weight, _FLOATS))
        turns = [_INTS(list(range(turn, turn + _WIDTH))) for turn in range(_TURNS)]
        factors = [builder.shuffle_vector(right, right, turn) for turn in turns]
        factors.append(_repeated(builder, target, _FLOATS))
        name = f"llvm.fmuladd.v{_WIDTH}f32"
        terms = zip(factors, cgutils.unpack_tuple(builder, tile), strict=True)
        return cgutils.pack_array(builder, [_call(builder, _FLOATS, name, left, *t) for t in terms])

    return _VECTORS(_VECTORS, types.float32, _VECTOR, _VECTOR, types.float32), emit


@_intrinsic
def _store(_: Any, matrix: Any, row: Any, column: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        address = _address(context, builder, *given[:3])
        builder.store(given[3], builder.bitcast(address, given[3].type.as_pointer()), align=4)

    return types.void(_MATRIX, types.intp, types.intp, _VECTORS), emit
