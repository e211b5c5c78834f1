"""Vectors of 16 floats, for kernels.

Numba vectorises only long loops, and a sweep's are short. So they are written with LLVM's vectors,
which it fits to any processor.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

WIDTH = 16
TURNS = WIDTH // 2 + 1  # rotations of a vector that bring every two entries together
TILE = (TURNS + 1) * WIDTH  # the products with each rotation, and with a target
_FLOATS, _INTS = (ir.VectorType(kind, WIDTH) for kind in (ir.FloatType(), ir.IntType(32)))
_ALIGNMENT = ir.IntType(32)(4)


class _VectorType(types.Type):  # type: ignore[misc]
    """Numba's name for `_FLOATS`."""


_intrinsic: Callable[[Any], Any] = intrinsic
_VECTOR, _MATRIX = _VectorType("vector"), types.float32[:, ::1]
_TILE = types.UniTuple(_VECTOR, TILE // WIDTH)  # which stays in registers
_ENTRY = _MATRIX, types.intp, types.intp
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, matrix: Any, *index: Any) -> Any:
    array = context.make_array(_MATRIX)(context, builder, matrix)
    entry = cgutils.get_item_pointer(context, builder, _MATRIX, array, index)
    return builder.bitcast(entry, _FLOATS.as_pointer())


def _repeated(builder: Any, value: Any, kind: Any = _FLOATS) -> Any:
    vector = builder.insert_element(kind(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(vector, vector, _INTS(None))


def _first(builder: Any, count: Any) -> Any:
    return builder.icmp_signed("<", _INTS(list(range(WIDTH))), _repeated(builder, count, _INTS))


def _call(builder: Any, result: Any, name: str, *given: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in given])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, given, **flags)


def _multiply_add(builder: Any, *given: Any) -> Any:
    return _call(builder, _FLOATS, f"fmuladd.v{WIDTH}f32", *given)


@_intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any, count: Any) -> Any:
    """Up to `count` entries of a row, and then zeros. Nothing past them is read."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        where = _address(context, builder, *given[:3]), _ALIGNMENT, _first(builder, given[3])
        return _call(builder, _FLOATS, f"masked.load.v{WIDTH}f32.p0", *where, _FLOATS(None))

    return _VECTOR(*_ENTRY, types.int32), emit


@_intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, count: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        where = _address(context, builder, *given[:3]), _ALIGNMENT, _first(builder, given[3])
        _call(builder, ir.VoidType(), f"masked.store.v{WIDTH}f32.p0", given[4], *where)

    return types.void(*_ENTRY, types.int32, _VECTOR), emit


@_intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start to bring an entry into the cache. It does no harm if there is no such entry."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        address, to_read_data = _address(context, builder, *given), map(ir.IntType(32), (0, 3, 1))
        _call(builder, ir.VoidType(), "prefetch.p0", address, *to_read_data)

    return types.void(*_ENTRY), emit


@_intrinsic
def filled(_: Any, value: Any) -> Any:
    return _VECTOR(types.float32), lambda _, builder, __, given: _repeated(builder, *given)


@_intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    return _VECTOR(_VECTOR, _VECTOR), lambda _, builder, __, given: builder.fadd(*given)


@_intrinsic
def product(_: Any, left: Any, right: Any) -> Any:
    return _VECTOR(_VECTOR, _VECTOR), lambda _, builder, __, given: builder.fmul(*given)


@_intrinsic
def less_product(_: Any, total: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        return _multiply_add(builder, builder.fneg(given[1]), given[2], given[0])

    return _VECTOR(_VECTOR, _VECTOR, _VECTOR), emit


@_intrinsic
def inverse_root(_: Any, vector: Any, least: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        least = _repeated(builder, given[1])
        bounded = builder.select(builder.fcmp_ordered("<", given[0], least), least, given[0])
        root = _call(builder, _FLOATS, f"sqrt.v{WIDTH}f32", bounded)
        return builder.fdiv(_FLOATS([1.0] * WIDTH), root)

    return _VECTOR(_VECTOR, types.float32), emit


@_intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        name, kind = f"vector.reduce.fadd.v{WIDTH}f32", _FLOATS.element
        return _call(builder, kind, name, kind(-0.0), builder.fmul(*given), fastmath=["reassoc"])

    return types.float32(_VECTOR, _VECTOR), emit


@_intrinsic
def empty_tile(_: Any) -> Any:
    return _TILE(), lambda context, *_: context.get_constant_null(_TILE)


@_intrinsic
def add_products(_: Any, tile: Any, left: Any, right: Any, target: Any) -> Any:
    """Add `left` times each rotation of `right`, and then times the target."""

    def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
        tile, left, right, target = given
        turns = [_INTS(list(range(turn, turn + WIDTH))) for turn in range(TURNS)]
        factors = [builder.shuffle_vector(right, right, turn) for turn in turns]
        factors.append(_repeated(builder, target))
        terms = zip(factors, cgutils.unpack_tuple(builder, tile), strict=True)
        return cgutils.pack_array(builder, [_multiply_add(builder, left, *term) for term in terms])

    return _TILE(_TILE, _VECTOR, _VECTOR, types.float32), emit


@_intrinsic
def store_tile(_: Any, matrix: Any, row: Any, column: Any, tile: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, given: Any) -> None:
        address = _address(context, builder, *given[:3])
        builder.store(given[3], builder.bitcast(address, given[3].type.as_pointer()), align=4)

    return types.void(*_ENTRY, _TILE), emit
