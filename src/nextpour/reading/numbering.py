"""Ids as integers: coded batch by batch as they come, then put in order."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from nextpour.arrays import Ints
from nextpour.compute import spans
from nextpour.reading import cells

_RUN = 2**16  # rows looked up at once
_JOINT = "\0\x1f"


class Coder:
    """Gives each spelling in a column a code, the same in every batch.

    Looking up text slows as the ids outgrow the processor's cache, so a table of 64-bit hashes
    answers for the ids that were seen before. A struct of `beer` and `brewery` gets a code for
    each pair.
    """

    def __init__(self, name: str) -> None:
        # Polars forgets the categories that no column holds.
        self._held = pl.Series(name, dtype=pl.Categorical(pl.Categories.random()))
        self._known = np.zeros((0, 2), dtype=np.int64)  # a hash and its code, in the hash's slot
        self.count = 0

    def codes(self, written: pl.Series) -> pl.Series:
        codes = np.empty(len(written), dtype=np.int32)
        for first, last in spans(len(written), _RUN):
            codes[first:last] = self._recalled(written[first:last])
        return pl.Series(codes).cast(pl.UInt32, strict=False)

    def _recalled(self, written: pl.Series) -> Ints:
        """The codes, and -1 for null."""
        if len(self._known) <= 2 * self.count:
            self._known = np.zeros((1 << (4 * self.count + _RUN).bit_length(), 2), dtype=np.int64)
        hashes = written.hash().to_numpy().view(np.int64) | 1
        # Most tables keep each user's rows together, or each beer's.
        starts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
        hashes = hashes[starts]
        slots = (hashes >> 24) & (len(self._known) - 1)
        found, codes = self._known.take(slots, axis=0).T
        if len(new := np.flatnonzero(found != hashes)):
            unseen = _spelled(written.gather(starts[new]))
            coded = unseen.cast(self._held.dtype).to_physical().cast(pl.Int64).fill_null(-1)
            codes[new] = fresh = coded.to_numpy()
            self._known[slots[new]] = np.column_stack([hashes[new], fresh])
            self.count = max(self.count, int(fresh.max()) + 1)
        if len(starts) < len(written):
            codes = codes.repeat(np.diff(starts, append=len(written)))
        return np.asarray(codes)

    def numbering(self) -> "Numbering":
        """The ids behind the codes. Each spelling is cleaned once, however many rows it has."""
        every = pl.int_range(self.count, dtype=pl.UInt32).cat.to(self._held.dtype).cast(pl.String)
        spellings = pl.select(every.str.splitn(_JOINT, 2).struct[0]).to_series()
        return Numbering(cells.ids(spellings).alias(self._held.name))


def _spelled(written: pl.Series) -> pl.Series:
    if written.dtype != pl.Struct or written.struct.fields != ["beer", "brewery"]:
        return cells.as_strings(written)
    own, other = map(cells.as_strings, written.struct.unnest())
    return own + _JOINT + other.fill_null("")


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
