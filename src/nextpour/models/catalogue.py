"""The beers that a model knows, and how beers from elsewhere relate to them."""

import unicodedata
import zlib
from bisect import bisect_left
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from nextpour.arrays import Array, Ints
from nextpour.beer import datafile
from nextpour.beer.lookup import ByText, index, pack_indexes
from nextpour.beer.matching import Matcher
from nextpour.beer.names import brewery_key
from nextpour.beer.styles import place
from nextpour.beer.words import fold
from nextpour.models.data import UNKNOWN, Traits
from nextpour.reading.beers import qualified
from nextpour.storage import Stored, prefixed

_SEARCH_COST = 8  # of a binary search for one id, beside hashing one
_NAME_MODULES = "datafile", "lookup", "matching", "names", "words"


@cache
def name_rules() -> str:
    """Changes with any code or word list that an index of names rests on."""
    code = [datafile.DATA.parent / f"{name}.py" for name in _NAME_MODULES]
    files = [*code, datafile.DATA / "words.txt", Path(__file__)]
    digest = zlib.crc32("".join(file.read_text("utf-8") for file in files).encode())
    return f"{digest:08x} Unicode {unicodedata.unidata_version}"


def positions_in(sorted_ids: pl.Series, ids: pl.Series) -> Ints:
    """Where each of `ids` stands in `sorted_ids`, or UNKNOWN."""
    if len(ids) * _SEARCH_COST < len(sorted_ids):
        wanted = ids.cast(pl.String)
        at = sorted_ids.search_sorted(wanted.fill_null("")).to_numpy().clip(max=len(sorted_ids) - 1)
        here = sorted_ids.gather(at).eq_missing(wanted).to_numpy()
        return np.where(here, at.astype(np.int32), np.int32(UNKNOWN))
    places = pl.int_range(len(sorted_ids), dtype=pl.Int32, eager=True)
    found = ids.cast(pl.String).replace_strict(sorted_ids, places, default=UNKNOWN)
    return found.cast(pl.Int32).to_numpy(writable=True)


class SortedIds:
    """`positions_in` for one id at a time, without the cost of hashing or copying them all."""

    def __init__(self, ids: pl.Series) -> None:
        self._ids, self._id_at, self._last = ids, cache(ids.item), len(ids) - 1

    def __reduce__(self) -> tuple[object, ...]:
        return SortedIds, (self._ids,)

    def position(self, one: str) -> int:
        at = bisect_left(range(self._last), one, key=self._id_at)
        return at if self._last >= 0 and self._id_at(at) == one else UNKNOWN


def _codes(labels: pl.Series) -> Ints:
    ranks = labels.str.to_lowercase().rank("dense").cast(pl.Int32)
    return (ranks - 1).fill_null(UNKNOWN).to_numpy(writable=True)


