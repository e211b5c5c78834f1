"""Ids as integers: coded batch by batch as they come, then put in order."""

from functools import cached_property

import polars as pl

from nextpour.reading import cells


class Numbering:
    """The ids of one column. Each spelling is cleaned once, however many rows it has."""

    def __init__(self) -> None:
        self._categories = pl.Categories.random()
        self._holder = pl.Series(dtype=pl.Categorical(self._categories))  # Polars frees unheld ones

    def codes(self, written: pl.Series) -> pl.Series:
        """A batch of ids as codes. Ask for all codes before anything else."""
        return cells.as_strings(written).cast(self._holder.dtype).to_physical()

    @cached_property
    def _ids(self) -> pl.Series:
        return cells.ids(self._categories.to_series())

    def ids_of(self, codes: pl.Series) -> pl.Series:
        return self._ids.gather(codes).alias(codes.name)

    def blanks(self, codes: pl.Series) -> pl.Series:
        """Which rows have no id."""
        if not self._ids.has_nulls():
            return codes.is_null()
        return self._ids.is_null().gather(codes).fill_null(True)

    def in_order(self, codes: pl.Series, thinned: bool) -> tuple[pl.Series, pl.Series]:
        """The sorted ids, and each row's position among them. `thinned` rows may lack some ids."""
        used = self.ids_of(codes.unique()) if thinned else self._ids
        ids = used.drop_nulls().unique().sort()
        positions = self._ids.cast(pl.Enum(ids), strict=False).to_physical().cast(pl.Int32)
        return ids.alias(codes.name), positions.gather(codes).alias(codes.name)
