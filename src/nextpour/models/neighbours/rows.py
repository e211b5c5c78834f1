"""A sparse matrix as the kernels take it."""

from typing import NamedTuple

import numpy as np

from nextpour.arrays import Array, Floats, Ints
from nextpour.storage import Stored


class Rows(NamedTuple):
    """Row r is `column` and `value` from `start[r]` to `end[r]`, so taking rows copies no entry."""

    start: Ints
    end: Ints
    column: Ints
    value: Floats

    @classmethod
    def of(cls, pointer: Ints, column: Ints, value: Floats) -> "Rows":
        pointer = pointer.astype(np.int64, copy=False)
        column, value = column.astype(np.int32, copy=False), value.astype(np.float32, copy=False)
        return cls(pointer[:-1], pointer[1:], column, value)

    @classmethod
    def restore(cls, stored: Stored, size: int) -> "Rows":
        """A square matrix of weights."""
        column = stored.indices("column", None, below=size)
        value = stored.floats("value", len(column))
        stored.require((value > 0).all(), "value")
        return cls.of(stored.starts("pointer", size, len(column)), column, value)

    def arrays(self) -> dict[str, Array]:
        return {"pointer": self.pointer, "column": self.column, "value": self.value}

    @property
    def lengths(self) -> Ints:
        return self.end - self.start

    @property
    def pointer(self) -> Ints:
        """Of a whole matrix."""
        return np.append(self.start, len(self.column))

    def take(self, rows: Ints | slice) -> "Rows":
        return self._replace(start=self.start[rows], end=self.end[rows])

    def row(self, row: int) -> tuple[Ints, Floats]:
        entries = slice(self.start[row], self.end[row])
        return self.column[entries], self.value[entries]

    def transposed(self, columns: int) -> "Rows":
        """Of a whole matrix."""
        from scipy.sparse import csr_array

        turned = csr_array(
            (self.value, self.column, self.pointer), (len(self.start), columns)
        ).tocsc()
        return Rows.of(turned.indptr, turned.indices, np.asarray(turned.data))