def _labels(column: pl.Series, codes: Ints) -> list[str]:
    first = np.full(codes.max(initial=UNKNOWN) + 2, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return column.gather(first[:-1]).to_list()


@dataclass(frozen=True)
class Catalogue:
    beers: pl.DataFrame  # BEER_SCHEMA, sorted by id
    site: str | None
    traits: Traits
    uncorrected: pl.DataFrame | None = None  # what `traits` came from, if `beers` has changed
    stored: Stored | None = None  # the `index_arrays` of a file, if its `name_rules` still hold

    @classmethod
    def of(cls, beers: pl.DataFrame, site: str | None) -> Self:
        abv = beers["abv"].cast(pl.Float32).to_numpy(writable=True)
        return cls(beers, site, Traits(_codes(beers["style"]), _codes(beers["brewery"]), abv))

    def corrected(self, details: pl.DataFrame) -> Self:
        beers = self.beers.update(
            details.unique("beer", keep="last"), on="beer", include_nulls=True
        )
        return replace(self, beers=beers, uncorrected=self.as_trained)

    @property
    def as_trained(self) -> pl.DataFrame:
        return self.beers if self.uncorrected is None else self.uncorrected

    def __len__(self) -> int:
        return self.beers.height

    @property
    def row_count(self) -> int:
        return len(self)

    def index_arrays(self) -> dict[str, Array]:
        """The indexes of the names as trained, for a model file."""
        if self.stored is not None:
            return self.stored.contents()
        matcher = self.matcher if self.uncorrected is None else Matcher(self.uncorrected)
        return pack_indexes(self) | prefixed("matcher", matcher.index_arrays())

    @cached_property
    def styles(self) -> list[str]:
        """The site's own style names, in the order of `traits.style`."""
        return _labels(self.as_trained["style"], self.traits.style)

    @cached_property
    def style_families(self) -> Ints:
        """A number for each of `styles`. One that the vocabulary lacks is a family by itself."""
        names = [placed.family.key if (placed := place(name)) else name for name in self.styles]
        return np.unique(names, return_inverse=True)[1].astype(np.int32)

    @cached_property
    def breweries(self) -> list[str]:
        return _labels(self.as_trained["brewery"], self.traits.brewery)

    @cached_property
    def matcher(self) -> Matcher:
        stored = self.stored and self.stored.section("matcher")
        as_stored = self.uncorrected is None
        return Matcher(self.beers, self.site, stored if as_stored else None, self._ids.position)

    def positions(self, ids: pl.Series) -> Ints:
        return positions_in(self.beers["beer"], ids)

    def positions_of(self, drinks: pl.DataFrame) -> Ints:
        """By `beer` and, where beers share a name that is their id, by `brewery` too."""
        found = self.positions(drinks["beer"])
        if not (drinks["brewery"].count() and self.beers["beer"].str.ends_with(")").any()):
            return found
        own = self.positions(
            drinks.select(qualified(pl.col("beer"), pl.col("brewery"))).to_series()
        )
        return np.where(own == UNKNOWN, found, own)

    def position(self, beer: str) -> int:
        return self._ids.position(beer)

    def known_positions(self, ids: Collection[str]) -> Ints:
        """The positions of those `ids` that are here."""
        return np.array([at for at in map(self.position, ids) if at != UNKNOWN], np.int32)

    def style_position(self, style: str | None) -> int:
        """The catalogue's style of this name, or else its closest kin in the vocabulary."""
        if not style:
            return UNKNOWN
        if (exact := self._style_by_name.get(fold(style))) is not None:
            return exact
        placed = place(style)
        kin = (self._style_by_key.get(s.key) for s in reversed(placed.lineage)) if placed else ()
        return next((position for position in kin if position is not None), UNKNOWN)

    def brewery_position(self, brewery: str | None) -> int:
        if not brewery:
            return UNKNOWN
        exact = self._brewery_by_name.get(brewery.lower())
        return self._brewery_by_key.get(brewery_key(brewery), UNKNOWN) if exact is None else exact

    @cached_property
    def _ids(self) -> SortedIds:
        return SortedIds(self.beers["beer"])

    @cached_property
    def _style_by_name(self) -> dict[str, int]:
        return {fold(name): position for position, name in enumerate(self.styles)}

    @cached_property
    def _style_by_key(self) -> dict[str, int]:
        """For each style of the vocabulary, the commonest one here that is it or comes under it."""
        sizes = np.bincount(self.traits.style + 1, minlength=len(self.styles) + 1)[1:]
        itself: dict[str, int] = {}
        beneath: dict[str, int] = {}
        for position in np.argsort(-sizes, kind="stable").tolist():
            if placed := place(self.styles[position]):
                itself.setdefault(placed.key, position)
                for ancestor in placed.lineage:
                    beneath.setdefault(ancestor.key, position)
        return beneath | itself

    @index(ByText(int))
    def _brewery_by_name(self) -> Mapping[str, int]:
        return {name.lower(): position for position, name in enumerate(self.breweries)}

    @index(ByText(int))
    def _brewery_by_key(self) -> Mapping[str, int]:
        """A key that two breweries share finds neither."""
        found: dict[str, int] = {}
        for position, name in enumerate(self.breweries):
            if key := brewery_key(name):
                found[key] = UNKNOWN if key in found else position
        return {key: position for key, position in found.items() if position != UNKNOWN}
