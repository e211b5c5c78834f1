"""Ids as integers: coded batch by batch as they come, then put in order."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from nextpour.reading import cells


class Coder:
    """Gives each spelling in each of some columns a code, the same in every batch."""

    def __init__(self, names: list[str]) -> None:
        # Polars forgets the categories that no column holds.
        self._held = pl.DataFrame(schema={n: pl.Categorical(pl.Categories.random()) for n in names})
        self.counts = dict.fromkeys(names, 0)

    def codes(self, batch: Mapping[str, pl.Series]) -> dict[str, pl.Series]:
        written = pl.DataFrame({name: cells.as_strings(batch[name]) for name in self.counts})
        codes = written.select(
            pl.col(name).cast(dtype).to_physical() for name, dtype in self._held.schema.items()
        )
        for name, highest in codes.max().row(0, named=True).items():
            self.counts[name] = max(self.counts[name], 0 if highest is None else highest + 1)
        return codes.to_dict()

    def numbering(self, name: str) -> "Numbering":
        """The ids behind the codes. Each spelling is cleaned once, however many rows it has."""
        every = pl.int_range(self.counts[name], dtype=pl.UInt32).cat.to(self._held[name].dtype)
        return Numbering(cells.ids(pl.select(every.cast(pl.String).alias(name)).to_series()))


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
