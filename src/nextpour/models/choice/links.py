"""How far having one beer leads to having another.

Among the most popular beers, the head, this is EASE (Steck, 2019) with the dropout penalty of Steck
(2020). Any other beer is linked to its nearest neighbours alone, so size grows with the catalogue
and not with its square.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nextpour.arrays import Array, Flags, Floats, Ints
from nextpour.compute import in_parallel
from nextpour.models.choice.tables import COUNT_BITS, WEIGHT_UNIT, Graph, Incidence
from nextpour.models.data import PUBLIC_RATERS, Interactions
from nextpour.storage import Stored

HEAD = 3072  # beers; the inverse takes time by the cube of this, and the file a byte by its square
_NEIGHBOURS = 30
_PENALTY, _DROPOUT = 0.5, 2.5  # times the root of the number of rows, and times a beer's own count
_ACTIVITY_POWER = -0.6  # someone who has had everything says little about any one pair
_LONGEST_HISTORY = 1000  # pairs grow by the square, so a longer one is sampled
_PARTS = 8


class Neighbours(NamedTuple):
    """A row for each beer asked about, nearest first, and filled up with zeros."""

    beer: Ints
    closeness: Floats  # the cosine, but for the norm of the beer that was asked about
    people: Ints  # who had both
    weight: Floats  # the sum of theirs


def neighbours(
    had: Incidence,
    weight: Floats,
    rows: Ints,
    norm: Floats,
    least: int,
    count: int,
    head: int = 0,
    counted: Flags | None = None,
) -> tuple[Neighbours, Floats, Flags]:
    """The nearest beers to each of `rows`, and for the head its Gram matrix and common pairs.

    Every user has their `weight`, but only the `counted` ones are among a pair's people.
    """
    from nextpour.models.choice import kernels

    packed = np.rint(weight * WEIGHT_UNIT).astype(np.int64) << COUNT_BITS
    packed += 1 if counted is None else counted
    gram, common = np.zeros((head, head), np.float32), np.zeros((head, head), bool)
    parts = [np.arange(part, len(rows), _PARTS) for part in range(min(_PARTS, len(rows)))]
    found = [np.zeros((len(rows), count), kind) for kind in (np.int32, np.float32, np.int64)]

    def fill(part: Ints) -> None:
        own = [table[part] for table in found]
        kernels.cooccurrences(had, packed, rows[part], norm, least, gram, common, *own)
        for table, filled in zip(found, own, strict=True):
            table[part] = filled

    in_parallel(fill, parts)
    sums, people = np.divmod(found[2], 2**COUNT_BITS)
    return Neighbours(found[0], found[1], people, sums / WEIGHT_UNIT), gram, common


@dataclass(frozen=True, eq=False)
class Links:
    order: Ints  # the catalogue's positions by rank, the most popular first
    graph: Graph  # by rank
    common: Array  # a bit for each pair of the head that PUBLIC_RATERS have had; all others are so

    @classmethod
    def fit(cls, had: Interactions, beers: int, seed: int, head: int = HEAD) -> Self:
        from nextpour.models.choice import kernels

        if (sizes := np.diff(had.start)).max() > _LONGEST_HISTORY:
            chance = (_LONGEST_HISTORY / sizes.clip(1)).astype(np.float32).repeat(sizes)
            had = had.where(np.random.default_rng(seed).random(len(had), np.float32) < chance)
        sizes, people = np.diff(had.start), np.bincount(had.beer, minlength=beers)
        order = np.argsort(-people, kind="stable").astype(np.int32)
        head = min(head, int((people > 1).sum()))
        rank, weight = _inverse_order(order)[had.beer], sizes.clip(1) ** _ACTIVITY_POWER
        weight *= len(had) / max(weight @ sizes, 1)
        own = np.bincount(rank, weight.repeat(sizes), beers)
        rows = np.arange(max(head, (people >= PUBLIC_RATERS).sum()), dtype=np.int32)
        linkable = np.flatnonzero(rank < len(rows))
        table = kernels.incidence(linkable.searchsorted(had.start), rank[linkable], len(rows))
        norm = np.sqrt(own[rows] + 10)
        near, gram, common = neighbours(
            table, weight, rows, norm, PUBLIC_RATERS, _NEIGHBOURS, head, had.vouched
        )
        # What EASE would give a pair that stood alone, less what chance would.
        by_chance = own[rows, None] * own[near.beer] * (weight @ sizes**2.0) / own.sum() ** 2
        penalised = own * (1 + _DROPOUT) + _PENALTY * len(had) ** 0.5
        link = (near.weight - by_chance) / penalised[rows, None]
        np.fill_diagonal(gram, penalised[:head])
        kept = (near.people > 0) & (link > 1e-6)
        start = np.pad(kept.sum(axis=1).cumsum(), (1, 0))
        start = np.pad(start, (0, beers - len(rows)), "edge")
        graph = Graph(*_ease(gram), start, near.beer[kept], link[kept].astype(np.float32))
        return cls(order, graph, np.packbits(common | common.T, axis=1))

    def arrays(self) -> dict[str, Array]:
        return {"order": self.order, "common": self.common, **self.graph._asdict()}

    @classmethod
    def restore(cls, stored: Stored, beers: int) -> Self:
        order, unit = stored.indices("order", beers, below=beers), stored.floats("unit", None)
        stored.require(np.bincount(order).max() == 1 and len(unit) <= beers, "order")
        head, beer = len(unit), stored.indices("beer", None, below=beers)
        graph = Graph(
            stored.indices("dense", head, head, least=-128, below=128),
            unit,
            stored.starts("start", beers, len(beer)),
            beer,
            stored.floats("weight", len(beer)),
        )
        stored.require((graph.weight >= 1e-7).all(), "weight")
        return cls(order, graph, stored.indices("common", head, (head + 7) // 8, below=256))

    @property
    def head(self) -> Ints:
        return self.order[: len(self.common)]

    @cached_property
    def rank(self) -> Ints:
        return _inverse_order(self.order)

    @cached_property
    def shared(self) -> Graph:
        """Only the links that rest on enough people to be shown, or quoted."""
        common = np.unpackbits(self.common, axis=1, count=len(self.common)).view(np.int8)
        return self.graph._replace(dense=self.graph.dense * common)


def _inverse_order(order: Ints) -> Ints:
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    return rank


def _ease(gram: Floats) -> tuple[Array, Floats]:
    """The weights in a byte each, and each row's unit. `gram` is an upper triangle, and is lost."""
    _invert(gram)
    gram *= -1 / gram.diagonal()
    np.fill_diagonal(gram, 0)
    unit = np.maximum(gram.max(axis=1, initial=1e-9), -gram.min(axis=1, initial=0)) / 127
    gram *= 1 / unit[:, None]
    return np.rint(gram, out=gram).astype(np.int8), unit


def _invert(matrix: Floats) -> None:
    """In place, from the upper triangle, by halves. SciPy's LAPACK would block other threads."""
    if len(matrix) <= 64:
        matrix[:] = np.linalg.inv(np.triu(matrix) + np.triu(matrix, 1).T)
        return
    half = len(matrix) // 2
    first, corner, second = matrix[:half, :half], matrix[:half, half:], matrix[half:, half:]
    _invert(first)
    solved = first @ corner
    second -= corner.T @ solved
    _invert(second)
    np.matmul(-solved, second, out=corner)
    first -= corner @ solved.T
    matrix[half:, :half] = corner.T
