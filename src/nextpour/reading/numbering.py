"""Ids as integers: coded batch by batch as they come, then put in order."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import polars as pl

from nextpour.reading import cells


class Coder:
    """Gives each spelling in a column a code, the same in every batch."""

    def __init__(self, name: str) -> None:
        # Polars forgets the categories that no column holds.
        self._held = pl.Series(name, dtype=pl.Categorical(pl.Categories.random()))
        self.count = 0

    def codes(self, written: pl.Series) -> pl.Series:
        if not _are_small_numbers(written):
            return self._looked_up(written)
        numbers = written.cast(pl.Int64).to_numpy()
        used = np.bincount(numbers) > 0  # so that each becomes text once, not once for each row
        codes = self._looked_up(pl.Series(np.flatnonzero(used)))
        return codes.gather((used.cumsum(dtype=np.uint32) - 1)[numbers])

    def _looked_up(self, written: pl.Series) -> pl.Series:
        codes = cells.as_strings(written).cast(self._held.dtype).to_physical()
        if codes.count():
            self.count = max(self.count, cast(int, codes.max()) + 1)
        return codes

    def numbering(self) -> "Numbering":
        """The ids behind the codes. Each spelling is cleaned once, however many rows it has."""
        every = pl.int_range(self.count, dtype=pl.UInt32).cat.to(self._held.dtype).cast(pl.String)
        return Numbering(cells.ids(pl.select(every).to_series()).alias(self._held.name))


def _are_small_numbers(ids: pl.Series) -> bool:
    if not ids.dtype.is_integer() or ids.has_nulls() or ids.is_empty():
        return False
    return cast(int, ids.min()) >= 0 and cast(int, ids.max()) < 8 * len(ids)


@dataclass(frozen=True)
class Numbering:
    ids: pl.Series  # for each code; null if blank, and perhaps the same for several

    def blanks(self, codes: pl.Series) -> pl.Series:
        """Which rows have no id."""
        if not self.ids.has_nulls():
            return codes.is_null()
        return self.ids.is_null().gather(codes).fill_null(True)

    def among(self, codes: pl.Series) -> "Numbering":
        """Without the ids that none of `codes` has."""
        used = np.zeros(len(self.ids), dtype=np.bool_)
        used[codes.drop_nulls().to_numpy()] = True
        return Numbering(self.ids.zip_with(pl.Series(used), self.ids.clear(1)))

    def in_order(self) -> tuple[pl.Series, pl.Series]:
        """The ids sorted, and each code's position among them."""
        positions = (self.ids.rank("dense") - 1).cast(pl.Int32)
        known = positions.is_not_null()
        code_at = np.zeros(positions.drop_nulls().n_unique(), dtype=np.uint32)
        code_at[positions.filter(known).to_numpy()] = known.arg_true().to_numpy()
        return self.ids.gather(code_at), positions
