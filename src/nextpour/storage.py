"""Arrays read back from a model file, checked before any kernel indexes with them."""

from collections.abc import Mapping
from dataclasses import dataclass
from io import BytesIO

import numpy as np
import polars as pl

from nextpour.arrays import Array, Floats, Ints
from nextpour.errors import ModelFileError

Shape = int | None  # None accepts any length


def pack_table(table: pl.DataFrame) -> Array:
    """A table, text columns and all, as the bytes of a Parquet file."""
    buffer = BytesIO()
    table.write_parquet(buffer, statistics=False)
    return np.frombuffer(buffer.getvalue(), dtype=np.uint8)


@dataclass(frozen=True)
class Stored:
    """One section of a model file. Every getter refuses what is missing or misshapen."""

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

    def floats(self, name: str, *shape: Shape, gaps: bool = False) -> Floats:
        """Finite numbers, among which NaN is allowed if `gaps`."""
        values = self._array(name, "f", shape)
        self.require(not np.isinf(values).any() if gaps else np.isfinite(values).all(), name)
        return values

    def number(self, name: str) -> float:
        """A value that was stored as an array of one."""
        return float(self.floats(name, 1)[0])

    def indices(self, name: str, *shape: Shape, below: int, least: int = 0) -> Ints:
        values = self._array(name, "iu", shape)
        self.require(values.size == 0 or (least <= values.min() and values.max() < below), name)
        return values

    def starts(self, name: str, rows: int, entries: int) -> Ints:
        """The row pointer of a sparse matrix."""
        start = self._array(name, "i", (rows + 1,))
        self.require(start[0] == 0 and start[-1] == entries and (np.diff(start) >= 0).all(), name)
        return start

    def table(self, name: str, schema: Mapping[str, pl.DataType | type]) -> pl.DataFrame:
        """What `pack_table` stored."""
        try:
            table = pl.read_parquet(self._array(name, "u", (None,)).tobytes())
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            table = pl.DataFrame()
        self.require(dict(table.schema) == dict(schema), name)
        return table

    def _array(self, name: str, kinds: str, shape: tuple[Shape, ...]) -> Array:
        self.require(name in self, name)
        values = self.arrays[self.prefix + name]
        self.require(values.dtype.kind in kinds and values.ndim == len(shape), name)
        self.require(all(n in (None, m) for n, m in zip(shape, values.shape, strict=True)), name)
        return values


def prefixed(section: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """Name `arrays` so that `Stored.section` finds them."""
    return {f"{section}.{name}": values for name, values in arrays.items()}
