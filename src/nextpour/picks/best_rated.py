"""Each of many users' highest predictions among some beers, found without scoring them all.

The most promising beers are scored first. A user is done once their list beats an upper bound on
all the others, so the lists are those that scoring every beer would give.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from nextpour.arrays import Array, Floats, Ints, top_k
from nextpour.compute import in_parallel, serial_blas, spans
from nextpour.models.contract import UpperBound
from nextpour.models.data import UNKNOWN, Interactions, owners, rows_of_users
from nextpour.models.model import Model

SCORES_A_BLOCK = 2_000_000
_USERS_A_BLOCK = 1024
_LEAST_USERS = 200  # for fewer, the bound costs more than it saves
_HEAD_SIZES = [4**power for power in range(4, 12)]
_LEAST_HEAD = 20  # times the length of a list; a smaller head settles too few users
_KNOTS = 16
_ROUNDING = 1e-5  # of a score, in single precision


class _Head:
    """Some of the beers, ready to be scored for any users."""

    def __init__(self, model: Model, beers: Ints, day: float) -> None:
        self.beers, self.column_of = beers, np.full(len(model.catalogue), -1, np.int32)
        self.column_of[beers] = np.arange(len(beers))
        self.score: Callable[[Ints], Floats] = model.scorer.catalogue_scorer(model.data, beers, day)

    def cells(self, table: Interactions, users: Ints) -> tuple[Ints, Ints, Ints]:
        """The row, the column and the beer of each of these users' pairs that is here."""
        start, rows = rows_of_users(table.start, users)
        beer = table.beer[rows]
        here = np.flatnonzero(self.column_of[beer] >= 0)
        return owners(start)[here], self.column_of[beer[here]], beer[here]


class _Order:
    """The beers by their bound for a usual user, highest first."""

    def __init__(self, bound: UpperBound, users: int) -> None:
        self.of_users = bound.of_users
        _, reach = bound.of_users(np.arange(0, users, users // _USERS_A_BLOCK + 1, dtype=np.int32))
        self.places = np.argsort(-bound.usual - np.median(reach) * bound.spread)
        self.usual, self.spread = bound.usual[self.places], bound.spread[self.places]

    def most_after(self, size: int, level: Floats, reach: Floats) -> Floats:
        """Each user's bound on the later beers. It is convex in reach, so a chord lies above it."""
        knots = np.unique(np.quantile(reach, np.linspace(0, 1, _KNOTS)))
        highest = [(self.usual[size:] + knot * self.spread[size:]).max() for knot in knots]
        most: Floats = level + np.interp(reach, knots, highest)
        return most + _ROUNDING * np.abs(most)


class BestRated:
    def __init__(
        self, model: Model, beers: Ints, day: float, skipped: Interactions | None, repeats: bool
    ) -> None:
        self.model, self.beers, self.day, self.repeats = model, beers, day, repeats
        self.closed = [table for table in (None if repeats else model.had, skipped) if table]
        self.heads: dict[int, _Head] = {}

    def best(self, users: Ints, top: int) -> tuple[Ints, Floats]:
        """A row of beers for each user, with UNKNOWN where too few are left, and their scores."""
        top, left = min(top, len(self.beers)), np.arange(len(users))
        beers, scores = np.empty((len(users), top), np.int32), np.empty((len(users), top), "f")
        sizes = [size for size in _HEAD_SIZES if _LEAST_HEAD * top < size < len(self.beers) / 2]
        with serial_blas:  # each of our threads has a block of its own
            # With repeats, a user's own rating of a beer may lift it past the bound.
            if sizes and len(users) >= _LEAST_USERS and not self.repeats and (order := self._order):
                level, reach = _by_block(order.of_users, users, _USERS_A_BLOCK)
                for size in sizes:
                    head = self._head(order.places[:size])
                    beers[left], scores[left] = self._among(head, users[left], top)
                    most = order.most_after(size, level[left], reach[left])
                    if not len(left := left[scores[left, -1] <= most]):
                        return beers, scores
            whole = self._head(np.arange(len(self.beers)))
            beers[left], scores[left] = self._among(whole, users[left], top)
        return beers, scores

    @cached_property
    def _order(self) -> _Order | None:
        bound = self.model.scorer.upper_bound(self.model.data, self.beers, self.day)
        return _Order(bound, len(self.model.users)) if bound else None

    def _head(self, places: Ints) -> _Head:
        """It keeps the catalogue's order, which settles ties."""
        if len(places) not in self.heads:
            self.heads[len(places)] = _Head(self.model, self.beers[np.sort(places)], self.day)
        return self.heads[len(places)]

    def _among(self, head: _Head, users: Ints, top: int) -> tuple[Ints, Floats]:
        def block(own: Ints) -> tuple[Ints, Floats]:
            scores = np.ascontiguousarray(head.score(own), np.float32)
            if self.repeats:
                row, column, beer = head.cells(self.model.had, own)
                scores[row, column] = self.model.recalled(own[row], beer, scores[row, column])
            for table in self.closed:
                scores[head.cells(table, own)[:2]] = -np.inf
            return top_k(scores, top)

        size = int(np.clip(SCORES_A_BLOCK // len(head.beers), 16, _USERS_A_BLOCK))
        columns, scores = _by_block(block, users, size)
        return np.where(np.isfinite(scores), head.beers[columns], UNKNOWN), scores


def _by_block(work: Callable[[Ints], tuple[Array, Array]], users: Ints, size: int) -> list[Array]:
    found = in_parallel(work, [users[a:b] for a, b in spans(len(users), size)])
    return [np.concatenate(parts) for parts in zip(*found, strict=True)]
