"""Arrays read back from a model file, checked before any kernel indexes with them."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from io import BytesIO
from typing import Any, cast

import numpy as np
import polars as pl
from numpy.lib.mixins import NDArrayOperatorsMixin

from nextpour.arrays import Array, Floats, Ints
from nextpour.errors import ModelFileError

Shape = int | None  # None accepts any length
BLOCK_BYTES = 32_768  # part of the format
_BLOCKS_KEPT = 128  # of each array. One that has no more is read whole


def block_rows(array: Any) -> int:
    """How many of the array's rows make a block, which is the least that is read from a file."""
    row: int = array.dtype.itemsize * math.prod(array.shape[1:])
    return max(BLOCK_BYTES // row, 1) if row else max(array.shape[0], 1)


class PagedArray(NDArrayOperatorsMixin):
    """An array in a file. Taking rows or searching reads a few blocks; any other use reads all.

    `read(first, last)` gives the rows of those blocks. A kernel cannot take it.
    """

    def __init__(
        self, dtype: np.dtype[Any], shape: tuple[int, ...], read: Callable[[int, int], Array]
    ) -> None:
        self.dtype, self.shape, self.ndim, self._read = dtype, shape, len(shape), read
        self._size = block_rows(self)
        self._count = -(-shape[0] // self._size)
        self._block = block = lru_cache(_BLOCKS_KEPT)(lambda number: read(number, number + 1))
        self._first = cache(lambda number: block(number)[0].item())

    def through(self, check: Callable[[Array], Array]) -> "PagedArray":
        """The same array, with `check` applied to whatever is read of it."""
        return PagedArray(self.dtype, self.shape, lambda *span: check(self._read(*span)))

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._whole, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: Any, method: str, /, *inputs: Any, **options: Any) -> Any:
        arrays = (one._whole if isinstance(one, PagedArray) else one for one in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._whole, name)

    def __getitem__(self, key: Any) -> Any:
        if self._is_held:
            return self._whole[key]
        rows = np.arange(*key.indices(len(self))) if isinstance(key, slice) else key
        if not (isinstance(rows, np.ndarray) and rows.dtype.kind == "i"):
            return self._whole[key]
        flat = np.where(rows < 0, rows + len(self), rows).ravel()
        found = np.empty((len(flat), *self.shape[1:]), self.dtype)
        for number, own in _groups(flat // self._size):
            found[own] = self._block(number)[flat[own] % self._size]
        return found.reshape(*rows.shape, *self.shape[1:])

    def searchsorted(self, values: Array, side: Any = "left", sorter: None = None) -> Ints:
        if self._is_held:
            return self._whole.searchsorted(values, side)
        bisect, blocks = bisect_left if side == "left" else bisect_right, range(self._count)
        flat, first = values.ravel(), self._first
        after = np.array([bisect(blocks, one, 1, key=first) for one in flat.tolist()], np.intp)
        found = (after - 1) * self._size
        for number, own in _groups(after - 1):
            found[own] += self._block(number).searchsorted(flat[own], side)
        return found.reshape(values.shape)

    @property
    def _is_held(self) -> bool:
        return self._count <= _BLOCKS_KEPT or "_whole" in vars(self)

    @cached_property
    def _whole(self) -> Array:
        return self._read(0, self._count)


def _groups(numbers: Ints) -> Iterator[tuple[int, Ints]]:
    """Each distinct number, and where it stands."""
    order = np.argsort(numbers)
    distinct, first = np.unique(numbers[order], return_index=True)
    ends = [*first.tolist(), len(order)]
    return ((one, order[ends[at] : ends[at + 1]]) for at, one in enumerate(distinct.tolist()))


def pack_table(table: pl.DataFrame) -> Array:
    """A table, text columns and all, as the bytes of a Parquet file."""
    buffer = BytesIO()
    table.write_parquet(buffer, statistics=False)
    return np.frombuffer(buffer.getvalue(), dtype=np.uint8)


@dataclass(frozen=True)
class Stored:
    """One section of a model file. Every getter refuses what is missing or misshapen.

    The values of a `PagedArray` are checked as they are read.
    """

    label: str
    arrays: Mapping[str, Array]
    prefix: str = ""

    def __contains__(self, name: str) -> bool:
        return self.prefix + name in self.arrays

    def section(self, name: str) -> "Stored":
        """The arrays whose names start with `name` and a dot."""
        return Stored(self.label, self.arrays, f"{self.prefix}{name}.")

    def contents(self) -> dict[str, Array]:
        """This section's arrays, unchecked."""
        own = (name for name in self.arrays if name.startswith(self.prefix))
        return {name.removeprefix(self.prefix): self.arrays[name] for name in own}

    def require(self, holds: object, name: str) -> None:
        if not holds:
            raise ModelFileError(
                f"{self.label} is damaged: its part '{self.prefix}{name}' is missing or wrong. "
                "Copy it again, or train it anew."
            )

    def floats(
        self, name: str, *shape: Shape, gaps: bool = False, least: float | None = None
    ) -> Floats:
        """Finite numbers, among which NaN is allowed if `gaps`."""

        def holds(values: Floats) -> object:
            finite = not np.isinf(values).any() if gaps else np.isfinite(values).all()
            return finite and (least is None or not (values < least).any())

        return self._array(name, "f", shape, holds)

    def number(self, name: str) -> float:
        """A value that was stored as an array of one."""
        return float(self.floats(name, 1)[0])

    def indices(self, name: str, *shape: Shape, below: int, least: int = 0) -> Ints:
        def holds(values: Ints) -> object:
            return values.size == 0 or (least <= values.min() and values.max() < below)

        return self._array(name, "iu", shape, holds)

    def bytes(self, name: str) -> Array:
        return np.asarray(self._array(name, "u", (None,))).view(np.uint8)

    def starts(self, name: str, rows: int, entries: int) -> Ints:
        """The row pointer of a sparse matrix."""
        start = np.asarray(self._array(name, "i", (rows + 1,)))
        self.require(start[0] == 0 and start[-1] == entries and (np.diff(start) >= 0).all(), name)
        return start

    def table(self, name: str, schema: Mapping[str, pl.DataType | type]) -> pl.DataFrame:
        """What `pack_table` stored."""
        try:
            table = pl.read_parquet(self.bytes(name).tobytes())
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            table = pl.DataFrame()
        self.require(dict(table.schema) == dict(schema), name)
        return table

    def _array(
        self,
        name: str,
        kinds: str,
        shape: tuple[Shape, ...],
        holds: Callable[[Array], object] = lambda _: True,
    ) -> Array:
        def checked(part: Array) -> Array:
            self.require(holds(part), name)
            return part

        self.require(name in self, name)
        values = self.arrays[self.prefix + name]
        self.require(values.dtype.kind in kinds and values.ndim == len(shape), name)
        self.require(all(n in (None, m) for n, m in zip(shape, values.shape, strict=True)), name)
        if isinstance(values, PagedArray):
            return cast(Array, values.through(checked))
        return checked(values)


def prefixed(section: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Name `arrays` so that `Stored.section` finds them."""
    return {f"{section}.{name}": values for name, values in arrays.items()}
