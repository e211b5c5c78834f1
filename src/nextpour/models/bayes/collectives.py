"""How the shards of a run pool their sums and share their draws. A lone shard copies nothing.

Every shard must make the same calls in the same order, so none is made from `in_parallel`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, TypeVar, cast

import numpy as np

from nextpour.arrays import Floats, Ints
from nextpour.compute import in_parallel, spans
from nextpour.jit import kernel
from nextpour.models.bayes.products import aligned
from nextpour.models.bayes.terms import SLOT_BITS

Value = TypeVar("Value", bound=Any)
_SMALL = 8192  # entries of an array that is quicker sent whole to everyone than in two rounds
_ROWS = 8  # of sums, added by one thread at a time


def add_up(parts: Sequence[Value]) -> Value:
    """Add arrays, or named tuples of them, in order, so that the rounding is always the same."""
    first: Any = parts[0]
    if isinstance(first, tuple):
        columns = zip(*parts, strict=True)
        return cast(Value, type(first)(*map(add_up, columns)))
    return reduce(add, parts)


def sorted_union(keys: Sequence[Ints]) -> Ints:
    ordered = np.sort(np.concatenate(keys))
    new = np.ones(len(ordered), bool)
    new[1:] = ordered[1:] != ordered[:-1]
    distinct: Ints = ordered[new]
    return distinct


@dataclass
class Communicator:
    """One shard's link to them all. By default it is the only one."""

    rank: int = 0
    size: int = 1
    # Given an item for each shard, it waits for and returns the item that each had for this one.
    all_to_all: Callable[[list[Any]], list[Any]] = list

    def __reduce__(self) -> tuple[Any, ...]:
        """A checkpoint outlives the link, so whoever restores it sets `all_to_all`."""
        return Communicator, (self.rank, self.size, None)

    def all_gather(self, value: Value) -> list[Value]:
        return self.all_to_all([value] * self.size)

    def joined(self, values: Floats) -> Floats:
        """The shards' arrays end to end, along the last axis."""
        return values if self.size == 1 else np.concatenate(self.all_gather(values), axis=-1)

    def all_reduce(self, value: Value) -> Value:
        """The sum over the shards. Each adds up a slice of a long array, and passes that round."""
        if self.size == 1 or not isinstance(value, np.ndarray) or value.size <= _SMALL:
            return add_up(self.all_gather(value))
        own = add_up(self.all_to_all(np.array_split(value.ravel(), self.size)))
        return cast(Value, self.joined(own).reshape(value.shape))

    def broadcast(self, value: Value) -> Value:
        """The first shard's value, where another processor's rounding could flip an answer."""
        return cast(Value, self.all_gather(None if self.rank else value)[0])


@dataclass(frozen=True)
class Route:
    """Between the beers, or cells, that a shard's ratings use and those that it owns."""

    comm: Communicator
    used: Sequence[Ints]  # for each shard, the places here of what this one uses and that one owns
    owned: Sequence[Ints]  # and of what that one uses and this one owns
    used_count: int
    owned_count: int

    def reduce(self, sums: Floats) -> Floats:
        """From this shard's sums, a column for each thing used, to all shards' for each owned."""
        if self.comm.size == 1:
            return sums
        sums = np.ascontiguousarray(sums)
        parts = self.comm.all_to_all(in_parallel(lambda places: sums.take(places, 1), self.used))
        total = np.zeros((len(sums), self.owned_count), sums.dtype)

        def add_rows(rows: slice) -> None:
            for places, part in zip(self.owned, parts, strict=True):
                _add_columns(part[rows], places, total[rows])

        in_parallel(add_rows, [slice(*span) for span in spans(len(sums), _ROWS)])
        return total

    def gather(self, values: Floats) -> Floats:
        """From a row for each thing owned to a row for each thing used."""
        if self.comm.size == 1:
            return values
        parts = self.comm.all_to_all([values.take(places, 0) for places in self.owned])
        found = np.zeros((self.used_count, *values.shape[1:]), values.dtype)
        for places, part in zip(self.used, parts, strict=True):
            found[places] = part
        return aligned(found) if found.ndim > 1 else found


class BeerRanges:
    """Each shard owns a range of the beers, and their cells. The first range is never empty."""

    def __init__(self, comm: Communicator, count: Floats) -> None:
        # A beer costs its owner a draw, and a message from each shard that has rated it.
        cost = np.append(0, np.cumsum(1 + np.minimum(count, comm.size)))
        bounds = np.searchsorted(cost, np.linspace(0, cost[-1], comm.size + 1))
        self.comm, self.cuts = comm, bounds[1:-1]
        self.own = slice(*bounds[comm.rank : comm.rank + 2].tolist())

    def beer_route(self, rated: Ints) -> Route:
        """For a shard that has this many ratings of each beer."""
        beers = np.flatnonzero(rated)
        used = np.split(beers, beers.searchsorted(self.cuts))
        owned = [asked - self.own.start for asked in self.comm.all_to_all(used)]
        return Route(self.comm, used, owned, len(rated), self.own.stop - self.own.start)

    def cell_route(self, keys: Ints) -> tuple[Ints, Route]:
        """For a shard that uses these sorted keys of BEER_QUARTER. Also gives those it owns."""
        if self.comm.size == 1:
            return keys, Route(self.comm, [], [], len(keys), len(keys))
        cuts = keys.searchsorted(self.cuts << SLOT_BITS)
        asked = self.comm.all_to_all(np.split(keys, cuts))
        own = sorted_union(asked)
        used, owned = np.split(np.arange(len(keys)), cuts), [own.searchsorted(a) for a in asked]
        return own, Route(self.comm, used, owned, len(keys), len(own))

    def cell_count(self, keys: Ints) -> int:
        """How many distinct keys the shards use between them."""
        return self.comm.all_reduce(len(self.cell_route(keys)[0]))


@kernel
def _add_columns(values: Floats, places: Ints, out: Floats) -> None:
    for row in range(len(values)):
        for column in range(len(places)):
            out[row, np.uint64(places[column])] += values[row, column]
