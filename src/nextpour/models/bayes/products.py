"""The sums of products from which vectors are drawn, which are most of a sweep's arithmetic.

Numba vectorises only long loops, and these are short. So they are written with LLVM's vectors,
which it fits to any processor. Those are defined here since Numba's cache watches only this file.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from nextpour.arrays import Floats, Ints
from nextpour.jit import kernel

_CHUNK = 128  # ratings gathered at once, few enough to stay in the first cache
_WIDTH = 16  # of a vector
_TILE = 6  # rows of vectors summed at once, few enough to stay in registers
_FLOATS, _INTS = (ir.VectorType(kind, _WIDTH) for kind in (ir.FloatType(), ir.IntType(32)))


def pair(i: Ints | int, j: Ints | int) -> Ints:
    """Where `sum_products` puts the product of entries i >= j. The target is the last entry."""
    return np.asarray(i * (i + 1) // 2 + j)


def pair_count(size: int) -> int:
    return (size + 1) * (size + 2) // 2


@kernel
def sum_products(
    start: Ints, row: Ints, other: Ints, vectors: Floats, skip: int, target: Floats, weight: Floats,
    sums: Floats, column: int,
) -> None:  # fmt: skip
    """For each owner, sum `weight * z z'` over its ratings: z is (vectors[other, skip:], target).

    The lower triangles go into `sums`, one to a column, from `column` on.
    """
    size = vectors.shape[1] - skip
    padded = (size + _TILE + _WIDTH) // _WIDTH * _WIDTH
    gathered = np.zeros((_CHUNK, padded), np.float32)
    roots, targets = np.empty(_CHUNK, np.float32), np.empty(_CHUNK, np.float32)
    # Owners are written out several at a time, since each row of `sums` is far from the next.
    totals = np.empty((_WIDTH * padded, padded), np.float32)
    for batch in range(0, len(start) - 1, _WIDTH):
        owners = min(_WIDTH, len(start) - 1 - batch)
        for owner in range(owners):
            begin, end = start[batch + owner], start[batch + owner + 1]
            squares = np.float32(0)
            for first in range(begin, max(end, begin + 1), _CHUNK):
                count = min(_CHUNK, end - first)
                for n in range(count):
                    rating = row[np.uint64(first + n)]
                    roots[n] = np.sqrt(weight[rating])
                    targets[n] = roots[n] * target[rating]
                    squares += targets[n] * targets[n]
                for j in range(0, size, _WIDTH):
                    for n in range(count):
                        entries = _load(vectors, other[np.uint64(first + n)], skip + j, size - j)
                        _store(gathered, n, j, _add_scaled(_zeros(), roots[n], entries))
                for n in range(count):
                    gathered[n, np.uint64(size)] = targets[n]
                for i in range(0, size + 1, _TILE):
                    for j in range(0, min(i + _TILE, size), _WIDTH):
                        kept = _WIDTH * (first > begin)
                        _add_tile(gathered, count, i, j, totals, owner * padded + i, kept)
            totals[owner * padded + size, size] = squares
        _write_triangles(totals, owners, size, sums, column + batch)


@kernel
def _write_triangles(totals: Floats, owners: int, size: int, sums: Floats, column: int) -> None:
    """`totals` has a square for each owner, one below another."""
    place = 0
    for i in range(size + 1):
        for j in range(i + 1):
            for owner in range(owners):
                total = totals[np.uint64(owner * totals.shape[1] + i), np.uint64(j)]
                sums[np.uint64(place), np.uint64(column + owner)] = total
            place += 1


@kernel
def _add_tile(z: Floats, count: int, i: int, j: int, out: Floats, at: int, kept: int) -> None:
    """Sum the products of a tile of entries from `i` and a vector from `j`, onto what is `kept`."""
    a, b, c = _load(out, at, j, kept), _load(out, at + 1, j, kept), _load(out, at + 2, j, kept)
    d, e, f = _load(out, at + 3, j, kept), _load(out, at + 4, j, kept), _load(out, at + 5, j, kept)
    for n in range(count):
        entries = _load(z, n, j, _WIDTH)
        a = _add_scaled(a, z[n, np.uint64(i)], entries)
        b = _add_scaled(b, z[n, np.uint64(i + 1)], entries)
        c = _add_scaled(c, z[n, np.uint64(i + 2)], entries)
        d = _add_scaled(d, z[n, np.uint64(i + 3)], entries)
        e = _add_scaled(e, z[n, np.uint64(i + 4)], entries)
        f = _add_scaled(f, z[n, np.uint64(i + 5)], entries)
    for offset, total in enumerate((a, b, c, d, e, f)):
        _store(out, at + offset, j, total)


class _VectorType(types.Type):  # type: ignore[misc]
    """Numba's name for `_FLOATS`."""


_intrinsic: Callable[[Any], Any] = intrinsic
_VECTOR, _MATRIX = _VectorType("vector"), types.float32[:, ::1]
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, matrix: Any, *index: Any) -> Any:
    array = context.make_array(_MATRIX)(context, builder, matrix)
    entry = cgutils.get_item_pointer(context, builder, _MATRIX, array, index)
    return builder.bitcast(entry, _FLOATS.as_pointer())


def _repeated(builder: Any, value: Any, kind: Any) -> Any:
    vector = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, _INTS(None))


def _call(builder: Any, name: str, *given: Any) -> Any:
    kind = ir.FunctionType(_FLOATS, [value.type for value in given])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), given)


@_intrinsic
def _zeros(_: Any) -> Any:
    return _VECTOR(), lambda *_: _FLOATS(None)


@_intrinsic
def _load(_: Any, matrix: Any, row: Any, column: Any, count: Any) -> Any:
    """Up to `count` entries of a row, and then zeros. Nothing past them is read."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        lanes, limit = _INTS(list(range(_WIDTH))), _repeated(builder, given[3], _INTS)
        address = _address(context, builder, *given[:3])
        mask = builder.icmp_signed("<", lanes, limit)
        name = f"llvm.masked.load.v{_WIDTH}f32.p0"
        return _call(builder, name, address, ir.IntType(32)(4), mask, _FLOATS(None))

    return _VECTOR(_MATRIX, types.intp, types.intp, types.int32), emit


@_intrinsic
def _store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        builder.store(given[3], _address(context, builder, *given[:3]), align=4)

    return types.void(_MATRIX, types.intp, types.intp, _VECTOR), emit


@_intrinsic
def _add_scaled(_: Any, total: Any, scale: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        scaled = builder.fmul(_repeated(builder, given[1], _FLOATS), given[2], flags=["contract"])
        return builder.fadd(given[0], scaled, flags=["contract", "nsz"])

    return _VECTOR(_VECTOR, types.float32, _VECTOR), emit
